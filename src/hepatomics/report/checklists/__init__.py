"""METRICS, CLEAR and TRIPOD+AI, answered as far as the run itself can."""

from hepatomics.analysis.results import Results
from hepatomics.report.checklists.evidence import AUTHORS, NOT_APPLICABLE, SHOWN, ChecklistEvidence, gather
from hepatomics.report.checklists.items import CLEAR, METRICS, TRIPOD_AI
from hepatomics.report.document import Block, Paragraph, Section, Table
from hepatomics.study.schema import Study

HEADER = ["Item", "What is asked", "Status", "Evidence"]


def checklists(results: Results, study: Study | None) -> Section:
    """The two radiomics checklists are about building a model, so they need a study with features."""
    evidence = gather(results, study)

    def found(key: str | None) -> ChecklistEvidence:
        return evidence.get(key or "", ChecklistEvidence(AUTHORS))

    blocks: list[Block] = [
        Paragraph(
            "An item is marked as shown only where this run is the evidence. The rest is for the authors. The items "
            "are shortened and in our own words, so submit the journal’s own form."
        )
    ]
    if radiomics := study and results.feature_count:
        shown = sum(weight for _, key, weight in METRICS if found(key).status == SHOWN)
        applicable = sum(weight for _, key, weight in METRICS if found(key).status != NOT_APPLICABLE)
        still_open = sum(weight for _, key, weight in METRICS if found(key).status == AUTHORS)
        rows = [[item, text, *found(key), f"{weight:.4f}"] for item, (text, key, weight) in enumerate(METRICS, 1)]
        score = (
            f"The run alone earns {shown / applicable:.1%} of the weight that applies. The items that only the authors "
            f"can answer could raise this to {(shown + still_open) / applicable:.1%}."
        )
        caption = "METRICS, a quality score for radiomics (Kocak et al. 2024)."
        blocks += [
            Paragraph(score, "METRICS."),
            Table("checklist-metrics", caption, [*HEADER, "Weight"], rows, folded=True),
        ]
    lists = [("clear", "CLEAR, for reporting radiomics (Kocak et al. 2023).", CLEAR)] if radiomics else []
    lists.append(("tripod-ai", "TRIPOD+AI, for reporting prediction models (Collins et al. 2024).", TRIPOD_AI))
    for name, caption, items in lists:
        rows = [[item, text, *found(key)] for item, (text, key) in enumerate(items, 1)]
        blocks.append(Table(f"checklist-{name}", caption, HEADER, rows, folded=True))
    return Section("Reporting checklists", blocks)
