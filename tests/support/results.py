"""Invented results with every field filled, to test how they are shown. The numbers mean nothing, but differ."""

import numpy as np

from hepatomics.analysis.results import Results
from hepatomics.spatial.overlay import Overlay

GRID = np.linspace(0, 1, 21)
LONG_FEATURES = [
    f"portal_grown_wavelet-{band}_{name}"
    for band in ("LLH", "HHL", "HLH", "LHL", "HHH")
    for name in ("gldm_SmallDependenceHighGrayLevelEmphasis", "glszm_GrayLevelNonUniformityNormalized", "glcm_Idm")
]


def estimate(value, width=0.1):
    return {"value": value, "ci": (value - width, value + width), "p": 0.03}


def roc(auc):
    return {"false_positive_rate": GRID**2, "sensitivity": (GRID**2) ** (1 / auc - 1)}


def survival_curve(label, rate):
    survival = np.exp(-rate * GRID)
    steps = {"times": GRID * 60, "survival": survival, "ci_low": survival * 0.85, "ci_high": survival**0.7}
    censored = {"censored_times": GRID[::4] * 60, "censored_survival": survival[::4]}
    at_risk = np.round(160 * np.exp(-rate * np.array([0.1, 0.7, 1.4, 2]))).astype(int).tolist()
    return {"label": label, "n": 60, "events": 20, "median": None, "at_risk": at_risk} | steps | censored


def estimates(names, highest):
    """Each is lower than the one before, and has a lopsided interval."""
    values = {name: highest - 0.043 * place for place, name in enumerate(names)}
    return values | {f"{name}_ci": (value - 0.09, value + 0.08) for name, value in values.items()}


def performance(auc, trained):
    names = ("auc", "c_index", "sensitivity", "specificity", "ppv", "npv", "accuracy", "calibration_slope", "brier")
    bins = [{"n": 20, "predicted": p, "observed": p ** (2 - auc), "observed_ci": (p**2, p**0.6)} for p in GRID[2::4]]
    curve = {"bins": bins, "predicted": GRID, "observed": GRID ** (1.9 - auc), "histogram": range(20, 0, -1)}
    thresholds = GRID[1:-1]
    found = round(40 * auc)
    return {
        "n": 120,
        "patients": 113,
        "events": 40,
        **estimates(names, auc),
        "auc_method": "DeLong",
        "roc": roc(auc),
        "threshold": auc / 3,
        "hosmer_lemeshow_p": auc / 2,
        "confusion": {"tp": found, "fn": 40 - found, "fp": 53 - found, "tn": 27 + found},
        "calibration": curve | {"corrected": GRID**1.6 if trained else None},
        "decision": {
            "thresholds": thresholds,
            "net_benefit": (1 - thresholds ** (auc * 1.2)) / 3,
            "treat_all": 1 / 3 - 2 / 3 * thresholds / (1 - thresholds),
        },
        "folds": {"auc": {"mean": auc - 0.02, "sd": 0.04}},
        "risk_groups": {
            "cut": auc / 4,
            "curves": [survival_curve("low risk", auc / 2), survival_curve("high risk", 2 * auc)],
            "risk_times": (0, 20, 40, 60),
            "logrank_p": auc / 100,
            "hazard_ratio": estimate(4 * auc, 1.0),
        },
    }


def ticks(labels, points):
    places = np.linspace(0, points, len(labels))
    return [{"value": 0, "label": label, "points": place} for label, place in zip(labels, places, strict=True)]


def details(label, features, text):
    if not features:
        return {"kind": "radiomics", "label": label, "funnel": [{"step": "candidates", "kept": 900}]}
    random = np.random.default_rng(0)
    weights = np.linspace(1, 0.1, len(features)) * (-1.0) ** np.arange(len(features))
    values = random.normal(size=(len(features), 60))
    values[1:] += values[0]
    named = list(zip(features, weights, values, strict=True))
    single = {"median_events": 7.1, "median_nonevents": 5.3, "p": 0.012}
    axes = [(features[0], [f"{x:g}" for x in np.arange(0, 4e5, 2.5e4)], 100), (text, [text, "mild", "none"], 4)]
    return {
        "kind": "radiomics",
        "label": label,
        "algorithm": "logistic regression",
        "funnel": [
            {"step": s, "kept": k} for s, k in [("candidates", 3376), ("agreement", 910), ("lasso", len(named))]
        ],
        "terms": [{"name": n, "label": n, "coefficient": w / 7, "standardised": w} for n, w, _ in named],
        "formula": {"intercept": 1, "coefficients": {}, "text": "score = 1\n  + 2 × " + "\n  + 2 × ".join(features)},
        "lasso": {
            "penalties": 10 ** (-2 * GRID),
            "nonzero": range(21),
            "chosen": 0.05,
            "one_se": 0.1,
            "measure": "deviance",
            "cv_mean": 1 + (GRID - 0.6) ** 2,
            "cv_se": GRID * 0 + 0.05,
            "coefficients": {n: w * np.maximum(GRID + abs(w) - 1, 0) for n, w, _ in named},
        },
        "correlations": {"names": features, "matrix": np.atleast_2d(np.corrcoef(values))},
        "features": [
            single
            | {"name": n, "higher_in_events": w > 0, "roc": roc(0.55 + abs(w) / 5)}
            | estimates(("auc", "sensitivity", "specificity", "threshold"), 0.55 + abs(w) / 5)
            for n, w, _ in named
        ],
        "nomogram": {
            "axes": [{"label": name, "ticks": ticks(labels, points)} for name, labels, points in axes],
            "total_points": 104,
            "risk": ticks([f"{p:g}" for p in GRID[1:-1]], 60),
        },
        "shap": {
            "set": "train",
            "scale": "log-odds",
            "base": -0.7,
            "features": [{"name": n, "mean_absolute": abs(w), "values": v * 1e4, "shap": v * w} for n, w, v in named],
            "cases": [{"title": text, "row": row, "probability": 0.8, "outcome": row, "rest": 0.1} for row in (0, 1)],
        },
        "permutation": {"auc": 0.8, "null_aucs": random.normal(0.5, 0.05, 99), "p": 0.01},
    }


def invented_results(models=("radiomics", "size"), features=LONG_FEATURES[:3], tests=("test",), text="Ascites", **more):
    """`text` stands wherever else a user's own words can."""
    roles = {"train": "train", "cv": "cv"} | dict.fromkeys(tests, "test")
    size = {"patients": 113, "cases": 120, "events": 40, "patients_with_event": 37}
    aucs = dict(zip(models, np.linspace(0.85, 0.52, len(models)), strict=True))
    shifts = {"train": 0.05, "cv": 0, "test": -0.017}
    pair = {"n": 120, "auc_a": 0.8, "auc_b": 0.68, "auc_difference": 0.12, "auc_difference_ci": (-0.01, 0.2)}
    pair |= {"delong_p": 0.07, "nri": 0.3, "nri_ci": (-0.1, 0.6), "nri_events": estimate(0), "idi": 0.05}
    subgroup = {"variable": text, "model": models[0], "set": "cv", "n": 60, "events": 20}
    subgroup |= {"auc_ci": (0.3, 0.99), "sensitivity": 0.7, "specificity": None, "brier": 0.2}
    levels = [{"name": text, "counts": (10, 12), "shares": (0.25, 0.15)}]
    row = {"name": text, "label": text, "levels": levels, "missing": (0, 3), "test": "Fisher", "p": 0.2}
    ratio = {"variable": text, "label": text, "n": 120, "univariable": estimate(2, 1)}
    exclusion = {"patient": text, "case": text, "reason": text}
    content = {
        "task": "run",
        "title": text,
        "outcome": {"name": text, "horizon": 24, "time_unit": "months"},
        "primary_model": models[0],
        "headline_set": "cv",
        "feature_count": 3376,
        "missing": {text: 3},
        "findings": [{"code": "signal", "verdict": "yes", "text": f"The model predicts {text}."}],
        "worries": [{"code": "few_events", "text": f"There are few cases of {text}.", "serious": True}],
        "sets": {name: size | {"role": role} for name, role in roles.items()},
        "models": {
            m: {s: performance(auc + shifts[role], s == "train") for s, role in roles.items()}
            for m, auc in aucs.items()
        },
        "details": {
            m: details(m, features, text) if m == models[0] else {"kind": "radiomics", "label": m} for m in models
        },
        "comparisons": [pair | {"a": models[0], "b": other, "set": "cv"} for other in models[1:]],
        "subgroups": [subgroup | {"level": level, "auc": auc} for level, auc in [(text, 0.81), ("Other", 0.64)]],
        "baseline": [{"set": "train", "unit": "patients", "groups": ("1", "0"), "sizes": (40, 80), "rows": [row]}],
        "ratios": {
            "measure": "odds ratio",
            "model": models[0],
            "n": 117,
            "rows": [ratio | {"multivariable": {"value": 9, "ci": (0.001, 1e9), "p": 0.9}}, ratio],
        },
        "flow": {"patients": 227, "cases": 242, "analysed_patients": 226, "analysed_cases": 240}
        | {"causes": {"empty mask": 1, text: 1}, "exclusions": [exclusion] * 2},
    }
    return Results.model_validate(content | more)


def invented_overlays(count, text="tumour"):
    distance = np.hypot(*np.ogrid[-40:40, -50:50])
    pixels = np.random.default_rng(0).normal(size=distance.shape) + 3 * (distance < 18)
    outlines = {text: distance < 18, "margin": (distance >= 18) & (distance < 28), "liver": distance[::-1] < 52}
    return [Overlay(f"{text} {index}", text, pixels, outlines) for index in range(count)]
