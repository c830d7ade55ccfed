"""ComBat (Johnson, Li and Rabinovic 2007): parametric empirical Bayes, without covariates, as in R's sva."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError, nearest_match
from hepatomics.learning.dataset import Dataset
from hepatomics.learning.fold_steps.step import FoldStep, StepFit, TrainingFold
from hepatomics.learning.scaling import fit_scaling
from hepatomics.learning.validation.splitting import CALIBRATION, TRAIN, patient_codes
from hepatomics.model.archive import Floats
from hepatomics.model.preparation import MIN_CALIBRATION_CASES, Harmonisation, too_few_to_calibrate

_CONVERGED = 1e-4


class ComBatStep(FoldStep):
    transform = Harmonisation

    reference_centre: str | None = None

    def fit(self, fold: TrainingFold) -> StepFit:
        features = fold.features
        usable, _ = fit_scaling(features.values)
        names = [features.names[column] for column in usable]
        harmonisation = fit_combat(features.values[:, usable], features.centres, fold.centres, self.reference_centre)
        return StepFit(names, names, harmonisation)

    def describe(self) -> str:
        reference = f", with {self.reference_centre} as the reference" if self.reference_centre else ""
        return f"Centres were harmonised with ComBat{reference}."

    def require_trainable(self, dataset: Dataset, sets: NDArray[np.str_]) -> None:
        if dataset.centres is None:
            raise InputError("ComBat needs each case's centre.", "Name their column as 'centre' under 'cohort'.")
        centres = np.asarray(dataset.centres, dtype=str)
        patients = patient_codes(dataset)
        trained = np.unique(centres[sets == TRAIN]).tolist()
        for centre in trained:
            count = len(np.unique(patients[(centres == centre) & (sets == TRAIN)]))
            if count < MIN_CALIBRATION_CASES:
                raise InputError(
                    f"The centre '{centre}' has {count} training patients, and ComBat needs {MIN_CALIBRATION_CASES}.",
                    "Merge it with a similar centre, or leave it out.",
                    Cause.UNKNOWN_CENTRE,
                )
        if (reference := self.reference_centre) is not None and reference not in trained:
            raise InputError(
                f"No training patient is from the centre '{reference}'.", nearest_match(reference, trained)
            )
        for centre in sorted(set(centres.tolist()) - set(trained)):
            count = len(np.unique(patients[(centres == centre) & (sets == CALIBRATION)]))
            if count < MIN_CALIBRATION_CASES:
                raise too_few_to_calibrate(centre, count)


def fit_combat(
    x: Floats, centres: NDArray[np.str_], names: Sequence[str], reference: str | None = None
) -> Harmonisation:
    """NaN is passed over. A feature that does not vary within some centre is left alone, as is a centre of one row."""
    members = [x[centres == name] for name in names]
    counts = np.array([np.isfinite(own).sum(axis=0) for own in members])
    means = np.array([np.nansum(own, axis=0) for own in members]) / np.maximum(counts, 1)
    squares = np.array([np.nansum((own - mean) ** 2, axis=0) for own, mean in zip(members, means, strict=True)])
    large = np.array([len(own) > 1 for own in members])
    basis = large & np.array([name == reference for name in names])
    basis = basis if basis.any() else large
    total = np.maximum(counts[basis].sum(axis=0), 1)
    mean = (counts * means)[basis].sum(axis=0) / total
    sd = np.sqrt(squares[basis].sum(axis=0) / total)
    shift = np.tile(mean, (len(names), 1))
    stretch = np.ones(means.shape)
    varies = (squares > 1e-24 * counts * means**2)[large].all(axis=0)
    can_harmonise = large.sum() > 1 and varies.any()
    for centre in np.flatnonzero(large).tolist():
        if can_harmonise and names[centre] != reference:
            n = counts[centre, varies]
            unit = sd[varies]
            offset, spread = _shrink((means[centre] - mean)[varies] / unit, squares[centre, varies] / unit**2, n)
            shift[centre, varies] += offset * unit
            stretch[centre, varies] = spread**-0.5
    return Harmonisation(tuple(names), shift, stretch, mean, np.where(sd > 0, sd, 1.0))


def _shrink(offset: Floats, squares: Floats, n: Floats) -> tuple[Floats, Floats]:
    """One centre's mean and variance for each feature, drawn towards those of its other features."""
    spread = squares / (n - 1)
    if len(offset) < 2 or spread.var() < 1e-20:
        return offset, spread
    prior_mean = offset.mean()
    prior_variance = offset.var(ddof=1)
    m = spread.mean()
    s2 = spread.var(ddof=1)
    shape = (2 * s2 + m**2) / s2
    scale = (m * s2 + m**3) / s2
    location = offset
    for _ in range(1000):
        new_location = (prior_variance * n * offset + spread * prior_mean) / (prior_variance * n + spread)
        new_spread = ((squares + n * (offset - new_location) ** 2) / 2 + scale) / (n / 2 + shape - 1)
        # sva divides by the signed location, and stopping where it does gives its very numbers.
        with np.errstate(divide="ignore", invalid="ignore"):
            change = np.fmax(np.abs(new_location - location) / location, np.abs(new_spread - spread) / spread).max()
        location = new_location
        spread = new_spread
        if change < _CONVERGED:
            break
    return location, spread
