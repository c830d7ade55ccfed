"""Training against R's glmnet and scikit-learn, its growth with the table, and the default model's accuracy.

    python benchmarks/learning.py [peers] [growth] [parts] [accuracy]

It needs the reference tables in ../shared, and Rscript with glmnet. Each side gets one thread.
"""

import logging
import subprocess
import tracemalloc
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from harness import HEPATOMICS, SHARED, Table, best_of, run_parts, seconds_of
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from hepatomics import learning, stats
from hepatomics.learning.solvers.lasso import lasso_path
from hepatomics.learning.target import Target
from hepatomics.study.schema import Study

TABLES = SHARED / "data" / "tables"
LUNG = "lung-invasiveness"
GLMNET = """
suppressMessages(library(glmnet))
d <- read.csv(commandArgs(TRUE)[1]); x <- as.matrix(d[-(1:2)])
seconds <- replicate(3, system.time(fit <<- cv.glmnet(x, d$y, family = "binomial", foldid = d$fold))[["elapsed"]])
cat(min(seconds), min(fit$cvm), fit$nzero[which.min(fit$cvm)])
"""
PARTS = {
    "Variance filter": learning.VarianceSelector(),
    "Correlation filter": learning.CorrelationSelector(),
    "Univariable ANOVA": learning.UnivariableSelector(),
    "Univariable Mann-Whitney": learning.UnivariableSelector("mann-whitney"),
    "Univariable logistic": learning.UnivariableSelector("logistic"),
    "Lasso selection": learning.LassoSelector(),
    "Elimination by logistic regression": learning.EliminationSelector(),
    "Elimination by forest": learning.EliminationSelector("forest"),
    "Default model": learning.BlendClassifier(),
    "Elastic net": learning.ElasticNetClassifier(),
    "Ridge": learning.RidgeClassifier(),
    "SVM": learning.SVMClassifier(),
    "Tree": learning.TreeClassifier(),
    "Forest": learning.ForestClassifier(),
}


@cache
def real(name):
    table = pd.read_csv(TABLES / name / "features.csv.gz")
    return table.iloc[:, 2:].to_numpy(float), table["outcome"].to_numpy(float)


def simulated(rows, columns):
    """Features in correlated groups of ten, of which two groups carry the signal."""
    random = np.random.default_rng(0)
    groups = random.normal(size=(rows, columns // 10))
    x = np.repeat(groups, 10, axis=1) + 0.4 * random.normal(size=(rows, columns))
    return x, (groups[:, 0] - groups[:, 1] + random.logistic(size=rows) > 0).astype(float)


def trained(x, y, models=None, **keys):
    table, names = {f"f{j}": column for j, column in enumerate(x.T)}, [f"{row:05d}" for row in range(len(x))]
    study = Study.parse({"models": models or {"default": {"features": "*"}}, "validation": {"repeats": 1}, **keys})
    return learning.train(learning.Dataset(table, list(table), names, names, y), study).models


def their_regression(penalties, l1_ratio, solver, **keys):
    keys |= {"l1_ratios": [l1_ratio], "solver": solver, "random_state": 0, "use_legacy_attributes": False}
    return LogisticRegressionCV(Cs=penalties, scoring="neg_log_loss", **keys)


def peers(scratch):
    x, y = real(LUNG)
    target = Target(y, np.ones(len(y)), np.arange(len(y)))
    folds = target.folds(10, (0,))

    def lasso():
        return lasso_path((x - x.mean(axis=0)) / x.std(axis=0), target, folds)

    path, ours = lasso(), seconds_of(lasso)
    columns = [pd.DataFrame({"y": y, "fold": folds + 1}), pd.DataFrame(x)]
    pd.concat(columns, axis=1).to_csv(file := scratch / "table.csv", index=False)
    answer = subprocess.run(["Rscript", "-e", GLMNET, file], capture_output=True, check=True, text=True)
    theirs, deviance, kept = map(float, answer.stdout.split())
    table = Table(f"{LUNG}, {x.shape[0]} × {x.shape[1]:,}", "Ours, s", "Peer", "Peer, s", "Peer / ours")
    table.row("Ten-fold lasso", ours, "cv.glmnet", theirs, theirs / ours)
    met = theirs >= 2 * ours and path.cv_mean.min() <= 1.01 * deviance

    sheet = TABLES / LUNG / "features.csv.gz"
    ours = best_of(2, *HEPATOMICS, "run", sheet, "--patient", "id", "--columns", "*", "--jobs", 1, "-o", "out").seconds
    theirs = seconds_of(partial(their_regression(100, 1, "liblinear", cv=10).fit, x, y), times=1)
    table.row("A whole default run, sheet to report", ours, "LogisticRegressionCV", theirs, theirs / ours)

    table = Table("The lasso's choice, on the same folds", "Cross-validated deviance", "Features")
    table.row("Ours", f"{path.cv_mean.min():.4f}", np.count_nonzero(path.coefficients[path.best]))
    table.row("cv.glmnet", f"{deviance:.4f}", int(kept))
    return met and ours <= theirs


def growth(_):
    table, times = Table("Default model in 5 folds, simulated", "Seconds", "Times the first"), []
    trained(*simulated(50, 50))
    for rows, columns in ((200, 1000), (2000, 1000), (200, 10_000)):
        times.append(seconds_of(partial(trained, *simulated(rows, columns)), times=2))
        table.row(f"{rows:,} × {columns:,}", times[-1], times[-1] / times[0])

    fit = partial(learning.CorrelationSelector().fit, simulated(200, 10_000)[0])
    seconds = seconds_of(fit, times=1)
    tracemalloc.start()
    fit()
    peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    Table("Correlation filter, simulated", "Seconds", "Peak MB allocated").row("200 × 10,000", seconds, peak_mb)
    return max(times) <= 13 * times[0] and peak_mb < 1000


def parts(_):
    x, y = real(LUNG)
    table = Table(f"One fit on {LUNG}, tuning included", "Milliseconds")
    second = x + 0.5 * np.random.default_rng(0).normal(size=x.shape)
    table.row("Agreement filter", 1e3 * seconds_of(partial(learning.AgreementSelector().fit, x, second=second)))
    centred = np.column_stack([x, np.arange(len(x)) % 3])
    table.row("ComBat, 3 centres", 1e3 * seconds_of(partial(learning.ComBat().fit, centred)))
    for name, estimator in PARTS.items():
        table.row(name, 1e3 * seconds_of(partial(estimator.fit, x, y)))

    values, label = simulated(len(x), 20)
    few = pd.DataFrame(values).add_prefix("f")
    plain = partial(learning.LogisticClassifier().fit, few, label)
    table.row("Logistic regression, 20 simulated features", 1e3 * seconds_of(plain))
    for name in ("Default model", "SVM", "Forest"):
        model = PARTS[name].fit(few, label).model_
        table.row(
            f"SHAP values of all rows, 20 simulated features: {name}", 1e3 * seconds_of(partial(model.explain, few))
        )

    models = {"a": {"features": "*", "classifier": "logistic", "selection": ["univariable", "lasso"]}}
    without, with_samples = (
        seconds_of(partial(trained, x, y, models, validation={"bootstrap": count}), times=1) for count in (0, 100)
    )
    table.row("A bootstrap sample: ANOVA, lasso, logistic regression", 10 * (with_samples - without))
    table.row("2,000 bootstrap ROC curves", 1e3 * seconds_of(partial(stats.bootstrap_roc, y, x[:, 0], samples=2000)))
    return True


def accuracy(_):
    """The mean over 3 × 5 folds of each fold's AUC. All models get the same folds."""
    ours = {name: {"features": "*", "classifier": name} for name in ("blend", "lasso", "ridge", "forest")}
    theirs = [
        make_pipeline(StandardScaler(), their_regression(np.geomspace(0.01, 1, 7), 1, "liblinear")),
        make_pipeline(StandardScaler(), their_regression(np.geomspace(1e-4, 1, 7), 0, "lbfgs")),
        RandomForestClassifier(200, random_state=0),
    ]
    rivals = [f"{side}{name}" for side in ("Our ", "scikit-learn's ") for name in ("lasso", "ridge", "forest")]
    table, gaps = Table("AUC", "Default", *rivals, "Default less the best"), []
    for name in ("waw-tace", LUNG, "prostate-strong"):
        x, y = real(name)
        found = [model.predictions["cv"] for model in trained(x, y, ours, validation={"repeats": 3}).values()]
        aucs = []
        for repeat, folds in enumerate(found[0].folds):
            for out in (folds == fold for fold in range(5)):
                scores = [each.by_repeat[repeat, out] for each in found]
                scores += [model.fit(x[~out], y[~out]).predict_proba(x[out])[:, 1] for model in theirs]
                aucs.append([stats.auc(y[out], score) for score in scores])
        means = np.mean(aucs, axis=0)
        gaps.append(means[0] - means[1:].max())
        table.row(name, *(f"{mean:.3f}" for mean in means), f"{gaps[-1]:+.3f}")
    return min(gaps) >= -0.02


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        run_parts({part.__name__: part for part in (peers, growth, parts, accuracy)})
