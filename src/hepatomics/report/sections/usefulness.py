"""Whether the probabilities can be believed and acted on."""

from collections.abc import Iterator

from hepatomics.analysis.results import Results
from hepatomics.analysis.results.performance import Performance
from hepatomics.report import words
from hepatomics.report.document import Block, Section, Table
from hepatomics.report.plots.curves import draw_calibration, draw_decision
from hepatomics.report.sections.by_set import (
    model_groups,
    paged,
    primary_panels,
    rows_by_set,
    series_by_set,
    tests_by_set,
)
from hepatomics.report.words import interval, model_name, number, p_value, set_name

BIAS_CORRECTED = "The bias-corrected curve comes from bootstrap refits, as the methods say."


def calibration(results: Results) -> Section:
    return Section(
        "Calibration and clinical use",
        [*_calibration_curves(results), *_calibration_tables(results), *_decisions(results)],
    )


def _calibration_curves(results: Results) -> Iterator[Block]:
    curves = primary_panels(results, lambda found: found.calibration)
    caption = f"Calibration: {model_name(results, results.primary_model)}."
    note = (
        "On the diagonal, a predicted risk of 30% comes true in 30% of cases. Below it, the model overstates the risk."
    )
    if any(curve.corrected for _, curve in curves):
        note += f" {BIAS_CORRECTED}"
    yield from paged("calibration", caption, draw_calibration, curves, note, 9)
    yield from _of_other_models(results, results.headline_set)
    if "train" in results.sets:
        yield from _of_other_models(results, "train")


def _of_other_models(results: Results, name: str) -> list[Block]:
    """In the training set, only curves that are corrected for optimism are worth showing."""
    curves = []
    for model in model_groups(results)[0][1:]:
        found = results.models[model].get(name)
        curve = found.calibration if found and results.details[model].kind != "size" else None
        if curve and (name != "train" or curve.corrected):
            curves.append((model_name(results, model), curve))
    caption = f"Calibration of other models. {set_name(results, name)}."
    note = BIAS_CORRECTED if name == "train" else ""
    return paged(f"calibration-others-{name}", caption, draw_calibration, curves, note, 9)


def _calibration_tables(results: Results) -> Iterator[Block]:
    def cells(found: Performance) -> list[str] | None:
        if found.brier is None:
            return None
        return [
            interval(found.brier, found.brier_ci, 3),
            interval(found.calibration_slope, found.calibration_slope_ci),
            interval(found.calibration_in_the_large, found.calibration_in_the_large_ci),
            p_value(found.hosmer_lemeshow_p),
            number(found.unreliability, 3),
            p_value(found.unreliability_p),
        ]

    header = ["Brier score", "Slope", "Intercept", "Hosmer-Lemeshow p", "U", "p of U"]
    note = (
        "With 95% CI. A lower Brier score is better. The ideal slope is 1; less means that the predictions are too "
        "extreme. The intercept is for a slope of 1, and is ideally 0. U: unreliability index. A small p-value "
        "points to poor calibration; a large one does not prove it good."
    )
    yield from tests_by_set(results, "calibration", "Calibration of each model", header, cells, note)
    if corrected := [
        [
            model_name(results, model),
            fixed.samples,
            number(found.auc, 3),
            number(fixed.auc, 3),
            number(results.models[model]["cv"].auc, 3),
            number(fixed.brier, 3),
            number(fixed.calibration_slope),
            number(fixed.calibration_intercept),
        ]
        for model, found in words.scored_in(results, "train").items()
        if (fixed := found.corrected)
    ]:
        header = ["Model", "Samples", "Apparent AUC", "Corrected AUC", "Cross-validated AUC"]
        header += ["Brier score", "Slope", "Intercept"]
        note = "Selection and fitting were repeated in each bootstrap sample, as the methods say."
        yield Table("bias-corrected", "The training set, corrected for optimism.", header, corrected, note)


def _decisions(results: Results) -> Iterator[Block]:
    note = (
        "The threshold is the risk at which you would act. A model helps where its curve lies above both treating all "
        "and treating none."
    )
    shown, *further = model_groups(results)
    if further:
        note += " The table of useful thresholds has the other models too."
    panels = series_by_set(results, shown, lambda found: found.decision)
    yield from paged("decision-curves", "Decision curves.", draw_decision, panels, note, 6)
    if rows := rows_by_set(
        results, lambda found: [words.span(found.decision.useful_range)] if found.decision else None
    ):
        caption = "Useful thresholds: the widest range in which each model beats treating all and treating none."
        yield Table("useful-thresholds", caption, ["Set", "Model", "Thresholds"], rows, grouped=True, folded=True)
