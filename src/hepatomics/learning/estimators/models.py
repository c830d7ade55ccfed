"""Models that impute, standardise, tune and calibrate by themselves. `model_` is a `Model`, for `save_model`."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hepatomics import stats
from hepatomics.learning.classifiers.classifier import Tuning, classifier_named
from hepatomics.learning.classifiers.fitting import fit_classifier
from hepatomics.learning.estimators.base import ClassifierMixin, Estimator, binary_target, survival_target
from hepatomics.learning.scaling import fit_scaling, for_new_rows
from hepatomics.learning.target import Target
from hepatomics.model import Model, Term
from hepatomics.model.archive import Floats
from hepatomics.model.predictor import Predictor, to_probability
from hepatomics.study.models import ModelSettings
from hepatomics.study.outcome import Outcome
from hepatomics.study.split import Validation

_FOLDS = Validation().inner_folds
_TREES = ModelSettings.model_fields["trees"].default


class _Scoring(Estimator):
    def _fit(self, name: str, x: Floats, target: Target, outcome: Outcome) -> Self:
        folds = getattr(self, "folds", _FOLDS)
        trees = getattr(self, "trees", _TREES)
        usable, scaling = fit_scaling(x)
        folds = Validation.parse({"inner_folds": folds}).inner_folds
        trees = ModelSettings.parse({"features": "*", "trees": trees}).trees
        tuning = Tuning(self._seed, folds, trees, outcome.horizon)
        classifier_named(name).require_room_for(len(x))
        used, scorer, fitted = fit_classifier(name, scaling.standardise(x[:, usable]), target, tuning)
        self.columns_ = usable[used]
        self.parameters_ = fitted.parameters
        names = self._names
        scaling = for_new_rows(scaling, used, x[:, self.columns_])
        terms = tuple(Term(names[index], "feature") for index in self.columns_)
        self.model_ = Model(name, Predictor(terms, scaling, scorer, fitted.link), outcome)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        x = self._read(X, fitting=False)
        predictor = self.model_.predictor
        return predictor.scorer.score(predictor.scaling.standardise(x[:, self.columns_]))

    def predict_proba(self, X: ArrayLike) -> Floats:
        probability = to_probability(self.decision_function(X), self.model_.predictor.link)
        return np.column_stack([1 - probability, probability])


class _Classifier(ClassifierMixin, _Scoring):
    _name: ClassVar[str]

    def __init__(self, folds: int = _FOLDS, random_state: int = 0) -> None:
        self.folds = folds
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        x = self._read(X, fitting=True)
        self.classes_, target = binary_target(x, y, groups)
        return self._fit(self._name, x, target, Outcome())

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        is_event = self.decision_function(X) > 0
        return np.asarray(self.classes_[is_event.astype(np.int64)])


class BlendClassifier(_Classifier):
    """The default: a weighted mean of a lasso and a ridge, restated with at most 30 features."""

    _name = "blend"


class LogisticClassifier(_Classifier):
    """Unpenalised; Firth's under separation, and ridge when there are too many features for either."""

    _name = "logistic"


class RidgeClassifier(_Classifier):
    _name = "ridge"


class SVMClassifier(_Classifier):
    """With a Gaussian kernel. The fitted model holds some training rows."""

    _name = "svm"


class TreeClassifier(_Classifier):
    _name = "tree"


class LassoClassifier(_Classifier):
    """At the penalty that does best in ten folds."""

    _name = "lasso"

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state


class ElasticNetClassifier(LassoClassifier):
    """Half lasso, half ridge."""

    _name = "elastic net"


class ForestClassifier(_Classifier):
    """Samples patients; its depth is tuned, and its probabilities are calibrated, on the out-of-bag ones."""

    _name = "forest"

    def __init__(self, trees: int = _TREES, random_state: int = 0) -> None:
        self.trees = trees
        self.random_state = random_state


class CoxModel(_Scoring):
    """`y` has two columns, time and event. `penalty` is None, 'lasso', 'elastic net', 'ridge' or 'blend'.

    `predict_proba` is for an event by the horizon, which by default is the median time of the events.
    """

    def __init__(
        self,
        penalty: str | None = None,
        horizon: float | None = None,
        folds: int = _FOLDS,
        random_state: int = 0,
    ) -> None:
        self.penalty = penalty
        self.horizon = horizon
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        if self.penalty not in (None, "lasso", "elastic net", "ridge", "blend"):
            raise ValueError(f"There is no penalty {self.penalty!r}.")
        x = self._read(X, fitting=True)
        outcome, target = survival_target(x, y, groups, self.horizon)
        return self._fit(self.penalty or "logistic", x, target, outcome)

    def predict(self, X: ArrayLike) -> Floats:
        """The logarithm of the cumulative hazard at the horizon."""
        return self.decision_function(X)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Harrell's C."""
        time, event = np.asarray(y, dtype=np.float64).T
        return stats.concordance(time, event, self.predict(X)).value
