"""Remedies that name a command's options, for someone who has the app's forms instead."""

import re

ONE_ROW_EACH = "Each row is another patient"
_PATIENT_OPTION = re.compile(r"give --patient .+? \(in a study file, `patient: (.+?)` under `cohort`[^)]*\)")
_IN_THE_APP = {
    "with --label or a `label` column": "in the field ‘Lesion's label’",
    "with --columns, or clinical variables with --clinical": "or clinical variables under Columns",
    "with --positive, or as `positive` under `outcome`": "under Columns",
    "Convert an elastogram to kPa with `hepatomics swe`": "For elastography start from its recipe",
    "`hepatomics check` lists": "A check of the cohort lists",
}


def in_app_terms(message: str) -> str:
    for on_the_command_line, in_the_app in _IN_THE_APP.items():
        message = message.replace(on_the_command_line, in_the_app)
    return _PATIENT_OPTION.sub(_patient_choice, message)


def _patient_choice(option: re.Match[str]) -> str:
    return f"choose ‘{ONE_ROW_EACH if option[1] == 'none' else option[1]}’ for ‘Patient’ under Columns"
