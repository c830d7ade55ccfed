"""Ridge regression, at the penalty that does best in the inner folds."""

from hepatomics.learning.classifiers.classifier import Classifier, Fitted, Tuning
from hepatomics.learning.solvers.ridge import tuned_ridge
from hepatomics.learning.target import Target
from hepatomics.model.archive import Floats
from hepatomics.model.scorers import Linear


def _fit(z: Floats, target: Target, tuning: Tuning) -> Fitted:
    ridge = tuned_ridge(z, target, target.folds(tuning.folds, tuning.seed))
    return Fitted(Linear(ridge.intercept, ridge.coefficients), parameters={"penalty": ridge.penalty})


RIDGE = Classifier(
    fit=_fit, label="Ridge", description="ridge {link} regression", is_linear=True, uses_inner_folds=True
)
