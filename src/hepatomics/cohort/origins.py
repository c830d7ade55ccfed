"""Columns that tell where a row comes from: its hospital, or its scanner."""

import re
from collections.abc import Iterable, Sequence

_HOSPITAL = (
    "cent(re|er|ro)|zentrum|site|hospital|hopital|hôpital|ospedale|klinik|krankenhaus|clinic|institut(ion|e)?"
    "|中心|医院|醫院|施設|病院|병원|기관"
)
_SCANNER = (
    "scanner|vendor|manufacturer|machine|device|equipment|station|batch|kernel|field strength|frame size"
    "|设备|设备型号|机型|厂家|装置"
)
_BEFORE = (
    "study|source|imaging|scan|scanning|ct|mri?|us|medical|treating|enrol+ing|recruiting|data|convolution|magnetic"
)
_AFTER = "id|name|code|no|nr|number|model|type|label"
_SETTING = re.compile(
    r"slicethickness(mm)?|slice(spacing|interval)?mm|slicespacing|pixel(size|spacing)(mm)?|kvp|tubevoltage|层厚"
    r"|(scan|imaging|acquisition|ct|mri?)protocol|protocolname"
    r"|diagnosticsimageoriginalspacing|source|dataset|database|(cent(re|er)|hospital|site|scanner)([a-z]|\d+)"
)


def names_a_hospital(column: str) -> bool:
    """
    >>> [names_a_hospital(name) for name in ("Centre", "study_site", "HospitalID", "tumour site", "scanner")]
    [True, True, True, False, False]
    """
    return _is_named(column, _HOSPITAL)


def names_an_origin(column: str) -> bool:
    return _is_named(column, f"{_HOSPITAL}|{_SCANNER}")


def names_a_setting(column: str) -> bool:
    """A scan setting, or a weaker hint at the centre. These count only where the outcome follows them.

    >>> [names_a_setting(name) for name in ("SliceThickness", "hospital_B", "hospital_stay")]
    [True, True, False]
    """
    return bool(_SETTING.fullmatch(_plain(column)))


def _plain(column: str) -> str:
    return re.sub(r"[\W_]+", "", column.casefold())


def _is_named(column: str, nouns: str) -> bool:
    return bool(re.fullmatch(f"({_BEFORE})?({nouns.replace(' ', '')})s?({_AFTER})*", _plain(column)))


def main_origin(names: Iterable[str]) -> str | None:
    """The first that names a hospital, or else a scanner."""
    return min(filter(names_an_origin, names), key=lambda name: not names_a_hospital(name), default=None)


def groups_patients(cells: Sequence[str], patients: Sequence[str]) -> bool:
    """A column such as `hospital_number` names patients, and not hospitals."""
    return 1 < len(set(cells)) <= max(2, len(set(patients)) / 3)
