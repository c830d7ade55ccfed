"""The selection steps. Their parameters are the keys of the steps in a study file."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_is_fitted

from hepatomics.learning.estimators.base import Estimator, SelectorMixin, binary_target, patients_of, survival_target
from hepatomics.learning.scaling import fit_scaling
from hepatomics.learning.selection.steps import agreeing, apply_step
from hepatomics.learning.target import Target
from hepatomics.study.selection import Agreement, AnyStep, Correlation, Elimination, Lasso, Univariable, Variance

_AGREEMENT = Agreement()
_VARIANCE = Variance()
_CORRELATION = Correlation()
_UNIVARIABLE = Univariable()
_LASSO = Lasso()
_ELIMINATION = Elimination()


class _Selector(SelectorMixin, Estimator):
    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.columns_)


class _Step(_Selector):
    _step: ClassVar[type[AnyStep]]
    _uses_outcome = True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self._uses_outcome:
            tags.target_tags.required = True
            tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """`y` is the outcome or, for survival, two columns: time and event."""
        x = self._read(X, fitting=True)
        keys = self.get_params()
        keys.pop("random_state", None)
        if self._uses_outcome and np.asarray(y).shape[1:] == (2,):
            target = survival_target(x, np.asarray(y), groups)[1]
        elif self._uses_outcome:
            target = binary_target(x, y, groups)[1]
        else:
            target = Target(np.zeros(len(x)), np.ones(len(x)), patients_of(x, groups))
        usable, scaling = fit_scaling(x)
        kept = apply_step(self._step.parse(keys), scaling.standardise(x[:, usable]), target, self._seed)
        self.columns_ = usable[kept.columns]
        if kept.path:
            self.path_ = kept.path.trace(np.array(self._names, dtype=object)[usable], kept.chosen)
        return self


class AgreementSelector(_Selector):
    """Keeps features on which two readers agree."""

    def __init__(self, icc: float = _AGREEMENT.icc, form: str = _AGREEMENT.form, shift_p: float | None = None) -> None:
        self.icc = icc
        self.form = form
        self.shift_p = shift_p

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, second: ArrayLike | None = None) -> Self:
        """`second` is shaped like `X`, and is NaN in the rows that were read once."""
        x = self._read(X, fitting=True)
        if second is None or np.asarray(second).shape != x.shape:
            raise ValueError("Pass the second reader's values as `second`, in the shape of X.")
        self.columns_ = agreeing(Agreement.parse(self.get_params()), x, np.asarray(second, dtype=np.float64))
        return self


class VarianceSelector(_Step):
    """Drops features that have one value in nearly all rows."""

    _step = Variance
    _uses_outcome = False

    def __init__(self, same_in: float = _VARIANCE.same_in) -> None:
        self.same_in = same_in


class CorrelationSelector(_Step):
    """Of each correlated pair, drops the one that correlates more with all the others.

    >>> CorrelationSelector().fit([[1, 2, 5], [2, 4, 1], [3, 7, 4], [4, 8, 2]]).get_support().tolist()
    [True, False, True]
    """

    _step = Correlation
    _uses_outcome = False

    def __init__(self, above: float = _CORRELATION.above, method: str = _CORRELATION.method) -> None:
        self.above = above
        self.method = method


class UnivariableSelector(_Step):
    """Keeps features that go with the outcome, each tested alone."""

    _step = Univariable

    def __init__(
        self,
        test: str = _UNIVARIABLE.test,
        p: float = _UNIVARIABLE.p,
        correction: str = _UNIVARIABLE.correction,
        at_most: int | None = None,
    ) -> None:
        self.test = test
        self.p = p
        self.correction = correction
        self.at_most = at_most


class LassoSelector(_Step):
    """Keeps the features of a cross-validated lasso or elastic net. `path_` has its path and CV curve."""

    _step = Lasso

    def __init__(
        self, mix: float = _LASSO.mix, folds: int = _LASSO.folds, rule: str = _LASSO.rule, random_state: int = 0
    ) -> None:
        self.mix = mix
        self.folds = folds
        self.rule = rule
        self.random_state = random_state


class EliminationSelector(_Step):
    """Recursive elimination, by logistic regression or by a forest."""

    _step = Elimination

    def __init__(
        self,
        by: str = _ELIMINATION.by,
        at_most: int = _ELIMINATION.at_most,
        folds: int = _ELIMINATION.folds,
        random_state: int = 0,
    ) -> None:
        self.by = by
        self.at_most = at_most
        self.folds = folds
        self.random_state = random_state
