"""Each classifier, from standardised inputs to a scorer of calibrated log-odds (or log cumulative hazard)."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from hepatomics import stats
from hepatomics.learning.classifiers.blend import blend
from hepatomics.learning.classifiers.svm import tuned_machine
from hepatomics.learning.classifiers.trees import Binned, grow_trees, patient_bags, rescaled
from hepatomics.learning.solvers.lasso import LassoPath, lasso_path
from hepatomics.learning.solvers.likelihood import FoldLikelihoods
from hepatomics.learning.solvers.ridge import small_ridge, tuned_ridge
from hepatomics.learning.target import Seed, Target, training_masks
from hepatomics.model.archive import Floats, Integers
from hepatomics.model.predictor import Link
from hepatomics.model.scorers import Linear, Scorer, Trees
from hepatomics.study.models import Classifier

_TREE_DEPTH = 5
_TREE_LEAF = 5.0
_FOREST_DEPTH = 10
_FOREST_LEAF = 2.0
_LASSO_FOLDS = 10
_FLATTEST_SLOPE = 0.05


@dataclass(frozen=True)
class Tuning:
    seed: Seed
    folds: int
    trees: int
    horizon: float | None = None
    direction: int = 0
    """For a lone published score: 1 if it rises with risk, −1 if it falls."""
    preselected: bool = False
    """Whether these rows' outcomes chose the inputs, so that no inner fold is truly unseen."""


@dataclass(frozen=True, eq=False)
class Fitted:
    scorer: Scorer
    link: Link = "logistic"
    parameters: dict[str, float] = field(default_factory=dict)
    path: LassoPath | None = None
    firth: bool = False
    remark: str = ""
    out_of_fold: Floats | None = None
    """Where tuning already scored each row without it. NaN for a row that had no part in the fit."""


def fit_classifier(name: Classifier, z: Floats, target: Target, tuning: Tuning) -> tuple[Integers, Fitted]:
    """The columns that the scorer uses, and the fit on just those."""
    is_linear = name not in ("svm", "tree", "forest")
    known = np.ones(len(z), dtype=bool)
    if not (is_linear and target.survival):
        known = target.weight > 0
        z = z[known]
        target = replace(target.take(known), survival=None)
    if z.shape[1] == 0 or not target.varies:
        return np.empty(0, np.int64), _without_inputs(target)
    fitted = _CLASSIFIERS[name](z, target, tuning)
    if fitted.out_of_fold is not None:
        out_of_fold = np.full(len(known), np.nan)
        out_of_fold[known] = fitted.out_of_fold
        fitted = replace(fitted, out_of_fold=out_of_fold)
    scorer = fitted.scorer
    used = np.arange(z.shape[1])
    if isinstance(scorer, Linear):
        used = np.flatnonzero(scorer.coefficients)
        if target.survival and tuning.horizon:
            hazard = stats.baseline_hazard(
                *target.survival, np.clip(z @ scorer.coefficients, -300, 300), tuning.horizon
            )
            scorer = replace(scorer, intercept=float(np.log(max(hazard, 1e-300))))
            fitted = replace(fitted, link="cox")
        scorer = replace(scorer, coefficients=scorer.coefficients[used])
    elif isinstance(scorer, Trees):
        used = np.unique(scorer.input[scorer.left >= 0])
        scorer = replace(scorer, input=np.searchsorted(used, scorer.input))
    if len(used) == 0:
        return used, replace(_without_inputs(target), path=fitted.path)
    return used, replace(fitted, scorer=scorer)


def _without_inputs(target: Target) -> Fitted:
    return Fitted(Linear(target.null_score, np.empty(0)), target.link)


def _logistic(z: Floats, target: Target, tuning: Tuning) -> Fitted:
    if z.shape[1] > max(len(z) / 2, 1):
        remark = f"{z.shape[1]} inputs are too many for plain regression on {len(z)} rows, so ridge was used."
        return replace(_ridge(z, target, tuning), remark=remark)
    fit = target.regress(z, firth=z.shape[1] <= max(len(z) / 5, 3))
    if not fit.converged or not np.isfinite(fit.coef).all() or (fit.separated and not fit.firth):
        return replace(_ridge(z, target, tuning), remark="The inputs separate the outcomes, so ridge was used.")
    if tuning.direction * fit.coef[-1] < 0 and not fit.p[-1] < 0.05:
        remark = "The score runs against its published direction, but no more than chance allows, so that was kept."
        return Fitted(Linear(target.null_score, np.array([tuning.direction * _FLATTEST_SLOPE])), remark=remark)
    if target.survival:
        return Fitted(Linear(0.0, fit.coef))
    return Fitted(Linear(float(fit.coef[0]), fit.coef[1:]), firth=bool(fit.firth))


def _lasso(z: Floats, target: Target, tuning: Tuning, mix: float) -> Fitted:
    path = lasso_path(z, target, target.folds(_LASSO_FOLDS, tuning.seed), mix)
    scorer = Linear(float(path.intercepts[path.best]), path.coefficients[path.best])
    return Fitted(scorer, parameters={"penalty": float(path.penalties[path.best])}, path=path)


def _ridge(z: Floats, target: Target, tuning: Tuning) -> Fitted:
    ridge = tuned_ridge(z, target, target.folds(tuning.folds, tuning.seed))
    return Fitted(Linear(ridge.intercept, ridge.coefficients), parameters={"penalty": ridge.penalty})


def _blend(z: Floats, target: Target, tuning: Tuning) -> Fitted:
    found = blend(z, target, target.folds(tuning.folds, tuning.seed), tuning.preselected)
    return Fitted(found.scorer, parameters=found.parameters, out_of_fold=found.out_of_fold)


def _platt(held_out: Floats, target: Target) -> tuple[float, float]:
    """Intercept and slope from held-out scores to log-odds, on labels softened as Platt did."""
    events = target.weight @ target.label
    others = target.weight @ (1 - target.label)
    soft = np.where(target.label > 0, (events + 1) / (events + 2), 1 / (others + 2))
    _, (slope,) = small_ridge(held_out[None], FoldLikelihoods(replace(target, label=soft)), 1e-6)
    # A score that failed its held-out test is flattened, and never turned upside down.
    slope = max(float(slope), _FLATTEST_SLOPE)
    intercept, _ = small_ridge(
        np.zeros((1, len(soft))), FoldLikelihoods(replace(target, label=soft)), 1, slope * held_out
    )
    return intercept, slope


def _svm(z: Floats, target: Target, tuning: Tuning) -> Fitted:
    machine = tuned_machine(z, target, target.folds(tuning.folds, tuning.seed))
    (intercept, slope) = _platt(machine.held_out, target)
    raw = machine.scorer
    scorer = replace(raw, intercept=intercept + slope * raw.intercept, weights=slope * raw.weights)
    return Fitted(scorer, parameters={"cost": machine.cost, "gamma": raw.gamma})


def _tree(z: Floats, target: Target, tuning: Tuning) -> Fitted:
    binned = Binned.of(z)
    masks = training_masks(target.folds(tuning.folds, tuning.seed))
    trial = grow_trees(binned, target, masks * target.weight, _TREE_DEPTH, _TREE_LEAF)
    depth = trial.best_depth
    tree = grow_trees(binned, target, np.array([target.weight]), depth, _TREE_LEAF).cut_back(depth)
    return Fitted(rescaled(tree, *_platt(trial.held_out[:, depth], target)), parameters={"depth": depth})


def _forest(z: Floats, target: Target, tuning: Tuning) -> Fitted:
    bags = patient_bags(target, tuning.trees, tuning.seed)
    grove = grow_trees(Binned.of(z), target, bags, _FOREST_DEPTH, _FOREST_LEAF, (*tuning.seed, 1))
    depth = grove.best_depth
    scorer = rescaled(grove.cut_back(depth), *_platt(grove.held_out[:, depth], target))
    return Fitted(scorer, parameters={"depth": depth, "trees": tuning.trees})


_CLASSIFIERS: dict[Classifier, Callable[[Floats, Target, Tuning], Fitted]] = {
    "blend": _blend,
    "logistic": _logistic,
    "lasso": partial(_lasso, mix=1.0),
    "elastic net": partial(_lasso, mix=0.5),
    "ridge": _ridge,
    "svm": _svm,
    "tree": _tree,
    "forest": _forest,
}
