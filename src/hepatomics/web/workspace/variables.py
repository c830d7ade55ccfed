"""Adding clinical variables to a study, and taking out those that a sheet lacks, with all that rests on them."""

from collections.abc import Collection

from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.errors import note
from hepatomics.study.schema import Study
from hepatomics.web.workspace.editing import REMOVE, Edits

MORE = ("more variables",)
SCORE_INPUT = "score input"


def score_inputs(study: Study) -> dict[str, str]:
    """The column of each value that a liver score reads and no variable declares."""
    variables = study.clinical.variables
    declared = {variable.inputs[0] for variable in variables if not variable.score}
    sources = (entry for variable in variables for entry in variable.sources.items())
    return {name: source.column for name, source in sources if source.column and source.column not in declared}


def with_variables(study: Study, cohort: Cohort, edits: Edits) -> Edits:
    """In `edits`, a variable whose column is None goes, and `MORE` lists the columns to add."""
    edits, variables = dict(edits), study.clinical.variables
    added = edits.pop(MORE, [])
    moved = {
        variable.inputs[0]: edits[key]
        for variable in variables
        if (key := ("clinical", variable.name, "column")) in edits
    }
    pointed = {name: edits.pop((SCORE_INPUT, name)) for name in score_inputs(study) if (SCORE_INPUT, name) in edits}
    moved |= {score_inputs(study)[name]: column for name, column in pointed.items()}

    def is_there(column: str) -> bool:
        return bool(moved[column]) if column in moved else cohort.has(column)

    gone = {variable.name: variable for variable in variables if not all(map(is_there, variable.inputs))}
    for name in gone:
        edits.pop(("clinical", name, "column"), None)
        edits["clinical", name] = REMOVE
    for variable in variables:
        for name in pointed.keys() & variable.sources.keys() if variable.name not in gone else ():
            source = variable.sources[name].model_dump(exclude_defaults=True)
            edits["clinical", variable.name, "using", name] = source | {"column": pointed[name]}
    for column, limit in study.cohort.limits.items():
        if column in moved:
            edits["cohort", "limits", column] = REMOVE
            if moved[column]:
                edits["cohort", "limits", moved[column]] = limit.model_dump(exclude_none=True)
            else:
                note(
                    f"Without a column for '{column}', its inclusion criterion no longer applies.",
                    Cause.TAKEN_OUT_OF_THE_STUDY,
                )
    if gone:
        note(
            f"Taken out of the study: {', '.join(variable.title for variable in gone.values())}.",
            Cause.TAKEN_OUT_OF_THE_STUDY,
        )
    any_left = bool(added) or any(variable.name not in gone for variable in study.clinical.modelled)
    return edits | {("clinical", name): {} for name in added} | _without(study, gone, any_left)


def _without(study: Study, gone: Collection[str], any_left: bool) -> Edits:
    edits: Edits = {}
    dropped = set()
    for name, model in study.models.items():
        kept = any_left if model.variables == "all" else [one for one in model.variables if one not in gone]
        if model.comparator in gone or (model.variables and not kept):
            dropped.add(name)
        elif isinstance(kept, list) and len(kept) < len(model.variables):
            edits["models", name, "variables"] = kept
    dropped |= {name for name, model in study.models.items() if dropped.intersection(model.builds_on)}
    if dropped:
        note(
            f"These models needed those variables, and are taken out too: {', '.join(sorted(dropped))}.",
            Cause.TAKEN_OUT_OF_THE_STUDY,
        )
        edits = {key: value for key, value in edits.items() if key[1] not in dropped}
        edits |= {("models", name): REMOVE for name in dropped}
        edits["comparisons",] = [pair for pair in study.comparisons if dropped.isdisjoint(pair)]
    return edits
