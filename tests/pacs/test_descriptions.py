"""Invented descriptions in each language, and real ones against labels made before the rules (model-labelled)."""

import csv
import random
from pathlib import Path

import pytest

from hepatomics.pacs.descriptions import read_description
from hepatomics.pacs.vocabulary import Phase

CT_PHASES = ("unenhanced", "early arterial", "arterial", "portal", "delayed")
CT = {
    "English": "Liver non-contrast | Early_Arterial | LiverLateArterial | ABDPORTALVENOUS | Equilibrium 2mm",
    "German": "Leber nativ | früharteriell | Leber spätarteriell | portalvenös | Spätphase",
    "French": "Foie sans injection | artériel précoce | artériel tardif | temps portal | Foie tardif",
    "Spanish": "Hígado sin contraste | arterial temprana | arterial tardía | fase venosa | fase tardía",
    "Portuguese": "Fígado sem contraste | arterial precoce | fase arterial | fase portal | equilíbrio",
    "Italian": "Addome senza mdc | arteriosa precoce | arteriosa tardiva | fase portale | fase tardiva",
    "Dutch": "Lever blanco | vroeg arterieel | laat arterieel | portaal veneus | late fase",
    "Turkish": "KONTRASTSIZ BATIN | erken arteriyel | GEÇ ARTERİYEL | venöz faz | geç faz",
    "Russian": "Без контраста | Ранняя артериальная | Поздняя артериальная | Венозная фаза | Отсроченная",
    "simplified Chinese": "上腹部CT平扫 | 动脉早期 | 增强动脉晚期5mm | 门静脉期 | 延迟期",
    "traditional Chinese": "肝臟平掃 | 動脈早期 | 動脈期 | 門脈期 | 延遲期",
    "Japanese": "腹部単純 | 早期動脈相 | 後期動脈相 | 造影門脈相 | 平衡相",
    "Korean": "조영 전 | 조기 동맥기 | 후기 동맥기 | 간 문맥기 | 지연기",
    "signs and times": "Abd C- | early art 25s | ＣＥ　３５ｓ | delay_70sec B30s | Liver 3min",
}
MR_PHASES = ("hepatobiliary", "T2", "diffusion", "ADC", "in phase", "opposed phase")
MR = {
    "Siemens": "vibe_fs_20min | t2_blade_fs | ep2d_diff_b800 | ep2d_diff_ADC | vibe_opp-in_bh_in | vibe_dixon_opp",
    "GE": "LAVA Eovist 15 min delay | Cor SSFSE | Ax DWI b=600 | ADC (mm2/s) | InPhase: LAVA IP/OP | OutPhase: LAVA",
    "Philips": "eTHRIVE HBP | T2W_SPAIR | DWI_3b | dADC | mDIXON IP | mDIXON OP",
    "German": "hepatobiliäre Spätphase | T2 tra nativ | Diffusion | ADC-Karte | T1 In-Phase | T1 Gegenphase",
    "French": "hépatobiliaire | Ax T2 | diffusion b800 | carte CDA | T1 en phase | T1 opposition de phase",
    "Spanish": "en fase hepatobiliar | T2 axial | difusión | mapa ADC | T1 en fase | T1 fuera de fase",
    "Portuguese": "hepatoespecífica | T2 axial | difusão | mapa de ADC | T1 em fase | T1 fora de fase",
    "Italian": "in fase epatobiliare | T2 assiale | diffusione | mappa ADC | T1 in fase | T1 fuori fase",
    "Dutch": "hepatobiliaire fase | T2 tra | diffusie | ADC map | T1 in fase | T1 uit fase",
    "Turkish": "hepatobiliyer faz | T2 aksiyel | DİFÜZYON | ADC haritası | iç faz | dış faz",
    "Russian": "гепатобилиарная | Т2 ВИ | ДВИ | карта ИКД | Т1 в фазе | Т1 противофаза",
    "Chinese": "肝胆期 | T2压脂 | 弥散加权 | 表观扩散系数 | 同相位 | 反相位",
    "Japanese": "肝細胞造影相 | Ｔ２強調 | 拡散強調 | ＡＤＣ | 同位相 | 逆位相",
    "Korean": "간담도기 | T2 강조 | 확산 강조 | 겉보기 확산 계수 | 동위상 | 탈위상",
}
SILENT = {
    "CT": "AP | C-A-P | 3 phase liver | art/ven | pre-op liver | Pre TACE | pre + post | without and with contrast"
    " | Abdomen B70s | Abdomen Br40 S3 | portal vein | w/o oral contrast | 平扫+增强 | 动脉期+门脉期 | CE 50s | 30-70s"
    " | sans et avec injection | intravenous contrast | КТ 64 с контрастом | triple phase with delay | partial | ",
    "MR": "T1 in and out of phase | lesion in liver | T1 vibe BH 25s | LAVA 10 min | Primovist delayed | T1 post op"
    " | dual echo pre | T1 3:30 min | dyn wash-out | T1+T2",
}


def parted(descriptions):
    return descriptions.split(" | ")


@pytest.mark.parametrize("language", CT)
def test_ct_phases(language):
    assert tuple(read_description(text, "CT").phase for text in parted(CT[language])) == CT_PHASES


@pytest.mark.parametrize("language", MR)
def test_mri_sequences(language):
    assert tuple(read_description(text, "MR").phase for text in parted(MR[language])) == MR_PHASES


@pytest.mark.parametrize("modality", SILENT)
def test_no_phase_is_named_in_doubt(modality):
    readings = {text: read_description(text, modality) for text in parted(SILENT[modality])}
    assert {text: reading for text, reading in readings.items() if reading.phase or reading.set_aside} == {}


@pytest.mark.parametrize(
    ("text", "phase", "ordinal", "contrast"),
    [
        ("Ph2/Ax LAVA+C", None, 2, True),
        ("thrive dyn 3", None, 3, None),
        ("dyn 3D", None, None, None),
        ("3 phase 5mm", None, None, None),
        ("增强第2期", None, 2, True),
        ("vibe pre", Phase.UNENHANCED, None, False),
        ("T2 post gad", Phase.T2, None, True),
        ("EOB 3 min", Phase.TRANSITIONAL, None, True),
        ("T1 en phase portale", Phase.PORTAL, None, True),
        ("vibe_dixon_arterial_W", Phase.ARTERIAL, None, True),
        ("vibe_dixon_arterial_F", Phase.OTHER, None, True),
        ("vibe_dixon_arterial_in", Phase.OTHER, None, True),
        ("T2* map", Phase.OTHER, None, None),
    ],
)
def test_a_dynamic_series(text, phase, ordinal, contrast):
    reading = read_description(text, "MR")
    assert (reading.phase, reading.ordinal, reading.contrast) == (phase, ordinal, contrast)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("定位像", "a scout view"),
        ("portal cor 3mm", "a reformat"),
        ("arterial MIP", "a projection"),
        ("Soustraction artériel", "a subtraction"),
        ("Pre-monitoring", "bolus tracking"),
        ("Dose Report", "a report"),
        ("ScreenSave", "a saved screen"),
        ("Kalibrierung", "a calibration"),
    ],
)
def test_what_is_set_aside_has_no_phase(text, reason):
    reading = read_description(text, "CT")
    assert (reading.set_aside, reading.phase) == (reason, None)


def test_case_separators_and_a_name_change_nothing():
    chance = random.Random(0)
    for text in (text for texts in CT.values() for text in parted(texts)):
        changed = chance.choice([str.upper, str.lower])(text) if " " in text else text
        changed = f"Qwzyk {changed}".replace(" ", chance.choice(["_", "  ", "\u3000"]))
        assert read_description(changed, "CT") == read_description(text, "CT"), changed


def test_ultrasound_has_no_phase():
    assert read_description("arterial", "US").phase is None


@pytest.mark.parametrize("labels", ["model_labels_first.csv", "model_labels_held_out.csv"])
def test_real_descriptions(shared, labels):
    """A label's `row` counts from 1, under the header of the file of descriptions."""
    series = table(shared / "data" / "pacs-export" / "series_descriptions.csv")
    named = told = right = 0
    for label in table(Path(__file__).with_name(labels)):
        row = series[int(label["row"]) - 1]
        phase = read_description(row["SeriesDescription"], row["Modality"]).phase
        named += phase is not None
        told += label["model_label"] not in ("cannot be told", "set aside")
        right += phase == label["model_label"]
    assert right >= 0.98 * named
    assert right >= 0.90 * told > 0


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))
