"""One score throughout follow-up: its AUC, its risks by several horizons, and whether its hazards are proportional."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from hepatomics import stats
from hepatomics.analysis.discrimination import discrimination
from hepatomics.analysis.results.performance import AucAtTime
from hepatomics.analysis.scored import FEWEST_EACH_WAY, Scored
from hepatomics.model.predictor import to_score
from hepatomics.stats.sample import Floats

_TIMES = 20


def over_time(scored: Scored) -> dict[str, Any]:
    if (time := scored.cases.time) is None:
        return {}
    return {"auc_over_time": list(_aucs(scored, time)), "proportional_hazards_p": _proportional_hazards_p(scored, time)}


def at_horizon(scored: Scored, horizon: float) -> Scored:
    """The rows keep their ranks, since each horizon only adds a constant to the score."""
    return replace(scored, cases=replace(scored.cases, horizon=horizon), probability=scored.by_horizon.get(horizon))


def _aucs(scored: Scored, time: Floats) -> Iterator[AucAtTime]:
    """At the horizons and at even steps, for as long as enough patients have had the event and enough are followed."""
    cases = scored.cases
    event_times = np.sort(time[cases.event == 1])
    if len(event_times) < FEWEST_EACH_WAY:
        return
    steps = np.linspace(event_times[FEWEST_EACH_WAY - 1], event_times[-1], _TIMES)
    for moment in np.union1d(steps, [*cases.horizons]).tolist():
        then = at_horizon(scored, moment)
        still_followed = then.cases.event_free & (time >= moment)
        if min(map(cases.count_patients, (then.cases.y == 1, still_followed))) >= FEWEST_EACH_WAY:
            area = discrimination(then)
            yield AucAtTime(time=moment, auc=area.value, auc_ci=area.ci)


def _proportional_hazards_p(scored: Scored, time: Floats) -> float | None:
    cases = scored.cases
    if not scored.is_hazard or cases.count_patients(cases.event == 1) < FEWEST_EACH_WAY:
        return None
    return stats.proportional_hazards(to_score(scored.score, "cox"), time, cases.event, groups=cases.patients).overall.p
