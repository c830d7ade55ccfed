"""From a dataset and a study to final models, each with its predictions for every set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hepatomics import clinical, stats
from hepatomics.causes import Cause
from hepatomics.errors import InputError, collecting_notes, note
from hepatomics.learning.dataset import Dataset, TrainingSettings
from hepatomics.learning.encoding import stand_in
from hepatomics.learning.training import Bootstrap, Predictions, Trained, Training
from hepatomics.learning.training_data import TrainingData, gather
from hepatomics.learning.validation.fingerprint import fingerprint
from hepatomics.learning.validation.splitting import CALIBRATION, CV, TRAIN, assign_sets, outcomes_of, patient_codes
from hepatomics.learning.validation.validating import Map, Progress, Validated, validate
from hepatomics.model import CENTRE, REGION_SIZE, Model
from hepatomics.model.facts import MapFacts
from hepatomics.model.preparation import MIN_CALIBRATION_CASES
from hepatomics.model.table import InputTable, Rows, count_rows, numbers
from hepatomics.runtime.cache import Cache, key_of
from hepatomics.study.clinical import Variable
from hepatomics.study.models import Role


def train(
    dataset: Dataset,
    study: TrainingSettings,
    *,
    map: Map = map,
    progress: Progress | None = None,
    cache: Cache | None = None,
) -> Training:
    """`map` must keep the order. With a `cache`, only the models whose settings or data changed are fitted."""
    sets, variables, data = _prepare(dataset, study)
    fit = partial(validate, data, map=map, progress=progress)
    if cache is None:
        results = fit(list(data.models))
    else:
        keys = {name: key_of(__name__, fingerprint(data, name)) for name in data.models}
        results = cache.load_or_compute(keys, fit)
    models = {name: _export(name, results[name], data, dataset, sets, variables, study) for name in study.models}
    for text in dict.fromkeys(text for trained in models.values() for text in trained.notes):
        names = [f"'{name}'" for name, trained in models.items() if text in trained.notes]
        note(f"Model{'s' * (len(names) > 1)} {', '.join(names)}: {text}", Cause.TRAINING)
    return Training(models, sets, variables)


def require_trainable(dataset: Dataset, study: TrainingSettings) -> None:
    """Refuse all that `train` would. It needs the features' names, and not their values."""
    with collecting_notes():
        _prepare(dataset, study)


def _prepare(dataset: Dataset, study: TrainingSettings) -> tuple[NDArray[np.str_], tuple[Variable, ...], TrainingData]:
    if not study.models:
        raise InputError("The study has no models.", "Add one under 'models'.", Cause.INVALID_SETTING)
    sets = assign_sets(dataset, study)
    variables = _variables(dataset, study, sets == TRAIN)
    data = gather(dataset, study, variables, np.flatnonzero(sets == TRAIN))
    _check_pooling(dataset, study, sets)
    scored_rows = np.flatnonzero(sets != CALIBRATION)
    patients = [dataset.patients[row] for row in scored_rows.tolist()]
    values = clinical.derive(list(data.variables.values()), Rows(dataset.table, scored_rows))
    clinical.require_repeated(values, patients, study.validation.pool != "none")
    if CENTRE in data.others:
        _check_centres(dataset, sets)
    return sets, variables, data


def _variables(dataset: Dataset, study: TrainingSettings, trains: NDArray[np.bool_]) -> tuple[Variable, ...]:
    """A category that no training patient has must not be the reference, or test patients would shape the model."""
    variables = clinical.resolve(study.clinical.variables, dataset.table)
    categorical = [variable for variable in variables if variable.levels and variable.modelled]
    changed = {}
    for variable, codes in zip(categorical, clinical.derive(categorical, dataset.table).values(), strict=True):
        seen, unseen = (
            [level for code, level in enumerate(variable.levels) if (codes[rows] == code).any()]
            for rows in (trains, ~trains)
        )
        if seen and clinical.reference_level(variable) not in seen:
            changed[variable.name] = variable = variable.model_copy(update={"reference": seen[0]})
        ordered = study.clinical.root[variable.name].is_ordered
        patients = patient_codes(dataset)[trains]
        for level in (level for level in unseen if seen and level not in seen):
            taken = stand_in(variable, level, codes[trains], patients, ordered=ordered)
            note(f"No training patient has '{variable.name}' {level}, so models take it for {taken}.", Cause.TRAINING)
    return tuple(changed.get(variable.name, variable) for variable in variables)


def _check_pooling(dataset: Dataset, study: TrainingSettings, sets: NDArray[np.str_]) -> None:
    _, first, of_row = np.unique(patient_codes(dataset), return_index=True, return_inverse=True)
    for part in outcomes_of(dataset) if study.validation.pool != "none" else ():
        if part is not None and len(rows := np.flatnonzero((part != part[first][of_row]) & (sets != CALIBRATION))):
            problem = f"Rows are pooled by patient, but those of '{dataset.patients[rows[0]]}' differ in outcome."
            raise InputError(problem, "Correct the outcome, or set 'pool: none'.", Cause.INVALID_OUTCOME)


def _check_centres(dataset: Dataset, sets: NDArray[np.str_]) -> None:
    centres = np.asarray(dataset.centres, dtype=str)
    for centre in sorted(set(centres.tolist()) - set(centres[sets == TRAIN].tolist())):
        if (count := int((sets[centres == centre] == CALIBRATION).sum())) < MIN_CALIBRATION_CASES:
            raise InputError(
                f"ComBat cannot harmonise the centre '{centre}': it has no training and {count} calibration cases.",
                f"Mark {MIN_CALIBRATION_CASES} or more in a yes/no column, and name it as 'calibration' under 'split'.",
                Cause.UNKNOWN_CENTRE,
            )


def _export(
    name: str,
    result: Validated,
    data: TrainingData,
    dataset: Dataset,
    sets: NDArray[np.str_],
    variables: Sequence[Variable],
    study: TrainingSettings,
) -> Trained:
    fit = result.fit
    patients = patient_codes(dataset)
    training = np.flatnonzero(sets == TRAIN)
    used = {term.variable for term in fit.predictor.terms} | {t.variable for t in fit.predictor.chain[0].terms}
    own = tuple(v.model_copy(update={"log": bool(v.log)}) for v in variables if v.name in used)
    model = Model(name, fit.predictor, data.outcome, own, pooling=data.validation.pool)
    model = replace(model, extraction=study.extraction if model.features or model.needs_size else None)
    table = _columns(dataset, model)
    model = model.noting_untrained_levels(Rows(table, training))
    if model.needs_centre:
        model = model.with_centres(Rows(table, np.flatnonzero(sets == CALIBRATION)))
    if all(np.isfinite(table[name]).all() for name in model.features):
        model = replace(model, predictor=model.predictor.without_neighbours())
    model = _with_facts(model, dataset, study, training)
    probability = model.predict(table)

    def of_set(rows: NDArray[np.int64]) -> Predictions:
        first, pooled = model.pool(probability[rows], patients[rows])
        return Predictions(rows[first], pooled)

    first, by_repeat = model.pool(result.out_of_fold, data.patients)
    unscaled = model.pool(result.for_calibration, data.patients)[1].mean(axis=0)
    cv = Predictions(training[first], by_repeat.mean(axis=0), by_repeat, result.folds[:, first], unscaled)
    tests = [test for test in dict.fromkeys(sets.tolist()) if test not in (TRAIN, CALIBRATION)]
    predictions = {TRAIN: of_set(training), CV: cv} | {test: of_set(np.flatnonzero(sets == test)) for test in tests}
    judged = _judged_rows(model, data.models[name].role, table)
    kept = judged[cv.rows]
    predictions = {key: one.only(judged[one.rows]) for key, one in predictions.items() if judged[one.rows].any()}
    target = data.target(first[kept])
    threshold = stats.youden_threshold(target.label, predictions[CV].probability, target.weight)
    bootstrap = None
    if len(result.resampled):
        resampled = model.pool(result.resampled, data.patients)[1][:, kept]
        bootstrap = Bootstrap(result.drawn[:, first[kept]], resampled, result.unseen[:, first[kept]])
    empty = () if model.terms else ("No input was worth keeping, so every patient gets the same probability.",)
    return Trained(
        replace(model, threshold=threshold if 0 <= threshold <= 1 else target.event_share),
        *(data.models[name].role, predictions, fit.choices, result.frequency, fit.score_out_of_fold),
        bootstrap=bootstrap,
        null_aucs=result.null_aucs if len(result.null_aucs) else None,
        notes=(*fit.notes, *empty),
    )


def _with_facts(model: Model, dataset: Dataset, study: TrainingSettings, training: NDArray[np.int64]) -> Model:
    """What prediction needs to read a new sheet as this one was read."""
    gaps = np.isnan(numbers(dataset.table, model.features, len(dataset.patients))).sum(axis=0).tolist()
    model = model.with_facts(
        features_with_gaps=[name for name, count in zip(model.features, gaps, strict=True) if count],
        size_feature=_size_feature(dataset) if model.needs_size else None,
        patient_column=study.cohort.patient,
        centre_column=study.cohort.centre or model.facts.centre_column,
        image_kind=dataset.image_kind,
        simulated=study.simulated,
    )
    if dataset.image_kind is None:
        return model
    sizes = np.asarray(dataset.table[REGION_SIZE])[training].tolist()
    return model.with_facts(map=MapFacts.of_regions(sizes, dataset.image_kind.planar))


def _size_feature(dataset: Dataset) -> str | None:
    size = dataset.table[REGION_SIZE]
    shapes = (name for name in dataset.features if "_shape" in name)
    return next((name for name in shapes if np.allclose(dataset.table[name], size, rtol=1e-12, atol=0)), None)


def _judged_rows(model: Model, role: Role, table: InputTable) -> NDArray[np.bool_]:
    """All but a comparator's gaps. Filled in, they would count against it, and any rival would beat it."""
    if role != "comparator" or not model.terms:
        return np.ones(count_rows(table), dtype=bool)
    (values,) = clinical.derive(model.variables, table).values()
    return ~np.isnan(values)


def _columns(dataset: Dataset, model: Model) -> dict[str, Any]:
    """As `predict` will get them. The first is there so that even a model with no inputs can count the rows."""
    wanted = {name.casefold() for name in (*model.features, *model.columns, REGION_SIZE)}
    table = {name: np.asarray(dataset.table[name]) for name in dataset.table.keys() if str(name).casefold() in wanted}  # noqa: SIM118
    centres = {CENTRE: np.asarray(dataset.centres, dtype=str)} if model.needs_centre else {}
    return {"": np.arange(len(dataset.patients)), **table, **centres}
