"""`recalibrate`: a saved model, updated to a new hospital's intercept and slope, as a new file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from hepatomics.analysis.phrases import figure
from hepatomics.assembly.new_patients import read_for
from hepatomics.assembly.outcomes import event_codes
from hepatomics.causes import Cause
from hepatomics.commands.predict import score_cohort
from hepatomics.commands.validate import judged_cases, outcome_as_asked, outcome_in_sheet
from hepatomics.errors import InputError, blaming
from hepatomics.learning.recalibrating import Recalibrated, recalibrated, require_updatable
from hepatomics.model import load_model, save_model
from hepatomics.runtime.files import replacing
from hepatomics.runtime.session import RunOptions, open_session
from hepatomics.wording import counted


def recalibrate_model(
    model_file: Path,
    sheet: Path,
    out: Path,
    options: RunOptions,
    *,
    slope: bool = False,
    outcome_column: str | None = None,
    positive: Sequence[str] = (),
    competing: Sequence[str] = (),
    censored: Sequence[str] = (),
    patient: str | None = None,
    calibration: str | None = None,
    clinical_sheet: Path | None = None,
) -> Recalibrated:
    model = load_model(model_file)
    with blaming(model_file):
        require_updatable(model)
    _require_new_file(out)
    outcome = outcome_as_asked(model, outcome_column, positive, competing, censored)
    with open_session(options) as session:
        cohort = read_for(model, sheet, patient, clinical_sheet)
        with blaming(sheet):
            outcome = outcome_in_sheet(outcome, model, cohort, calibration)
        scored = score_cohort(model, cohort, session, calibration=calibration)
        with blaming(sheet):
            judged, is_judged = judged_cases(scored, outcome)
            score = scored.model.score(scored.table)[is_judged]
            time = judged.numbers(outcome.time) if outcome.time else None
            found = recalibrated(
                scored.model, score, event_codes(judged, outcome), time, judged.patients, outcome, slope
            )
        session.say_new_notes()
        if unused := len(scored.cohort) - len(judged):
            session.monitor.say(f"Left out for want of an outcome or of any input: {counted(unused, 'case')}.")
    with replacing(out) as draft:
        save_model(found.model, draft)
    return found


def _require_new_file(out: Path) -> None:
    if out.exists():
        problem = "This file exists, and a recalibrated model never replaces one."
        raise InputError(problem, "Choose a new name.", Cause.CANNOT_WRITE, file=out)
    if out.suffix.lower() != ".zip":
        raise InputError("A model is saved as a .zip file.", "End the name in .zip.", Cause.CANNOT_WRITE, file=out)


def summary(found: Recalibrated, out: Path) -> Iterator[str]:
    fit = found.fit
    model = found.model
    assert model.update is not None
    yield (
        f"In {counted(model.update.patients, 'patient')} ({model.update.events:,} with the event), the model predicted "
        f"a mean risk of {found.predicted:.1%}, and {found.observed:.1%} was observed."
    )
    intercept = figure(fit.intercept.value, fit.intercept.ci if fit.intercept.se > 0 else None)
    slope = f"is {figure(fit.slope.value, fit.slope.ci)}" if fit.slope.se > 0 else "was left at 1"
    yield f"The new intercept is {intercept}, and the slope {slope}."
    yield (
        f"The Brier score, in which lower is better, was {figure(fit.brier_before.value, fit.brier_before.ci, 3)}. "
        f"After the update it is {figure(fit.brier_after.value, fit.brier_after.ci, 3)}, by cross-validation. "
        "The AUC does not change."
    )
    if fit.brier_after.value >= fit.brier_before.value:
        yield "Careful: the update did not help in cross-validation, so the original model may serve as well."
    if model.threshold is not None:
        rule_out = "" if model.rule_out is None else f", and it rules out below {model.rule_out:.1%}"
        yield f"Its threshold is a risk of {model.threshold:.1%}{rule_out}."
    yield (
        "The new probabilities are risks only if these were consecutive patients, and not chosen cases and controls. "
        "To validate them, use other patients."
    )
    yield f"The new model is {out}"
