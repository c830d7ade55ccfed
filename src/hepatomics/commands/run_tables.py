"""The tables of a run's cases: features.csv and predictions.csv."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hepatomics import stats
from hepatomics.assembly.outcomes import horizon_columns
from hepatomics.cohort import write_table
from hepatomics.cohort.writing import as_cells
from hepatomics.learning.dataset import Dataset
from hepatomics.learning.exporting import risks_by_horizon
from hepatomics.learning.training import Training

PREDICTION_COLUMNS = ("patient", "case", "set", "model", "outcome", "probability")


def write_case_tables(folder: Path, dataset: Dataset, training: Training) -> None:
    write_table(_feature_rows(dataset), folder / "features.csv", ["patient", "case", *dataset.features])
    by_horizon = horizon_columns(risks_by_horizon(next(iter(training.models.values())), "train", dataset))
    write_table(_prediction_rows(dataset, training), folder / "predictions.csv", [*PREDICTION_COLUMNS, *by_horizon])


def _feature_rows(dataset: Dataset) -> Iterator[list[object]]:
    values = np.array([dataset.table[name] for name in dataset.features]).reshape(-1, len(dataset.cases)).T
    for patient, case, row in zip(dataset.patients, dataset.cases, values, strict=True):
        yield [patient, case, *(as_cells([row]) if row.size else ())]


def _prediction_rows(dataset: Dataset, training: Training) -> Iterator[tuple[object, ...]]:
    for name, trained in training.models.items():
        model = trained.model
        events = _known_outcomes(dataset, model.outcome.horizon)
        cases = dataset.cases if model.pooling == "none" else dataset.patients
        for set_name, predictions in trained.predictions.items():
            by_horizon = horizon_columns(risks_by_horizon(trained, set_name, dataset)).values()
            for row, *risks in zip(
                predictions.rows.tolist(), predictions.probability.tolist(), *by_horizon, strict=True
            ):
                yield dataset.patients[row], cases[row], set_name, name, events[row], *risks


def _known_outcomes(dataset: Dataset, horizon: float | None) -> list[int | None]:
    """With follow-up times, an event by the horizon; None where follow-up ended before it."""
    if dataset.time is None or horizon is None:
        return [int(event) for event in np.asarray(dataset.outcome)]
    events, weights = stats.horizon_outcome(dataset.time, dataset.outcome, horizon)
    return [int(event) if weight else None for event, weight in zip(events, weights, strict=True)]
