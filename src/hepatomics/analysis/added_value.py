"""Whether a radiomics score, on unseen patients, tells more than the size, the centre and the clinical variables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hepatomics import clinical, stats
from hepatomics.analysis.results.performance import AddedValue
from hepatomics.analysis.scored import Scored
from hepatomics.analysis.survival import as_ratio
from hepatomics.model.table import Table, pool
from hepatomics.stats.calibrate import finite_logit
from hepatomics.stats.sample import Floats, Ints, floats, indicators
from hepatomics.study.clinical import Variable

_FEWEST_EACH_WAY = 5
_FEWEST_SPARE_PATIENTS = 10
# Out of fold the variance doubles, but only a ratio above 1 is a claim: 1.96 × 1.2 is just over 1.645 × √2.
_CV_WIDENING = 1.2


@dataclass(frozen=True)
class Baseline:
    """What a score has to go beyond. `columns` are rows of the cohort × covariates, with NaN for gaps."""

    clinical_model: str | None
    names: Sequence[str]
    columns: Floats


def covariates(variables: Sequence[Variable], table: Table) -> list[Floats]:
    """A variable that the study cuts into groups also enters whole, since features can echo what the cut hides."""
    values = clinical.derive(variables, table)
    columns: list[Floats] = []
    for variable in variables:
        columns += clinical.design_columns(variable, values[variable.name]).values()
        if variable.cuts:
            whole = variable.model_copy(update={"cuts": (), "levels": (), "reference": None, "kind": "numeric"})
            columns += clinical.derive([whole], table).values()
    return columns


def by_patient(columns: Floats, patients: Ints) -> Floats:
    """For pooled rows: each row takes its patient's mean."""
    first, pooled = pool(columns.T, patients, "mean")
    means = np.empty((patients.max() + 1, columns.shape[1]))
    means[patients[first]] = pooled.T
    return means[patients]


def added_value(
    model: str, scores: Mapping[str, Scored], baseline: Baseline, by_hazard: Mapping[str, bool], alike: Sequence[str]
) -> Iterator[AddedValue]:
    """In each unseen set, and together in the sets that are `alike`: those that a random split made."""
    unit = float(finite_logit(scores["cv"].score).std())
    found = {name: _effect(scores[name], baseline, unit, hazard) for name, hazard in by_hazard.items()}
    rows: dict[tuple[str, ...], stats.Estimate] = {(name,): estimate for name, estimate in found.items()}
    if len(alike) > 1 and len({by_hazard[name] for name in alike}) == 1:
        rows[tuple(alike)] = _combined([found[name] for name in alike])
    for sets, estimate in rows.items():
        yield AddedValue(
            model=model,
            clinical_model=baseline.clinical_model,
            adjusted_for=baseline.names,
            sets=sets,
            patients=sum(scores[name].cases.count_patients() for name in sets),
            measure="hazard ratio" if by_hazard[sets[0]] else "odds ratio",
            ratio=as_ratio(estimate),
        )


def _effect(scored: Scored, baseline: Baseline, unit: float, by_hazard: bool) -> stats.Estimate:
    """The adjusted log ratio for each `unit` of the score's log-odds."""
    cases, rows = scored.cases, _informative(scored, by_hazard)
    event, groups = (cases.event if by_hazard else cases.y)[rows], cases.patients[rows]
    sides = [event == 1] if by_hazard else [event == 1, event == 0]
    if min(len(np.unique(groups[side])) for side in sides) < _FEWEST_EACH_WAY or unit < 1e-12:
        return stats.Estimate()
    score, patients = finite_logit(scored.score[rows]) / unit, len(np.unique(groups))
    known = np.column_stack([baseline.columns[cases.rows[rows]], indicators(cases.centres[rows])])
    if by_hazard:
        assert cases.time is not None
        adjusting = stats.adjustment_columns(known, score, _martingale_residuals(cases.time[rows], event), patients)
        fit = stats.cox(np.column_stack([adjusting, score]), cases.time[rows], event, groups=groups, firth="auto")
    else:
        adjusting = stats.adjustment_columns(known, score, event, patients)
        fit = stats.logistic(np.column_stack([adjusting, score]), event, cases.weights[rows], groups, firth="auto")
    spare = patients - fit.parameters
    if spare < _FEWEST_SPARE_PATIENTS or not np.isfinite(fit.se[-1]):
        return stats.Estimate()
    # With many covariates for the patients, a regression's own error is too small.
    variance = fit.se[-1] ** 2 * patients / spare
    return stats.Estimate.normal(fit.coef[-1], variance * (_CV_WIDENING if scored.widening > 1 else 1) ** 2)


def _informative(scored: Scored, by_hazard: bool) -> Ints:
    """A centre with one outcome only cannot tell what a score adds."""
    cases = scored.cases
    if by_hazard:
        return np.flatnonzero(np.isin(cases.centres, cases.centres[cases.event == 1]))
    with_both = np.intersect1d(cases.centres[cases.y == 1], cases.centres[cases.known & (cases.y == 0)])
    return np.flatnonzero(np.isin(cases.centres, with_both) & cases.known)


def _martingale_residuals(time: Floats, event: Floats) -> Floats:
    curve = stats.kaplan_meier(time, event)
    return floats(event - np.cumsum(curve.events / np.maximum(curve.at_risk, 1))[curve.index(time)])


def _combined(estimates: Sequence[stats.Estimate]) -> stats.Estimate:
    """Weighted by their precision."""
    known = [estimate for estimate in estimates if estimate.se > 0]
    if not known:
        return stats.Estimate()
    precision = floats([estimate.se**-2 for estimate in known])
    return stats.Estimate.normal(precision @ [one.value for one in known] / precision.sum(), 1 / precision.sum())
