"""Before a run: how many patients a study needs, and how wide its interval will be. No feature's value is used."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hepatomics import clinical, stats
from hepatomics.analysis.sample_size import count_candidates
from hepatomics.analysis.scored import CV_WIDENING, Cases
from hepatomics.analysis.sets import set_sizes
from hepatomics.learning.dataset import Dataset
from hepatomics.learning.training_data import gather
from hepatomics.learning.validation.splitting import (
    CALIBRATION,
    CV,
    TEST,
    TRAIN,
    assign_sets,
    outcomes_of,
    patient_codes,
)
from hepatomics.stats.sample import Sample
from hepatomics.stats.sample_size import effective_patients
from hepatomics.study.models import ModelSettings
from hepatomics.study.schema import Study
from hepatomics.wording import counted

ASSUMED_AUC = 0.75
WANTED_WIDTH = 0.1
_FEWEST_FOR_AN_INTERVAL = 2


@dataclass(frozen=True)
class ExpectedInterval:
    """Of the AUC in the set that the answer will rest on. `width` is from end to end, and None without an AUC."""

    set: str
    patients: int
    events: int
    width: float | None
    patients_for_wanted_width: int | None
    has_several_rows: bool


@dataclass(frozen=True)
class Outlook:
    """`patients` and `events` are those of the training set, and `required` is Riley's minimum for `model`."""

    model: str
    candidates: int
    patients: int
    events: int
    required: int
    supported: int
    """The candidate inputs that the training set can bear without overfitting."""
    interval: ExpectedInterval

    @property
    def sentences(self) -> list[str]:
        return [self._on_training(), *_on_interval(self.interval)]

    def _on_training(self) -> str:
        enough = f", enough for {counted(self.supported, 'input')}" if 0 < self.supported < self.candidates else ""
        return (
            f"By Riley’s criteria, ‘{self.model}’ needs {counted(self.required, 'training patient')} for its "
            f"{counted(self.candidates, 'candidate input')}, and has {self.patients:,} ({self.events:,} with the "
            f"event){enough}; this assumes a modest model (Nagelkerke’s R² of 0.15), and a stronger one may need fewer."
        )


def outlook(dataset: Dataset, study: Study) -> Outlook:
    """For a dataset that can be trained."""
    labels = assign_sets(dataset, study)
    event, time = outcomes_of(dataset)
    everyone = Cases.of_outcome(study.outcome, event, patient_codes(dataset), time)
    sets = {name: everyone.take(labels == name) for name in dict.fromkeys(labels.tolist()) if name != CALIBRATION}
    variables = clinical.resolve(study.clinical.variables, dataset.table)
    columns = gather(dataset, study, variables, sets[TRAIN].rows).columns
    features = {name: len(columns[model.features]) for name, model in study.models.items() if model.features}
    counts = {name: count_candidates(name, study, variables, features) for name in _possible_primaries(study.models)}
    model = max(counts, key=counts.__getitem__)
    if study.validation.pool != "none":
        sets = {name: cases.take(cases.first_of_each()) for name, cases in sets.items()}
    train = sets[TRAIN]
    needed = stats.riley(counts[model], float(np.average(train.y, weights=train.weights)))
    headline = _headline(sets, dataset)
    is_fitted_in_folds = headline == CV and not study.models[model].comparator
    return Outlook(
        model=model,
        candidates=counts[model],
        patients=train.count_patients(),
        events=train.count_patients(train.y == 1),
        required=needed.required,
        supported=counts[model] * train.count_patients() // max(needed.for_shrinkage, needed.for_optimism),
        interval=_interval(headline, sets.get(headline, train), CV_WIDENING if is_fitted_in_folds else 1.0),
    )


def _possible_primaries(models: Mapping[str, ModelSettings]) -> list[str]:
    """Those among which cross-validation will choose the primary model."""

    def with_role(role: str) -> list[str]:
        names = [name for name, model in models.items() if model.role == role]
        return [role] if role in names else names

    radiomics = with_role("radiomics")
    combined = with_role("combined")
    if radiomics == ["radiomics"] and not any(name == "combined" or models[name].score for name in combined):
        return radiomics
    return combined or radiomics or with_role("clinical") or list(models)


def _headline(sets: Mapping[str, Cases], dataset: Dataset) -> str:
    """The largest external test set, else the largest test set, else cross-validation."""

    def can_be_judged(cases: Cases) -> bool:
        sides = [cases.event == 1] if cases.measure == "C-index" else [cases.y == 1, cases.event_free]
        return min(map(cases.count_patients, sides)) >= _FEWEST_FOR_AN_INTERVAL

    sizes = set_sizes(sets, dataset)
    tests = [name for name, cases in sets.items() if name != TRAIN and can_be_judged(cases)]
    return max(tests, key=lambda name: (sizes[name].external, sizes[name].patients), default=CV)


def _interval(name: str, cases: Cases, widening: float) -> ExpectedInterval:
    patients = cases.count_patients()
    events = cases.count_patients(cases.y == 1)
    has_several_rows = len(cases) > patients
    if cases.measure != "AUC":
        return ExpectedInterval(name, patients, events, None, None, has_several_rows)
    sample = Sample.of(cases.y, cases.weights, cases.patients)
    with_event = effective_patients(sample, sample.y)
    without = effective_patients(sample, ~sample.y)
    width = widening * stats.auc_interval_width(ASSUMED_AUC, with_event, without)
    effective = with_event + without
    needed = stats.patients_for_auc(ASSUMED_AUC, with_event / effective, WANTED_WIDTH / widening)
    return ExpectedInterval(name, patients, events, width, round(needed * patients / effective), has_several_rows)


def _on_interval(interval: ExpectedInterval) -> list[str]:
    place = {CV: "cross-validation", TEST: "the test set"}.get(interval.set, f"the test set ‘{interval.set}’")
    place += f" ({counted(interval.patients, 'patient')}, {interval.events:,} with the event)"
    if interval.width is None or interval.patients_for_wanted_width is None:
        return [f"In {place}, too few have the event by the horizon, or are followed past it, to plan for an AUC."]
    low, high = np.clip([ASSUMED_AUC - interval.width / 2, ASSUMED_AUC + interval.width / 2], 0, 1)
    rows = ", or less far if a patient’s cases differ" if interval.has_several_rows else ""
    sentences = [
        f"If its AUC is {ASSUMED_AUC}, the 95% interval in {place} will run from about {low:.2f} to {high:.2f}{rows}."
    ]
    about = int(float(f"{interval.patients_for_wanted_width:.2g}"))
    if interval.width > WANTED_WIDTH and about > interval.patients:
        sentences.append(f"Narrowing it to ±{WANTED_WIDTH / 2:g} would take about {about:,} such patients.")
    return sentences
