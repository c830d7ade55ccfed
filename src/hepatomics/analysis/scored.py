"""The rows of one set, and one model's scores for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from hepatomics import stats
from hepatomics.model.cuts import ValueCuts, choose_cuts
from hepatomics.stats.events import COMPETING, has_competing
from hepatomics.stats.followed import censored_before, count_followed, lacks_follow_up
from hepatomics.stats.sample import Flags, Floats, Ints, codes_of, crossed_codes, floats
from hepatomics.study.outcome import Outcome
from hepatomics.study.threshold import ThresholdRule

# Out of fold, two patients each train the model that scores the other. Without signal that doubles a variance.
CV_WIDENING = 2**0.5
FEWEST_EACH_WAY = 5


@dataclass(frozen=True, eq=False)
class Cases:
    """`rows` index the whole cohort. With follow-up `time`, `y` is an event by the horizon."""

    rows: Ints
    patients: Ints
    event: Floats
    time: Floats | None
    horizon: float | None
    centres: Ints
    """Rows from one centre and scanner share a code."""
    other_horizons: tuple[float, ...] = ()
    has_competing: bool = False
    """Whether the study has competing events, which `event` marks with 2. These rows may have none."""
    y: Floats = field(init=False)
    weights: Floats = field(init=False)

    def __post_init__(self) -> None:
        # Each set, and each subgroup, has its own inverse probability of censoring weights.
        y = self.event
        weights = np.ones(len(self.rows))
        if self.time is not None and self.horizon is not None:
            y, weights = stats.horizon_outcome(self.time, self.event, self.horizon)
            if self.has_competing and lacks_follow_up(self.time, self.event, self.horizon, self.patients):
                # As if nobody were followed so long: only events are known, and there are no rates.
                weights = weights * y
        object.__setattr__(self, "y", y)
        object.__setattr__(self, "weights", weights)

    @classmethod
    def of(cls, event: ArrayLike, patients: ArrayLike | None, time: ArrayLike | None, horizon: float | None) -> Self:
        rows = np.arange(len(floats(event)))
        codes = rows if patients is None else codes_of(patients)
        times = None if time is None else floats(time)
        return cls(rows, codes, floats(event), times, horizon, np.zeros_like(rows), has_competing=has_competing(event))

    @classmethod
    def of_outcome(cls, outcome: Outcome, event: ArrayLike, patients: ArrayLike | None, time: ArrayLike | None) -> Self:
        cases = cls.of(event, patients, time, outcome.horizon)
        return replace(cases, other_horizons=outcome.other_horizons, has_competing=bool(outcome.competing))

    def take(self, which: Any) -> Self:
        time = None if self.time is None else self.time[which]
        columns = {name: getattr(self, name)[which] for name in ("rows", "patients", "event", "centres")}
        return replace(self, time=time, **columns)

    def joined(self, others: Sequence[Self]) -> Self:
        parts = [self, *others]
        names = ["rows", "patients", "event", "centres", *([] if self.time is None else ["time"])]
        columns: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return replace(self, **columns)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def known(self) -> Flags:
        return self.weights > 0

    @property
    def event_free(self) -> Flags:
        return np.asarray(self.known & (self.y == 0))

    @property
    def censored(self) -> Flags:
        if self.time is None or self.horizon is None:
            return np.zeros(len(self), dtype=bool)
        return censored_before(self.time, self.event, self.horizon)

    @property
    def followed(self) -> int | None:
        """The patients who reach the horizon and stand for the censored, where competing events hide how few."""
        if self.time is None or self.horizon is None or not (self.has_competing and self.censored.any()):
            return None
        return count_followed(self.time, self.event, self.horizon, self.patients)

    @property
    def competes(self) -> Flags:
        return np.asarray(self.event == COMPETING)

    @property
    def horizons(self) -> tuple[float, ...]:
        return () if self.horizon is None else (self.horizon, *self.other_horizons)

    @property
    def centre_count(self) -> int:
        return len(np.unique(self.centres))

    @property
    def measure(self) -> Literal["AUC", "C-index"]:
        if self.time is None or self.horizon is None:
            return "AUC"
        # Those who reach the horizon stand for all who were censored, however many had a competing event.
        followed = self.event_free & ((self.time >= self.horizon) | self.known.all())
        fewest = min(self.count_patients(self.y == 1), self.count_patients(followed))
        return "C-index" if fewest < FEWEST_EACH_WAY else "AUC"

    def equal_incidence(self, groups: ArrayLike) -> stats.LogRank:
        """The log-rank test or, with competing events, Gray's."""
        assert self.time is not None
        return (stats.gray_test if self.has_competing else stats.logrank)(self.time, self.event, groups)

    def comparable(self, groups: Ints, by_time: bool) -> Flags:
        """The rows whose group has both outcomes or, by time, an event and a second patient."""
        if by_time:
            shared = np.flatnonzero(np.bincount(groups[self.first_of_each(groups)]) > 1)
            return np.isin(groups, np.intersect1d(shared, groups[self.event == 1]))
        with_both = np.intersect1d(groups[self.y == 1], groups[self.event_free])
        return np.isin(groups, with_both)

    def are_enough(self, rows: Flags, by_time: bool) -> bool:
        sides = [self.event == 1] if by_time else [self.y == 1, self.event_free]
        return all(self.count_patients(rows & side) >= FEWEST_EACH_WAY for side in sides)

    def can_compare_within_centres(self, by_time: bool) -> bool:
        return self.are_enough(self.comparable(self.centres, by_time), by_time)

    def count_patients(self, among: Flags | None = None) -> int:
        return len(np.unique(self.patients if among is None else self.patients[among]))

    def first_of_each(self, *keys: ArrayLike) -> Ints:
        """The first row of each patient, or of each of a patient's combinations of the keys."""
        combined = crossed_codes([self.patients, *keys], len(self))
        return np.sort(np.unique(combined, return_index=True)[1])


@dataclass(frozen=True, eq=False)
class Scored:
    cases: Cases
    score: Floats
    threshold: float | None = None
    risk_cut: float | None = None
    """Above it is the high-risk group."""
    is_probability: bool = True
    chose_threshold: bool = False
    """Whether the threshold is Youden's in these very rows."""
    fold_thresholds: Floats | None = None
    """For each row, a threshold that its fold had no say in. It then stands in for `threshold`."""
    probability: Floats | None = None
    """For calibration, where `score` only ranks the rows."""
    widening: float = 1.0
    """The factor by which the usual standard errors fall short."""
    is_hazard: bool = False
    """Whether it comes from a model of proportional hazards."""
    by_horizon: Mapping[float, Floats] = field(default_factory=dict)
    """With several horizons, the probabilities by those that it has any for."""
    rule: ThresholdRule = field(default_factory=ThresholdRule)
    rule_out: float | None = None
    """Where there is a grey zone, it runs from here to `threshold`."""
    fold_rule_outs: Floats | None = None
    value_cuts: ValueCuts | None = None
    values: Floats | None = None
    """With `value_cuts`, what is cut in place of the score."""
    estimates: dict[tuple[str, bool], stats.Estimate] = field(default_factory=dict, init=False, repr=False)
    """What `discrimination` has found so far, since every comparison asks for it again."""

    def take(self, which: Any) -> Self:
        by_row = {name: getattr(self, name) for name in ("score", "fold_thresholds", "fold_rule_outs", "values")}
        taken: dict[str, Any] = {name: None if part is None else part[which] for name, part in by_row.items()}
        risks = {horizon: risk[which] for horizon, risk in self.by_horizon.items()}
        return replace(self, cases=self.cases.take(which), probability=self.risk[which], by_horizon=risks, **taken)

    def joined(self, others: Sequence["Scored"]) -> "Scored":
        """One model's scores in several test sets, without their cuts."""
        score = np.concatenate([part.score for part in (self, *others)])
        return Scored(self.cases.joined([part.cases for part in others]), score, is_probability=self.is_probability)

    @property
    def risk(self) -> Floats:
        return self.score if self.probability is None else self.probability

    @property
    def is_out_of_fold(self) -> bool:
        return self.fold_thresholds is not None

    def with_folds(self, fold_of: Ints) -> Self:
        """Each fold is called by the rule's cuts in the other folds or, failing that, by their event share."""
        if self.rule.is_fixed:
            return replace(self, fold_thresholds=np.full(len(fold_of), self.threshold))
        folds = np.unique(fold_of)
        if len(folds) == 1:
            # A comparator's few rows can all lie in one fold. Their median has not seen their outcomes either.
            median = np.full(len(fold_of), np.median(self.score))
            return replace(self, fold_thresholds=median, fold_rule_outs=median)
        cuts = np.empty((len(fold_of), 2))
        for fold in folds:
            y, score, weights = (values[fold_of != fold] for values in (self.cases.y, self.score, self.cases.weights))
            chosen = choose_cuts(self.rule, y, score, weights)
            cuts[fold_of == fold] = chosen if np.isfinite(chosen).all() else y.mean()
        return replace(self, fold_rule_outs=cuts[:, 0], fold_thresholds=cuts[:, 1])

    @property
    def _cut_on(self) -> Floats:
        if self.values is not None:
            return self.values
        return self.risk if self.rule.risks else self.score

    @property
    def triage(self) -> stats.Triage | None:
        if self.rule_out is None or self.threshold is None:
            return None
        rule_out = self.rule_out if self.fold_rule_outs is None else self.fold_rule_outs
        rule_in = self.threshold if self.fold_thresholds is None else self.fold_thresholds
        return stats.triage(self.cases.y, self._cut_on, rule_out, rule_in, *self.design)

    @property
    def called(self) -> Flags:
        """The rows that are called positive."""
        cut = self.threshold if self.fold_thresholds is None else self.fold_thresholds
        assert cut is not None
        return np.asarray(self._cut_on >= cut)

    @property
    def classification(self) -> stats.Classification:
        return stats.at_threshold(self.cases.y, self.called, 0.5, *self.design)

    @property
    def design(self) -> tuple[Floats, Ints]:
        """The last two arguments of most statistics: weights and groups."""
        return self.cases.weights, self.cases.patients
