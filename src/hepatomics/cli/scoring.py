"""The commands that score new patients and judge existing scores."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hepatomics.cli import common

Sheet = Annotated[Path, Argument(metavar="SHEET", help="One row a case.")]
Competing = Annotated[str | None, Option(metavar="A,B", help="The outcomes that rule the event out, such as death.")]
Censored = Annotated[str | None, Option(metavar="A,B", help="The outcomes that only end follow-up.")]


def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file from a run's models folder, or a typed formula.")],
    sheet: Sheet,
    out: common.CsvFile = None,
    explain: Annotated[
        bool, Option("--explain", help="Add each input's effect on the score, and those outside the training range.")
    ] = False,
    report: Annotated[Path | None, Option(metavar="DIR", help="Also validate against the sheet's outcomes.")] = None,
    outcome: Annotated[str | None, Option(metavar="COL", help="The outcome column, if not as in training.")] = None,
    positive: common.Positive = None,
    competing: Competing = None,
    censored: Censored = None,
    patient: common.Patient = None,
    clinical_sheet: Annotated[
        Path | None, Option(metavar="FILE", help="A second sheet with one row a patient, joined by patient.")
    ] = None,
    calibration: Annotated[
        str | None, Option(metavar="COL", help="Marks the cases that tune ComBat to a new centre. They are not scored.")
    ] = None,
    jobs: common.Jobs = None,
    cluster: common.Cluster = None,
    cache: common.CacheFolder = None,
) -> None:
    """Score new patients with a saved model."""
    from hepatomics.commands.predict import predict_sheet
    from hepatomics.runtime.files import refuse_to_overwrite

    refuse_to_overwrite([out] if out else [], filter(None, [model, sheet, clinical_sheet]))
    lines = []
    with common.options(jobs, cluster, cache) as options:
        if report is None:
            scored = predict_sheet(model, sheet, options, patient, calibration, clinical_sheet)
        else:
            from hepatomics.commands.reporting import summary
            from hepatomics.commands.validate import validate_model

            scored, results = validate_model(
                model,
                sheet,
                report,
                options,
                outcome_column=outcome,
                positive=common.names(positive),
                competing=common.names(competing),
                censored=common.names(censored),
                patient=patient,
                calibration=calibration,
                clinical_sheet=clinical_sheet,
            )
            lines = summary(results, report)
    common.write_csv(scored.records(explain), None, out)
    if lines:
        common.say(lines, sys.stderr)


def evaluate(
    sheet: Sheet,
    out: common.Folder,
    scores: Annotated[str, Option(metavar="A,B", help="Columns of probabilities. Each is compared with later ones.")],
    outcome: Annotated[str, Option(metavar="COL", help="The outcome column.")] = "outcome",
    positive: common.Positive = None,
    competing: Competing = None,
    censored: Censored = None,
    patient: common.Patient = None,
    time: Annotated[str | None, Option(metavar="COL", help="The time to the event or the last follow-up.")] = None,
    horizon: Annotated[
        str | None, Option(metavar="TIME", help="The time that the scores predict for, then any others: 24,12,36.")
    ] = None,
    jobs: common.Jobs = None,
) -> None:
    """Statistics and a report for probabilities that you already have."""
    from hepatomics.commands.evaluate import evaluate_scores
    from hepatomics.commands.reporting import summary
    from hepatomics.study.outcome import Outcome

    lists = {"positive": positive, "competing": competing, "censored": censored, "horizon": horizon}
    settings = Outcome.parse(
        {"column": outcome, "time": time} | {key: common.names(text) for key, text in lists.items()}
    )
    with common.options(jobs) as options:
        results = evaluate_scores(sheet, settings, common.names(scores), out, options, patient)
    common.say(summary(results, out))
