"""Simulated cohorts whose truth is known, and the way from their sheets to results."""

import csv
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.special import expit, ndtr

from hepatomics import analysis, learning
from hepatomics.assembly.assemble import assemble, require_ready
from hepatomics.assembly.planning import plan_study
from hepatomics.model import REGION_SIZE
from hepatomics.runtime.session import RunOptions, open_session
from hepatomics.study.loading import load_study

HORIZON = 24


@dataclass
class Truth:
    """One entry a patient. A third of the features echo `known`, and the others are noise."""

    risk: np.ndarray
    """On the log-odds scale."""
    known: np.ndarray | None = None
    columns: dict = field(default_factory=dict)
    study: dict = field(default_factory=dict)
    size: np.ndarray | None = None
    """As measured on images."""
    headers: dict = field(default_factory=dict)
    planted: tuple = ()
    """The first features themselves."""
    followed_for: np.ndarray | None = None


@dataclass(frozen=True)
class Design:
    patients: int = 220
    features: int = 30
    outcome: str = "binary"
    """Or `horizon` for an event by a time, or `survival` for Cox models."""
    rows: int = 1
    test_share: float | None = None
    correlated: bool = False
    prefixes: tuple = ("",)


@dataclass
class Cohort:
    sheet: dict
    study: dict
    size: np.ndarray | None
    headers: dict
    event_by_horizon: np.ndarray
    """Also for those who were censored earlier."""


TruthOf = Callable[[np.random.Generator, int], Truth]


def usual_design(random, **fixed):
    return replace(Design(int(random.integers(200, 241)), int(random.integers(20, 51))), **fixed)


def any_design(random):
    return usual_design(
        random,
        outcome=str(random.choice(["binary", "horizon", "survival"])),
        rows=int(random.choice([1, 3])),
        test_share=0.3 if random.random() < 0.5 else None,
        correlated=bool(random.random() < 0.5),
    )


def z(values):
    return (values - values.mean()) / values.std()


def simulate(random, truth_of: TruthOf, design: Design) -> Cohort:
    n, truth = design.patients, truth_of(random, design.patients)
    x = random.normal(size=(n, design.features))
    if design.correlated:
        x = 0.6 * x + 0.8 * random.normal(size=(n, 5))[:, np.arange(design.features) % 5]
    if truth.known is not None:
        x[:, ::3] = z(truth.known)[:, None] + random.uniform(0.2, 0.8) * x[:, ::3]
    for place, values in enumerate(truth.planted):
        # Where features are correlated, each planted one has its look-alikes.
        if design.correlated:
            x[:, place::5] = 0.6 * random.normal(size=x[:, place::5].shape) + 0.8 * values[:, None]
        x[:, place] = values
    outcome, study, event_by_horizon = _outcome(random, truth, design)

    of = np.repeat(np.arange(n), random.integers(1, design.rows + 1, n))
    x = x[of] + (0.2 * random.normal(size=(len(of), design.features)) if design.rows > 1 else 0)
    prefixes = design.prefixes
    sheet = {"patient": np.array([f"P{patient:04d}" for patient in of])}
    sheet |= {name: np.asarray(values)[of] for name, values in (outcome | truth.columns).items()}
    sheet |= {f"{prefixes[place % len(prefixes)]}f{place}": values for place, values in enumerate(x.T)}
    study |= {"cohort": {}, "validation": {"interval_samples": 100}, "split": {"test_share": design.test_share}}
    for key, value in truth.study.items():
        study[key] = study[key] | value if key in study else value
    study["cohort"].setdefault("columns", [f"{prefix}f[0-9]*" for prefix in prefixes])
    headers = {name: np.asarray(values)[of] for name, values in truth.headers.items()}
    return Cohort(sheet, study, None if truth.size is None else truth.size[of], headers, event_by_horizon[of])


def _outcome(random, truth, design):
    n = design.patients
    if design.outcome == "binary":
        event = (random.random(n) < expit(truth.risk)).astype(int)
        return {"outcome": event}, {}, event
    # A log hazard ratio of 0.7 shows about as clearly as a log odds ratio of 1.
    death = random.exponential(HORIZON / 0.6 / np.exp(0.7 * truth.risk))
    leaving = random.uniform(6, 90, n) if truth.followed_for is None else truth.followed_for
    columns = {"outcome": (death <= leaving).astype(int), "months": np.minimum(death, leaving).round(3)}
    kind = "survival" if design.outcome == "survival" else "binary"
    return columns, {"outcome": {"time": "months", "horizon": HORIZON, "analysis": kind}}, (death <= HORIZON) * 1


def write_sheet(sheet, path):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(sheet)
        columns = [["" if cell != cell else cell for cell in np.asarray(cells).tolist()] for cells in sheet.values()]
        writer.writerows(zip(*columns, strict=True))


def run(cohort: Cohort):
    """As `hepatomics run` does, up to the results. What only images could give is put in by hand."""
    with tempfile.TemporaryDirectory() as scratch:
        write_sheet(cohort.sheet, sheet := Path(scratch, "cohort.csv"))
        study = load_study(cohort.study, {"cohort": {"sheet": str(sheet)}})
        with open_session(RunOptions(jobs=1, cache=Path(scratch, "cache"))) as session:
            plan = plan_study(study, session, Path(scratch))
            require_ready(plan)
            _, dataset = assemble(plan, session)
            study = plan.study
            if cohort.size is not None:
                dataset = replace(dataset, table={**dataset.table, REGION_SIZE: cohort.size})
                size = study.parse({"models": {"size": {"comparator": "size"}}}).models
                study = study.model_copy(update={"models": {**study.models, **size}})
            training = learning.train(dataset, study)
            headers = [
                dict(zip(cohort.headers, row, strict=True)) for row in zip(*cohort.headers.values(), strict=True)
            ]
            return analysis.analyse(dataset, training, study, notes=session.notes, acquisition=headers), training


def with_clinical(random, n, study=None, **columns):
    """The given variables, with age and sex beside them."""
    columns = {"age": random.normal(62, 10, n).round(), "sex": random.choice(["male", "female"], n), **columns}
    return {"columns": columns, "study": {"clinical": dict.fromkeys(columns) | (study or {})}}


def afp_values(random, n):
    return np.exp(1 + random.gamma(1.6, 1.9, n)).round(1)


def volumes(random, n):
    return random.lognormal(9.5, 1.3, n).round()


def noise(random, n):
    return Truth(np.zeros(n), **with_clinical(random, n), size=volumes(random, n))


def echo_of_afp(random, n, values=afp_values):
    afp = values(random, n)
    return Truth(z(np.log(afp)), np.log(afp), **with_clinical(random, n, afp=afp))


def echo_of_a_curve(random, n):
    bmi = random.normal(26, 4, n).round(1)
    curve = z([(bmi - 26) ** 2, np.abs(bmi - 25), np.maximum(bmi - 27, 0)][random.integers(3)])
    return Truth(curve, curve, **with_clinical(random, n, bmi=bmi))


def echo_of_size(random, n):
    """Measured on images, or a column of the table as PyRadiomics names it, raw or z-scored."""
    size = volumes(random, n)
    truth = Truth(z(np.log(size)), np.log(size), **with_clinical(random, n))
    if (way := random.integers(3)) == 0:
        return replace(truth, size=size)
    truth.columns["original_shape_MeshVolume"] = size if way == 1 else z(size)
    truth.study["cohort"] = {"columns": ["*f[0-9]*", "original_*"]}
    return truth


def echo_of_hospital(random, n):
    """Declared as the centre, a column that nobody declared, or only the scanner in the scans' headers."""
    second = random.random(n) < 0.5
    truth = Truth(np.where(second, 0.405, -1.386), second * 1.0, **with_clinical(random, n), size=volumes(random, n))
    way = str(random.choice(["declared", "headers", "centre", "Site", "hospital", "scanner"]))
    if way == "headers":
        return replace(truth, headers={"manufacturer": np.where(second, "Maker A", "Maker B")})
    truth.columns[way] = np.where(second, "North", "South")
    truth.study["cohort"] = {"centre": way} if way == "declared" else {}
    return truth


def shorter_follow_up(random, n):
    second = random.random(n) < 0.5
    months = np.where(second, random.uniform(3, 28, n), random.uniform(24, 90, n))
    return Truth(np.zeros(n), second * 1.0, {"centre": np.where(second, "North", "South")}, followed_for=months)


def echo_of_what_a_cut_hides(random, n):
    afp = afp_values(random, n)
    return Truth(z(np.log(afp)), np.log(afp), **with_clinical(random, n, {"afp": {"cuts": 400}}, afp=afp))


def echo_of_a_step(random, n):
    afp = afp_values(random, n)
    step = z((afp > np.quantile(afp, random.uniform(0.3, 0.8))) * 1.0)
    return Truth(step, step, **with_clinical(random, n, afp=afp))


def echo_of_a_product(random, n):
    albumin, cirrhosis = random.normal(38, 5, n).round(), random.integers(2, size=n)
    product = z((38 - albumin) * (cirrhosis - 0.3))
    return Truth(product, product, **with_clinical(random, n, albumin=albumin, cirrhosis=cirrhosis))


def echo_of_afp_with_gaps(random, n):
    truth = echo_of_afp(random, n)
    truth.columns["afp"] = np.where(random.random(n) < 0.3, np.nan, truth.columns["afp"])
    return truth


def echo_of_slice_thickness(random, n):
    thick = random.random(n) < 0.5
    headers = {"manufacturer": np.full(n, "Maker A"), "slice_thickness_mm": np.where(thick, "5", "1.25")}
    return Truth(np.where(thick, 0.405, -1.386), thick * 1.0, **with_clinical(random, n), headers=headers)


def echo_of_many_hospitals(random, n):
    hospital, rate = random.integers(20, size=n), random.normal(size=20)
    truth = Truth(rate[hospital], rate[hospital], **with_clinical(random, n), size=volumes(random, n))
    truth.columns["hospital"] = np.array([f"H{code}" for code in hospital])
    return truth


def echo_of_a_hospital_with_blanks(random, n):
    second = random.random(n) < 0.5
    truth = Truth(np.where(second, 0.405, -1.386), second * 1.0, **with_clinical(random, n))
    truth.columns["hospital"] = np.where(random.random(n) < 0.3, "", np.where(second, "North", "South"))
    return truth


def comparator_with_gaps(random, n):
    """The features and a reader see the same thing, and the reader sees it better, in the half that were read."""
    seen = random.normal(size=n)
    reader = np.where(random.random(n) < 0.5, np.nan, seen.round(2))
    models = {"radiomics": {"features": "*"}, "reader": {"comparator": "reader"}}
    return Truth(1.5 * seen, seen, {"reader": reader}, {"clinical": ["reader"], "models": models})


def artefact_of_training(random, n):
    """At the training hospital the events were scanned differently. Elsewhere the features know nothing."""
    external, hidden = np.arange(n) >= 0.65 * n, random.normal(size=n)
    truth = Truth(1.2 * hidden, np.where(external, random.normal(size=n), hidden), **with_clinical(random, n))
    truth.columns["centre"] = np.where(external, "South", "North")
    truth.study |= {"cohort": {"centre": "centre"}, "split": {"external": "South"}}
    return truth


def noise_beside_many_variables(random, n):
    labs = {f"lab{number}": random.lognormal(3, 0.7, n).round(1) for number in range(8)}
    signs = {f"sign{number}": (random.random(n) < 0.3) * 1 for number in range(7)}
    return Truth(z(np.log(labs["lab0"])) + signs["sign0"] - 0.5, **with_clinical(random, n, **labs, **signs))


def best_of_many_models(random, n):
    """Six models of noise, each set against the next."""
    models = {f"m{number}": {"features": f"f*{number}", "classifier": "logistic"} for number in range(6)}
    pairs = [[f"m{number}", f"m{(number + 1) % 6}"] for number in range(6)]
    return Truth(np.zeros(n), study={"models": models, "comparisons": pairs})


def one_feature_adds(random, n):
    marker, feature = random.normal(size=(2, n))
    columns, study = {"marker": marker.round(3)}, {"clinical": ["marker"]}
    return Truth(marker + 0.8 * feature, None, columns, study, planted=(feature,))


def signal_across_hospitals(random, n):
    hospital, feature = random.integers(4, size=n), random.normal(size=n)
    columns = {"hospital": np.array([f"H{code}" for code in hospital])}
    return Truth(1.1 * feature + 0.6 * (hospital - 1.5), None, columns, planted=(feature + 0.3 * hospital,))


def sparse_signal(strength):
    def truth(random, n):
        planted, size = random.normal(size=(3, n)), volumes(random, n)
        risk = strength * (planted.sum(axis=0) / 3**0.5 + 0.3 * (np.log(size) - 9.5))
        return Truth(risk, size=size, planted=tuple(planted))

    return truth


def ordered_grades(random, n):
    """Five grades whose risk rises, the first two hardly apart, and a marker that tells little."""
    grade = np.searchsorted([0.3, 0.45, 0.6, 0.8], ndtr(random.normal(size=n)))
    levels = ["low", "fair", "doubtful", "high", "certain"]
    columns = {"grade": np.array(levels)[grade], "marker": random.normal(size=n).round(3)}
    models = {name: {"comparator": name} for name in columns}
    study = {"clinical": {"grade": {"levels": levels}, "marker": None}, "models": models}
    return Truth(np.array([-2, -1.9, -0.2, 0, 2.5])[grade] + 0.5 * columns["marker"], None, columns, study)
