"""What recalibration did to a model, and how the patients that it used are known again."""

import math
import zlib
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.model.archive import Floats, Integers
from hepatomics.wording import counted

_DIGITS = 8
_BEYOND_CHANCE = 1e-4


@dataclass(frozen=True, eq=False)
class SeenPatients:
    """Checksums of the updated probabilities. No name enters them, so renaming hides nobody."""

    cohort: int
    """Of all scores and outcomes together, since a model of a few signs gives many patients the same score."""
    singles: Integers
    """Of each score that one patient alone had."""
    scores: int
    tied_pairs: int

    @classmethod
    def of(cls, score: Floats, event: Floats, patients: ArrayLike) -> Self:
        marks = _marks(score, patients)
        distinct, counts = np.unique(marks, return_counts=True)
        return cls(_of_cohort(score, event), distinct[counts == 1], len(marks), _tied_pairs(marks))

    def are_among(self, score: Floats, event: Floats, patients: ArrayLike) -> bool:
        """Whether scores tie between the two cohorts more often than the ties within each can explain."""
        from scipy.special import bdtrc

        marks = _marks(score, patients)
        between = int(np.isin(self.singles, marks).sum())
        ties = between + self.tied_pairs + _tied_pairs(marks)
        share_of_pairs = self.scores * len(marks) / math.comb(self.scores + len(marks), 2)
        is_beyond_chance = between > 0 and bdtrc(between - 1, ties, share_of_pairs) < _BEYOND_CHANCE
        return bool(is_beyond_chance or self.cohort == _of_cohort(score, event))


def _tied_pairs(marks: Integers) -> int:
    _, counts = np.unique(marks, return_counts=True)
    return int(counts @ (counts - 1)) // 2


def _spelt(score: Floats) -> list[str]:
    return [f"{value:.{_DIGITS}g}" for value in score]


def _marks(score: Floats, patients: ArrayLike) -> Integers:
    own = set(zip(np.asarray(patients).tolist(), _spelt(score), strict=True))
    return np.array([zlib.crc32(text.encode()) for _, text in own], dtype=np.int64)


def _of_cohort(score: Floats, event: Floats) -> int:
    rows = sorted(f"{text} {outcome == 1}" for text, outcome in zip(_spelt(score), event, strict=True))
    return zlib.crc32(" ".join(rows).encode())


@dataclass(frozen=True, eq=False)
class ModelUpdate:
    """The score is `intercept` + `slope` × the original one. `brier_after` is cross-validated."""

    intercept: float
    slope: float
    patients: int
    events: int
    brier_before: float
    brier_after: float
    seen: SeenPatients

    @property
    def description(self) -> str:
        slope = "" if self.slope == 1 else f"{self.slope:.3f} × "
        line = f"{self.intercept:z.3f} + {slope}the original score".replace("-", "−")
        return (
            f"The model was recalibrated on {counted(self.patients, 'patient')} ({self.events:,} with the event): "
            f"its score is {line}. Their Brier score was {self.brier_before:.3f} before, and {self.brier_after:.3f} "
            "after, by cross-validation."
        )
