"""The opening: what was found on unseen patients, and what should worry the reader."""

from functools import partial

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
WITHIN_EXPLAINED = (
    " Features can recognise where a scan was made. The AUC {} compares only patients who are alike in that, and "
    "decides the answer."
)


def answer(results: Results) -> Section:
    blocks: list[Block] = []
    if results.findings:
        first, *others = [finding.text for finding in results.findings]
        blocks.append(Callout("What was found", [Paragraph("", first), *others], "answer"))
    if results.worries:
        worries = [Paragraph(worry.text, "Serious:" if worry.serious else "") for worry in results.worries]
        blocks.append(Callout("Reasons for care", worries))
    explanation = AUC_EXPLAINED
    if "cv" in results.sets:
        explanation += CV_EXPLAINED.format("patient" if results.by_patient else "row")
    if _has_centres(results):
        explanation += WITHIN_EXPLAINED.format(words.within_phrase(results))
    blocks.append(Paragraph(explanation))
    return Section("The answer", blocks + _overview(results))


def _has_centres(results: Results) -> bool:
    return any(size.centres > 1 for size in results.sets.values())


def _overview(results: Results) -> list[Block]:
    sets = sorted(words.unseen_sets(results), key=lambda name: name != results.headline_set)
    rows, table = [], []
    for name in sets:
        title = words.set_name(results, name)
        rows.append(Row(title, heading=True))
        for model, found in words.scored_in(results, name).items():
            label = words.model_name(results, model)
            rows.append(Row(label, found.auc, found.auc_ci))
            if found.auc_within_centres is not None:
                rows.append(Row("within centres", found.auc_within_centres, found.auc_within_centres_ci, second=True))
            counts = [found.patients, found.n, found.events]
            table.append([title, label, *counts, words.interval(found.auc, found.auc_ci, 3)])
            if _has_centres(results):
                table[-1].append(words.interval(found.auc_within_centres, found.auc_within_centres_ci, 3))
    caption = "How well each score separates the outcomes"
    if results.task == "run":
        caption = "How well each model does on patients that it has not seen"
    header = ["Set", "Model", "Patients", "n", "Events", "AUC (95% CI)"]
    if _has_centres(results):
        header.append("Within centres (95% CI)")
    if len(table) < 3:
        return [Table("summary", f"{caption}.", header, table, grouped=True)]
    starts = [index for index, row in enumerate(rows) if row.heading] + [len(rows)]
    rows = rows[: max(start for start in starts if start <= max(ROWS_DRAWN, starts[1]))]
    return [
        Figure("summary", f"{caption}: AUC with its 95% CI.", partial(draw_auc_forest, rows)),
        Table("summary", f"{caption}.", header, table, grouped=True, folded=True),
    ]
