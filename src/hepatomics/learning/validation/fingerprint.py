"""A key that changes whenever a model's training could."""

import hashlib
from collections.abc import Iterator

import numpy as np

from hepatomics.learning.training_data import TrainingData
from hepatomics.model import CENTRE, REGION_SIZE
from hepatomics.study.models import SIZE


def fingerprint(material: TrainingData, name: str) -> str:
    validation = material.validation.model_dump(exclude={"interval_samples"})
    common = [material.seed, material.outcome, validation, material.others.get(CENTRE)]
    patients = np.unique(material.patients, return_inverse=True)[1]
    if material.origins.any():
        common.append(material.origins)
    digest = hashlib.sha256()
    for part in (*common, patients, material.event, material.time, *_parts(material, name)):
        content = part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode()
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()


def _parts(material: TrainingData, name: str) -> Iterator[object]:
    model = material.models[name]
    yield from (name, model, material.directions.get(model.comparator))
    if model.selection:
        columns = material.columns[model.features]
        yield from (material.names[columns].tolist(), material.features[:, columns])
        if any(step.step == "agreement" for step in model.selection.steps):
            yield from (material.second[:, columns], material.second_place)
    if model.comparator == SIZE:
        yield material[REGION_SIZE]
    for variable in (*model.variables, *([str(model.comparator)] if model.role == "comparator" else [])):
        yield from (material.variables[variable], variable in material.ordered, material.clinical[variable])
    for other in model.builds_on:
        yield from _parts(material, other)
