"""What each liver score is made from, and the units that its inputs may come in."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hepatomics.study.units import spelling
from hepatomics.study.vocabulary import NO, YES


@dataclass(frozen=True)
class Quantity:
    """`units` says how many of each make one of the first, in which `possible` and `usual_median` are given."""

    possible: tuple[float, float]
    units: Mapping[str, float] = field(default_factory=dict)
    usual_median: tuple[float, float] | None = None
    """Where the ranges of two units overlap, a cohort's median still tells them apart."""

    def per_standard_unit(self, name: str, unit: str | None) -> float:
        if not self.units:
            return 1.0
        factors = {spelling(known): factor for known, factor in self.units.items()}
        if unit is None or spelling(unit) not in factors:
            problem = f"The unit of {name} is needed" if unit is None else f"'{unit}' is not a unit of {name}"
            raise ValueError(f"{problem}. Choose from: {', '.join(self.units)}.")
        return factors[spelling(unit)]


_ENZYME = {"U/L": 1.0, "IU/L": 1.0, "µkat/L": 1 / 60}

QUANTITIES = {
    "bilirubin": Quantity((0.04, 80), {"mg/dL": 1, "µmol/L": 17.1}, usual_median=(0.25, 6)),
    "albumin": Quantity((0.7, 7), {"g/dL": 1, "g/L": 10}),
    "creatinine": Quantity((0.1, 25), {"mg/dL": 1, "µmol/L": 88.4}),
    "inr": Quantity((0.5, 20)),
    "sodium": Quantity((95, 185)),
    "platelets": Quantity((1, 3000), {"10^9/L": 1, "10^3/µL": 1, "10^4/µL": 0.1, "/µL": 1000}, usual_median=(40, 600)),
    "ast": Quantity((1, 30_000), _ENZYME, usual_median=(8, 1000)),
    "alt": Quantity((1, 30_000), _ENZYME, usual_median=(8, 1000)),
    "ast_limit": Quantity((10, 100), _ENZYME),
    "age": Quantity((0, 120)),
    "spleen": Quantity((3, 40), {"cm": 1, "mm": 10}),
    "total_volume": Quantity((1e-9, 1e8)),
    "resected_volume": Quantity((0, 1e8)),
}

YES_OR_NO = (NO, YES)

# For each grade from the lowest, the words that mean it. A bare 1 is a grade only where no sheet uses it otherwise.
GRADES: dict[str, tuple[tuple[str, ...], ...]] = {
    "ascites": (NO, ("mild", "slight", "controlled"), ("moderate", "severe", "refractory", "tense")),
    "encephalopathy": (
        NO,
        ("mild", "i", "ii", "i-ii", "1-2", "grade 1", "grade 2", "grade 1-2"),
        ("severe", "iii", "iv", "iii-iv", "3-4", "grade 3", "grade 4", "grade 3-4"),
    ),
    "sex": (
        ("male", "m", "man", "男", "男性", "남", "남자"),
        ("female", "f", "woman", "w", "女", "女性", "여", "여자"),
    ),
    "varices": YES_OR_NO,
    "dialysis": YES_OR_NO,
    "cholestatic_or_alcoholic": YES_OR_NO,
}


@dataclass(frozen=True)
class LiverScore:
    label: str
    needs: tuple[str, ...]
    optional: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()
    direction: int = 1
    """1 if it rises as the liver gets worse, −1 if it falls."""


_MELD = ("bilirubin", "creatinine", "inr")
_CHILD_PUGH = ("bilirubin", "albumin", "inr", "ascites", "encephalopathy")

SCORES = {
    "albi": LiverScore("ALBI score", ("bilirubin", "albumin")),
    "albi_grade": LiverScore("ALBI grade", ("bilirubin", "albumin"), levels=("1", "2", "3")),
    "meld": LiverScore("MELD (unbounded)", _MELD, ("cholestatic_or_alcoholic",)),
    "meld_unos": LiverScore("MELD (UNOS)", _MELD, ("dialysis",)),
    "meld_na": LiverScore("MELD-Na", (*_MELD, "sodium"), ("dialysis",)),
    "meld_3": LiverScore("MELD 3.0", (*_MELD, "sodium", "albumin", "sex"), ("dialysis",)),
    "child_pugh": LiverScore("Child-Pugh score", _CHILD_PUGH),
    "child_pugh_class": LiverScore("Child-Pugh class", _CHILD_PUGH, levels=("A", "B", "C")),
    "fib4": LiverScore("FIB-4", ("age", "ast", "alt", "platelets")),
    "apri": LiverScore("APRI", ("ast", "ast_limit", "platelets")),
    "csph": LiverScore(
        "Clinically significant portal hypertension", ("varices", "platelets", "spleen"), levels=("no", "yes")
    ),
    "splenomegaly": LiverScore("Splenomegaly", ("spleen",), levels=("no", "yes")),
    "remnant_volume": LiverScore("Liver remnant volume", ("total_volume", "resected_volume"), direction=-1),
    "remnant_ratio": LiverScore("Liver remnant ratio", ("total_volume", "resected_volume"), direction=-1),
}
