"""Which column of the sheet is which."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from pydantic import BaseModel

from hepatomics.assembly.columns import usual_source
from hepatomics.assembly.kind import AskedSetting, kind_of, sheet_columns
from hepatomics.cohort import Cohort, read_cohort
from hepatomics.cohort.identifiers import NO_PATIENT_COLUMN
from hepatomics.cohort.identity import confirms_one_row_each
from hepatomics.errors import InputError
from hepatomics.study.images import ImageSource
from hepatomics.study.schema import Study
from hepatomics.web.workspace.confinement import open_cohort
from hepatomics.web.workspace.editing import Key, edit_study
from hepatomics.web.workspace.guesses import Guesser, column_facts
from hepatomics.web.workspace.questions import Answers, Group, Question, about, asked, changes
from hepatomics.web.workspace.remedies import ONE_ROW_EACH
from hepatomics.web.workspace.studies import StudyFolder
from hepatomics.web.workspace.variables import MORE, SCORE_INPUT, score_inputs, with_variables

_FIRST_ROWS = 4
_PATIENT = ("cohort", "patient")
_CASE = ("cohort", "case")
_POSITIVE = "positive values"
_ANALYSES = {"binary": "An event by the horizon, or not", "survival": "Time to the event (Cox)"}
_LABELS = ("label", "organ_label")
_FILE_KEYS = ("image", "mask", "organ", "second_mask", "liver", "lesions")


class Roles:
    """A study that names no outcome yet is new, and gets guesses for its optional columns too.

    `unjoined` says why the clinical sheet cannot be joined. Its columns are then unknown, not absent, so only what
    joins the sheets is asked.
    """

    def __init__(self, place: StudyFolder) -> None:
        self.place = place
        self.study = place.load()
        self.unjoined: InputError | None = None
        try:
            self.cohort: Cohort = open_cohort(self.study, place.folders)
        except InputError as error:
            # The fault may lie in a column that this form is there to correct.
            self.cohort = read_cohort(place.folders.readable(self.study.cohort.files[0]))
            self.unjoined = error if len(self.study.cohort.files) > 1 else None
        self.facts = column_facts(self.cohort)
        self._is_new = "outcome" not in self.study.model_fields_set
        self._kind = kind_of(self.study)
        self._named = [*sheet_columns(self.study), self.cohort.patient_column or ""]
        self._guesser = Guesser(self.facts, [*self._named, "image", "mask"])
        self._columns = {name: name for name in self.cohort.columns}
        self.groups = [self._patients()]
        if not self.unjoined:
            self.groups += [*self._images(self.study), self._outcome()]
            self.groups.append(self._clinical())

    def first_rows(self, columns: Sequence[str]) -> list[tuple[str, ...]]:
        return list(zip(*(self.cohort.text(name)[:_FIRST_ROWS] for name in columns), strict=True))

    def save(self, answers: Answers) -> None:
        study = self.study
        edits = changes(self.groups, answers)
        if edits.get(_PATIENT) == NO_PATIENT_COLUMN and self.cohort.identity == "named" and study.cohort.patient:
            # The cases keep their names, by which exclusions and the clinical sheet know them.
            edits[_CASE] = edits.get(_CASE, study.cohort.case) or self.cohort.patient_column
        if self.unjoined:
            edit_study(self.place.file, edits, self.place.folders)
            return
        if self._kind.places_regions:
            # It never names an outcome, so it stays new, and a guess that was declined would come back.
            guessed = (question for question in asked(self.groups, answers) if question.guess and not question.saved)
            edits |= {question.key: None for question in guessed if not question.typed(answers)}
        outcome = edits.get(("outcome", "column"), self.cohort.spelling(study.outcome.column))
        edits = {("outcome", "positive") if key[0] == _POSITIVE else key: value for key, value in edits.items()}
        if (self._is_new and not self._kind.places_regions) or ("outcome", "column") in edits:
            edits["outcome", "column"] = outcome
            if study.outcome.positive:
                edits["outcome", "positive"] = list(answers.get(f"{_POSITIVE}.{outcome}", ()))
        if edits.get(("outcome", "time"), "") is None and study.outcome.time:
            edits |= {("outcome", "horizon"): None, ("outcome", "analysis"): "binary"}
        if edits.get(("cohort", "centre"), "") is None and study.split.external:
            kept = study.split.model_dump(exclude_defaults=True)
            edits |= {("split", key): value for key, value in kept.items()} | {("split", "external"): []}
        if edits.get(("cohort", "centre"), "") is None and study.selection.harmonise != "none":
            edits["selection", "harmonise"] = "none"
        if study.cohort.columns and not study.images and ("images", "image", "image") in edits:
            edits["cohort", "columns"] = []
        edits |= {key: int(text) for key, text in edits.items() if key[-1] in _LABELS and str(text).isdecimal()}
        edit_study(self.place.file, with_variables(study, self.cohort, edits), self.place.folders)

    def _column(self, section: BaseModel, key: Key, label: str, like: str = "", **more: Any) -> Question:
        """`like` is a usual name for such a column."""
        question = about(section, key, label, "column", choices=self._columns, **more)
        is_declined = key[-1] in section.model_fields_set and getattr(section, key[-1]) is None
        return self._guessing(question, "" if is_declined else like, is_file=key[-1] in _FILE_KEYS)

    def _guessing(self, question: Question, like: str = "", is_file: bool = False) -> Question:
        saved = question.saved
        if self.cohort.has(saved) if saved else not (like and self._is_new):
            return replace(question, saved=self.cohort.spelling(saved))
        names = [name for name in (saved, like) if name]
        if not saved and like in ("image", "mask") and self.cohort.has(like):
            return replace(question, guess=self.cohort.spelling(like))
        return replace(question, guess=(self._guesser.file if is_file else self._guesser.value)(*names) or "")

    def _patients(self) -> Group:
        settings = self.study.cohort
        # A column with a usual name is used whatever the study says, so an empty choice would have no effect.
        is_found = bool(self.cohort.patient_column and not settings.patient)
        patient = self._column(
            settings,
            _PATIENT,
            "Patient",
            "patient",
            saved=settings.patient or self.cohort.patient_column,
            required=is_found,
            help="A patient's rows always stay together in validation. "
            f"If no column names them and nobody has two rows, choose ‘{ONE_ROW_EACH}’.",
            unanswered="Not known",
        )
        if confirms_one_row_each(settings.patient, self.cohort):
            patient = replace(patient, saved=NO_PATIENT_COLUMN, guess=None)
        if confirms_one_row_each(NO_PATIENT_COLUMN, self.cohort):
            columns = {name: name for name in self._columns if name != NO_PATIENT_COLUMN}
            patient = replace(patient, choices={NO_PATIENT_COLUMN: ONE_ROW_EACH, **columns})
        case = self._column(settings, _CASE, "Lesion or case")
        centre = [] if self.unjoined else [self._column(settings, ("cohort", "centre"), "Centre", "centre")]
        return Group("Patients", [patient, case, *centre])

    def _outcome(self) -> Group:
        outcome = self.study.outcome
        if self._kind.places_regions:
            return Group("Outcome", [])
        column = self._column(outcome, ("outcome", "column"), "Outcome", "outcome", required=True)
        if column.guess == "":
            column = replace(column, guess=self._guesser.only_yes_or_no() or "")
        values = [
            Question(
                (_POSITIVE, name),
                "Values that mean the event",
                "Every other value counts as no event.",
                "several",
                [level for level in facts.levels if level.casefold() in map(str.casefold, outcome.positive)],
                {level: level for level in sorted(facts.levels)},
                required=not facts.is_yes_or_no,
                asked_if=(column.name, name),
            )
            for name, facts in self.facts.items()
            if facts.levels and (not facts.is_yes_or_no or (name == column.saved and outcome.positive))
        ]
        time = self._column(outcome, ("outcome", "time"), "Follow-up time")
        horizon = about(outcome, ("outcome", "horizon"), "Horizon", "number", required=True)
        note = "Either way, patients who were followed for less than the horizon still count."
        analysis = about(outcome, ("outcome", "analysis"), "Analysis", "choice", choices=_ANALYSES, help=note)
        timed = [
            replace(question, required=True, asked_if=(time.name, *self._columns)) for question in (horizon, analysis)
        ]
        return Group("Outcome", [column, *values, time, *timed])

    def _images(self, study: Study) -> Iterator[Group]:
        for name, source in study.images.items():
            yield Group(f"Scan: {name}" if study.images.keys() - {name} else "Scan", list(self._scan(name, source)))
        if not study.images:
            image, *others = self._scan("image", usual_source(self.cohort), is_saved=False)
            others = [replace(question, asked_if=(image.name, *self._columns)) for question in others]
            patterns = "In place of scans: a pattern for the columns that hold features already, such as original_*."
            ready = about(study.cohort, ("cohort", "columns"), "Ready-made features", help=patterns)
            if len(study.cohort.columns) < 2:
                others.append(replace(ready, asked_if=(image.name, "")))
            yield Group("Scan", [replace(image, required=False), *others])
        for title, settings in self._kind.own_settings().items():
            yield Group(title, [self._question(study, (), setting) for setting in settings])

    def _scan(self, name: str, source: ImageSource, is_saved: bool = True) -> Iterator[Question]:
        for setting in self._kind.scan_settings(source):
            if is_saved or setting.answer != "column":
                yield self._question(source, ("images", name), setting)
                continue
            question = self._question(source, ("images", name), setting, saved=None)
            usual = None if self.study.cohort.columns else self.cohort.spelling(getattr(source, setting.key[-1]))
            yield replace(question, guess=usual) if usual in self._columns else question

    def _question(self, parent: BaseModel, place: Key, setting: AskedSetting, **more: Any) -> Question:
        """`parent` stands at `place` in the study file, and holds the setting's key."""
        section = reduce(getattr, setting.key[:-1], parent)
        key = (*place, *setting.key)
        match setting.answer:
            case "column":
                return self._column(section, key, setting.label, setting.like, required=setting.required, **more)
            case "masks":
                return self._masks(section, key, setting.label)
            case "text":
                return about(section, key, setting.label)
        return about(section, key, setting.label, setting.answer, choices=self._columns, required=setting.required)

    def _masks(self, section: BaseModel, key: Key, label: str) -> Question:
        saved = [self.cohort.spelling(name) for name in getattr(section, key[-1])]
        named = set(map(self.cohort.spelling, self._named))
        spare = [name for name, facts in self.facts.items() if facts.has_paths and name not in named]
        choices = {name: name for name in self.cohort.columns if name in saved or name in spare}
        return about(section, key, label, "several", saved=saved, choices=choices)

    def _clinical(self) -> Group:
        questions = []
        for variable in self.study.clinical.variables:
            if not variable.score:
                key = ("clinical", variable.name, "column")
                question = Question(key, variable.title, "", "column", variable.inputs[0], self._columns)
                questions.append(self._guessing(question))
        for name, column in score_inputs(self.study).items():
            label = name.replace("_", " ").capitalize()
            note = "For a liver score."
            questions.append(
                self._guessing(Question((SCORE_INPUT, name), label, note, "column", column, self._columns))
            )
        taken = set(map(self.cohort.spelling, self._named))
        taken |= {question.guess for group in self.groups for question in group.questions}
        taken |= {question.guess for question in questions}
        spare = {name: name for name, facts in self.facts.items() if name not in taken and not facts.has_paths}
        if spare:
            label = "Add variables"
            note = "Tick only what is known before the outcome. No other column is used."
            questions.append(Question(MORE, label, note, "several", choices=spare))
        unused = "A variable without a column is taken out of the study, with the scores and models that need it."
        return Group("Clinical variables", questions, unused if self.study.clinical.variables else "")
