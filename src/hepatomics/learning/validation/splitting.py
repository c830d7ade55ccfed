"""Which set each patient belongs to."""

import numpy as np
from numpy.typing import NDArray

from hepatomics import stats
from hepatomics.causes import Cause
from hepatomics.errors import InputError, nearest_match
from hepatomics.learning.dataset import Dataset
from hepatomics.learning.target import Target, first_rows
from hepatomics.model.archive import Floats, Integers
from hepatomics.stats.events import COMPETING
from hepatomics.stats.sample import codes_of
from hepatomics.study.outcome import Outcome
from hepatomics.study.schema import Study
from hepatomics.study.split import Split

TRAIN = "train"
CV = "cv"
TEST = "test"
CALIBRATION = "calibration"
_SPLIT_STREAM = 0


def patient_codes(dataset: Dataset) -> Integers:
    """By name, so that the order of the sheet changes neither split nor folds."""
    return codes_of(np.asarray(dataset.patients, dtype=str))


def target_of(event: Floats, time: Floats | None, patients: Integers, outcome: Outcome) -> Target:
    """The censoring weights come from these rows alone."""
    if time is None or outcome.horizon is None:
        return Target(event, np.ones(len(event)), patients)
    label, weight = stats.horizon_outcome(time, event, outcome.horizon)
    return Target(label, weight, patients, (time, event) if outcome.analysis == "survival" else None)


def outcomes_of(dataset: Dataset) -> tuple[Floats, Floats | None]:
    time = None if dataset.time is None else np.asarray(dataset.time, dtype=np.float64)
    return np.asarray(dataset.outcome, dtype=np.float64), time


def assign_sets(dataset: Dataset, study: Study) -> NDArray[np.str_]:
    """For each row `train`, a test set's name, or `calibration`. It needs no features."""
    split = study.split
    patients = patient_codes(dataset)
    sets = np.full(len(patients), TRAIN, dtype=object)
    if split.column:
        sets[:] = _named_sets(_given(dataset.split, "the split's column"), split)
    if split.external:
        centres = _given(dataset.centres, "the centres")
        held_out = np.isin(centres, _external(centres, patients, split))
        sets[held_out] = [_test_name(centre) for centre in centres[held_out].tolist()]
    if dataset.calibration is not None:
        sets[np.asarray(dataset.calibration, dtype=bool)] = CALIBRATION
    rest = np.flatnonzero(sets == TRAIN)
    _check_outcomes(dataset, study.outcome, sets != CALIBRATION)
    if len(rest) and split.date:
        sets[rest[_later(_given(dataset.dates, "the dates", "datetime64[D]")[rest], patients[rest], split)]] = TEST
    elif len(rest) and split.test_share:
        event, time = outcomes_of(dataset)
        target = target_of(event[rest], None if time is None else time[rest], patients[rest], study.outcome)
        place = target.dealing_order((study.seed, _SPLIT_STREAM))
        # Evenly along a queue that is sorted by outcome, which gives each outcome its share.
        sets[rest[np.floor((place + 1) * split.test_share + 0.5) > np.floor(place * split.test_share + 0.5)]] = TEST
    named = sets.astype(str)
    first = first_rows(patients)
    if len(torn := np.flatnonzero(named != named[first])):
        row = torn[0]
        problem = f"Patient '{dataset.patients[row]}' is in both '{named[first[row]]}' and '{named[row]}'."
        raise InputError(problem, "Put all of a patient's rows in one set.", Cause.PATIENT_IN_TWO_SETS)
    return named


def _given(values: object, what: str, dtype: str = "str") -> NDArray[np.str_]:
    if values is None:
        raise InputError(f"The split needs {what}, and the data lack them.", "", Cause.INVALID_SPLIT)
    return np.asarray(values, dtype=dtype)


def _test_name(value: str) -> str:
    return f"{value} (held out)" if value.casefold() in (TRAIN, CV, CALIBRATION) else value


def _named_sets(values: NDArray[np.str_], split: Split) -> list[str]:
    names = [value.strip() for value in values.tolist()]
    spelling = {name.casefold(): _test_name(name) for name in reversed(names)}
    if split.train.casefold() not in spelling:
        remedy = f"Mark the training set so, or set 'train' under 'split'. {nearest_match(split.train, set(names))}"
        raise InputError(f"No row of the column '{split.column}' says '{split.train}'.", remedy, Cause.INVALID_SPLIT)
    if "" in spelling:
        raise InputError(f"The column '{split.column}' has empty cells.", "Name each row's set.", Cause.INVALID_SPLIT)
    spelling[split.train.casefold()] = TRAIN
    return [spelling[name.casefold()] for name in names]


def _external(centres: NDArray[np.str_], patients: Integers, split: Split) -> list[str]:
    names: list[str] = np.unique(centres).tolist()
    if isinstance(split.external, str):
        largest = max(names, key=lambda name: len(np.unique(patients[centres == name])))
        return [name for name in names if name != largest]
    for name in split.external:
        if name not in names:
            raise InputError(f"There is no centre '{name}'.", nearest_match(name, names), Cause.INVALID_SPLIT)
    return list(split.external)


def _later(dates: NDArray[np.generic], patients: Integers, split: Split) -> NDArray[np.bool_]:
    """A patient's date is their earliest, and patients of one day stay together."""
    if np.isnat(dates).any():
        raise InputError(f"The column '{split.date}' has empty cells.", "Give each row a date.", Cause.INVALID_SPLIT)
    of_row = codes_of(patients)
    days = np.full(of_row.max() + 1, np.iinfo(np.int64).max)
    np.minimum.at(days, of_row, dates.astype(np.int64))
    if split.test_from:
        start = np.datetime64(split.test_from, "D").astype(np.int64)
    else:
        start = np.sort(days)[-max(1, round(len(days) * (split.test_share or 0)))]
    if not days.min() < start <= days.max():
        first, last, cut = np.array([days.min(), days.max(), start]).astype("datetime64[D]")
        problem = f"The dates run from {first} to {last}, so testing from {cut} leaves a set empty."
        raise InputError(problem, "Choose a day between them.", Cause.INVALID_SPLIT)
    later: NDArray[np.bool_] = days[of_row] >= start
    return later


def _check_outcomes(dataset: Dataset, outcome: Outcome, scored: NDArray[np.bool_]) -> None:
    event, time = outcomes_of(dataset)
    if outcome.time and time is None:
        raise InputError("The outcome has a horizon, and the data lack times.", "", Cause.INVALID_OUTCOME)
    codes = (0, 1, COMPETING) if outcome.competing else (0, 1)
    wrong = ~np.isin(event, codes) | (False if time is None else ~(np.isfinite(time) & (time >= 0)))
    if len(rows := np.flatnonzero(wrong & scored)):
        problem = "The outcome is not 0 or 1, or its time is not a number from 0 up."
        raise InputError(
            problem, "Correct it, or leave the case out.", Cause.INVALID_OUTCOME, case=dataset.cases[rows[0]]
        )
