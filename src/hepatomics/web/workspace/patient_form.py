"""What a saved model needs to know about one new patient. The answers become a sheet of one row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from hepatomics.assembly.kind import kind_of
from hepatomics.cohort import read_cohort, write_table
from hepatomics.errors import InputError
from hepatomics.extraction.measure import images_needed
from hepatomics.model import Model, load_model
from hepatomics.riskmap.scoring import Mapper
from hepatomics.runtime.files import writing_to
from hepatomics.study.images import ImageSource
from hepatomics.study.liver_scores import GRADES
from hepatomics.web.workspace.folders import Folders
from hepatomics.web.workspace.jobs import Job, Task
from hepatomics.web.workspace.questions import Answers, Group, Question, asked
from hepatomics.web.workspace.studies import SCORED

SHEET = "patient.csv"
PATIENT = "patient"
MAP_LIVER = "liver for the map"


@dataclass(frozen=True)
class PatientForm:
    """A question's key is its column. `mapped` names the image that a risk map is of, if the model allows one."""

    path: Path
    model: Model
    sources: dict[str, ImageSource]
    mapped: str | None

    @classmethod
    def of(cls, folders: Folders, model_file: str) -> "PatientForm":
        path = folders.readable(model_file)
        model = load_model(path)
        sources = {}
        mapped = None
        if extraction := model.extraction:
            needed = images_needed(extraction, frozenset(model.features), model.needs_size)
            sources = {name: source for name, source in extraction.images.items() if name in needed}
            if len(sources) == 1 and _can_be_mapped(model) and next(iter(sources.values())).has_mask:
                mapped = next(iter(sources))
        return cls(path, model, sources, mapped)

    @property
    def groups(self) -> list[Group]:
        note = "Shown with the result. A code will do; no name is needed."
        blank = "A value that you leave empty is imputed from the training patients, and the result says so."
        groups = [
            Group("Patient", [Question((PATIENT,), "Patient", note, saved="new patient", required=True)]),
            *(Group(f"Scan: {name}", list(self._scan(name, source))) for name, source in self.sources.items()),
            Group("Features", list(self._features())),
            Group("Clinical values", list(self._clinical()), blank),
        ]
        # One column, such as the liver's mask, may serve several scans.
        first = {question.name.casefold(): question for group in reversed(groups) for question in group.questions}

        def is_first(question: Question) -> bool:
            return first[question.name.casefold()] is question

        return [replace(group, questions=list(filter(is_first, group.questions))) for group in groups]

    def submit(self, folders: Folders, answers: Answers) -> Job:
        row = {}
        for question in asked(self.groups, answers):
            answer = question.answer(answers)
            row[question.name] = folders.readable(answer) if answer and question.kind == "file" else answer
        if self.mapped and not row[self.sources[self.mapped].mask] and not row[MAP_LIVER]:
            raise InputError("No mask is chosen.", "Choose the lesion's for a score, or the liver's for a risk map.")
        folder = folders.numbered(Path(SCORED))
        with writing_to(folder):
            write_table([row], folder / SHEET)
        return Job.start(folders, folder, Task(kind="score", subject=folders.shown(self.path)), workers=1)

    def answers_of(self, job: Job) -> Answers:
        """What was submitted, to be corrected."""
        sheet = read_cohort(job.file(SHEET))
        answers = {}
        questions = [question for group in self.groups for question in group.questions if sheet.has(question.name)]
        for question in questions:
            cell = sheet.text(question.name)[0]
            answers[question.name] = [job.folders.shown(Path(cell)) if cell and question.kind == "file" else cell]
        return answers

    def _scan(self, name: str, source: ImageSource) -> Iterator[Question]:
        def file(column: str, label: str, note: str = "", required: bool = True) -> Question:
            return Question((column,), label, note, "file", required=required)

        assert self.model.extraction is not None
        if asked_for := kind_of(self.model.extraction).patient_inputs(source):
            for needed in asked_for:
                yield Question((needed.column,), needed.label, needed.help, needed.answer, needed.usual, required=True)
            return
        series = f" As in training, its series is ‘{source.series}’." if source.series else ""
        yield file(source.image, "Scan", f"A file, or a folder of DICOM slices.{series}")
        is_mapped = name == self.mapped
        label = f" As in training, its label is ‘{source.label}’." if source.label is not None else ""
        note = f"For a score of that region.{label}" if is_mapped else label.strip()
        yield file(source.mask, "Lesion mask", note, required=not is_mapped)
        if is_mapped:
            yield file(MAP_LIVER, "Liver mask, for a risk map", "The model then scores the whole liver.", False)
        if source.organ and (source.register_to or self.model.extraction.needs_organ):
            yield file(source.organ, "Liver mask", "Margins stop at its edge.")
        for column in source.leave_out:
            yield file(column, f"Keep out: {column}", "It stays out of the margins.", required=False)
        if source.label is None:
            yield Question((source.label_column or "label",), "Lesion's label", "Only if its mask has several.")
        if source.series is None:
            yield Question((source.series_column or "series",), "DICOM series", "Only if the folder has several.")
        if source.pixel_size_column:
            label = f"Pixel size ({source.pixel_size_unit or 'mm'})"
            yield Question((source.pixel_size_column,), label, "For a picture that states none.", "number")

    def _features(self) -> Iterator[Question]:
        if self.model.extraction is None:
            yield from (Question((name,), name, kind="number", required=True) for name in self.model.features)

    def _clinical(self) -> Iterator[Question]:
        if self.model.needs_centre:
            centres = {centre: centre for centre in self.model.centres}
            key = (self.model.facts.centre_column,)
            yield Question(key, "Centre", kind="column" if centres else "text", choices=centres, required=True)
        questions = {}
        for variable in self.model.variables:
            for name, source in variable.sources.items():
                if source.value is None and source.column:
                    label = name.replace("_", " ").capitalize() + (f" ({source.unit})" if source.unit else "")
                    grades = {grade[0]: grade[0] for grade in GRADES.get(name, ())}
                    question = Question((source.column,), label, "", "choice" if grades else "number", choices=grades)
                    questions[source.column] = question
        for variable in self.model.variables:
            if not variable.score:
                levels = {} if variable.cuts else {level: level for level in variable.levels}
                if set(levels) == {"0", "1"}:
                    levels = {"0": "0 (no)", "1": "1 (yes)"}
                column = variable.inputs[0]
                questions[column] = Question(
                    (column,), variable.title, "", "choice" if levels else "number", choices=levels
                )
        yield from questions.values()


def _can_be_mapped(model: Model) -> bool:
    try:
        Mapper.of(model)
    except InputError:
        return False
    return True
