"""Kaplan-Meier or cumulative incidence curves of two groups, and ratios from regressions."""

import numpy as np

from hepatomics import stats
from hepatomics.analysis.results.performance import RiskGroups, SurvivalCurve
from hepatomics.analysis.results.record import EstimateRecord, Ratio
from hepatomics.analysis.scored import Cases, Scored
from hepatomics.stats.estimate import widened_p
from hepatomics.stats.sample import Flags, Floats, Ints, indicators

_MOST_POINTS = 400


def as_ratio(effect: stats.Estimate) -> EstimateRecord:
    """From the log scale to an odds or hazard ratio."""
    if np.isnan(effect.se):
        return EstimateRecord()
    with np.errstate(over="ignore"):
        value, *ends = np.exp([effect.value, *effect.ci])
    return EstimateRecord(value=value, ci=ends, p=effect.p)


def ratio_name(cases: Cases, by_hazard: bool) -> Ratio:
    if not by_hazard:
        return "odds ratio"
    return "subdistribution hazard ratio" if cases.has_competing else "hazard ratio"


def risk_groups(scored: Scored) -> RiskGroups | None:
    if (cut := scored.risk_cut) is None:
        return None
    return compare_groups(scored.cases, scored.score > cut, ("Low risk", "High risk"), cut, scored.widening)


def compare_groups(
    cases: Cases, high: Flags, labels: tuple[str, str], cut: float, widening: float
) -> RiskGroups | None:
    """`labels` name the other rows, then the `high` ones."""
    if (time := cases.time) is None or high.all() or not high.any():
        return None
    ticks = stats.round_ticks(0, time.max())
    ticks = ticks[ticks <= time.max()]
    # Rows that repeat a patient's follow-up would narrow the bands, and swell the numbers at risk.
    once = cases.first_of_each(high, time, cases.event)
    groups = dict(zip(labels, (once[~high[once]], once[high[once]]), strict=True))
    if cases.count_patients() == len(cases):
        p = cases.equal_incidence(high).p
    else:
        p = stats.cox_score_p(high, time, cases.event, cases.patients, censoring_strata=high)[0]

    def hazard_ratio(*adjusting: Floats) -> EstimateRecord:
        x = np.column_stack([*adjusting, high])
        fit = stats.hazard_regression(x, time, cases.event, cases.patients, firth="auto", censoring_strata=high)
        return as_ratio(fit.estimate(-1).widened(widening))

    return RiskGroups(
        cut=cut,
        curves=[_curve(label, cases.take(rows), ticks) for label, rows in groups.items()],
        risk_times=ticks.tolist(),
        has_competing=cases.has_competing,
        logrank_p=None if cases.has_competing else widened_p(p, widening),
        gray_p=widened_p(p, widening) if cases.has_competing else None,
        hazard_ratio=hazard_ratio(),
        hazard_ratio_within_centres=hazard_ratio(indicators(cases.centres)) if cases.centre_count > 1 else None,
    )


def _curve(label: str, cases: Cases, ticks: Floats) -> SurvivalCurve:
    time = cases.time
    assert time is not None
    curve = _without_event(time, cases.event) if cases.has_competing else stats.kaplan_meier(time, cases.event)
    steps = _at_most(np.union1d(np.flatnonzero(curve.events), [0, len(curve.times) - 1]))
    marks = _at_most(np.flatnonzero(curve.censored))
    return SurvivalCurve(
        label=label,
        n=len(time),
        events=int(curve.events.sum()),
        competing=int(cases.competes.sum()),
        median=curve.median,
        **{name: getattr(curve, name)[steps].tolist() for name in ("times", "survival", "ci_low", "ci_high")},
        censored_times=curve.times[marks].tolist(),
        censored_survival=curve.survival[marks].tolist(),
        at_risk=[int((time >= tick).sum()) for tick in ticks],
    )


def _without_event(time: Floats, event: Floats) -> stats.KaplanMeier:
    """One less the cumulative incidence, in the form of a survival curve."""
    curve = stats.cumulative_incidence(time, event)
    shares = (1 - curve.incidence, curve.se, 1 - curve.ci_high, 1 - curve.ci_low)
    return stats.KaplanMeier(curve.times, *shares, curve.at_risk, curve.events, curve.censored)


def _at_most(points: Ints) -> Ints:
    return points[np.linspace(0, len(points) - 1, min(len(points), _MOST_POINTS)).round().astype(np.intp)]
