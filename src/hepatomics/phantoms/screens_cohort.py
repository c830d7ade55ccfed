"""Simulated patients before liver resection, with elastography, laboratory values and an outcome.

Liver failure depends on fibrosis, which the stiffness shows best, on the INR and on how much liver is left.
"""

import datetime
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import special

from hepatomics.phantoms.liver import ellipsoid
from hepatomics.phantoms.screens import Field, SimulatedScreen, draw_screen, smooth_noise
from hepatomics.phantoms.screens_dicom import write_dicom
from hepatomics.phantoms.screens_style import ScreenStyle
from hepatomics.spatial import Grid
from hepatomics.spatial.itk import write_volume

PATIENTS = 120
MAX_KPA = 40
_STYLE = ScreenStyle(size=(350, 400))
_FIRST_DAY = datetime.date(2021, 1, 4)
_LIVER_GRID = Grid((30, 40, 50), spacing_mm=(5.0, 5.0, 5.0))


def simulate_patient(folder: Path, number: int) -> list[dict[str, object]]:
    """Writes one patient's files and returns their row. A few frames and patients break the quality rules."""
    random = np.random.default_rng([7, number])
    name = f"P{number + 1:03}"
    fibrosis = random.normal()
    values = _laboratory_values(random, fibrosis)
    total_ml = round(random.lognormal(np.log(1300), 0.18))
    remnant = 0.3 + 0.62 * random.beta(2.6, 1.9)
    volumes: tuple[object, object] = (total_ml, round(total_ml * (1 - remnant)))
    if number % 20 == 0:
        volumes = _write_masks(folder, name, total_ml, remnant)
    risk = special.expit(-1.0 + 1.7 * fibrosis - 6 * (remnant - 0.66) + 4 * (float(str(values["inr"])) - 1.03))
    grades = (("none", "A"), (0.7, 0.3)) if random.random() > risk else (("B", "C"), (0.88, 0.12))
    return [
        {
            "patient": name,
            "image": _write_frames(folder, name, _examination(random, number, name, fibrosis), as_clip=number % 2 == 0),
            "max_kpa": MAX_KPA,
            "date": (_FIRST_DAY + datetime.timedelta(days=8 * number)).isoformat(),
            **values,
            **_background(np.random.default_rng([7, number, 1]), values),
            "total_volume": volumes[0],
            "resected_volume": volumes[1],
            "phlf_grade": str(random.choice(grades[0], p=grades[1])),
        }
    ]


def _laboratory_values(random: np.random.Generator, fibrosis: float) -> dict[str, object]:
    def around(median: float, spread: float, effect: float = 0, digits: int = 0) -> float:
        return round(median * float(np.exp(effect * fibrosis + spread * random.normal())), digits)

    def sign(log_odds: float, effect: float, word: str = "yes", absent: str = "no") -> str:
        return word if random.random() < special.expit(log_odds + effect * fibrosis) else absent

    return {
        "age": int(np.clip(random.normal(56, 11), 25, 85)),
        "sex": sign(1.5, 0, "male", "female"),
        "bilirubin": around(15, 0.4, 0.2, 1),
        "albumin": around(38, 0.08, -0.05, 1),
        "creatinine": around(78, 0.12, 0.03),
        "alt": around(31, 0.5),
        "ast": around(35, 0.45, 0.08),
        "ggt": around(56, 0.7, 0.1),
        "inr": around(1.03, 0.07, 0.015, 2),
        "afp": around(25, 2.0, 0, 1) + 1,
        "platelets": around(165, 0.35, -0.15),
        "spleen": around(10.8, 0.14, 0.05, 1),
        "varices": sign(-2, 0.7),
        "ascites": sign(-2.3, 0.4, "mild", "none"),
        "encephalopathy": "none",
        "cirrhosis": sign(-0.6, 0.8),
        "tumour_size": around(5.4, 0.5, 0, 1),
    }


def _background(random: np.random.Generator, values: dict[str, object]) -> dict[str, object]:
    """The prothrombin time follows the INR, and the stage the tumour's size."""
    size_cm = float(str(values["tumour_size"]))
    spread = np.log(size_cm / 5.4) + random.normal(0, 0.5)
    return {
        "liver_disease": str(random.choice(["HBV", "HCV", "HBV and HCV", "unknown"], p=[0.85, 0.06, 0.04, 0.05])),
        "prothrombin_time": round(11.6 * float(str(values["inr"])) + random.normal(0, 0.5), 1),
        "bclc_stage": "0" if size_cm <= 2 else "ABC"[np.searchsorted([0.35, 0.85], spread)],
    }


def _examination(random: np.random.Generator, number: int, name: str, fibrosis: float) -> list[SimulatedScreen]:
    median_kpa = 9.5 * np.exp(0.36 * fibrosis + 0.08 * random.normal())
    unevenness = 0.15 * np.exp(0.2 * fibrosis + 0.15 * random.normal())
    factors = np.exp(random.normal(0, 0.05, 4 if number % 15 == 7 else 3))
    if number % 50 == 31:
        factors *= np.geomspace(0.6, 1.6, len(factors))
    screens = []
    for frame, factor in enumerate(factors):

        def stiffness(shape: tuple[int, ...], kpa: float = median_kpa * factor) -> Field:
            pattern = 0.9 * smooth_noise(random, shape, 9) + 0.45 * smooth_noise(random, shape, 2.5)
            return np.asarray(kpa * np.exp(unevenness * pattern) / MAX_KPA, dtype=np.float32)

        style = replace(_STYLE, holes=0.45 if frame == 3 else random.uniform(0, 0.08))
        screens.append(draw_screen(random, style, stiffness, f"SIMULATED {name}"))
    return screens


def _write_frames(folder: Path, name: str, screens: list[SimulatedScreen], as_clip: bool) -> str:
    place = f"frames/{name}.dcm" if as_clip else f"frames/{name}"
    files = {place: screens} if as_clip else {f"{place}/{at + 1}.dcm": [screen] for at, screen in enumerate(screens)}
    for file, frames in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        write_dicom(frames, folder / file, name)
    return place


def _write_masks(folder: Path, name: str, total_ml: float, remnant: float) -> tuple[str, str]:
    unit_mm = (total_ml * 1000 / (4 / 3 * np.pi * 0.75 * 1.3)) ** (1 / 3)
    liver = ellipsoid(_LIVER_GRID, (72, 97, 122), (0.75 * unit_mm, unit_mm, 1.3 * unit_mm)) < 1
    resected = liver & (np.cumsum(liver.sum(axis=(0, 1))) <= (1 - remnant) * liver.sum())
    files = (f"masks/{name}-liver.nrrd", f"masks/{name}-resected.nrrd")
    for file, mask in zip(files, (liver, resected), strict=True):
        write_volume(mask, _LIVER_GRID, folder / file)
    return files
