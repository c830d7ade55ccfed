"""Adding clinical variables to a study, and taking out those that a sheet lacks, with all that rests on them."""

from collections.abc import Collection

from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.errors import note
from hepatomics.study.reduced import without_variables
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
    edits = dict(edits)
    variables = study.clinical.variables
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
        if variable.name in gone:
            continue
        for name in pointed.keys() & variable.sources.keys():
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
    return edits | {("clinical", name): {} for name in added} | _model_edits(study, gone, bool(added))


def _model_edits(study: Study, gone: Collection[str], others_added: bool) -> Edits:
    models, comparisons = without_variables(study, gone, others_added)
    edits: Edits = {
        ("models", name, "variables"): list(model.variables)
        for name, model in models.items()
        if model.variables != study.models[name].variables
    }
    if dropped := sorted(study.models.keys() - models.keys()):
        text = f"These models needed those variables, and are taken out too: {', '.join(dropped)}."
        note(text, Cause.TAKEN_OUT_OF_THE_STUDY)
        edits |= {("models", name): REMOVE for name in dropped}
        edits["comparisons",] = list(comparisons)
    return edits
