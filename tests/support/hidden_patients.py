"""Simulated sheets whose patients are known: some hide a patient's several rows, and others only look as if."""

import numpy as np
from support.sheets import cohort_from_rows

from hepatomics.causes import Cause
from hepatomics.cohort.hidden import require_separate_patients
from hepatomics.errors import InputError, collecting_notes


def features(rng, count, kind):
    width = int(rng.integers(20, 51))
    noise = rng.normal(size=(count, width))
    if kind == "correlated":
        return rng.normal(size=(count, 1)) + noise * rng.choice([0.02, 0.1, 0.5])
    if kind == "low rank":
        rank = int(rng.integers(1, 6))
        return np.exp(rng.normal(size=(count, rank)) @ rng.normal(size=(rank, width)) / 2)
    if kind == "few":
        return noise[:, : rng.integers(1, 6)]
    if kind == "discrete":
        return rng.integers(0, rng.choice([2, 3, 5, 10, 20]), (count, rng.choice([1, 2, 3, 5, 30]))).astype(float)
    if kind == "rounded":
        return np.round(rng.lognormal(3, 0.5, (count, 1))) ** rng.uniform(-2, 3, width)
    if kind == "hospitals":
        hospitals = int(rng.integers(2, max(3, min(count // 15, 12))))
        return noise + rng.choice([1, 3, 10]) * rng.normal(size=(hospitals, width))[rng.integers(hospitals, size=count)]
    if kind == "gaps":
        return np.where(rng.random((count, 1)) < 0.3, np.nan, noise)
    return noise


FEATURES = ["noise", "correlated", "low rank", "few", "discrete", "rounded", "hospitals", "gaps"]
NAMES = {
    "HCC_001": lambda n, rng: f"HCC_{n + 1:03}",
    "2019-001": lambda n, rng: f"{2015 + n // 35}-{n % 35 + 1:03}",
    "A-1": lambda n, rng: f"{'ABCDEFGH'[n % 3]}-{n // 3 + 1}",
    "LIDC": lambda n, rng: f"LIDC-IDRI-{3 * n + 1:04}",
    "site-001": lambda n, rng: f"{n // 12 + 1:02}-{n % 12 + 1:03}",
    "day-1": lambda n, rng: f"{np.datetime64('2020-01-01') + n // 2}-{n % 2 + 1}".replace("-", "", 2),
    "hash": lambda n, rng: rng.bytes(5).hex(),
    "TCGA": lambda n, rng: f"TCGA-{rng.choice(['DD', 'BC', 'G3', '2Y'])}-A{np.base_repr(400 + 5 * n, 36):0>3}",
    "number": lambda n, rng: n + 1,
    "no names": None,
}
ORDERS = ["as drawn", "age", "date", "centre", "diameter", "outcome"]


def one_row_each(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.choice([30, 60, 120, 200, 240, 600]))
    kind, names, order = FEATURES[seed % len(FEATURES)], rng.choice(list(NAMES)), rng.choice(ORDERS)
    x = features(rng, count, kind)
    first = np.nan_to_num(x[:, 0]).argsort().argsort() / count
    diameter, age = np.round(10 + 80 * first), np.round(rng.normal(55 + 10 * first, 10))
    height, weight = np.round(rng.normal(170, 6, count)), np.round(rng.normal(70, 8, count))
    columns = {
        "outcome": (first + rng.normal(0, rng.choice([0.02, 0.3, 5]), count) > 0.6).astype(int),
        "age": age,
        "born": 2020 - age,
        "platelets": np.round(rng.normal(180, 50, count)),
        "diameter": diameter,
        "volume": np.round(diameter**3 / 2),
        "height": height,
        "weight": weight,
        "bmi": weight / height**2 * 1e4,
        "afp": np.where(rng.random(count) < 0.3, np.nan, np.round(rng.lognormal(5, 2, count))),
        "date": np.datetime64("2020-01-01") + rng.integers(0, count, count),
        "centre": np.char.add("H", rng.integers(0, rng.choice([2, 8, 40]), count).astype(str)),
        "bed": np.char.add("bed", rng.integers(0, 60, count).astype(str)),
    }
    rows = _rows(columns, x)
    if order != "as drawn":
        rows.sort(key=lambda row: (row[order], row["age"]))
    if NAMES[names]:
        header = rng.choice(["id", "patient", "code"])
        rows = [{header: NAMES[names](number, rng), **row} for number, row in enumerate(rows)]
    return f"{kind}; {names}; {order}; {count}", rows


LAYOUTS = {
    "subject": lambda p, n: {"subject": f"S{p}"},
    "住院号": lambda p, n: {"住院号": 100000 + 37 * p},
    "blank header": lambda p, n: {"": p + 1},
    "unknown header": lambda p, n: {"kod": p + 1},
    "beside id": lambda p, n: {"id": f"{p * 7919 + n * 104729}", "who": f"Q{p}"},
    "merged cells": lambda p, n: {"who": "" if n else f"P{p}"},
    "P01_1": lambda p, n: {"ID": f"P{p:02}_{n + 1}"},
    "patient P01a": lambda p, n: {"patient": f"P{p:02}{chr(97 + n)}"},
    "1.1": lambda p, n: {"ID": f"{p + 1}.{n + 1}"},
    "L1_P01": lambda p, n: {"ID": f"L{n + 1}_P{p:02}"},
    "files": lambda p, n: {"file": f"scans/P{p:03}/lesion{n + 1}.nii.gz"},
    "nothing": lambda p, n: {},
}


def several_rows_each(seed, layout=None, spread=None):
    """`spread` is the standard deviation among a patient's rows, where that among patients is 1."""
    rng = np.random.default_rng(seed)
    layout = layout or list(LAYOUTS)[seed % len(LAYOUTS)]
    spread = spread or rng.choice([0.05, 0.2, 0.5])
    patients, kind = int(rng.choice([30, 70, 150])), rng.choice(["noise", "correlated", "hospitals"])
    sizes = [np.full(patients, 2), np.full(patients, 3), rng.integers(1, 6, patients)][rng.integers(3)]
    patient = np.repeat(np.arange(patients), sizes)
    lesion = np.concatenate([np.arange(size) for size in sizes])
    x = features(rng, patients, "noise" if kind == "correlated" else kind)[patient]
    x = x + spread * rng.normal(size=x.shape)
    if kind == "correlated":
        x = x @ (0.8 ** abs(np.subtract.outer(*[np.arange(x.shape[1])] * 2)))
    rows = _rows({"outcome": rng.integers(0, 2, patients)[patient]}, x)
    rows = [{**LAYOUTS[layout](p, n), **row} for p, n, row in zip(patient.tolist(), lesion.tolist(), rows, strict=True)]
    if layout != "merged cells" and rng.random() < 0.5:
        rng.shuffle(rows)
    return f"{layout}; {spread}; {kind}; {len(rows)}", rows


def _rows(columns, x):
    columns = {**columns, **{f"f{index}": values for index, values in enumerate(x.T)}}
    return [dict(zip(columns, row, strict=True)) for row in zip(*(c.tolist() for c in columns.values()), strict=True)]


def question(cohort, patterns="f[0-9]*", worded=str):
    """What is asked about a cohort, or about its rows, or None."""
    with collecting_notes():
        cohort = cohort_from_rows(cohort) if isinstance(cohort, list) else cohort
        names = [name for name in cohort.matching(patterns) if name != "outcome"]
        outcome = cohort.outcome("outcome") if cohort.has("outcome") else None
        try:
            require_separate_patients(cohort, features=names, outcome=outcome, ignored=["outcome"])
        except InputError as error:
            assert error.cause == Cause.HIDDEN_PATIENTS
            return worded(error)
    return None
