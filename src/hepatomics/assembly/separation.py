"""Columns that a pattern takes in as features, and that give the outcome away."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hepatomics.assembly.tables import calibration_rows, outcomes
from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.errors import InputError
from hepatomics.study.schema import Study
from hepatomics.wording import first_few

Floats = NDArray[np.float64]

_AUC = 0.99
_FEWEST_PATIENTS = 50
# With fewer, one of a thousand sound features would separate them by chance.
_FEWEST_OF_AN_OUTCOME = 5
_LISTED = 5


def refuse_separating_columns(study: Study, cohort: Cohort, features: Sequence[str]) -> None:
    """A column that is named in full was meant."""
    named = {pattern.casefold() for pattern in study.cohort.columns}
    matched = [name for name in features if name.casefold() not in named]
    if not matched or len(set(cohort.patients)) < _FEWEST_PATIENTS:
        return
    values = cohort.matrix(matched)
    is_scored = ~calibration_rows(cohort, study.split.calibration)
    patients = np.unique(cohort.patients, return_inverse=True)[1]
    separates = np.zeros(len(matched), np.bool_)
    for events in _readings_of_the_outcome(study, cohort):
        rows = is_scored & ~np.isnan(events)
        separates |= _separating(values[rows], events[rows] == 1, patients[rows])
    if found := [f"'{name}'" for name, is_found in zip(matched, separates, strict=True) if is_found]:
        raise InputError(
            f"The feature pattern takes in {first_few(found, _LISTED)}. "
            f"By itself, {'each' if found[1:] else 'it'} separates the outcomes (AUC {_AUC} or more), "
            "so it probably records the outcome, or something that followed from it.",
            "Narrow the pattern. If such a column really is known beforehand, add its full name to the patterns.",
            Cause.LEAK,
        )


def _readings_of_the_outcome(study: Study, cohort: Cohort) -> Iterator[Floats]:
    """The event at any time, and by the horizon. NaN where it is not known."""
    outcome = study.outcome
    events = outcomes(cohort, outcome)
    yield events
    if outcome.time and outcome.horizon:
        times = cohort.numbers(outcome.time)
        by_horizon = np.where(times > outcome.horizon, 0, events)
        is_censored = (events == 0) & (times < outcome.horizon)
        yield np.where(is_censored | np.isnan(times + events), np.nan, by_horizon)


def _separating(values: Floats, events: NDArray[np.bool_], patients: NDArray[np.intp]) -> NDArray[np.bool_]:
    """By its values, or by where it is blank. A patient's rows with one outcome count once, by their mean."""
    groups, group_of_row = np.unique(2 * patients + events, return_inverse=True)
    is_known = np.isfinite(values)
    sums = np.zeros((len(groups), values.shape[1]))
    counts = np.zeros_like(sums)
    np.add.at(sums, group_of_row, np.where(is_known, values, 0))
    np.add.at(counts, group_of_row, is_known)
    means = np.divide(sums, counts, out=np.full_like(sums, np.inf), where=counts > 0)
    # Single precision keeps equal values tied, however many rows were averaged.
    by_value = _reach_the_limit(means.astype(np.float32), groups)
    by_blanks = _reach_the_limit((counts > 0).astype(np.float32), groups)
    return by_value | by_blanks


def _reach_the_limit(scores: NDArray[np.float32], groups: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Blanks are infinite, and so leave the others' ranks as they are."""
    from scipy.stats import rankdata

    patients, events = np.divmod(groups, 2)
    is_known = np.isfinite(scores)
    is_event = is_known & (events == 1)[:, None]
    positives = is_event.sum(axis=0)
    negatives = is_known.sum(axis=0) - positives
    wins = (rankdata(scores, axis=0) * is_event).sum(axis=0) - positives * (positives + 1) / 2
    pairs = positives * negatives
    counted_twice = (is_known[1:] & is_known[:-1])[patients[1:] == patients[:-1]].sum(axis=0)
    has_enough = positives + negatives - counted_twice >= _FEWEST_PATIENTS
    has_both = np.minimum(positives, negatives) >= _FEWEST_OF_AN_OUTCOME
    return np.asarray(has_enough & has_both & (np.maximum(wins, pairs - wins) >= _AUC * pairs))
