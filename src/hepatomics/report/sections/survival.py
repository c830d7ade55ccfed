"""Kaplan-Meier curves of risk groups, and the C-index."""

from functools import partial

from hepatomics.analysis.results import Results
from hepatomics.analysis.results.performance import Performance
from hepatomics.report import words
from hepatomics.report.document import Section
from hepatomics.report.plots.curves import draw_survival
from hepatomics.report.sections.by_set import paged, primary_panels, tests_by_set
from hepatomics.report.words import interval, model_name, number, p_value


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

    has_centres = words.has_centres(results)
    panels = primary_panels(results, lambda found: found.risk_groups, words.unseen_sets(results))
    unit = results.outcome.time_unit or time_column
    caption = f"Kaplan-Meier curves by risk group: {model_name(results, results.primary_model)}."
    note = "The groups are cut as the methods say. Bands are 95% CIs, and ticks mark censored patients."
    time_label = f"Time ({unit})" if unit and unit.casefold() != "time" else "Time"
    blocks = paged("kaplan-meier", caption, partial(draw_survival, time_label), panels, note)
    header = ["C-index (95% CI)", "Cut", "Hazard ratio (95% CI)", "Log-rank p"]
    if has_centres:
        header += [f"{figure} {words.within_groups(results)}" for figure in ("C-index", "Hazard ratio")]
    note = "The hazard ratio is of the high-risk group against the low-risk group."
    blocks += tests_by_set(results, "survival", "Time to the event", header, cells, note)
    return Section("Survival", blocks)
