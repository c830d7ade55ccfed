"""Unpenalised regression, with Firth's correction under separation."""

from dataclasses import replace

import numpy as np

from hepatomics.learning.classifiers.classifier import Classifier, Fitted, Tuning
from hepatomics.learning.classifiers.ridge import RIDGE
from hepatomics.learning.solvers.platt import FLATTEST_SLOPE
from hepatomics.learning.target import Target
from hepatomics.model.archive import Floats
from hepatomics.model.scorers import Linear


def _fit(z: Floats, target: Target, tuning: Tuning) -> Fitted:
    rows, inputs = z.shape
    if inputs > max(rows / 2, 1):
        remark = f"{inputs} inputs are too many for plain regression on {rows} rows, so ridge was used."
        return replace(RIDGE.fit(z, target, tuning), remark=remark)
    fit = target.regress(z, firth=inputs <= max(rows / 5, 3))
    if not fit.converged or not np.isfinite(fit.coef).all() or (fit.separated and not fit.firth):
        return replace(RIDGE.fit(z, target, tuning), remark="The inputs separate the outcomes, so ridge was used.")
    if tuning.direction * fit.coef[-1] < 0 and not fit.p[-1] < 0.05:
        remark = "The score runs against its published direction, but no more than chance allows, so that was kept."
        return Fitted(Linear(target.null_score, np.array([tuning.direction * FLATTEST_SLOPE])), remark=remark)
    if target.survival:
        return Fitted(Linear(0.0, fit.coef))
    return Fitted(Linear(float(fit.coef[0]), fit.coef[1:]), firth=bool(fit.firth))


LOGISTIC = Classifier(
    fit=_fit,
    label="Logistic",
    description="{link} regression",
    is_linear=True,
    falls_back_on_ridge=True,
    uses_numba=False,
)
