"""Liver scores, for one patient or for arrays of them. A missing input gives a missing score.

The examples are for one woman of 60. Signs are given in words: ascites as none, mild, moderate or severe, and
encephalopathy as none, mild (grades 1 and 2) or severe.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.causes import Cause
from hepatomics.clinical.cells import grade
from hepatomics.clinical.units import Floats, standard
from hepatomics.errors import InputError


def albi(bilirubin: ArrayLike, albumin: ArrayLike, *, bilirubin_unit: str, albumin_unit: str) -> Floats:
    """The albumin-bilirubin score (Johnson 2015).

    >>> print(albi(2.0, 3.0, bilirubin_unit="mg/dL", albumin_unit="g/dL").round(3))
    -1.538
    """
    micromolar = 17.1 * standard("bilirubin", bilirubin, bilirubin_unit)
    return 0.66 * np.log10(micromolar) - 0.085 * 10 * standard("albumin", albumin, albumin_unit)


def albi_grade(score: ArrayLike) -> Floats:
    """1, 2 or 3, from the score."""
    value = np.asarray(score, dtype=np.float64).round(12)
    return _given(1.0 + (value > -2.60) + (value > -1.39), value)


def meld(
    bilirubin: ArrayLike,
    creatinine: ArrayLike,
    inr: ArrayLike,
    cholestatic_or_alcoholic: ArrayLike = False,
    *,
    bilirubin_unit: str,
    creatinine_unit: str,
) -> Floats:
    """The original, unbounded score (Kamath 2001), which can be under 6 or negative.

    >>> print(meld(2.0, 1.2, 1.5, bilirubin_unit="mg/dL", creatinine_unit="mg/dL").round(2))
    15.34
    """
    b = standard("bilirubin", bilirubin, bilirubin_unit)
    c = standard("creatinine", creatinine, creatinine_unit)
    return _meld(b, c, standard("inr", inr)) - 6.43 * grade("cholestatic_or_alcoholic", cholestatic_or_alcoholic)


def meld_unos(
    bilirubin: ArrayLike,
    creatinine: ArrayLike,
    inr: ArrayLike,
    dialysis: ArrayLike = False,
    *,
    bilirubin_unit: str,
    creatinine_unit: str,
) -> Floats:
    """The score used to allocate organs: a whole number from 6 to 40."""
    b = np.maximum(standard("bilirubin", bilirubin, bilirubin_unit), 1)
    c = _held_creatinine(creatinine, creatinine_unit, dialysis, most=4)
    return np.minimum(_whole(_meld(b, c, np.maximum(standard("inr", inr), 1))), 40)


def meld_na(
    bilirubin: ArrayLike,
    creatinine: ArrayLike,
    inr: ArrayLike,
    sodium: ArrayLike,
    dialysis: ArrayLike = False,
    *,
    bilirubin_unit: str,
    creatinine_unit: str,
) -> Floats:
    """The UNOS score with sodium, in mmol/L (OPTN 2016)."""
    base = meld_unos(
        bilirubin, creatinine, inr, dialysis, bilirubin_unit=bilirubin_unit, creatinine_unit=creatinine_unit
    )
    return _whole(base + (base > 11) * _sodium_deficit(sodium) * (1.32 - 0.033 * base))


def meld_3(
    bilirubin: ArrayLike,
    creatinine: ArrayLike,
    inr: ArrayLike,
    sodium: ArrayLike,
    albumin: ArrayLike,
    sex: ArrayLike,
    dialysis: ArrayLike = False,
    *,
    bilirubin_unit: str,
    creatinine_unit: str,
    albumin_unit: str,
) -> Floats:
    """MELD 3.0 (Kim 2021), rounded. `sex` is "female" or "male"."""
    b = np.log(np.maximum(standard("bilirubin", bilirubin, bilirubin_unit), 1))
    c = np.log(_held_creatinine(creatinine, creatinine_unit, dialysis, most=3))
    a = 3.5 - np.clip(standard("albumin", albumin, albumin_unit), 1.5, 3.5)
    d = _sodium_deficit(sodium)
    clotting = 9.09 * np.log(np.maximum(standard("inr", inr), 1))
    liver = 4.56 * b + 0.82 * d - 0.24 * d * b + clotting
    return _whole(1.33 * grade("sex", sex) + liver + 11.14 * c + 1.85 * a - 1.83 * a * c + 6)


def child_pugh(
    bilirubin: ArrayLike,
    albumin: ArrayLike,
    inr: ArrayLike,
    ascites: ArrayLike,
    encephalopathy: ArrayLike,
    *,
    bilirubin_unit: str,
    albumin_unit: str,
) -> Floats:
    """From 5 to 15 points.

    >>> print(child_pugh(2.0, 3.0, 1.5, "none", "none", bilirubin_unit="mg/dL", albumin_unit="g/dL"))
    7.0
    """
    b = standard("bilirubin", bilirubin, bilirubin_unit)
    a = standard("albumin", albumin, albumin_unit)
    ratio = standard("inr", inr)
    signs = grade("ascites", ascites) + grade("encephalopathy", encephalopathy)
    return _given(
        5 + signs + (b >= 2) + (b > 3) + (a <= 3.5) + (a < 2.8) + (ratio >= 1.7) + (ratio > 2.3), a + b + ratio
    )


def child_pugh_class(points: ArrayLike) -> Floats:
    """1 for class A, 2 for B and 3 for C, from the points."""
    value = np.asarray(points, dtype=np.float64)
    return _given(1.0 + (value > 6) + (value > 9), value)


def fib4(
    age: ArrayLike,
    ast: ArrayLike,
    alt: ArrayLike,
    platelets: ArrayLike,
    *,
    platelets_unit: str,
    ast_unit: str = "U/L",
    alt_unit: str = "U/L",
) -> Floats:
    """The fibrosis-4 index, with age in years."""
    below = standard("platelets", platelets, platelets_unit) * np.sqrt(standard("alt", alt, alt_unit))
    return standard("age", age) * standard("ast", ast, ast_unit) / below


def apri(
    ast: ArrayLike,
    ast_limit: ArrayLike,
    platelets: ArrayLike,
    *,
    platelets_unit: str,
    ast_unit: str = "U/L",
    ast_limit_unit: str | None = None,
) -> Floats:
    """The AST to platelet ratio index. `ast_limit` is the upper limit of normal, by default in AST's unit."""
    raised = standard("ast", ast, ast_unit) / standard("ast_limit", ast_limit, ast_limit_unit or ast_unit)
    return 100 * raised / standard("platelets", platelets, platelets_unit)


def csph(
    varices: ArrayLike, platelets: ArrayLike, spleen: ArrayLike, *, platelets_unit: str, spleen_unit: str
) -> Floats:
    """1 for clinically significant portal hypertension: varices, or platelets under 100 with a spleen over 12 cm."""
    count = standard("platelets", platelets, platelets_unit)
    enlarged = splenomegaly(spleen, spleen_unit=spleen_unit)
    return _given(np.maximum(grade("varices", varices), (count < 100) * enlarged), count + enlarged)


def remnant_ratio(total_volume: ArrayLike, resected_volume: ArrayLike) -> Floats:
    """The share of the liver that is left after resection. Both volumes are in the same unit."""
    ratio = 1 - standard("resected_volume", resected_volume) / standard("total_volume", total_volume)
    if (ratio <= 0).any():
        problem = f"In {np.sum(ratio <= 0)} of {ratio.size} cases the resected volume is not less than the total."
        raise InputError(problem, "Check that the columns are not swapped, and share a unit.", Cause.IMPLAUSIBLE_VALUE)
    return ratio


def remnant_volume(total_volume: ArrayLike, resected_volume: ArrayLike) -> Floats:
    """What is left of the liver after resection, in the unit of both volumes."""
    return remnant_ratio(total_volume, resected_volume) * standard("total_volume", total_volume)


def splenomegaly(spleen: ArrayLike, *, spleen_unit: str) -> Floats:
    """1 for a spleen that is over 12 cm long."""
    length = standard("spleen", spleen, spleen_unit)
    return _given(length > 12, length)


def _meld(bilirubin: Floats, creatinine: Floats, inr: Floats) -> Floats:
    return 9.57 * np.log(creatinine) + 3.78 * np.log(bilirubin) + 11.2 * np.log(inr) + 6.43


def _held_creatinine(creatinine: ArrayLike, unit: str, dialysis: ArrayLike, most: float) -> Floats:
    return np.clip(standard("creatinine", creatinine, unit) + most * grade("dialysis", dialysis), 1, most)


def _sodium_deficit(sodium: ArrayLike) -> Floats:
    return 137 - np.clip(standard("sodium", sodium), 125, 137)


def _whole(score: Floats) -> Floats:
    return np.floor(score + 0.5)


def _given(score: Any, inputs: Floats) -> Floats:
    """Missing wherever the inputs are."""
    return np.where(np.isnan(inputs), np.nan, score)[()]
