"""Liver scores, for one patient or for arrays of them. A score is missing unless its known inputs settle it.

The examples are for one woman of 60. Signs are given in words: ascites as none, mild, moderate or severe, and
encephalopathy as none, mild (grades 1 and 2) or severe.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.causes import Cause
from hepatomics.clinical import formulas
from hepatomics.clinical.cells import grade
from hepatomics.clinical.units import Floats, standard
from hepatomics.errors import InputError
from hepatomics.study.liver_scores import GRADES


def albi(bilirubin: ArrayLike, albumin: ArrayLike, *, bilirubin_unit: str, albumin_unit: str) -> Floats:
    """The albumin-bilirubin score (Johnson 2015).

    >>> print(albi(2.0, 3.0, bilirubin_unit="mg/dL", albumin_unit="g/dL").round(3))
    -1.538
    """
    return _settled(
        "albi", {"bilirubin": bilirubin_unit, "albumin": albumin_unit}, bilirubin=bilirubin, albumin=albumin
    )


def albi_grade(score: ArrayLike) -> Floats:
    """1, 2 or 3, from the score."""
    value = np.asarray(score, dtype=np.float64)
    return _given(formulas.albi_grade(value), value)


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
    units = {"bilirubin": bilirubin_unit, "creatinine": creatinine_unit}
    inputs = {"bilirubin": bilirubin, "creatinine": creatinine, "inr": inr}
    return _settled("meld", units, **inputs, cholestatic_or_alcoholic=cholestatic_or_alcoholic)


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
    units = {"bilirubin": bilirubin_unit, "creatinine": creatinine_unit}
    return _settled("meld_unos", units, bilirubin=bilirubin, creatinine=creatinine, inr=inr, dialysis=dialysis)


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
    units = {"bilirubin": bilirubin_unit, "creatinine": creatinine_unit}
    inputs = {"bilirubin": bilirubin, "creatinine": creatinine, "inr": inr, "sodium": sodium}
    return _settled("meld_na", units, **inputs, dialysis=dialysis)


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
    units = {"bilirubin": bilirubin_unit, "creatinine": creatinine_unit, "albumin": albumin_unit}
    inputs = {"bilirubin": bilirubin, "creatinine": creatinine, "inr": inr, "sodium": sodium}
    return _settled("meld_3", units, **inputs, albumin=albumin, sex=sex, dialysis=dialysis)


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
    units = {"bilirubin": bilirubin_unit, "albumin": albumin_unit}
    inputs = {"bilirubin": bilirubin, "albumin": albumin, "inr": inr}
    return _settled("child_pugh", units, **inputs, ascites=ascites, encephalopathy=encephalopathy)


def child_pugh_class(points: ArrayLike) -> Floats:
    """1 for class A, 2 for B and 3 for C, from the points."""
    value = np.asarray(points, dtype=np.float64)
    return _given(formulas.child_pugh_class(value), value)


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
    units = {"ast": ast_unit, "alt": alt_unit, "platelets": platelets_unit}
    return _settled("fib4", units, age=age, ast=ast, alt=alt, platelets=platelets)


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
    units = {"ast": ast_unit, "ast_limit": ast_limit_unit or ast_unit, "platelets": platelets_unit}
    return _settled("apri", units, ast=ast, ast_limit=ast_limit, platelets=platelets)


def csph(
    varices: ArrayLike, platelets: ArrayLike, spleen: ArrayLike, *, platelets_unit: str, spleen_unit: str
) -> Floats:
    """1 for clinically significant portal hypertension: varices, or platelets under 100 with a spleen over 12 cm."""
    units = {"platelets": platelets_unit, "spleen": spleen_unit}
    return _settled("csph", units, varices=varices, platelets=platelets, spleen=spleen)


def remnant_ratio(total_volume: ArrayLike, resected_volume: ArrayLike) -> Floats:
    """The share of the liver that is left after resection. Both volumes are in the same unit."""
    return _settled("remnant_ratio", {}, total_volume=total_volume, resected_volume=resected_volume)


def remnant_volume(total_volume: ArrayLike, resected_volume: ArrayLike) -> Floats:
    """What is left of the liver after resection, in the unit of both volumes."""
    return _settled("remnant_volume", {}, total_volume=total_volume, resected_volume=resected_volume)


def splenomegaly(spleen: ArrayLike, *, spleen_unit: str) -> Floats:
    """1 for a spleen that is over 12 cm long."""
    return _settled("splenomegaly", {"spleen": spleen_unit}, spleen=spleen)


def bounds(score: str, inputs: Mapping[str, Any], units: Mapping[str, str | None]) -> tuple[Floats, Floats]:
    """The lowest and highest score that the known inputs allow."""
    values = {
        name: grade(name, given) if name in GRADES else standard(name, given, units.get(name))
        for name, given in inputs.items()
    }
    if "resected_volume" in values and (wrong := values["resected_volume"] >= values["total_volume"]).any():
        problem = f"In {wrong.sum()} of {wrong.size} cases the resected volume is not less than the total."
        raise InputError(problem, "Check that the columns are not swapped, and share a unit.", Cause.IMPLAUSIBLE_VALUE)
    return formulas.score_range(score, values, units.get("bilirubin"))


def _settled(score: str, units: Mapping[str, str], **inputs: ArrayLike) -> Floats:
    low, high = bounds(score, inputs, units)
    return np.where(low == high, low, np.nan)[()]


def _given(score: Any, inputs: Floats) -> Floats:
    """Missing wherever the inputs are."""
    return np.where(np.isnan(inputs), np.nan, score)[()]
