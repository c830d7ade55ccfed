"""The AUC throughout follow-up, the results at several horizons, and the tests of proportional hazards."""

from collections.abc import Iterator
from functools import partial

from hepatomics.analysis.phrases import time_phrase
from hepatomics.analysis.results import Results
from hepatomics.analysis.results.performance import AtHorizon
from hepatomics.report import words
from hepatomics.report.document import Block, Table
from hepatomics.report.plots.curves import draw_calibration
from hepatomics.report.plots.survival import draw_auc_over_time
from hepatomics.report.sections.by_set import LONG_TABLE, model_groups, paged, series_by_set
from hepatomics.report.words import interval, model_name, p_value, percent, set_name


def over_time(results: Results, time_label: str) -> Iterator[Block]:
    yield from _auc(results, time_label)
    yield from _horizons(results)
    yield from _proportional_hazards(results)


def _auc(results: Results, time_label: str) -> Iterator[Block]:
    models = model_groups(results)[0]
    panels = series_by_set(results, models, lambda found: found.auc_over_time if found.auc_over_time[1:] else None)
    note = (
        "At each time: how well the score separates those who have had the event by then from all the others. "
        f"The band is the 95% CI of ‘{model_name(results, models[0])}’ at each single time."
    )
    draw = partial(draw_auc_over_time, time_label, results.outcome.horizons)
    yield from paged("auc-over-time", "AUC over time.", draw, panels, note)


def _horizons(results: Results) -> Iterator[Block]:
    def by(found: AtHorizon) -> str:
        return f"By {time_phrase(found.horizon, results.outcome.time_unit)}"

    def cells(found: AtHorizon) -> list[object]:
        row = [by(found), found.events, interval(found.auc, found.auc_ci)]
        if words.has_centres(results):
            row.append(interval(found.auc_within_centres, found.auc_within_centres_ci))
        row += [percent(found.predicted), percent(found.observed), interval(found.brier, found.brier_ci, 3)]
        return [*row, interval(found.calibration_slope, found.calibration_slope_ci)]

    rows = [
        [set_name(results, name), model_name(results, model), *cells(found)]
        for name in words.unseen_sets(results)
        for model, performance in words.scored_in(results, name).items()
        for found in performance.horizons
    ]
    if not rows:
        return
    within = [words.within_heading(results)] if words.has_centres(results) else []
    header = ["Set", "Model", "Horizon", "Events", "AUC (95% CI)", *within, "Mean risk", "Observed"]
    header += ["Brier score (95% CI)", "Calibration slope (95% CI)"]
    note = "All come from one fit of each model. The observed share allows for censoring."
    if results.task == "evaluate":
        note = (
            "A score is taken for a probability at the primary horizon only. The observed share allows for censoring."
        )
    yield Table("horizons", "Results at each horizon.", header, rows, note, grouped=True, folded=len(rows) > LONG_TABLE)

    headline = results.models[results.primary_model][results.headline_set]
    panels = [(by(found), found.calibration) for found in headline.horizons if found.calibration]
    if len(panels) > 1:
        caption = f"Calibration at each horizon: {model_name(results, results.primary_model)}."
        note = f"{set_name(results, results.headline_set)}. Below the diagonal, the model overstates the risk."
        yield from paged("calibration-horizons", caption, draw_calibration, panels, note, 6)


def _proportional_hazards(results: Results) -> Iterator[Block]:
    rows = [
        [set_name(results, name), f"The score of ‘{model_name(results, model)}’", p_value(found.proportional_hazards_p)]
        for name in words.unseen_sets(results)
        for model, found in words.scored_in(results, name).items()
        if found.proportional_hazards_p is not None
    ]
    if ratios := results.ratios_as_modelled or results.ratios:
        title = "The multivariable regression, in the training set"
        rows += [[title, test.label, p_value(test.p)] for test in ratios.proportional_hazards]
    if rows:
        note = "A small p says that the hazard ratio changes during follow-up, so that the one given is an average."
        header = ["Set", "Tested", "p"]
        yield Table("proportional-hazards", "Tests of proportional hazards.", header, rows, note, True, folded=True)
