"""One model against another, against its own training figures, and across subgroups."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from hepatomics import stats
from hepatomics.analysis.performance import with_intervals
from hepatomics.analysis.results.performance import Comparison, Overfitting, Subgroup
from hepatomics.analysis.scored import CV_WIDENING_OF_A_DIFFERENCE, Scored
from hepatomics.errors import note

ByModel = Mapping[str, Mapping[str, Scored]]
MOST_SUBGROUPS = 30


def compare(scores: ByModel, a: str, b: str) -> Iterator[Comparison]:
    for name in (name for name in scores[a] if name in scores[b]):
        new, old = scores[a][name], scores[b][name]
        _, of_new, of_old = np.intersect1d(new.cases.rows, old.cases.rows, return_indices=True)
        if not len(of_new):
            continue
        new, old = new.take(of_new), old.take(of_old)
        cases = new.cases
        widening = CV_WIDENING_OF_A_DIFFERENCE if max(new.widening, old.widening) > 1 else 1
        difference = stats.delong_paired(cases.y, new.score, old.score, *new.design).widened(widening, (-1, 1))
        yield Comparison(
            a=a,
            b=b,
            set=name,
            n=len(cases),
            auc_a=stats.auc(cases.y, new.score, cases.weights),
            auc_b=stats.auc(cases.y, old.score, cases.weights),
            delong_p=difference.p,
            **with_intervals(auc_difference=difference),
            **_reclassification(new, old, widening),
            **{key: one.widened(widening, (-1, 1)) for key, one in _further_differences(new, old).items()},
        )


def _reclassification(new: Scored, old: Scored, widening: float) -> dict[str, Any]:
    if not (new.is_probability and old.is_probability):
        return {}
    moved = stats.nri_idi(new.cases.y, new.risk, old.risk, *new.design)
    nri, idi = moved.nri.widened(widening, (-2, 2)), moved.idi.widened(widening)
    return with_intervals(nri=nri, idi=idi) | {
        "nri_p": nri.p,
        "idi_p": idi.p,
        "nri_events": moved.nri_events.widened(widening, (-1, 1)),
        "nri_nonevents": moved.nri_nonevents.widened(widening, (-1, 1)),
    }


def _further_differences(new: Scored, old: Scored) -> dict[str, stats.Estimate]:
    cases, found = new.cases, {}
    if new.threshold is not None and old.threshold is not None:
        calls = new.called, old.called
        found["ppv_difference"], found["npv_difference"] = stats.compare_predictive_values(cases.y, *calls, *new.design)
    if cases.centre_count > 1 and cases.can_compare_within_centres(by_time=False):
        within = stats.auc_within(cases.y, new.score, cases.centres, *new.design, against=old.score)
        found["auc_difference_within_centres"] = within
    if cases.time is None:
        return found
    times = cases.time, cases.event
    found["c_index_difference"] = stats.concordance_paired(*times, new.score, old.score, cases.patients)
    if cases.centre_count > 1 and cases.can_compare_within_centres(by_time=True):
        within = stats.concordance_within(*times, new.score, cases.centres, cases.patients, against=old.score)
        found["c_index_difference_within_centres"] = within
    return found


def overfitting(scores: ByModel) -> Iterator[Overfitting]:
    for model, sets in scores.items():
        if "train" not in sets:
            continue
        areas = {name: one.auc for name, one in sets.items()}
        apparent, patients = areas.pop("train"), sets["train"].cases.count_patients()
        for name, area in areas.items():
            test = stats.delong_unpaired(apparent, patients, area, sets[name].cases.count_patients())
            drop, p = apparent.value - area.value, None if name == "cv" else test.p
            yield Overfitting(model=model, set=name, train_auc=apparent.value, auc=area.value, drop=drop, p=p)


def by_subgroup(scores: ByModel, columns: Mapping[str, Sequence[str]]) -> Iterator[Subgroup]:
    """Unseen patients only. A blank cell is in no subgroup."""
    for variable, cells in columns.items():
        labels = np.asarray(cells, dtype=str)
        if len(set(cells)) > MOST_SUBGROUPS:
            note(f"'{variable}' has over {MOST_SUBGROUPS} values, so results are not given for each.", "subgroups")
            continue
        for level in sorted(set(cells) - {""}):
            for model, sets in scores.items():
                for name, whole in sets.items():
                    if name != "train" and (members := labels[whole.cases.rows] == level).any():
                        figures = _figures(whole.take(members))
                        yield Subgroup(variable=variable, level=level, model=model, set=name, **figures)


def _figures(part: Scored) -> dict[str, Any]:
    y = part.cases.y
    cut = None if part.threshold is None else part.classification
    return with_intervals(auc=part.auc) | {
        "n": len(y),
        "events": int(y.sum()),
        "sensitivity": cut and cut.sensitivity.value,
        "specificity": cut and cut.specificity.value,
        "brier": stats.brier(y, part.risk, *part.design).value if part.is_probability else None,
    }
