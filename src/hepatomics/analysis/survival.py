"""Kaplan-Meier curves of risk groups, and ratios from regressions."""

import numpy as np

from hepatomics import stats
from hepatomics.analysis.results.performance import RiskGroups, SurvivalCurve
from hepatomics.analysis.results.record import EstimateRecord
from hepatomics.analysis.scored import Scored
from hepatomics.stats.estimate import widened_p
from hepatomics.stats.sample import Floats, Ints, indicators

_MOST_POINTS = 400


def as_ratio(effect: stats.Estimate) -> EstimateRecord:
    """From the log scale to an odds or hazard ratio."""
    if np.isnan(effect.se):
        return EstimateRecord()
    with np.errstate(over="ignore"):
        value, *ends = np.exp([effect.value, *effect.ci])
    return EstimateRecord(value=value, ci=ends, p=effect.p)


def risk_groups(scored: Scored) -> RiskGroups | None:
    cases = scored.cases
    cut = scored.risk_cut
    if (time := cases.time) is None or cut is None or (high := scored.score > cut).all() or not high.any():
        return None
    ticks = stats.round_ticks(0, time.max())
    ticks = ticks[ticks <= time.max()]
    # Rows that repeat a patient's follow-up would narrow the bands, and swell the numbers at risk.
    once = cases.first_of_each(high, time, cases.event)
    groups = {"Low risk": once[~high[once]], "High risk": once[high[once]]}
    if cases.count_patients() == len(cases):
        logrank_p = stats.logrank(time, cases.event, high).p
    else:
        logrank_p = stats.cox_score_p(high, time, cases.event, cases.patients)[0]

    def hazard_ratio(*adjusting: Floats) -> EstimateRecord:
        x = np.column_stack([*adjusting, high])
        fit = stats.cox(x, time, cases.event, groups=cases.patients, firth="auto")
        return as_ratio(fit.estimate(-1).widened(scored.widening))

    return RiskGroups(
        cut=cut,
        curves=[_curve(label, time[rows], cases.event[rows], ticks) for label, rows in groups.items()],
        risk_times=ticks.tolist(),
        logrank_p=widened_p(logrank_p, scored.widening),
        hazard_ratio=hazard_ratio(),
        hazard_ratio_within_centres=hazard_ratio(indicators(cases.centres)) if cases.centre_count > 1 else None,
    )


def _curve(label: str, time: Floats, event: Floats, ticks: Floats) -> SurvivalCurve:
    curve = stats.kaplan_meier(time, event)
    steps = _at_most(np.union1d(np.flatnonzero(curve.events), [0, len(curve.times) - 1]))
    marks = _at_most(np.flatnonzero(curve.censored))
    return SurvivalCurve(
        label=label,
        n=len(time),
        events=int(event.sum()),
        median=curve.median,
        **{name: getattr(curve, name)[steps].tolist() for name in ("times", "survival", "ci_low", "ci_high")},
        censored_times=curve.times[marks].tolist(),
        censored_survival=curve.survival[marks].tolist(),
        at_risk=[int((time >= tick).sum()) for tick in ticks],
    )


def _at_most(points: Ints) -> Ints:
    return points[np.linspace(0, len(points) - 1, min(len(points), _MOST_POINTS)).round().astype(np.intp)]
