"""Headers are free text, and anyone may have typed a name into them. Only words that we know are passed on."""

import re
from collections.abc import Collection, Mapping

from hepatomics.pacs.key import fingerprint
from hepatomics.pacs.people import words_of

_SCANNER_WORDS = """
siemens healthineers ge medical systems system healthcare philips toshiba canon mec hitachi fujifilm ltd corporation
co inc uih united imaging neusoft nms marconi picker imatron samsung hologic
somatom definition as flash edge force drive go top all up now sensation emotion perspective scope volume zoom plus
cardiac open naeotom alpha x cite ceed biograph magnetom avanto aera skyra prisma verio trio triotim tim symphony
symphonytim sonata espree essenza vida sola lumina altea amira sempra fit dot
lightspeed vct ultra pro qx i xtra rt brightspeed discovery optima revolution evo hd apex frontier maxima gsi es
hispeed ct mr signa excite hdx hdxt hde genesis architect artist premier pioneer voyager explorer creator
brilliance ict ingenuity core iqon spectral incisive mx idt big bore achieva ingenia intera elition ambition dstream
gyroscan nt s cx aquilion one prime sp lightning precision asteion activion alexion vantage titan galan orian elan
scenaria supria echelon oasis uct umr neuviz
standard std soft detail bone boneplus lung chest smooth sharp body abdomen medium
"""
_SERIES_WORDS = """
t1 t2 t1w t2w dwi adc dw diff trace tracew vibe lava thrive mdixon dixon flex haste ssfse tse fse frfse blade propeller
fiesta trufi gre spgr fspgr flash epi ep2d fl2d fl3d fs spair spir stir bh rt nav mrcp dyn dynamic water fat in opp out
phase pre post contrast native plain unenhanced early late arterial portal venous delay delayed equilibrium hbp
hepatobiliary transitional min sec ax axial tra cor coronal sag sagittal liver abd abdomen pelvis chest thorax recon
"""
_SCANNER = frozenset(_SCANNER_WORDS.split())
_SERIES = frozenset(_SERIES_WORDS.split())
# Such as the 64 of a model, or the kernels B30f, Br40, FC08 and YB.
_MODEL_NUMBER = re.compile(r"(?P<stem>[a-z]*?)\d{1,3}[a-z]?|[a-f]|[uxy][a-f]")
_LIMITS = {
    "kvp": 200,
    "field_strength_t": 12,
    "slice_thickness_mm": 100,
    "echo_time_ms": 3000,
    "repetition_time_ms": 30_000,
    "flip_angle": 360,
}
SETTINGS = ("manufacturer", "model", "kernel", *_LIMITS)


def series_words(description: str, private: Collection[str]) -> str:
    """
    >>> series_words("Dr Doe T1_VIBE post 12.03.2019 art", private={"post"})
    't1 vibe'
    """
    return " ".join(dict.fromkeys(word for word in words_of(description) if word in _SERIES and word not in private))


def scanner_settings(acquisition: Mapping[str, str], private: Collection[str], secret: str) -> dict[str, str]:
    """A text with an unknown word becomes a code, which still tells one scanner from another."""
    settings = {}
    for name, text in acquisition.items():
        if name in _LIMITS:
            if re.fullmatch(r"\d+(\.\d+)?", text) and float(text) <= _LIMITS[name]:
                settings[name] = text
        elif name == "modality" or name in SETTINGS:
            is_known = _is_about_a_scanner(text, private)
            settings[name] = text if is_known else f"{name} {fingerprint(secret, text)[:5]}"
    return settings


def _is_about_a_scanner(text: str, private: Collection[str]) -> bool:
    words = words_of(text)
    unlisted = [word for word in words if word not in _SCANNER]
    numbers = [_MODEL_NUMBER.fullmatch(word) for word in unlisted]
    # Three numbers could be a date.
    is_model = len(numbers) < 3 and all(
        found and (len(found["stem"] or "") < 3 or found["stem"] in _SCANNER) for found in numbers
    )
    return text.isascii() and is_model and not any(word in private and len(word) > 2 for word in words)


def shown_number(series: int | None, private: Collection[str]) -> int | None:
    """A series' number helps to find it in the PACS. A long one could be a date or a hospital number."""
    is_harmless = series is not None and 0 <= series < 10_000 and (series < 100 or str(series) not in private)
    return series if is_harmless else None
