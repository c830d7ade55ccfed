"""Imputation, standardisation and harmonisation. No row's result depends on the rows transformed with it."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hepatomics.learning.estimators.base import Estimator, TransformerMixin
from hepatomics.learning.fold_steps.combat import fit_combat
from hepatomics.learning.scaling import donors, fit_scaling, for_new_rows
from hepatomics.model.archive import Floats
from hepatomics.study.selection import Selection

_SELECTION = Selection()


class Standardiser(TransformerMixin, Estimator):
    """Z-scores, with gaps imputed by the 'median' or from 'neighbours'. Drops constant and mostly missing columns."""

    def __init__(self, missing: str = _SELECTION.missing, neighbours: int = _SELECTION.neighbours) -> None:
        self.missing = missing
        self.neighbours = neighbours

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        x = self._read(X, fitting=True)
        settings = Selection.parse(self.get_params())
        self.columns_, scaling = fit_scaling(x)
        x = x[:, self.columns_]
        self.scaling_ = for_new_rows(scaling, np.arange(x.shape[1]), x)
        if settings.missing == "neighbours":
            self.scaling_ = replace(self.scaling_, neighbours=donors(x, scaling, settings.neighbours))
        return self

    def transform(self, X: ArrayLike) -> Floats:
        x = self._read(X, fitting=False)
        return self.scaling_.standardise(x[:, self.columns_])

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        return np.asarray(self._names if input_features is None else input_features, dtype=object)[self.columns_]


class ComBat(TransformerMixin, Estimator):
    """Evens out centres. The last column of `X` numbers each row's centre, so that it follows the row into any fold.

    That column is left out of the result. An unseen centre is refused until `calibrate` has been given cases from it.
    """

    def __init__(self, reference: float | None = None) -> None:
        self.reference = reference

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        x, centres = self._split(X, fitting=True)
        reference = None if self.reference is None else str(float(self.reference))
        if reference is not None and reference not in centres:
            raise ValueError(f"No row is from the reference centre {self.reference}.")
        self.harmonisation_ = fit_combat(x, centres, np.unique(centres).tolist(), reference)
        return self

    def calibrate(self, X: ArrayLike) -> Self:
        self.harmonisation_ = self.harmonisation_.with_centres(*self._split(X, fitting=False))
        return self

    def transform(self, X: ArrayLike) -> Floats:
        return self.harmonisation_.apply(*self._split(X, fitting=False))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        return np.asarray(self._names if input_features is None else input_features, dtype=object)[:-1]

    def _split(self, X: ArrayLike, *, fitting: bool) -> tuple[Floats, NDArray[np.str_]]:
        x = self._read(X, fitting=fitting)
        return x[:, :-1], x[:, -1].astype(str)
