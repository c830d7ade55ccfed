"""A decision tree, cut back to the depth that does best in the inner folds."""

import numpy as np

from hepatomics.learning.classifiers.classifier import Classifier, Fitted, Tuning
from hepatomics.learning.solvers.platt import platt_scaling
from hepatomics.learning.solvers.trees import Binned, grow_trees, rescaled
from hepatomics.learning.target import Target, training_masks
from hepatomics.model.archive import Floats

_MAX_DEPTH = 5
_SMALLEST_LEAF = 5.0


def _fit(z: Floats, target: Target, tuning: Tuning) -> Fitted:
    binned = Binned.of(z)
    masks = training_masks(target.folds(tuning.folds, tuning.seed))
    trial = grow_trees(binned, target, masks * target.weight, _MAX_DEPTH, _SMALLEST_LEAF)
    depth = trial.best_depth
    tree = grow_trees(binned, target, np.array([target.weight]), depth, _SMALLEST_LEAF).cut_back(depth)
    intercept, slope = platt_scaling(trial.held_out[:, depth], target)
    return Fitted(rescaled(tree, intercept, slope), parameters={"depth": depth})


TREE = Classifier(
    fit=_fit,
    label="Tree",
    description="a decision tree",
    methods="A decision tree split by Gini impurity, and gave probabilities by Platt scaling of held-out scores.",
    uses_inner_folds=True,
)
