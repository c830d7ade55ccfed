"""The outcome as a fit sees it, and folds that keep each patient whole."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hepatomics import stats
from hepatomics.model.archive import Floats, Integers
from hepatomics.model.predictor import Link
from hepatomics.stats.sample import codes_of

Seed = tuple[int, ...]
MIN_PATIENTS_EACH_WAY = 3


@dataclass(frozen=True, eq=False)
class Target:
    label: Floats
    """1 for an event (by the horizon), else 0."""
    weight: Floats
    """Inverse probability of censoring weights; 0 where the label is unknown."""
    patients: Integers
    survival: tuple[Floats, Floats] | None = None
    """Times and events, when linear models are to be Cox's or, with competing events, Fine and Gray's."""
    draws: Floats | None = None
    """How often a bootstrap sample has each row."""
    centres: Integers | None = None
    """Each row's centre, where folds are to keep centres whole."""

    def take(self, rows: Integers | NDArray[np.bool_]) -> "Target":
        survival = self.survival and (self.survival[0][rows], self.survival[1][rows])
        draws = None if self.draws is None else self.draws[rows]
        centres = None if self.centres is None else self.centres[rows]
        return Target(self.label[rows], self.weight[rows], self.patients[rows], survival, draws, centres)

    @cached_property
    def varies(self) -> bool:
        """Whether there are both events and non-events to learn from."""
        return bool(self.weight @ self.label > 0 and self.weight @ (1 - self.label) > 0)

    def count_patients(self, label: int) -> int:
        return len(np.unique(self.patients[(self.weight > 0) & (self.label == label)]))

    @property
    def event_share(self) -> float:
        events = float(self.weight @ self.label)
        total = float(self.weight.sum())
        return events / total if self.varies else (events + 0.5) / (total + 1)

    @property
    def link(self) -> Link:
        return "cox" if self.survival else "logistic"

    @property
    def null_score(self) -> float:
        """What a model with no inputs gives everyone."""
        share = self.event_share
        return float(np.log(-np.log1p(-share) if self.survival else share / (1 - share)))

    @cached_property
    def clusters(self) -> Integers | None:
        """The patients, if some have several rows. Within a bootstrap sample, each draw stands for a new patient."""
        if self.draws is None or (self.draws == 1).all():
            patients = self.patients
        else:
            order = np.argsort(self.patients, kind="stable")
            turn = np.argsort(order) % self.draws.astype(np.int64)
            patients = self.patients * int(self.draws.max()) + turn
        return patients if len(np.unique(patients)) < len(patients) else None

    @property
    def unequal_weight(self) -> Floats | None:
        return None if (self.weight == 1).all() else self.weight

    def regress(self, x: Floats, firth: bool = True) -> stats.Regression:
        """Unpenalised; Firth's where the outcome is separated."""
        if self.survival:
            return stats.hazard_regression(x, *self.survival, groups=self.clusters)
        return stats.logistic(x, self.label, self.unequal_weight, self.clusters, firth="auto" if firth else False)

    @cached_property
    def outcome_groups(self) -> Integers:
        """For each patient, in the order of their codes: whether they have events, non-events, both or neither."""
        patient = codes_of(self.patients)
        events = np.bincount(patient, self.weight * self.label) > 0
        others = np.bincount(patient, self.weight * (1 - self.label)) > 0
        return np.asarray(2 * events + (events ^ others))

    def dealing_order(self, seed: Seed, within: Integers | None = None) -> Integers:
        """Each row's patient's place in a shuffled queue, sorted by outcome."""
        _, first, patient = np.unique(self.patients, return_index=True, return_inverse=True)
        shuffled = np.random.default_rng(seed).random(len(first))
        stratum = np.zeros(len(first)) if within is None else within[first]
        return np.argsort(np.lexsort([shuffled, stratum, self.outcome_groups]))[patient]

    def folds(self, count: int, seed: Seed, within: Integers | None = None) -> Integers:
        """Each row's fold: stratified by outcome and then by `within`, with no more folds than patients.

        With `centres`, a fold is whole centres, if that leaves each fold enough of both outcomes to learn from.
        """
        if self.centres is not None:
            folds = _of_whole_centres(self.centres, count)
            rests = [self.take(trains) for trains in training_masks(folds)]
            if min(rest.count_patients(label) for rest in rests for label in (0, 1)) >= MIN_PATIENTS_EACH_WAY:
                return folds
        return self.dealing_order(seed, within) % count


def _of_whole_centres(centres: Integers, count: int) -> Integers:
    """From the largest centre down, each joins the fold that has the fewest rows.

    >>> _of_whole_centres(np.array([7, 7, 7, 2, 2, 4]), 2).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    _, of_row, sizes = np.unique(centres, return_inverse=True, return_counts=True)
    fold_of = np.empty(len(sizes), np.int64)
    filled = np.zeros(count)
    for centre in np.argsort(-sizes, kind="stable"):
        fold_of[centre] = filled.argmin()
        filled[fold_of[centre]] += sizes[centre]
    return fold_of[of_row]


def first_rows(patients: Integers) -> Integers:
    """For each row, the first row of its patient."""
    _, first, of_row = np.unique(patients, return_index=True, return_inverse=True)
    return first[of_row]


def training_masks(folds: Integers) -> NDArray[np.bool_]:
    """Folds × rows: the rows that each fold trains on."""
    masks: NDArray[np.bool_] = folds != np.unique(folds)[:, None]
    return masks
