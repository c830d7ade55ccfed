"""The figure that a verdict rests on in one set: the AUC or the C-index, within centres where the set has several."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from hepatomics.analysis.phrases import figure, within_phrase
from hepatomics.analysis.results import Results
from hepatomics.analysis.results.performance import Comparison
from hepatomics.analysis.results.record import EstimateRecord
from hepatomics.wording import counted

Verdict = Literal["yes", "no", "unclear"]
ALPHA = 0.05
_ENOUGH_SHUFFLES = 99
_MOST_PATIENTS = 0.8


@dataclass(frozen=True)
class Evidence:
    measure: str
    pooled: EstimateRecord
    within: EstimateRecord | None
    where_within: str

    @property
    def deciding(self) -> EstimateRecord:
        return self.within or self.pooled

    def is_above(self, null: float) -> bool:
        return self.deciding.ci is not None and self.deciding.ci[0] > null

    def is_below(self, null: float) -> bool:
        return self.deciding.ci is not None and self.deciding.ci[1] < null

    def text(self, place: str = "") -> str:
        pooled = f"{spelt(self.pooled)} {place}".strip()
        return f"{pooled}, and {spelt(self.within)} {self.where_within}" if self.within and self.within.ci else pooled


def is_clearly_lower(other: EstimateRecord, headline: EstimateRecord, scale: Callable[[float], float] = float) -> bool:
    """Whether two estimates from different patients differ significantly, going by their intervals."""
    if other.value is None or headline.value is None or other.ci is None or headline.ci is None:
        return False
    value = scale(other.value)
    best = scale(headline.value)
    return best - value > math.hypot(scale(other.ci[1]) - value, best - scale(headline.ci[0]))


def spelt(found: EstimateRecord, null: float = 0.0) -> str:
    """With enough decimals to show on which side of `null` the interval ends."""
    nearest = min(abs(end - null) for end in found.ci) if found.ci else 1
    decimals = 2
    if 0 < nearest < 0.005:
        decimals = 4 if nearest < 0.0005 else 3
    return figure(found.value, found.ci, decimals)


def of_model(results: Results, model: str, name: str) -> Evidence:
    found = results.models[model].get(name)
    size = results.sets[name]
    if found is None:
        return Evidence(size.measure, EstimateRecord(), None, "")
    if size.measure == "AUC":
        pooled = EstimateRecord(value=found.auc, ci=found.auc_ci)
        within = EstimateRecord(value=found.auc_within_centres, ci=found.auc_within_centres_ci)
    else:
        pooled = EstimateRecord(value=found.c_index, ci=found.c_index_ci)
        within = EstimateRecord(value=found.c_index_within_centres, ci=found.c_index_within_centres_ci)
    return Evidence(size.measure, pooled, within if size.centres > 1 else None, _where_within(results, name))


def comparison(results: Results, model: str, against: str, name: str) -> Comparison | None:
    return next((pair for pair in results.comparisons if (pair.a, pair.b, pair.set) == (model, against, name)), None)


def of_pair(results: Results, model: str, against: str, name: str) -> Evidence:
    size = results.sets[name]
    pair = comparison(results, model, against, name)
    if pair is None:
        return Evidence(size.measure, EstimateRecord(), None, "")
    pooled: EstimateRecord | None = EstimateRecord(
        value=pair.auc_difference, ci=pair.auc_difference_ci, p=pair.delong_p
    )
    within = pair.auc_difference_within_centres
    if size.measure == "C-index":
        pooled = pair.c_index_difference
        within = pair.c_index_difference_within_centres
    within = (within or EstimateRecord()) if size.centres > 1 else None
    return Evidence(size.measure, pooled or EstimateRecord(), within, _where_within(results, name))


def _where_within(results: Results, name: str) -> str:
    size = results.sets[name]
    if size.compared and size.compared < _MOST_PATIENTS * size.patients:
        return f"{within_phrase(results)} ({counted(size.compared, 'patient')} could be compared)"
    return within_phrase(results)


def chance_p(results: Results, model: str, name: str) -> float:
    """The p-value against chance; 1 for a model whose interval does not clear 0.5."""
    if not of_model(results, model, name).is_above(0.5):
        return 1.0
    shuffles = results.details[model].permutation
    if name == "cv" and shuffles and len(shuffles.null_aucs) >= _ENOUGH_SHUFFLES and results.sets[name].centres == 1:
        return shuffles.p
    p = results.models[model][name].chance_p
    return 1.0 if p is None else p


def runs_backwards(results: Results, model: str) -> bool:
    """Out of fold, an AUC under 0.5 is only what noise gives."""
    return results.task != "run" and of_model(results, model, results.headline_set).is_below(0.5)


def other_tests(results: Results) -> list[str]:
    return [name for name, size in results.sets.items() if size.role == "test" and name != results.headline_set]


def other_unseen(results: Results) -> list[str]:
    return [name for name, size in results.sets.items() if size.role != "train" and name != results.headline_set]
