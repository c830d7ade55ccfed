"""Remedies that name a command's options, for someone who has the app's forms instead."""

from dataclasses import replace

from hepatomics.causes import Cause
from hepatomics.errors import InputError

ONE_ROW_EACH = "Each row is another patient"
_PICK_A_SERIES = "Pick one under ‘Series’ on the case's page."
APP_REMEDIES = {
    Cause.COLOUR_PICTURE: "For elastography start from its recipe, or export the plain B-mode picture.",
    Cause.NO_IMAGE_COLUMNS: "Add them; or name ready-made features or clinical variables under Columns.",
    Cause.SERIES_NOT_FOUND: _PICK_A_SERIES,
    Cause.SEVERAL_SERIES: _PICK_A_SERIES,
    Cause.SEVERAL_LABELS: "Choose one by number or name, in the field ‘Lesion's label’.",
    Cause.UNCLEAR_OUTCOME: "Write 1 and 0, or yes and no; or name the event under Columns.",
}


def in_app_terms(error: InputError) -> InputError:
    if error.cause is Cause.HIDDEN_PATIENTS:
        return replace(error, remedy=_patient_choices(error.column))
    return replace(error, remedy=APP_REMEDIES.get(error.cause, error.remedy))


def _patient_choices(column: str | None) -> str:
    chosen = f"‘{column}’" if column else "a column that has the same identifier on all of a patient's rows"
    return (
        "Counted as different patients, such rows would make the results look better than they are. "
        f"If rows share a patient, choose {chosen} for ‘Patient’ under Columns. If not, choose ‘{ONE_ROW_EACH}’ there."
    )
