"""Situations with competing events, several horizons or a prognosis. Most need the statistics alone."""

from functools import cache

import numpy as np
from scipy.special import expit

from hepatomics import analysis, stats
from hepatomics.learning import Dataset, train
from hepatomics.study.schema import Study

PATIENTS = 220
HORIZONS = (24, 12, 36)
OUTCOME = {"time": "months", "horizon": HORIZONS, "competing": "died"}
LOG_RATIO = 0.6
EVER = 0.45


def _censored(random, time, event, longest=70):
    """In whole months, so that times tie."""
    leaving = np.ceil(random.uniform(3, longest, len(time)))
    time = np.ceil(time)
    return np.minimum(time, leaving), np.where(time <= leaving, event, 0)


def _incidence(predictor, time):
    """Fine and Gray's own design, in which subdistribution hazards are proportional."""
    return 1 - (1 - EVER * -np.expm1(-time / 18)) ** np.exp(predictor)


def _endings(random, predictor, months_to_death=15):
    drawn = random.random(len(predictor))
    recurs = drawn < _incidence(predictor, np.inf)
    share = (1 - (1 - np.where(recurs, drawn, 0)) ** np.exp(-predictor)) / EVER
    time = np.where(recurs, -18 * np.log1p(-share), random.exponential(months_to_death, len(predictor)))
    return time, np.where(recurs, 1, 2)


def _two_hazards(x):
    """Death comes about twice as fast as recurrence. Neither model that is fitted to these is the true one."""
    return np.exp(0.6 * x[:, 0] + 0.3 * x[:, 1]) / 60, np.exp(0.3 * x[:, 1] - 0.2 * x[:, 0]) / 30


def _racing(random, x):
    recurrence, death = (random.exponential(1 / hazard) for hazard in _two_hazards(x))
    return _censored(random, np.minimum(recurrence, death), np.where(recurrence < death, 1, 2))


def _true_risk(x, time):
    recurrence, death = _two_hazards(x)
    return recurrence / (recurrence + death) * -np.expm1(-(recurrence + death) * time)


def equal_incidence(random):
    """The groups differ in how soon they die, and in how long they are followed."""
    group = random.integers(2, size=PATIENTS)
    time, event = _censored(random, *_endings(random, np.zeros(PATIENTS), 10 + 15 * group), longest=45 + 35 * group)
    rows = np.repeat(np.arange(PATIENTS), random.integers(1, 4, PATIENTS))
    return {
        "Gray": stats.gray_test(time, event, group).p < 0.05,
        "Fine-Gray": stats.fine_gray(group, time, event, censoring_strata=group).p[0] < 0.05,
        "several rows": stats.cox_score_p(group[rows], time[rows], event[rows], rows, group[rows])[0] < 0.05,
    }


def constant_ratios(random):
    x = random.normal(size=(PATIENTS, 3))
    plain = _censored(random, random.exponential(30 * np.exp(-LOG_RATIO * x[:, 0])), 1)
    time, event = _censored(random, *_endings(random, LOG_RATIO * x[:, 0]))
    rows = np.repeat(np.arange(PATIENTS), random.integers(1, 4, PATIENTS))
    return {
        "Cox": stats.proportional_hazards(x, *plain).overall.p < 0.05,
        "Fine-Gray": stats.proportional_hazards(x, time, event).overall.p < 0.05,
        "several rows": stats.proportional_hazards(x[rows], time[rows], event[rows], groups=rows).overall.p < 0.05,
    }


def fading_ratio(random):
    """A hazard ratio of e for one SD in the first year, and of 1 after it."""
    x = random.normal(size=PATIENTS)
    early = random.exponential(30 * np.exp(-x))
    time, event = _censored(random, np.where(early < 12, early, 12 + random.exponential(30, PATIENTS)), 1)
    return {"not proportional": stats.proportional_hazards(x, time, event).overall.p < 0.05}


def _figures(random, patients):
    x = random.normal(size=patients)
    time, event = _censored(random, *_endings(random, LOG_RATIO * x))
    found = {"C-index": stats.concordance(time, event, x)}
    for horizon in (12, 36):
        # Half a month on, where no time ties with the horizon.
        y, weights = stats.horizon_outcome(time, event, horizon + 0.5)
        risk = _incidence(LOG_RATIO * x, horizon)
        found[f"AUC by {horizon}"] = stats.delong(y, x, weights)
        found[f"Brier score by {horizon}"] = stats.brier(y, risk, weights)
    return found, x, time, event


@cache
def _in_the_population():
    return {name: found.value for name, found in _figures(np.random.default_rng(0), 100_000)[0].items()}


def intervals(random):
    found, x, time, event = _figures(random, PATIENTS)
    held = {name: found[name].ci[0] <= truth <= found[name].ci[1] for name, truth in _in_the_population().items()}
    low, high = stats.fine_gray(x, time, event).estimate(0).ci
    time, event = _censored(random, *_endings(random, np.zeros(PATIENTS // 2)))
    curve = stats.cumulative_incidence(time, event)
    at = curve.index(24)
    incidence = curve.ci_low[at] <= _incidence(0, 24) <= curve.ci_high[at]
    return held | {"subdistribution hazard ratio": low <= LOG_RATIO <= high, "cumulative incidence": incidence}


def _dataset(x, event, time=None, **fields):
    table = {f"f{place}": column for place, column in enumerate(x.T)}
    names = [f"P{row}" for row in range(len(x))]
    return Dataset(table, list(table), names, names, event, time, **fields)


def _errors(random, patients):
    """Predicted less true risks in new patients, by the default model. Two of its four features matter."""
    x, new = random.normal(size=(patients, 4)), random.normal(size=(1000, 4))
    dataset = _dataset(x, *_racing(random, x)[::-1])
    for kind in ("survival", "binary"):
        study = {"outcome": OUTCOME | {"analysis": kind}, "validation": {"repeats": 1, "folds": 3}}
        model = train(dataset, Study.parse(study | {"models": {"m": {"features": "*"}}})).models["m"].model
        for horizon, risk in model.predict_by_horizon(_dataset(new, None).table).items():
            yield f"{kind} by {horizon:g}", risk - _true_risk(new, horizon)


def bias(random):
    return {name: error.mean() for name, error in _errors(random, PATIENTS)}


def distance(random):
    return {name: np.abs(error).mean() for name, error in _errors(random, 1500)}


def _analysed(dataset, **study):
    study = Study.parse({"validation": {"repeats": 1, "interval_samples": 100}, **study})
    return analysis.analyse(dataset, train(dataset, study), study)


def noise(random):
    """Two clinical variables carry the risk, and the features nothing."""
    x = random.normal(size=(PATIENTS, 22))
    dataset = _dataset(x, *_racing(random, x)[::-1])
    models = {"radiomics": {"features": ["f[2-9]", "f??"]}, "clinical": {"variables": "all"}}
    models["combined"] = {"score": "radiomics", "variables_of": "clinical"}
    outcome = OUTCOME | {"horizon": 24, "analysis": "survival"}
    results = _analysed(dataset, outcome=outcome, clinical=["f0", "f1"], models=models)
    verdicts = {(found.code, found.model): found.verdict == "yes" for found in results.findings}
    groups = results.models["radiomics"]["cv"].risk_groups
    return {
        "better than chance": verdicts["signal", "radiomics"],
        "adds": any(said for (code, _), said in verdicts.items() if code == "adds_to_clinical"),
        "Gray": bool(groups and groups.p < 0.05),
    }


def prognosis_of_noise(random):
    """The outcome trebles the later hazard, so classes that had seen it would differ in prognosis."""
    outcome = random.random(PATIENTS) < expit(-0.5)
    later = _censored(random, random.exponential(np.where(outcome, 15, 45)), 1)
    dataset = _dataset(random.normal(size=(PATIENTS, 20)), outcome, prognosis=[later])
    results = _analysed(
        dataset,
        outcome={"prognosis": {"column": "died", "time": "months"}},
        models={"m": {"features": "*", "classifier": "logistic"}},
    )
    classes = results.prognosis[0].models["m"].get("cv")
    return {"log-rank": bool(classes and classes.p < 0.05)}
