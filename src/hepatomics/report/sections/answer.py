"""The opening: what was found on unseen patients, and what should worry the reader."""

from functools import partial

from hepatomics.analysis.evidence import of_model
from hepatomics.analysis.results import Results
from hepatomics.report import words
from hepatomics.report.document import Block, Callout, Figure, Paragraph, Section, Table
from hepatomics.report.plots.forest import Row, draw_auc_forest

AUC_EXPLAINED = (
    "The AUC is the chance that a case with the outcome scores higher than one without: 0.5 is a coin toss, and 1 is "
    "perfect. The range in brackets is the 95% confidence interval (CI)."
)
ROWS_DRAWN = 30
CV_EXPLAINED = " In cross-validation each {0} is scored by a model that was built without that {0}."
C_INDEX_EXPLAINED = (
    " Where too few patients are followed to the horizon, the C-index stands in: the chance that, of two patients, the "
    "one whose event comes first scores higher."
)
FIRST_RELEASE = (
    "These results are from hepatomics 0.1.0, whose verdicts did not allow for the size or the centre, and whose "
    "cross-validated intervals were too narrow. Run the study again before you publish them."
)
WITHIN_EXPLAINED = (
    " Features can recognise where a scan was made. The AUC {} compares only patients who are alike in that, and "
    "decides the answer."
)


def answer(results: Results) -> Section:
    blocks: list[Block] = []
    if results.task == "run" and results.software.get("hepatomics") == "0.1.0":
        blocks.append(Callout("Out of date", [FIRST_RELEASE], "warning"))
    if results.outcome.horizon is not None:
        blocks.append(Paragraph(_event(results)))
    if results.findings:
        first, *others = [finding.text for finding in results.findings]
        blocks.append(Callout("What was found", [Paragraph("", first), *others], "answer"))
    if results.worries:
        worries = [Paragraph(worry.text, "Serious:" if worry.serious else "") for worry in results.worries]
        blocks.append(Callout("Reasons for care", worries))
    explanation = AUC_EXPLAINED
    if results.leaves_centres_out:
        explanation += CV_EXPLAINED.format("centre")
    elif "cv" in results.sets:
        explanation += CV_EXPLAINED.format("row" if results.by_patient is False else "patient")
    if words.has_centres(results):
        explanation += WITHIN_EXPLAINED.format(words.within_phrase(results))
    if any(size.measure == "C-index" for size in results.sets.values()):
        explanation += C_INDEX_EXPLAINED
    blocks.append(Paragraph(explanation))
    return Section("The answer", blocks + _overview(results))


def _event(results: Results) -> str:
    text = f"The event is {words.event_definition(results)}"
    if results.outcome.competing:
        text += f", with {words.competing_events(results.outcome)} as a competing event"
    return f"{text}."


def _overview(results: Results) -> list[Block]:
    sets = sorted(words.unseen_sets(results), key=lambda name: name != results.headline_set)
    rows = []
    table = []
    for name in sets:
        title = words.set_name(results, name)
        if results.sets[name].measure == "C-index":
            title += ": C-index"
        rows.append(Row(title, heading=True))
        for model, found in words.scored_in(results, name).items():
            label = words.model_name(results, model)
            figures = of_model(results, model, name)
            pooled = figures.pooled
            within = figures.within
            rows.append(Row(label, pooled.value, pooled.ci))
            if within and within.ci:
                rows.append(Row(words.within_phrase(results), within.value, within.ci, second=True))
            table.append([title, label, found.patients, found.n, found.events, words.estimate(pooled, 3)])
            if words.has_centres(results):
                table[-1].append(words.estimate(within, 3))
    caption = "How well each score separates the outcomes"
    if results.task == "run":
        caption = "How well each model does on patients that it has not seen"
    header = ["Set", "Model", "Patients", "n", "Events", "AUC (95% CI)"]
    if words.has_centres(results):
        header.append(words.within_heading(results))
    if len(table) < 3:
        return [Table("summary", f"{caption}.", header, table, grouped=True)]
    starts = [index for index, row in enumerate(rows) if row.heading] + [len(rows)]
    rows = rows[: max(start for start in starts if start <= max(ROWS_DRAWN, starts[1]))]
    return [
        Figure("summary", f"{caption}: AUC with its 95% CI.", partial(draw_auc_forest, rows)),
        Table("summary", f"{caption}.", header, table, grouped=True, folded=True),
    ]
