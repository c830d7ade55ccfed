"""A random forest. It samples patients, so the out-of-bag rows are a fair test."""

from hepatomics.learning.classifiers.classifier import Classifier, Fitted, Tuning
from hepatomics.learning.solvers.platt import platt_scaling
from hepatomics.learning.solvers.trees import Binned, grow_trees, patient_bags, rescaled
from hepatomics.learning.target import Target
from hepatomics.model.archive import Floats

_MAX_DEPTH = 10
_SMALLEST_LEAF = 2.0


def _fit(z: Floats, target: Target, tuning: Tuning) -> Fitted:
    bags = patient_bags(target, tuning.trees, tuning.seed)
    grove = grow_trees(Binned.of(z), target, bags, _MAX_DEPTH, _SMALLEST_LEAF, (*tuning.seed, 1))
    depth = grove.best_depth
    intercept, slope = platt_scaling(grove.held_out[:, depth], target)
    scorer = rescaled(grove.cut_back(depth), intercept, slope)
    return Fitted(scorer, parameters={"depth": depth, "trees": tuning.trees})


FOREST = Classifier(
    fit=_fit,
    label="Forest",
    description="a random forest of {trees} trees",
    short_description="a random forest",
    methods="A random forest drew bootstrap samples of patients, and tried √p of the p inputs at each split. "
    "Its depth and its Platt scaling came from the out-of-bag patients.",
    uses_trees=True,
)
