"""Whether the intervals and tests for centres, subgroups, cuts and recalibration hold their level.

python benchmarks/verdicts.py Level:

Each function simulates one cohort with a known truth. A name that ends in "rejects" is a test of a true hypothesis,
one that ends in "error" or "ratio" is a figure, and any other is an interval that should hold the truth.
"""

from functools import partial

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from hepatomics import stats

NEW_PATIENTS = 4000


def holds(ends, truth):
    return bool(ends[0] <= truth <= ends[1])


def patients(random, count, design):
    """Each row's patient, and its weight: `rows` gives a patient up to four, and `weights` censors about a third."""
    of = np.repeat(np.arange(count), random.integers(1, 5, count) if design == "rows" else 1)
    followed = random.uniform(0.4, 0.95, count) if design == "weights" else np.ones(count)
    return of, ((random.random(count) < followed) / followed)[of]


def alike(random, of):
    """Standard normal values that correlate by 0.64 within a patient."""
    return 0.8 * random.normal(size=of.max() + 1)[of] + 0.6 * random.normal(size=len(of))


def binormal(random, of, area, event_share=0.3):
    y = (random.random(of.max() + 1) < event_share)[of]
    return y, alike(random, of) + y * 2**0.5 * ndtri(area)


def outcome(random, of, logits):
    return ndtr(alike(random, of)) < expit(logits)


def centres(random, count, sizes, area, tau, design=None):
    centre = np.repeat(np.arange(count), random.integers(*sizes, count))
    of, weights = patients(random, len(centre), design)
    centre = centre[of]
    *shifts, new = tau * random.normal(size=count + 1)
    shift = np.array(shifts)[centre]
    y, score = binormal(random, of, expit(logit(area) + shift))
    logits = 1.2 * alike(random, of) - 1
    # The slope and calibration-in-the-large cannot both vary as planned in one cohort.
    by_slope = outcome(random, of, (1 + shift) * (logits + 1) - 1)
    by_level = outcome(random, of, logits + shift)
    found = {
        "AUC": (stats.pool_auc(y, score, centre, weights, of), area, expit(logit(area) + new)),
        "slope": (stats.pool_calibration(by_slope, expit(logits), centre, weights, of)[0], 1, 1 + new),
        "in the large": (stats.pool_calibration(by_level, expit(logits), centre, weights, of)[1], 0, new),
    }
    claims = {}
    for name, (by_centre, mean, next_centre) in found.items():
        claims[f"average {name}"] = holds(by_centre.pooled.mean.ci, mean)
        if tau:
            claims[f"next centre's {name}"] = holds(by_centre.pooled.prediction, next_centre)
        else:
            claims[f"Q of {name} rejects"] = by_centre.pooled.heterogeneity.p < 0.05
    return claims


def subgroups(random, count, shares, design=None):
    of, weights = patients(random, count, design)
    subgroup = random.choice(len(shares), len(of), p=shares)
    y, score = binormal(random, of, 0.8)
    logits = 1.2 * alike(random, of) - 1 + 0.4 * subgroup
    shifted = outcome(random, of, 0.3 + 0.7 * logits)
    return {
        "AUC test rejects": stats.compare_subgroup_aucs(y, score, subgroup, weights, of).p < 0.05,
        "calibration test rejects": (
            stats.compare_subgroup_calibration(shifted, expit(logits), subgroup, weights, of).p < 0.05
        ),
    }


def readers(random, count, design=None):
    """Both have a specificity of 80%; their sensitivities are 90% and 75%."""
    of, weights = patients(random, count, design)
    y = (random.random(count) < 0.4)[of]
    difficulty = alike(random, of)
    a, b = (ndtr(0.6 * difficulty + 0.8 * alike(random, of)) < np.where(y, rate, 0.2) for rate in (0.9, 0.75))
    sensitivity, specificity = stats.mcnemar(y, a, b, weights, of)
    return {"difference": holds(sensitivity.difference.ci, 0.15), "McNemar rejects": specificity.difference.p < 0.05}


def cuts(random, design=None):
    """Cuts for 90% are fixed in 200 patients, and tried in 100 others."""
    shift = 2**0.5 * ndtri(0.8)
    of, weights = patients(random, 200, design)
    rule_out, rule_in = stats.triage_thresholds(*binormal(random, of, 0.8), 0.9, 0.9, weights)
    of, weights = patients(random, 100, design)
    found = stats.triage(*binormal(random, of, 0.8), rule_out, rule_in, weights, of)
    below = [0.3 * ndtr(cut - shift) + 0.7 * ndtr(cut) for cut in (rule_out, rule_in)]
    return {
        "sensitivity": holds(found.sensitivity.ci, ndtr(shift - rule_out)),
        "specificity": holds(found.specificity.ci, ndtr(rule_in)),
        "grey share": holds(found.grey.share.ci, below[1] - below[0]),
        "sensitivity's error": ndtr(shift - rule_out) - 0.9,
        "specificity's error": ndtr(rule_in) - 0.9,
    }


def recalibration(random, count, slope, design=None):
    of, weights = patients(random, count, design)
    logits = 1.5 * alike(random, of) - 1
    y = outcome(random, of, 0.5 + slope * logits)
    found = stats.recalibrate(y, expit(logits), weights, of, slope=slope != 1)
    new = 1.5 * random.normal(size=NEW_PATIENTS) - 1
    truth, updated = expit(0.5 + slope * new), found.apply(expit(new))
    brier = np.mean(truth * (1 - truth) + (truth - updated) ** 2)
    claims = {
        "intercept": holds(found.intercept.ci, 0.5),
        "Brier score": holds(found.brier_after.ci, brier),
        "Brier score's error": found.brier_after.value - brier,
    }
    return claims if slope == 1 else claims | {"slope": holds(found.slope.ci, slope)}


def recalibration_of_hazards(random, ever):
    """Fine and Gray's cohort: at a score of 0 the share `ever` has the event, and the rest a competing one."""

    def incidence(score, time):
        return 1 - (1 + ever * np.expm1(-time)) ** np.exp(0.6 * score)

    score, new = (random.normal(-0.5, 1, count) for count in (120, NEW_PATIENTS))
    place = random.random(120)
    has_event = place < incidence(score, np.inf)
    reached = (1 - (1 - place) ** np.exp(-0.6 * score)) / ever
    time = np.where(has_event, -np.log1p(-np.minimum(reached, 1 - 1e-12)), random.exponential(size=120))
    leaving = random.uniform(0, 4, 120)
    found = stats.recalibrate_hazards(np.minimum(time, leaving), (2 - has_event) * (time < leaving), score, 1)
    truth, updated = incidence(new, 1), found.apply(-np.expm1(-np.exp(new)))
    brier = np.mean(truth * (1 - truth) + (truth - updated) ** 2)
    return {
        "slope": holds(found.slope.ci, 0.6),
        "Brier score": holds(found.brier_after.ci, brier),
        "Brier score's error": found.brier_after.value - brier,
    }


def planned_width(random):
    area = random.uniform(0.6, 0.85)
    y, score = binormal(random, np.arange(random.integers(60, 300)), area)
    return {"width ratio": np.ptp(stats.delong(y, score).ci) / stats.auc_interval_width(area, y.sum(), (~y).sum())}


DESIGNS = {"": None, ", several rows": "rows", ", censored": "weights"}
SIMULATIONS = {
    "Pooling 3 centres": partial(centres, count=3, sizes=(40, 200), area=0.75, tau=0.4),
    "Pooling 10 small equal centres": partial(centres, count=10, sizes=(20, 60), area=0.75, tau=0),
    "Pooling 8 centres": partial(centres, count=8, sizes=(40, 200), area=0.75, tau=0.2),
    "Pooling 15 small centres": partial(centres, count=15, sizes=(20, 60), area=0.85, tau=0.3),
    "Pooling 6 centres, several rows": partial(centres, count=6, sizes=(40, 200), area=0.75, tau=0.3, design="rows"),
    "Pooling 6 centres, censored": partial(centres, count=6, sizes=(40, 200), area=0.75, tau=0.3, design="weights"),
    "Subgroups of 20 and 80": partial(subgroups, count=100, shares=(0.2, 0.8)),
    "Planned width": planned_width,
}
for words, design in DESIGNS.items():
    SIMULATIONS |= {
        f"Subgroups, four in 240{words}": partial(subgroups, count=240, shares=(0.15, 0.2, 0.25, 0.4), design=design),
        f"Two readers of 80{words}": partial(readers, count=80, design=design),
        f"Rule-out and rule-in cuts{words}": partial(cuts, design=design),
        f"Recalibration in 120{words}": partial(recalibration, count=120, slope=0.6, design=design),
    }
SIMULATIONS["Recalibration of the intercept in 60"] = partial(recalibration, count=60, slope=1)
SIMULATIONS["Recalibration of a Cox model"] = partial(recalibration_of_hazards, ever=1)
SIMULATIONS["Recalibration of a Fine-Gray model"] = partial(recalibration_of_hazards, ever=0.6)


def situations(situation, limit):
    """For verdicts.py, which gives its two classes."""
    tests = ("AUC test", "calibration test", "McNemar", "Q of AUC", "Q of slope", "Q of in the large")
    limits = (
        *((f"{test} rejects", limit(high=0.05)) for test in tests),
        *((f"{rate}'s error", limit(-0.02, 0.02, "mean")) for rate in ("sensitivity", "specificity")),
        ("Brier score's error", limit(-0.005, 0.005, "mean")),
        ("width ratio", limit(0.95, 1.05, "mean")),
    )
    return {f"Level: {name}": situation(simulate, limit(low=0.95), limits) for name, simulate in SIMULATIONS.items()}
