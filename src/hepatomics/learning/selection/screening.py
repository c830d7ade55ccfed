"""Choosing among clinical variables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hepatomics import stats
from hepatomics.learning.selection.significance import stepwise_by_p
from hepatomics.learning.target import Target
from hepatomics.model import Term
from hepatomics.model.archive import Floats
from hepatomics.study.models import ModelSettings


def choose_variables(
    model: ModelSettings, terms: Sequence[Term], given: Floats, imputed: Floats, target: Target
) -> tuple[str, ...]:
    """Those left after screening and stepwise selection. A variable is screened on the rows that have it."""
    columns: dict[str, list[int]] = {}
    for place, term in enumerate(terms):
        columns.setdefault(str(term.variable), []).append(place)
    if model.screen_p:
        columns = {name: own for name, own in columns.items() if _p_alone(given[:, own], target) < model.screen_p}
    if model.stepwise == "none" or not columns:
        return tuple(columns)
    if model.stepwise_p:
        return stepwise_by_p(
            partial(_p_values, imputed, columns, target), list(columns), model.stepwise, model.stepwise_p
        )
    return stats.stepwise(lambda own: _by_patient(imputed[:, own], target), columns, model.stepwise).kept


def _p_alone(x: Floats, target: Target) -> float:
    return _p_values(x, {"": range(x.shape[1])}, target, [""])[""]


def _p_values(
    x: Floats, columns: Mapping[str, Sequence[int]], target: Target, names: Sequence[str]
) -> dict[str, float]:
    """Of each named variable, in the model of them all. One that earlier ones determine has NaN."""
    owners = np.array([name for name in names for _ in columns[name]])
    x = x[:, [column for name in names for column in columns[name]]]
    fit = target.regress(x)
    first = 0 if target.survival else 1
    if fit.firth or not fit.separated:
        return {name: fit.wald_p((first + np.flatnonzero(owners == name)).tolist()) for name in names}
    # A level without deaths has no finite hazard ratio for Wald's test, but the likelihood still has its limit.
    known = np.flatnonzero(~np.isnan(x).any(axis=1))
    full = _by_patient(x[known], target.take(known))

    def likelihood_ratio_p(name: str) -> float:
        rest = _by_patient(x[known][:, owners != name], target.take(known))
        return stats.Significance.chi_square(2 * (full.loglik - rest.loglik), full.parameters - rest.parameters).p

    return {name: likelihood_ratio_p(name) for name in names}


def _by_patient(x: Floats, target: Target) -> stats.Regression:
    """A fit whose likelihood does not count each of a patient's rows as a patient."""
    if target.clusters is None:
        return target.regress(x)
    _, patient, rows = np.unique(target.clusters, return_inverse=True, return_counts=True)
    if not target.survival:
        return replace(target, weight=target.weight / rows[patient]).regress(x)
    fit = target.regress(x)
    return replace(fit, loglik=fit.loglik / rows.mean())
