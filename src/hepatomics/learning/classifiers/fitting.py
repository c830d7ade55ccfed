"""What is done around any classifier's fit."""

from dataclasses import replace

import numpy as np

from hepatomics import stats
from hepatomics.learning.classifiers.classifier import Fitted, Tuning, classifier_named
from hepatomics.learning.target import Target
from hepatomics.model.archive import Floats, Integers
from hepatomics.model.scorers import CustomScorer, Linear, NamedScorer, Scorer, Trees


def fit_classifier(name: str, z: Floats, target: Target, tuning: Tuning) -> tuple[Integers, Scorer, Fitted]:
    """The columns that the fit uses, its scorer of just those, and the fit."""
    classifier = classifier_named(name)
    known = np.ones(len(z), dtype=bool)
    if not (classifier.is_linear and target.survival):
        known = target.weight > 0
        z = z[known]
        target = replace(target.take(known), survival=None)
    no_columns = np.empty(0, np.int64)
    constant = Linear(target.null_score, np.empty(0))
    if z.shape[1] == 0 or not target.varies:
        return no_columns, constant, Fitted(constant, target.link)

    fitted = classifier.fit(z, target, tuning)
    scorer = NamedScorer(name, fitted.scorer) if isinstance(fitted.scorer, CustomScorer) else fitted.scorer
    if isinstance(scorer, Linear) and target.survival and tuning.horizon:
        linear_predictor = np.clip(z @ scorer.coefficients, -300, 300)
        hazard = stats.baseline_hazard(*target.survival, linear_predictor, tuning.horizon)
        scorer = replace(scorer, intercept=float(np.log(max(hazard, 1e-300))))
        fitted = replace(fitted, link="cox")
    if fitted.out_of_fold is not None:
        out_of_fold = np.full(len(known), np.nan)
        out_of_fold[known] = fitted.out_of_fold
        fitted = replace(fitted, out_of_fold=out_of_fold)
    used, scorer = _without_unused_inputs(scorer, z.shape[1])
    if len(used) == 0:
        return no_columns, constant, Fitted(constant, target.link, path=fitted.path)
    return used, scorer, fitted


def _without_unused_inputs(scorer: Scorer, inputs: int) -> tuple[Integers, Scorer]:
    if isinstance(scorer, Linear):
        used = np.flatnonzero(scorer.coefficients)
        return used, replace(scorer, coefficients=scorer.coefficients[used])
    if isinstance(scorer, Trees):
        used = np.unique(scorer.input[scorer.left >= 0])
        return used, replace(scorer, input=np.searchsorted(used, scorer.input))
    return np.arange(inputs), scorer
