"""How well the models separate the outcomes, and whether they differ."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from hepatomics.analysis.results import Results
from hepatomics.analysis.results.performance import Comparison, Performance
from hepatomics.analysis.results.record import EstimateRecord
from hepatomics.report import words
from hepatomics.report.document import Block, Figure, Section, Table
from hepatomics.report.plots.curves import Panels, Series, draw_roc
from hepatomics.report.plots.diagrams import draw_confusion
from hepatomics.report.plots.models import draw_permutation
from hepatomics.report.words import interval, model_name, number, p_value, set_name

METRICS = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "accuracy": "Accuracy",
}
CURVES_TOGETHER, LONG_TABLE = 7, 30
APPARENT = "Apparent figures come from the patients that the model was fitted to, and flatter it."
PREDICTIVE_VALUES = "PPV, NPV: positive and negative predictive value."


def performance(results: Results) -> Section:
    return Section(
        "Performance",
        [
            *_roc(results),
            *_metrics(results),
            *_confusion(results),
            Section("Does radiomics add?", list(_added_value(results))),
            Section("Do the models differ?", list(_comparisons(results))),
            Section("Overfitting and chance", list(_overfitting(results))),
        ],
    )


def model_groups(results: Results) -> list[list[str]]:
    """The models that share a figure. Of many, the first group has those that the answer speaks of."""
    first = words.leading_models(results)[:CURVES_TOGETHER]
    others = [model for model in results.models if model not in first]
    if len(results.models) <= CURVES_TOGETHER:
        return [[first[0], *(model for model in results.models if model != first[0])]]
    size = math.ceil(len(others) / math.ceil(len(others) / CURVES_TOGETHER))
    return [first, *(others[start : start + size] for start in range(0, len(others), size))]


def series_by_set(results: Results, models: Sequence[str], curve: Callable[[Performance], Any]) -> Panels:
    """Each set's title with the models' curves."""
    panels = []
    for name in results.sets:
        curves = [
            Series(model_name(results, model), look, curve(found), interval(found.auc, found.auc_ci))
            for look, model in enumerate(models)
            if (found := results.models[model].get(name)) and curve(found)
        ]
        panels += [(set_name(results, name), curves)] * bool(curves)
    return panels


def paged(
    name: str, caption: str, draw: Callable[..., None], panels: Sequence[Any], note: str, size: int = 4
) -> list[Block]:
    """As many figures as it takes for each to fit on a page."""
    return [
        Figure(name, caption + " Continued." * bool(start), partial(draw, panels[start : start + size]), note)
        for start in range(0, len(panels), size)
    ]


def rows_by_set(
    results: Results, cells: Callable[[Performance], Sequence[object] | None], sets: Sequence[str] | None = None
) -> list[list[object]]:
    return [
        [set_name(results, name), model_name(results, model), *row]
        for name in (results.sets if sets is None else sets)
        for model, found in words.scored_in(results, name).items()
        if (row := cells(found))
    ]


def tests_by_set(
    results: Results,
    name: str,
    caption: str,
    header: Sequence[str],
    cells: Callable[[Performance], Sequence[object] | None],
    note: str,
) -> Iterator[Block]:
    """A table of the unseen sets. Tests on the training set prove nothing, so theirs is supplementary."""
    header = ["Set", "Model", *header]
    if rows := rows_by_set(results, cells, words.unseen_sets(results)):
        yield Table(name, f"{caption}.", header, rows, note, grouped=True, folded=len(rows) > LONG_TABLE)
    if rows := rows_by_set(results, cells, ["train"]):
        caption = f"{caption}, in the training set."
        yield Table(f"{name}-training", caption, header, rows, APPARENT, grouped=True, folded=True)


def _roc(results: Results) -> Iterator[Block]:
    note = "A curve nearer the top left corner is better; the diagonal is chance. "
    note += APPARENT * ("train" in results.sets)
    for index, models in enumerate(model_groups(results)):
        panels = series_by_set(results, models, lambda found: found.roc)
        crowded = sum(1 + (len(model_name(results, model)) > 11) for model in models) > 10 and len(panels) > 2
        caption = f"ROC curves{' of further models' * bool(index)}, with each AUC and its 95% CI."
        yield from paged("roc", caption, draw_roc, panels, note, 2 if crowded else 4)


def _metrics(results: Results) -> Iterator[Block]:
    def cells(found: Performance) -> list[str]:
        shares = [interval(getattr(found, key), getattr(found, f"{key}_ci")) for key in METRICS]
        return [interval(found.auc, found.auc_ci), *shares]

    source = results.details[results.primary_model].threshold_source
    note = f"With 95% CI. {PREDICTIVE_VALUES}" + f" The threshold is {source}." * bool(source)
    header = ["Set", "Model", "AUC", *METRICS.values()]
    yield Table("metrics", "Performance of each model.", header, rows_by_set(results, cells), note, grouped=True)
    folds = {model: found.folds for model, found in words.scored_in(results, "cv").items() if found.folds}
    if any(spread.sd is not None for spreads in folds.values() for spread in spreads.values()):
        rows = [
            [model_name(results, model)]
            + [
                f"{number(s.mean)} ± {number(s.sd)}" if (s := spreads.get(key)) and s.sd is not None else words.ABSENT
                for key in ("auc", *METRICS)
            ]
            for model, spreads in folds.items()
        ]
        yield Table("folds", "Cross-validation: mean ± SD over the folds.", header[1:], rows, folded=True)


def _confusion(results: Results) -> Iterator[Block]:
    def cells(found: Performance) -> list[object] | None:
        if not (counts := found.confusion):
            return None
        threshold = interval(found.threshold, found.threshold_ci, 3)
        return [threshold, counts.tp, counts.fn, counts.fp, counts.tn, number(found.f1)]

    primary = results.models[results.primary_model]
    if sets := [
        (set_name(results, name), c) for name in results.sets if name in primary and (c := primary[name].confusion)
    ]:
        groups = words.group_name(results, True), words.group_name(results, False)
        caption = f"Confusion matrices: {model_name(results, results.primary_model)}."
        note = "A score at or above the threshold is called positive. Shares are of each row."
        if any(size.censored for size in results.sets.values()):
            note += " Patients censored before the horizon are not counted here; the table of metrics allows for them."
        yield Figure("confusion", caption, partial(draw_confusion, sets, groups), note)
    if rows := rows_by_set(results, cells):
        counts = ["True positive", "False negative", "False positive", "True negative"]
        header = ["Set", "Model", "Threshold (95% CI)", *counts, "F1"]
        yield Table("confusion", "Thresholds and counts for each model.", header, rows, grouped=True, folded=True)


def _added_value(results: Results) -> Iterator[Block]:
    rows = []
    for row in results.added_value:
        adjusted = f"Adjusted for {words.listed(row.adjusted_for) or 'nothing'}"
        where = words.capital(words.sets_phrase(results, row.sets).removeprefix("the "))
        ratio = f"{words.capital(row.measure)} {words.estimate(row.ratio)}"
        rows.append([adjusted, model_name(results, row.model), where, row.patients, ratio, p_value(row.ratio.p)])
    if rows:
        header = ["Adjustment", "Score", "Set", "Patients", "For one SD (95% CI)", "p"]
        note = "Each score comes from models that had not seen the patient. The p-values are not corrected."
        rows.sort(key=lambda row: str(row[0]), reverse=True)
        yield Table("added-value", "The radiomics score’s adjusted ratio.", header, rows, note, grouped=True)


def _comparisons(results: Results) -> Iterator[Block]:
    order = sorted(results.sets, key=lambda name: (name != results.headline_set, name == "train"))
    pairs = sorted(results.comparisons, key=lambda pair: order.index(pair.set))

    def table(
        name: str,
        caption: str,
        header: list[str],
        cells: Callable[[Comparison], list[str]],
        note: str,
        among: Sequence[Comparison] = pairs,
    ) -> Iterator[Block]:
        rows = [
            [set_name(results, pair.set), model_name(results, pair.a), model_name(results, pair.b), *cells(pair)]
            for pair in among
            if set(cells(pair)) != {words.ABSENT}
        ]
        if rows:
            folded = name != "comparisons" or len(rows) > 2 * LONG_TABLE
            yield Table(name, caption, ["Set", "Model", "Against", *header], rows, note, grouped=True, folded=folded)

    def tested(found: EstimateRecord | None) -> list[str]:
        return [words.estimate(found, 3), p_value(found.p if found else None)]

    def differences(pair: Comparison) -> list[str]:
        areas = f"{number(pair.auc_a, 3)} / {number(pair.auc_b, 3)}"
        cells = [str(pair.n), areas, interval(pair.auc_difference, pair.auc_difference_ci, 3), p_value(pair.delong_p)]
        return [*cells, *tested(pair.auc_difference_within_centres)] if within else cells

    within = (
        ["Within centres (95% CI)", "p, within"] if any(pair.auc_difference_within_centres for pair in pairs) else []
    )
    header = ["n", "AUCs", "Difference (95% CI)", "DeLong p", *within]
    caption = "Differences in AUC, on the cases that both models scored."
    note = (
        "A positive difference favours the first model. The p-values are not corrected for the number of comparisons."
    )
    yield from table("comparisons", caption, header, differences, note, [p for p in pairs if p.set != "train"])
    caption = "Differences in AUC, in the training set."
    note = "Apparent differences favour the more flexible model, and are no evidence."
    yield from table("comparisons-training", caption, header, differences, note, [p for p in pairs if p.set == "train"])
    yield from table(
        "reclassification",
        "Reclassification.",
        ["NRI", "p of NRI", "NRI, events", "NRI, non-events", "IDI", "p of IDI"],
        lambda c: [
            *(interval(c.nri, c.nri_ci), p_value(c.nri_p), words.estimate(c.nri_events)),
            *(words.estimate(c.nri_nonevents), interval(c.idi, c.idi_ci), p_value(c.idi_p)),
        ],
        "With 95% CI. NRI: category-free net reclassification improvement. IDI: integrated discrimination improvement.",
    )
    yield from table(
        "predictive-values",
        "Differences in predictive values.",
        ["PPV difference (95% CI)", "p of PPV", "NPV difference (95% CI)", "p of NPV"],
        lambda c: [*tested(c.ppv_difference), *tested(c.npv_difference)],
        PREDICTIVE_VALUES,
    )

    def index_differences(pair: Comparison) -> list[str]:
        pooled = tested(pair.c_index_difference)
        return [*pooled, *tested(pair.c_index_difference_within_centres)] if within else pooled

    header = ["Difference (95% CI)", "p", *within]
    yield from table("c-index-differences", "Differences in C-index.", header, index_differences, "")


def _overfitting(results: Results) -> Iterator[Block]:
    if rows := [
        [
            *(set_name(results, entry.set), model_name(results, entry.model)),
            *(number(entry.train_auc, 3), number(entry.auc, 3), number(entry.drop, 3), p_value(entry.p)),
        ]
        for entry in results.overfitting
    ]:
        header = ["Set", "Model", "Apparent AUC", "AUC when unseen", "Drop", "p"]
        note = "A large drop means that the model learnt noise. Only a test set, being independent, has a p-value."
        caption = "Training against unseen patients."
        yield Table("overfitting", caption, header, rows, note, grouped=True, folded=len(rows) > LONG_TABLE)
    if tests := {model: details.permutation for model, details in results.details.items() if details.permutation}:
        rows = [
            [model_name(results, model), number(test.auc, 3), str(len(test.null_aucs)), p_value(test.p)]
            for model, test in tests.items()
        ]
        note = (
            "The whole analysis was repeated on each shuffle of the outcomes. The AUCs are of single cross-validations."
        )
        yield Table("permutation", "Permutation tests.", ["Model", "Cross-validated AUC", "Shuffles", "p"], rows, note)
        if test := tests.get(results.primary_model):
            caption = f"The AUC that chance alone gives: {model_name(results, results.primary_model)}."
            yield Figure("permutation", caption, partial(draw_permutation, test))
