"""Who was studied, who was left out, and what their scans look like."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from hepatomics.analysis.results import Results
from hepatomics.analysis.results.cohort import BaselineRow, BaselineTable, ScanFact, Summary
from hepatomics.report import words
from hepatomics.report.document import Block, Figure, Paragraph, Section, Table
from hepatomics.report.plots.diagrams import draw_flow
from hepatomics.report.plots.overlays import overlay_figure
from hepatomics.report.words import counted, number, percent
from hepatomics.spatial.overlay import Overlay

OVERLAYS_SHOWN = 12
CAUSES_SHOWN = 15
ROWS_SHOWN = 100


def patients(results: Results) -> Section:
    baseline = [_baseline(results, table) for table in results.baseline if table.rows]
    return Section("Patients", [*_flow(results), *baseline, *_sample_size(results), *_data_checks(results)])


def regions(pictures: Sequence[Overlay]) -> Section:
    if not pictures:
        return Section("Regions", [])
    chosen = np.linspace(0, len(pictures) - 1, min(len(pictures), OVERLAYS_SHOWN)).round().astype(int)
    note = "Each picture is cropped to its region and has its own scale. Check that the outlines lie where they should."
    caption = "Examples of the regions that were measured."
    return Section("Regions", [overlay_figure("regions", caption, [pictures[index] for index in chosen], note)])


def _people(patients: int, cases: int) -> str:
    return counted(patients, "patient") + (f", {counted(cases, 'case')}" if cases != patients else "")


def _flow(results: Results) -> Iterator[Block]:
    flow = results.flow
    sets = []
    causes = [f"{words.capital(cause)}: {count:,}" for cause, count in flow.causes.items()]
    if len(causes) > CAUSES_SHOWN:
        causes[CAUSES_SHOWN - 1 :] = [f"Other reasons: {sum(list(flow.causes.values())[CAUSES_SHOWN - 1 :]):,}"]
    left_out = flow.excluded_cases
    excluded = [f"Excluded: {counted(left_out, 'case')}", *causes] if left_out else []
    analysed = ["Analysed", _people(flow.analysed_patients, flow.analysed_cases)]
    distinct = {name: size for name, size in results.sets.items() if size.role != "cv"}
    for name, size in distinct.items():
        lines = [_people(size.patients, size.cases), words.events_in(results, name)]
        if size.competing:
            lines.append(counted(size.competing, "competing event"))
        if size.censored:
            lines.append(f"{size.censored:,} censored earlier")
        sets.append(["Training set" if size.role == "train" else words.set_name(results, name), *lines])
    if len(sets) == 1:
        analysed = analysed + sets[0][2:]
        sets = []
    start = ["In the cohort sheet", _people(flow.patients, flow.cases)]
    note = f"An event is {words.event_definition(results)}."
    if not left_out:
        note += " No case was excluded."
    if any(size.censored for size in distinct.values()):
        note += " For a censored patient, follow-up ended sooner, without one."
    if results.outcome.competing:
        note += f" A competing event is {words.competing_events(results.outcome)} by that time."
    yield Figure("patient-flow", "Patient flow.", partial(draw_flow, start, excluded, analysed, sets), note)
    if flow.exclusions:
        # The full reasons name files, whose paths often hold patients' names; they stay in excluded.csv.
        rows = [[words.capital(entry.cause), entry.patient, entry.case] for entry in flow.exclusions[:ROWS_SHOWN]]
        note = f"The first {ROWS_SHOWN}. " if len(flow.exclusions) > ROWS_SHOWN else ""
        note += "The file excluded.csv lists every case with its full reason."
        yield Table(
            "exclusions", "Excluded cases.", ["Cause", "Patient", "Case"], rows, note, grouped=True, folded=True
        )


def _baseline(results: Results, table: BaselineTable) -> Table:
    outcome = results.outcome
    if table.set is None:
        names = [_plain_set_name(results, name) if name in results.sets else name for name in table.groups]
        caption = "Baseline characteristics of each set."
    else:
        levels = {outcome.event: words.group_name(results, True), outcome.nonevent: words.group_name(results, False)}
        names = [levels.get(name, name) for name in table.groups]
        caption = f"Baseline characteristics by outcome. {_plain_set_name(results, table.set)}."
    groups = [f"{name} (n = {size:,})" for name, size in zip(names, table.sizes, strict=True)]
    rows = [cells for row in table.rows for cells in _baseline_rows(row)]
    note = f"Mean ± SD, median (quartiles), or count (share of those known). Counts are of {table.unit}."
    if outcome.competing:
        note += f" ‘{outcome.nonevent}’ includes those with a competing event, {words.competing_events(outcome)}."
    header = ["Variable", *groups, "p", "Test"]
    return Table(
        f"baseline-{table.set or 'sets'}", caption, header, rows, note, folded=table.set not in (None, "train")
    )


def _plain_set_name(results: Results, name: str) -> str:
    return words.set_name(results, name).removesuffix(" (apparent)")


def _baseline_rows(row: BaselineRow) -> Iterator[list[object]]:
    values = [_summary(summary, row.normal, _decimals(row)) for summary in row.summaries] or [""] * len(row.missing)
    yield [row.label, *values, words.p_value(row.p), row.test]
    for level in (level for level in row.levels if any(level.counts)):
        counts = [f"{count} ({percent(share)})" for count, share in zip(level.counts, level.shares, strict=True)]
        yield [f"\u2003{level.name}", *counts, "", ""]
    if any(row.missing):
        yield ["\u2003Missing", *row.missing, "", ""]


def _decimals(row: BaselineRow) -> int | None:
    """The same throughout a row: three digits of its largest typical value."""
    sizes = [
        abs(value or 0)
        for summary in row.summaries
        for value in (summary.median, summary.sd if row.normal else summary.q3)
    ]
    if max(sizes) < 0.005:
        return None
    return min(max(2 - math.floor(math.log10(max(sizes))), 0), 4)


def _summary(summary: Summary, normal: bool, decimals: int | None) -> str:
    if normal:
        return f"{number(summary.mean, decimals)} ± {number(summary.sd, decimals)}"
    quartiles = None if summary.q1 is None or summary.q3 is None else (summary.q1, summary.q3)
    return words.interval(summary.median, quartiles, decimals)


def _sample_size(results: Results) -> Iterator[Block]:
    if size := results.sample_size:
        verdict = "This cohort has that many." if size.is_enough else "This cohort falls short."
        inputs = counted(size.parameters, "candidate input" if size.parameters == size.candidates else "input")
        if (modest := size.required_if_modest) and modest != size.required:
            verdict += f" Before any fit, the check assumes a modest model, which would need {modest:,}."
        yield Paragraph(
            f"The training set has {counted(size.patients, 'patient')}, {size.events:,} of them with an event. By "
            f"Riley’s criteria, a model with the {inputs} of ‘{words.model_name(results, size.model)}’ needs at least "
            f"{size.required:,} patients (Cox-Snell R² {size.r2:.2f}, {size.r2_source}). {verdict}",
            "Sample size.",
        )


def _data_checks(results: Results) -> Iterator[Block]:
    if results.missing:
        missing = sorted(results.missing.items(), key=lambda entry: -entry[1])
        note = f"The first {ROWS_SHOWN} of {len(missing):,}; results.json has all." if len(missing) > ROWS_SHOWN else ""
        header = ["Variable or feature", "Cases without a value"]
        yield Table("missing-values", "Missing values.", header, missing[:ROWS_SHOWN], note, folded=True)
    if results.scans:
        scans = [[words.capital(fact.name.replace("_", " ")), fact.known, scan_values(fact)] for fact in results.scans]
        header = ["Setting", "Known for", "Value, median (range), or counts"]
        yield Table("scans", "The scans, as their files describe them.", header, scans, folded=True)
    if results.notes:
        notes = [
            [f"{words.capital(group.cause)} ({counted(group.count, 'note')})", text]
            for group in results.notes
            for text in group.examples
        ]
        caption = "What was noticed and handled in the data."
        yield Table("notes", caption, ["Kind", "The first notes of each kind"], notes, grouped=True, folded=True)


def scan_values(fact: ScanFact) -> str:
    if fact.minimum is not None and fact.maximum is not None:
        return words.interval(fact.median, (fact.minimum, fact.maximum) if fact.maximum > fact.minimum else None, None)
    if len(fact.counts) == 1:
        return next(iter(fact.counts))
    counts = [f"{value} ({count})" for value, count in fact.counts.items()]
    if len(counts) > 8:
        counts[8:] = [f"{len(counts) - 8} more"]
    return "; ".join(counts)
