"""One model against another, and against its own training figures."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from hepatomics import stats
from hepatomics.analysis.discrimination import difference, discrimination
from hepatomics.analysis.performance import with_intervals
from hepatomics.analysis.results.performance import Comparison, Overfitting, PairedCalls
from hepatomics.analysis.scored import Scored

ByModel = Mapping[str, Mapping[str, Scored]]


def compare(scores: ByModel, a: str, b: str) -> Iterator[Comparison]:
    for name in (name for name in scores[a] if name in scores[b]):
        new, old = scores[a][name], scores[b][name]
        _, of_new, of_old = np.intersect1d(new.cases.rows, old.cases.rows, return_indices=True)
        if not len(of_new):
            continue
        if not np.array_equal(new.cases.rows, old.cases.rows):
            new, old = new.take(of_new), old.take(of_old)
        cases = new.cases
        widening = max(new.widening, old.widening)
        gain = difference(new, old)
        yield Comparison(
            a=a,
            b=b,
            set=name,
            n=len(cases),
            auc_a=stats.auc(cases.y, new.score, cases.weights),
            auc_b=stats.auc(cases.y, old.score, cases.weights),
            delong_p=gain.p,
            **with_intervals(auc_difference=gain),
            **_reclassification(new, old, widening),
            **_mcnemar(new, old, widening),
            **_further_differences(new, old, widening),
        )


def _reclassification(new: Scored, old: Scored, widening: float) -> dict[str, Any]:
    if not (new.is_probability and old.is_probability):
        return {}
    moved = stats.nri_idi(new.cases.y, new.risk, old.risk, *new.design)
    nri = moved.nri.widened(widening, (-2, 2))
    idi = moved.idi.widened(widening)
    return with_intervals(nri=nri, idi=idi) | {
        "nri_p": nri.p,
        "idi_p": idi.p,
        "nri_events": moved.nri_events.widened(widening, (-1, 1)),
        "nri_nonevents": moved.nri_nonevents.widened(widening, (-1, 1)),
    }


def _have_rates(new: Scored, old: Scored) -> bool:
    have_cuts = new.threshold is not None and old.threshold is not None
    return have_cuts and bool(new.cases.time is None or new.cases.event_free.any())


def _mcnemar(new: Scored, old: Scored, widening: float) -> dict[str, Any]:
    cases = new.cases
    if not _have_rates(new, old):
        return {}
    paired = stats.mcnemar(cases.y, new.called, old.called, *new.design)
    return {
        name: PairedCalls(only_a=own.only_a, only_b=own.only_b, difference=own.difference.widened(widening, (-1, 1)))
        for name, own in zip(("sensitivity", "specificity"), paired, strict=True)
    }


def _further_differences(new: Scored, old: Scored, widening: float) -> dict[str, Any]:
    found = {
        "auc_difference_within_centres": difference(new, old, within=True),
        "c_index_difference": difference(new, old, "c_index"),
        "c_index_difference_within_centres": difference(new, old, "c_index", within=True),
    }
    found = {name: estimate for name, estimate in found.items() if not np.isnan(estimate.value)}
    if _have_rates(new, old):
        ppv, npv = stats.compare_predictive_values(new.cases.y, new.called, old.called, *new.design)
        found["ppv_difference"] = ppv.widened(widening, (-1, 1))
        found["npv_difference"] = npv.widened(widening, (-1, 1))
    return found


def overfitting(scores: ByModel) -> Iterator[Overfitting]:
    for model, sets in scores.items():
        if "train" not in sets:
            continue
        areas = {name: discrimination(scored) for name, scored in sets.items()}
        apparent = areas.pop("train")
        patients = sets["train"].cases.count_patients()
        for name, area in areas.items():
            test = stats.delong_unpaired(apparent, patients, area, sets[name].cases.count_patients())
            drop = apparent.value - area.value
            p = None if name == "cv" else test.p
            yield Overfitting(model=model, set=name, train_auc=apparent.value, auc=area.value, drop=drop, p=p)
