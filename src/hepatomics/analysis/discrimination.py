"""The AUC and the C-index, pooled and within centres, with the intervals that out-of-fold scores need.

A fold's model leans a little against the patients that it lacks. Without signal that is all there is, and the figure
can fall far below 0.5, which the model would not do in new patients. So such an interval always reaches 0.5.
"""

from dataclasses import replace
from typing import Literal

from hepatomics import stats
from hepatomics.analysis.scored import Scored
from hepatomics.stats.estimate import normal_p
from hepatomics.stats.sample import Floats, ratio

Measure = Literal["auc", "c_index"]


def discrimination(scored: Scored, measure: Measure = "auc", within: bool = False) -> stats.Estimate:
    """Within centres, NaN unless there are several, with enough patients to compare."""
    found = _own(scored, measure, within)
    return replace(found, ci=(found.ci[0], 0.5)) if scored.is_out_of_fold and found.ci[1] < 0.5 else found


def difference(new: Scored, old: Scored, measure: Measure = "auc", within: bool = False) -> stats.Estimate:
    """Of the same rows. What a model's own interval had to gain to reach 0.5 counts as no evidence."""
    found = _plain(new, old.score, measure, within).widened(max(new.widening, old.widening), (-1, 1))
    of_new = _shortfall(new, measure, within)
    of_old = _shortfall(old, measure, within)
    if not (of_new or of_old):
        return found
    z = float(ratio(max(abs(found.value) - (of_old if found.value > 0 else of_new), 0), found.se))
    return replace(found, ci=(found.ci[0] - of_old, found.ci[1] + of_new), p=float(normal_p(z)))


def _shortfall(scored: Scored, measure: Measure, within: bool) -> float:
    if not scored.is_out_of_fold:
        return 0.0
    upper = _own(scored, measure, within).ci[1]
    return 0.5 - upper if upper < 0.5 else 0.0


def _own(scored: Scored, measure: Measure, within: bool) -> stats.Estimate:
    if (measure, within) not in scored.estimates:
        scored.estimates[measure, within] = _plain(scored, None, measure, within).widened(scored.widening, (0, 1))
    return scored.estimates[measure, within]


def _plain(scored: Scored, against: Floats | None, measure: Measure, within: bool) -> stats.Estimate:
    cases = scored.cases
    score = scored.score
    if within and not (cases.centre_count > 1 and cases.can_compare_within_centres(by_time=measure == "c_index")):
        return stats.Estimate()
    if measure == "auc":
        if within:
            return stats.auc_within(cases.y, score, cases.centres, *scored.design, against=against)
        if against is None:
            return stats.delong(cases.y, score, *scored.design)
        return stats.delong_paired(cases.y, score, against, *scored.design)
    if cases.time is None:
        return stats.Estimate()
    if within:
        return stats.concordance_within(cases.time, cases.event, score, cases.centres, cases.patients, against)
    return stats.concordance(cases.time, cases.event, score, cases.patients, against)
