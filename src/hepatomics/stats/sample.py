"""Rows with an outcome, a weight and a patient, and the variances that respect all three.

A statistic's error is, to first order, a sum of one *influence* for each row. Adding a patient's influences before
squaring them gives a variance that holds however alike that patient's rows are.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hepatomics.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


def finite(values: ArrayLike) -> Floats:
    return floats(values)[np.isfinite(floats(values))]


def columns_of(values: ArrayLike) -> Floats:
    array = floats(values)
    return array[:, None] if array.ndim == 1 else array


def codes_of(labels: ArrayLike) -> Ints:
    return np.unique(np.asarray(labels), return_inverse=True)[1]


def crossed_codes(columns: Iterable[ArrayLike], rows: int) -> Ints:
    """Rows that agree in every column share a code."""
    codes = np.zeros(rows, dtype=np.intp)
    for column in columns:
        codes = codes_of(codes * rows + codes_of(column))
    return codes


def indicators(codes: Ints) -> Floats:
    """A column of 0 and 1 for each code but the lowest."""
    return floats(codes[:, None] == np.unique(codes)[1:])


def ratio(top: Any, bottom: Any) -> Any:
    """`top / bottom`, and NaN where that does not exist."""
    return top / np.where(bottom == 0, np.nan, bottom)


def sum_by(codes: Ints, values: Floats) -> Floats:
    """Add up the rows that share a code. Every code from 0 to the largest must occur."""
    if values.ndim == 1:
        return floats(np.bincount(codes, values))
    order = np.argsort(codes, kind="stable")
    return np.add.reduceat(values[order], np.flatnonzero(np.diff(codes[order], prepend=-1)))


@dataclass(frozen=True)
class Sample:
    y: Flags
    weights: Floats
    patients: Ints
    kept: Flags
    """Which of the caller's rows these are."""

    @classmethod
    def of(cls, y: ArrayLike, weights: ArrayLike | None, groups: ArrayLike | None, *values: ArrayLike) -> Self:
        """The rows that carry weight, and have an outcome and all of `values`."""
        outcome = floats(y)
        lengths = {len(np.asarray(given)) for given in (outcome, weights, groups, *values) if given is not None}
        if len(lengths) > 1:
            raise InputError(f"The arrays have different lengths: {sorted(lengths)}.", "Give one value for each row.")
        weight = np.ones(len(outcome)) if weights is None else floats(weights)
        kept = ~np.isnan(outcome) & (weight > 0)
        for value in values:
            kept &= np.isfinite(columns_of(value)).all(axis=1)
        outcome = outcome[kept]
        if ((outcome != 0) & (outcome != 1)).any():
            raise InputError("The outcome has values other than 0 and 1.", "Write 1 for an event and 0 for none.")
        patients = np.arange(len(outcome)) if groups is None else codes_of(np.asarray(groups)[kept])
        return cls(outcome == 1, weight[kept], patients, kept)

    def take(self, values: ArrayLike) -> Floats:
        return floats(values)[self.kept]

    @cached_property
    def patient_count(self) -> int:
        return int(self.patients.max(initial=-1)) + 1

    @property
    def clustered(self) -> bool:
        return self.patient_count < len(self.y)

    @cached_property
    def plain(self) -> bool:
        """Whether textbook formulas apply: one row for each patient, and no weights."""
        return not self.clustered and bool((self.weights == 1).all())

    @cached_property
    def both_classes(self) -> bool:
        return bool(self.y.any() and not self.y.all())

    def mean(self, values: NDArray[Any], among: Flags | None = None) -> tuple[float, Floats]:
        """A weighted mean, and each row's influence on it."""
        weights = self.weights if among is None else self.weights * among
        if not weights.any():
            return np.nan, np.full(len(weights), np.nan)
        mean = float(weights @ values / weights.sum())
        return mean, weights * (values - mean) / weights.sum()

    def by_patient(self, values: Floats) -> Floats:
        return sum_by(self.patients, values) if self.clustered else values

    def variance(self, influence: Floats) -> float:
        return float((self.by_patient(influence) ** 2).sum()) if self.patient_count > 1 else np.nan

    def two_class_variance(self, influence: Floats) -> float:
        """Obuchowski's (1997) variance for clustered rows, which is DeLong's when each patient has one row."""
        events = self.by_patient(influence * self.y)
        others = self.by_patient(influence * ~self.y)
        counts = [np.count_nonzero(self.by_patient(floats(rows))) for rows in (self.y, ~self.y)]
        if min(counts) < 2:
            return np.nan
        sums = floats([events @ events, others @ others, 2 * events @ others])
        sizes = np.array([*counts, self.patient_count])
        return max(0.0, float(sums @ (sizes / (sizes - 1))))

    def design_effect(self, scores: Floats) -> float:
        """Rao and Scott's divisor for a chi-square whose score equations have these unweighted terms."""
        if self.plain:
            return 1.0
        weighted = scores * self.weights[:, None]
        assumed = weighted.T @ scores
        totals = self.by_patient(weighted)
        spread = np.trace(np.linalg.pinv(assumed, hermitian=True) @ (totals.T @ totals))
        return float(ratio(spread, np.linalg.matrix_rank(assumed, hermitian=True)))
