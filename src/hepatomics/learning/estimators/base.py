"""Reading arguments as scikit-learn expects. `groups` names each row's patient, who is then never split."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from hepatomics.learning.target import Seed, Target
from hepatomics.learning.validation.splitting import target_of
from hepatomics.model.archive import Floats, Integers
from hepatomics.stats.sample import codes_of
from hepatomics.study.outcome import Outcome

if TYPE_CHECKING:

    class _Untyped:
        def __getattr__(self, name: str) -> Any: ...
        def __sklearn_tags__(self) -> Any: ...

    class BaseEstimator(_Untyped): ...

    class ClassifierMixin(_Untyped): ...

    class SelectorMixin(_Untyped): ...

    class TransformerMixin(_Untyped): ...

else:
    from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
    from sklearn.feature_selection import SelectorMixin

__all__ = [
    "ClassifierMixin",
    "Estimator",
    "SelectorMixin",
    "TransformerMixin",
    "binary_target",
    "patients_of",
    "survival_target",
]


class Estimator(BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _read(self, X: ArrayLike, *, fitting: bool) -> Floats:
        if not fitting:
            check_is_fitted(self)
        x: Floats = validate_data(self, X, reset=fitting, dtype=np.float64, order="C", ensure_all_finite="allow-nan")
        return x

    @property
    def _seed(self) -> Seed:
        state = getattr(self, "random_state", 0)
        return (int(state if isinstance(state, Integral) else check_random_state(state).randint(2**31 - 1)),)

    @property
    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)]))


def patients_of(x: Floats, groups: ArrayLike | None) -> Integers:
    check_consistent_length(x, groups)
    return np.arange(len(x)) if groups is None else codes_of(groups)


def binary_target(x: Floats, y: ArrayLike | None, groups: ArrayLike | None) -> tuple[NDArray[Any], Target]:
    """The two classes, of which the later is the event."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    values = column_or_1d(y, warn=True)
    check_consistent_length(x, values)
    check_classification_targets(values)
    classes, label = np.unique(values, return_inverse=True)
    if len(classes) != 2:
        raise ValueError(f"Only binary classification is supported, and y has {len(classes)} class(es).")
    return classes, Target(label.astype(np.float64), np.ones(len(x)), patients_of(x, groups))


def survival_target(
    x: Floats, y: ArrayLike, groups: ArrayLike | None, horizon: float | None = None
) -> tuple[Outcome, Target]:
    """`y` has two columns, time and event. The horizon is by default the median time of the events."""
    given = np.asarray(y, dtype=np.float64)
    if given.shape != (len(x), 2) or not np.isfinite(given).all() or given.min() < 0 or set(given[:, 1]) - {0} != {1}:
        raise ValueError("y must have a time and a 0 or 1 for each row of X, and at least one event.")
    time, event = given.T.copy()
    horizon = float(np.median(time[event > 0])) if horizon is None else horizon
    outcome = Outcome.parse({"time": "time", "horizon": horizon, "analysis": "survival"})
    return outcome, target_of(event, time, patients_of(x, groups), outcome)
