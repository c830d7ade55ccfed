"""The commands that score new patients and judge existing scores."""

import re
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hepatomics.cli import common

Sheet = Annotated[Path, Argument(metavar="SHEET", help="One row a case.")]
Competing = Annotated[str | None, Option(metavar="A,B", help="The outcomes that rule the event out, such as death.")]
Censored = Annotated[str | None, Option(metavar="A,B", help="The outcomes that only end follow-up.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file from a run's models folder, or a typed formula.")]
OutcomeColumn = Annotated[str | None, Option(metavar="COL", help="The outcome column, if not as in training.")]
ClinicalSheet = Annotated[
    Path | None, Option(metavar="FILE", help="A second sheet with one row a patient, joined by patient.")
]
CalibrationColumn = Annotated[
    str | None, Option(metavar="COL", help="Marks the cases that tune ComBat to a new centre. They are not scored.")
]


def predict(
    model: ModelFile,
    sheet: Sheet,
    out: common.CsvFile = None,
    explain: Annotated[
        bool, Option("--explain", help="Add each input's effect on the score, and those outside the training range.")
    ] = False,
    report: Annotated[Path | None, Option(metavar="DIR", help="Also validate against the sheet's outcomes.")] = None,
    outcome: OutcomeColumn = None,
    positive: common.Positive = None,
    competing: Competing = None,
    censored: Censored = None,
    patient: common.Patient = None,
    clinical_sheet: ClinicalSheet = None,
    calibration: CalibrationColumn = None,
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


def recalibrate(
    model: ModelFile,
    sheet: Sheet,
    out: Annotated[Path, Option("-o", "--out", metavar="FILE", help="The new model's .zip file.")],
    slope: Annotated[bool, Option("--slope", help="Fit the slope too, and not only the intercept.")] = False,
    outcome: OutcomeColumn = None,
    positive: common.Positive = None,
    competing: Competing = None,
    censored: Censored = None,
    patient: common.Patient = None,
    clinical_sheet: ClinicalSheet = None,
    calibration: CalibrationColumn = None,
    jobs: common.Jobs = None,
    cluster: common.Cluster = None,
    cache: common.CacheFolder = None,
) -> None:
    """Update a model's risks to your hospital, as a new file."""
    from hepatomics.commands.recalibrate import recalibrate_model, summary

    with common.options(jobs, cluster, cache) as options:
        found = recalibrate_model(
            model,
            sheet,
            out,
            options,
            slope=slope,
            outcome_column=outcome,
            positive=common.names(positive),
            competing=common.names(competing),
            censored=common.names(censored),
            patient=patient,
            calibration=calibration,
            clinical_sheet=clinical_sheet,
        )
    common.say(summary(found, out))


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
    threshold: Annotated[
        list[str] | None,
        Option(
            metavar="CUT",
            help="Such as 20%, 4 or 'sensitivity 90%'. Two with a comma rule out and in. SCORE=CUT is for one score.",
        ),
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
    cuts = _cuts_by_score(threshold or [])
    with common.options(jobs) as options:
        results = evaluate_scores(sheet, settings, common.names(scores), out, options, patient, cuts)
    common.say(summary(results, out))


def _cuts_by_score(typed: list[str]) -> dict[str, list[str]]:
    """
    >>> _cuts_by_score(["10%,50%", "reader=>=4", "sensitivity=90%"])
    {'*': ['10%', '50%', 'sensitivity=90%'], 'reader': ['>=4']}
    """
    cuts: dict[str, list[str]] = {}
    for text in typed:
        named = re.fullmatch(r"(?!sensitivity *=|specificity *=)([^<>=]+)=(.*)", text)
        score, cut = named.groups() if named else ("*", text)
        cuts.setdefault(score.strip(), []).extend(common.names(cut))
    return cuts
