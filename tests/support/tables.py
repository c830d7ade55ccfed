"""Simulated feature tables with a planted signal, and studies to train on them."""

import numpy as np

from hepatomics.learning import Dataset
from hepatomics.model import REGION_SIZE
from hepatomics.study.schema import Study


def simulate(patients=80, features=30, rows=1, signal=1.5, seed=0, survival=False, **fields):
    """`f0` and `f1` carry the signal, as do `age` and `stage`. A patient's rows are near copies."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(patients, features))
    age, stage = random.normal(60, 10, patients), random.integers(3, size=patients)
    risk = signal * (x[:, 0] - x[:, 1] + (age - 60) / 20 + (stage - 1) / 2)
    event, time = random.random(patients) < 1 / (1 + np.exp(-risk)), None
    if survival:
        death, leaving = random.exponential(24 * np.exp(-risk)), random.uniform(5, 80, patients)
        event, time = death <= leaving, np.repeat(np.ceil(np.minimum(death, leaving)), rows)
    x = np.repeat(x, rows, axis=0) + 0.05 * random.normal(size=(patients * rows, features))
    table = {f"f{j}": 10.0 ** (j % 7 - 3) * (column + j) for j, column in enumerate(x.T)}
    names = list(table)
    table |= {
        "age": np.repeat(age, rows),
        "stage": np.repeat(np.array(["A", "B", "C"], dtype=object)[stage], rows),
        "noise": np.repeat(random.normal(size=patients), rows),
        REGION_SIZE: np.exp(x[:, 0] + random.normal(size=len(x))),
    }
    ids = [f"patient-{number:04d}" for number in np.repeat(np.arange(patients), rows)]
    cases = [f"{patient}-{row % rows}" for row, patient in enumerate(ids)]
    again = np.arange(0, len(x), 2)
    second = {name: table[name][again] + 0.1 * table[name].std() * random.normal(size=len(again)) for name in names}
    fields = {"second_reading": second, "second_rows": again, **fields}
    return Dataset(table, names, ids, cases, np.repeat(event, rows).astype(float), time, **fields)


def study(models=None, **keys):
    models = models or {"radiomics": {"features": "*"}}
    return Study.parse({"clinical": ["age", "stage", "noise"], "models": models, **keys})


def uneven(patients=70, features=6, seed=0, **fields):
    """No symmetry to hide a slip: one to four rows a patient in no order, unequal centres, gaps, ties and censoring.

    `f2` mirrors `f0`. `lesion` is a clinical number that differs between a patient's rows.
    """
    random = np.random.default_rng(seed + 100)
    each = simulate(patients, features, signal=0.7, seed=seed, survival=True)
    owner = random.permutation(np.repeat(np.arange(patients), random.choice([1, 1, 2, 3, 4], patients)))
    table = {name: values[owner] for name, values in each.table.items()}
    table["f2"] = -table["f0"]
    for name in each.features:
        table[name] = table[name] + 0.3 * table[name].std() * random.normal(size=len(owner))
    table["f1"][random.random(len(owner)) < 0.1] = np.nan
    table["noise"][owner % 7 == 0] = np.nan
    table["lesion"] = table["age"] + random.normal(0, 8, len(owner))
    again = random.permutation(len(owner))[:40]
    second = {name: table[name][again] * random.normal(1, 0.01, 40) for name in each.features}
    centres = random.choice(["west", "east", "north"], patients, p=[0.5, 0.3, 0.2])[owner]
    ids = np.array(each.patients)[owner]
    cases = [f"{patient}-{row}" for row, patient in enumerate(ids)]
    fields = {"centres": centres, "second_reading": second, "second_rows": again, **fields}
    return Dataset(table, each.features, ids, cases, each.outcome[owner], each.time[owner], **fields)
