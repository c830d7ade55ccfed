"""From a dataset and a study to final models, each with its predictions for every set."""

import numpy as np
from numpy.typing import NDArray

from hepatomics import clinical
from hepatomics.causes import Cause
from hepatomics.errors import InputError, collecting_notes, note
from hepatomics.learning.dataset import Dataset
from hepatomics.learning.encoding import stand_in
from hepatomics.learning.exporting import export
from hepatomics.learning.refusals import refuse_untrainable
from hepatomics.learning.training import Training
from hepatomics.learning.training_data import TrainingData, gather
from hepatomics.learning.validation.fingerprint import fingerprint
from hepatomics.learning.validation.finished_fits import FinishedFits
from hepatomics.learning.validation.splitting import TRAIN, assign_sets, patient_codes
from hepatomics.learning.validation.validating import Map, Progress, Validated, validate
from hepatomics.runtime.cache import Cache, key_of
from hepatomics.study.clinical import Variable
from hepatomics.study.schema import Study


def train(
    dataset: Dataset,
    study: Study,
    *,
    map: Map = map,
    progress: Progress | None = None,
    cache: Cache | None = None,
) -> Training:
    """`map` must keep the order. With a `cache`, only the models whose settings or data changed are fitted."""
    sets, variables, data = _prepare(dataset, study)
    results = _validated(data, map, progress, cache)
    models = {name: export(name, results[name], data, dataset, sets, variables, study) for name in study.models}
    for text in dict.fromkeys(text for trained in models.values() for text in trained.notes):
        names = [f"'{name}'" for name, trained in models.items() if text in trained.notes]
        noun = "Models" if len(names) > 1 else "Model"
        note(f"{noun} {', '.join(names)}: {text}", Cause.TRAINING)
    return Training(models, sets, variables)


def _validated(data: TrainingData, map: Map, progress: Progress | None, cache: Cache | None) -> dict[str, Validated]:
    if cache is None:
        return validate(data, list(data.models), map, progress)
    keys = {name: key_of(__name__, fingerprint(data, name)) for name in data.models}
    results = cache.load(keys)
    if missing := {name: key for name, key in keys.items() if name not in results}:
        finished = FinishedFits(cache, list(missing.values()))
        results |= validate(data, list(missing), map, progress, finished)
        for name, key in missing.items():
            cache.save(key, results[name])
        finished.discard_if_superseded()
    return results


def require_trainable(dataset: Dataset, study: Study) -> None:
    """Refuse all that `train` or the analysis would. It needs the features' names, and not their values."""
    with collecting_notes():
        _prepare(dataset, study)


def _prepare(dataset: Dataset, study: Study) -> tuple[NDArray[np.str_], tuple[Variable, ...], TrainingData]:
    if not study.models:
        raise InputError("The study has no models.", "Add one under 'models'.", Cause.INVALID_SETTING)
    sets = assign_sets(dataset, study)
    variables = _variables(dataset, study, sets == TRAIN)
    data = gather(dataset, study, variables, np.flatnonzero(sets == TRAIN))
    refuse_untrainable(data, dataset, study, sets, variables)
    return sets, variables, data


def _variables(dataset: Dataset, study: Study, trains: NDArray[np.bool_]) -> tuple[Variable, ...]:
    """A category that no training patient has must not be the reference, or test patients would shape the model."""
    variables = clinical.resolve(study.clinical.variables, dataset.table)
    categorical = [variable for variable in variables if variable.levels and variable.modelled]
    changed = {}
    for variable, codes in zip(categorical, clinical.derive(categorical, dataset.table).values(), strict=True):
        seen = [level for code, level in enumerate(variable.levels) if code in codes[trains]]
        if not seen:
            continue
        if clinical.reference_level(variable) not in seen:
            variable = variable.model_copy(update={"reference": seen[0]})
            changed[variable.name] = variable
        ordered = study.clinical.root[variable.name].is_ordered
        for code, level in enumerate(variable.levels):
            if level not in seen and code in codes:
                taken = stand_in(variable, level, codes[trains], patient_codes(dataset)[trains], ordered=ordered)
                text = f"No training patient has '{variable.name}' {level}, so models take it for {taken}."
                note(text, Cause.TRAINING)
    return tuple(changed.get(variable.name, variable) for variable in variables)
