"""What is asked about a cohort on which a saved model, or the sheet's own scores, are to be judged."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from hepatomics.causes import Cause
from hepatomics.cohort import Cohort, read_cohort
from hepatomics.cohort.numbers import CellError, is_numeric, parse_numbers
from hepatomics.errors import InputError
from hepatomics.study.outcome import Outcome
from hepatomics.web.workspace.folders import Folders
from hepatomics.web.workspace.patient_form import PatientForm
from hepatomics.web.workspace.questions import Answers, Group, Question, asked
from hepatomics.web.workspace.remedies import ONE_ROW_EACH
from hepatomics.web.workspace.saved_models import ModelOrigin, origin_of
from hepatomics.web.workspace.validations import ValidationRequest

_MOST_LEVELS = 12
_NO_PATIENTS = "none"
_UPDATES = {"intercept": "Its average risk (intercept)", "slope": "Its average risk and spread (intercept and slope)"}
_ENDINGS = {
    "competing": ("Competing events", "With follow-up: the values that rule the event out, such as death before it."),
    "censored": ("Censored", "With follow-up: the values that only end it, so that the event may yet come."),
}


@dataclass(frozen=True)
class ValidationForm:
    """Without a `model_file`, the sheet's own scores are evaluated."""

    folders: Folders
    model_file: str = ""
    sheet: str = ""
    clinical_sheet: str = ""

    @cached_property
    def inputs(self) -> PatientForm | None:
        return PatientForm.of(self.folders.readable(self.model_file)) if self.model_file else None

    @cached_property
    def origin(self) -> ModelOrigin | None:
        return origin_of(self.folders, self.model_file, self.inputs.model) if self.inputs else None

    @cached_property
    def cohort(self) -> Cohort:
        clinical_sheet = self.folders.readable(self.clinical_sheet) if self.clinical_sheet else None
        return read_cohort(self.folders.readable(self.sheet), clinical_sheet=clinical_sheet)

    @cached_property
    def needed(self) -> dict[str, str]:
        """The columns that the model reads, with what each holds."""
        if self.inputs is None:
            return {}
        model = self.inputs.model
        masks = {source.mask for source in self.inputs.sources.values()}
        needed = {
            question.name: self.inputs.labels[question.name]
            for question in self.inputs.questions[1:]
            if question.name in (*masks, *model.columns) or (question.required and question.saved is None)
        }
        return needed | (
            {model.outcome.time: "Time to the event, or to the last follow-up"} if model.outcome.time else {}
        )

    @property
    def absent(self) -> list[str]:
        """None where the sheet brings the features in place of scans."""
        model = self.inputs and self.inputs.model
        has_features = model and model.features and all(map(self.cohort.has, model.features))
        needed = model.columns if model and has_features else self.needed
        return [column for column in needed if not self.cohort.has(column)]

    @cached_property
    def groups(self) -> list[Group]:
        return [Group("Columns", [*self._outcome(), *self._patient(), *self._others()])]

    def request(self, answers: Answers) -> ValidationRequest:
        given = {question.key[0]: question.answer(answers) for question in asked(self.groups, answers)}
        request = ValidationRequest(
            sheet=self.sheet,
            clinical_sheet=self.clinical_sheet,
            model=self.inputs.model.name if self.inputs else "",
            origin=self.origin,
            **(given | {"horizon": _horizon(given.get("horizon"))}),
        )
        if request.outcome in request.scores or request.time in request.scores:
            raise InputError("The outcome is ticked as a score.", "Untick it.", Cause.LEAK)
        if bool(request.time) != bool(request.horizon):
            raise InputError("‘Time’ and ‘Horizon’ go together.", "Give both, or neither.", Cause.INVALID_SETTING)
        if (request.competing or request.censored) and not (request.time or self.inputs):
            problem = "Competing events and censoring say how follow-up ended."
            raise InputError(problem, "Choose the ‘Time’, or untick them.", Cause.INVALID_SETTING)
        return request

    def answers_of(self, request: ValidationRequest) -> Answers:
        """What was submitted, to be corrected."""
        single = request.model_dump(include={"outcome", "patient", "calibration", "time", "threshold", "recalibrate"})
        answers = {name: [value] for name, value in single.items() if value}
        answers["horizon"] = [f"{request.horizon:g}"] if request.horizon else []
        ticked = request.model_dump(include={"positive", *_ENDINGS})
        answers |= {f"{key}.{request.outcome}": values for key, values in ticked.items()}
        return answers | {"scores": request.scores}

    @cached_property
    def _levels(self) -> dict[str, list[str]]:
        """Of each column that has few enough to be an outcome."""
        cohort = self.cohort
        few = (name for name in cohort.columns if len(set(cohort.text(name))) <= 4 * _MOST_LEVELS)
        levels = {name: sorted(set(cohort.categories(name)) - {""}) for name in few}
        return {name: found for name, found in levels.items() if 0 < len(found) <= _MOST_LEVELS}

    def _outcome(self) -> Iterator[Question]:
        trained = self.inputs.model.outcome if self.inputs else Outcome()
        usual = self.cohort.spelling(trained.column)
        choices = {name: name for name in self._levels}
        yield Question(("outcome",), "Outcome", "", "column", usual, choices, required=True)
        events = {value.casefold() for value in trained.positive}
        for name, levels in self._levels.items():
            ticked = [level for level in levels if name == usual and level.casefold() in events]
            note = "Tick the values that mean the event. With 1 and 0, or yes and no, none need be ticked."
            choices = {level: level for level in levels}
            yield Question(("positive", name), "Event", note, "several", ticked, choices, asked_if=("outcome", name))
            if len(levels) > 2 and (trained.time or not self.inputs):
                for key, (label, note) in _ENDINGS.items():
                    known = {value.casefold() for value in getattr(trained, key)}
                    ticked = [level for level in levels if name == usual and level.casefold() in known]
                    yield Question((key, name), label, note, "several", ticked, choices, asked_if=("outcome", name))

    def _patient(self) -> Iterator[Question]:
        choices = {name: name for name in self.cohort.columns} | {_NO_PATIENTS: ONE_ROW_EACH}
        note = "The column that tells which rows belong to one patient."
        yield Question(("patient",), "Patient", note, "column", choices=choices, unanswered="Found by its name")

    def _others(self) -> Iterator[Question]:
        if self.inputs:
            if self.inputs.model.needs_centre:
                note = (
                    "For a centre that the model has not seen: marks the cases that tune ComBat. They are not scored."
                )
                yield Question(("calibration",), "Calibration", note, "column", choices={n: n for n in self._levels})
            note = "Also save a new model whose risks fit this cohort. The report is still of the model as it is."
            yield Question(("recalibrate",), "Recalibrate", note, "choice", choices=_UPDATES, unanswered="No")
            return
        numbers = {name: name for name in self.cohort.columns if _holds_numbers(self.cohort, name)}
        note = "Probabilities, or any score that is higher with the event. Each is compared with those after it."
        yield Question(("scores",), "Scores", note, "several", choices=numbers, required=True)
        note = "Only with follow-up: the time to the event, or to the last visit."
        yield Question(("time",), "Time", note, "column", choices=numbers)
        yield Question(("horizon",), "Horizon", "The time that the scores predict for, in the same unit.")
        note = "Such as 20%, 4 or ‘sensitivity 90%’. Two with a comma rule out and rule in. By default, Youden's."
        yield Question(("threshold",), "Threshold", note)


def _holds_numbers(cohort: Cohort, name: str) -> bool:
    cells = cohort.text(name)
    return name != cohort.patient_column and any(cells) and is_numeric(cells[:200])


def _horizon(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        horizon = float(parse_numbers([text], "Horizon", set)[0])
    except CellError:
        horizon = 0
    if not horizon > 0:
        raise InputError("‘Horizon’ is not a time above 0.", "Write it like 24 or 1.5.", Cause.INVALID_SETTING)
    return horizon
