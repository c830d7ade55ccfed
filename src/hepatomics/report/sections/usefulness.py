"""Whether the probabilities can be believed and acted on, for whom, and over what time."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from hepatomics.analysis.results import Results
from hepatomics.analysis.results.performance import Performance
from hepatomics.report import words
from hepatomics.report.document import Block, Section, Table
from hepatomics.report.plots.curves import draw_calibration, draw_decision, draw_survival
from hepatomics.report.plots.forest import Row, draw_auc_forest
from hepatomics.report.sections.performance import model_groups, paged, rows_by_set, series_by_set, tests_by_set
from hepatomics.report.words import interval, model_name, number, p_value, set_name

FOREST_ROWS = 30


def calibration(results: Results) -> Section:
    return Section(
        "Calibration and clinical use",
        [*_calibration_curves(results), *_calibration_tables(results), *_decisions(results)],
    )


def _calibration_curves(results: Results) -> Iterator[Block]:
    note = (
        "On the diagonal, a predicted risk of 30% comes true in 30% of cases. Below it, the model overstates the risk."
    )
    primary, name = results.primary_model, results.headline_set
    sets = results.models[primary]
    curves = [(set_name(results, s), curve) for s in results.sets if s in sets and (curve := sets[s].calibration)]
    corrected = " The bias-corrected curve comes from bootstrap refits, as the methods say."
    full_note = note + corrected * any(curve.corrected for _, curve in curves)
    yield from paged(
        "calibration", f"Calibration: {model_name(results, primary)}.", draw_calibration, curves, full_note, 9
    )
    for where, is_corrected in [(name, False), ("train", True)]:
        others = [
            (model_name(results, model), found.calibration)
            for model in model_groups(results)[0][1:]
            if (found := results.models[model].get(where))
            and found.calibration
            and (found.calibration.corrected or not is_corrected)
            if results.details[model].kind != "size"
        ]
        caption = f"Calibration of other models. {set_name(results, where)}." if others else ""
        yield from paged(f"calibration-others-{where}", caption, draw_calibration, others, corrected * is_corrected, 9)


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
            *(model_name(results, model), fixed.samples, number(found.auc, 3), number(fixed.auc, 3)),
            number(results.models[model]["cv"].auc, 3),
            *(number(fixed.brier, 3), number(fixed.calibration_slope), number(fixed.calibration_intercept)),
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
    note += " The table of useful thresholds has the other models too." * bool(further)
    panels = series_by_set(results, shown, lambda found: found.decision)
    yield from paged("decision-curves", "Decision curves.", draw_decision, panels, note, 6)
    if rows := rows_by_set(
        results, lambda found: [words.span(found.decision.useful_range)] if found.decision else None
    ):
        caption = "Useful thresholds: the widest range in which each model beats treating all and treating none."
        yield Table("useful-thresholds", caption, ["Set", "Model", "Thresholds"], rows, grouped=True, folded=True)


def subgroups(results: Results) -> Section:
    blocks: list[Block] = []
    shown = model_groups(results)[0]
    unseen = [entry for entry in results.subgroups if entry.set in words.unseen_sets(results)]
    rows: list[Row] = []
    primary = [entry for entry in unseen if entry.model == results.primary_model]
    sizes = Counter((entry.set, entry.variable) for entry in primary)
    groups: dict[str, list[Row]] = {}
    for entry in primary:
        # A set that is all one centre needs no heading of its own.
        where, alone = set_name(results, entry.set), sizes[entry.set, entry.variable] == 1
        label = f"{entry.level}{f', {where[0].lower()}{where[1:]}' * (alone and entry.level != entry.set)}"
        heading = words.capital(entry.variable) if alone else f"{where}: {entry.variable}"
        groups.setdefault(heading, []).append(Row(f"{label} ({entry.events}/{entry.n})", entry.auc, entry.auc_ci))
    for heading, levels in groups.items():
        rows += [Row(heading, heading=True), *levels]
    caption = f"AUC by centre and subgroup: {model_name(results, results.primary_model)}."
    note = "In brackets: events / cases. Small groups have wide intervals, and a group with one outcome has no AUC."
    blocks += paged("subgroups", caption, draw_auc_forest, rows, note, FOREST_ROWS)
    if table := [
        [
            *(f"{set_name(results, entry.set)}: {entry.variable}", entry.level, model_name(results, entry.model)),
            *(entry.n, entry.events, interval(entry.auc, entry.auc_ci)),
            *(number(entry.sensitivity), number(entry.specificity), number(entry.brier, 3)),
        ]
        for entry in unseen
        if entry.model in shown
    ]:
        header = [
            "Set and variable",
            "Group",
            "Model",
            "n",
            "Events",
            "AUC (95% CI)",
            "Sensitivity",
            "Specificity",
            "Brier score",
        ]
        blocks.append(
            Table(
                "subgroups", "Performance by centre and subgroup.", header, table, grouped=True, folded=len(table) > 16
            )
        )
    return Section("Centres and subgroups", [*blocks, *_confounders(results)])


def _confounders(results: Results) -> Iterator[Block]:
    rows = []
    for factor in results.confounders:
        shares = [words.percent(events / cases) for events, cases in zip(factor.events, factor.cases, strict=True)]
        last = [number(expected, 1) for expected in factor.expected] or shares
        for cells in zip(factor.levels, factor.cases, factor.events, last, strict=True):
            rows.append([f"{factor.name} ({words.p_phrase(factor.p)})", *cells])
    if rows:
        caption = "Does the outcome follow the centre or the scanner?"
        note = "If it does, a model can score well by recognising the scanner and not the disease."
        header = ["Factor", "Level", "Cases", "Events", "Share"]
        if results.confounders[0].expected:
            header[2:] = ["Patients", "Events at any time", "Expected"]
            note += " The p-value is the log-rank test’s."
        yield Table("confounders", caption, header, rows, note, grouped=True, folded=len(rows) > 16)


def survival(results: Results, time_column: str | None) -> Section:
    def cells(found: Performance) -> list[str] | None:
        groups = found.risk_groups
        if not groups and found.c_index is None:
            return None
        split = (
            [number(groups.cut, 3), words.estimate(groups.hazard_ratio), p_value(groups.logrank_p)]
            if groups
            else [words.ABSENT] * 3
        )
        row = [interval(found.c_index, found.c_index_ci), *split]
        if has_centres:
            row.append(interval(found.c_index_within_centres, found.c_index_within_centres_ci))
            row.append(words.estimate(groups.hazard_ratio_within_centres if groups else None))
        return row

    has_centres = any(size.centres > 1 for size in results.sets.values())
    sets = results.models[results.primary_model]
    panels = [
        (set_name(results, name), groups)
        for name in words.unseen_sets(results)
        if name in sets and (groups := sets[name].risk_groups)
    ]
    unit = results.outcome.time_unit or time_column
    caption = f"Kaplan-Meier curves by risk group: {model_name(results, results.primary_model)}."
    note = "The groups are cut as the methods say. Bands are 95% CIs, and ticks mark censored patients."
    blocks = paged(
        "kaplan-meier",
        caption,
        partial(draw_survival, f"Time ({unit})" if unit and unit.casefold() != "time" else "Time"),
        panels,
        note,
    )
    header = ["C-index (95% CI)", "Cut", "Hazard ratio (95% CI)", "Log-rank p"]
    if has_centres:
        header += ["C-index within centres", "Hazard ratio within centres"]
    note = "The hazard ratio is of the high-risk group against the low-risk group."
    blocks += tests_by_set(results, "survival", "Time to the event", header, cells, note)
    return Section("Survival", blocks)
