"""The study's sheets, and how they make one table."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.cohort.identifiers import PATIENT_COLUMNS, is_feature_name
from hepatomics.cohort.identity import patients_in
from hepatomics.cohort.loading import separate_tables
from hepatomics.errors import InputError
from hepatomics.study.cohort import CohortSettings, Files, files_in
from hepatomics.web.workspace.confinement import open_cohort
from hepatomics.web.workspace.editing import REMOVE, Edits
from hepatomics.web.workspace.questions import Answers, Group, Question, Remark, RowField, changes
from hepatomics.web.workspace.studies import StudyFolder, written_path
from hepatomics.web.workspace.study_form import StudyForm
from hepatomics.wording import counted

Rows = Sequence[Sequence[str]]

_STACK = ("sheet", "own centre", "stacked")
_FILES = (RowField("File", "file"), RowField("Centre"))
_IDENTIFIERS = {"by centre": "No: each centre numbers its own", "shared": "Yes: it is the same person"}
_TABLES = {
    "join": (
        "Joined sheets",
        "Each adds its columns, matched by patient. Give centres only for a file from each centre.",
    ),
    "second_reading": ("Second reader's sheets", "The same ready-made features, from a second reader's outlines."),
}
_EXAMPLES = 3
_FIRST_ROWS = 4
_FIRST_COLUMNS = 40


class SheetsForm(StudyForm):
    """`cohort` is None while the sheets cannot be put together, and `fault` says why."""

    name = "sheets"

    def __init__(self, place: StudyFolder) -> None:
        super().__init__(place, place.load())
        self.cohort: Cohort | None = None
        self.fault: InputError | None = None
        try:
            self.cohort = open_cohort(self.study, place.folders)
        except InputError as error:
            self.fault = error
        settings = self.study.cohort
        note = "Only if the clinical values are in a sheet of their own. It is joined by patient."
        main = [
            Question(
                ("sheet",), "Cohort sheet", "", "file", place.shown(settings.files[0]), required=True, takes="file"
            ),
            Question(
                ("clinical_sheet",), "Clinical sheet", note, "file", place.shown(settings.clinical_sheet), takes="file"
            ),
        ]
        self.groups = [Group("Sheet", main), Group("More files", list(self._more()))]

    @cached_property
    def rows(self) -> Cohort | None:
        """The cohort sheet's own, which can be shown while the whole cannot be put together."""
        with suppress(InputError):
            settings = self.study.cohort.with_paths(lambda name: str(self.place.folders.readable(name)))
            with suppress(InputError):
                return separate_tables(settings)[0]
            return separate_tables(CohortSettings(sheet=settings.sheet, encoding=settings.encoding))[0]
        return None

    @property
    def table(self) -> Cohort | None:
        return self.rows if self.cohort is None else self.cohort

    @property
    def unshown(self) -> list[str]:
        """The keys that hold more than their fields could."""
        asked = {question.name for question in self.questions}
        return [key for key in (*_TABLES, "root", "encoding") if key not in asked]

    @property
    def is_plain(self) -> bool:
        return not self.unshown and not any(question.held for question in self.groups[1].questions)

    @property
    def previewed(self) -> list[str]:
        """The columns that tell most about a sheet are not its features."""
        return sorted(self.table.columns if self.table else (), key=is_feature_name)[:_FIRST_COLUMNS]

    def first_rows(self, columns: Sequence[str]) -> list[tuple[str, ...]]:
        def cells(table: Cohort, name: str) -> Sequence[str]:
            with suppress(InputError):
                return table.text(name)[:_FIRST_ROWS]
            return ["?"] * min(len(table), _FIRST_ROWS)

        return list(zip(*(cells(self.table, name) for name in columns), strict=True)) if self.table else []

    def edits(self, answers: Answers) -> Edits:
        changed = {key[0]: value for key, value in changes(self.groups, answers).items()}
        if changed.keys() & _STACK:
            sheet, centre, others = (one.answer(answers) for one in self.questions if one.name in _STACK)
            changed = {key: value for key, value in changed.items() if key not in _STACK}
            changed["sheet"] = _stack(self._written([(sheet, centre or ""), *others]))
        for key in changed.keys() & {"clinical_sheet", "root"}:
            changed[key] = changed[key] and written_path(self.place, changed[key])
        for key in changed.keys() & _TABLES.keys():
            changed[key] = _tables(self._written(changed[key]))
        if "spread" in changed:
            changed["spread"] = [column for (column,) in changed["spread"]]
        if "rename" in changed:
            changed["rename"] = _renaming(changed["rename"])
        return {("cohort", key): value or REMOVE for key, value in changed.items()}

    def _more(self) -> Iterator[Question]:
        settings = self.study.cohort

        def question(key: str, label: str, note: str, kind: Any = "text", **more: Any) -> Question:
            return Question((key,), label, note, kind, **{"saved": getattr(settings, key, None), **more})

        (_, centre), *others = self._shown([settings.sheet])
        note = "Only with a file for each centre."
        yield question("own centre", "Cohort sheet's centre", note, saved=centre, goes_with="sheet")
        note = (
            "They have the cohort sheet's columns, and their rows are added to it. Name every file's centre, or none."
        )
        yield question("stacked", "Files with more rows", note, "rows", saved=others, fields=_FILES, goes_with="sheet")
        note = "Needed only if two of these files hold the same identifier."
        yield question("identifiers", "Is one identifier one patient?", note, "choice", choices=_IDENTIFIERS)
        for key, (label, note) in _TABLES.items():
            tables = getattr(settings, key)
            if _can_be_shown(tables):
                yield question(key, label, note, "rows", saved=self._shown(tables), fields=_FILES)
        note = "With a row for each phase: the column that names the phase. A case's rows then become one."
        spread = [[column] for column in settings.spread]
        yield question("spread", "Column to spread", note, "rows", saved=spread, fields=[RowField("Column", "column")])
        note = "Brackets mark the patient, and * stands for any text: (*)_* takes 001GU0YE from 001GU0YE_1."
        yield question("patient_pattern", "Patient pattern", note, explain=self._patients_found)
        names = (RowField("Its name there"), RowField("The study's name", "column"))
        note = "For a column that one sheet calls otherwise. The files stay as they are."
        yield question("rename", "Other column names", note, "rows", saved=list(settings.rename.items()), fields=names)
        if not isinstance(settings.root, dict):
            note = "Where the sheets' paths start, if not in each sheet's own folder."
            yield question(
                "root", "Pictures' folder", note, "file", takes="folder", saved=self.place.shown(settings.root)
            )
        if not isinstance(settings.encoding, dict):
            yield question(
                "encoding", "Encoding", "Only if a CSV file's letters come out wrong: such as big5 or cp932."
            )

    def _shown(self, tables: Sequence[Files]) -> list[list[str]]:
        return [[self.place.shown(name), centre or ""] for table in tables for centre, name in files_in(table)]

    def _written(self, rows: Rows) -> Rows:
        files = [file for file, _ in rows]
        for file, centre in rows:
            if not file:
                raise _refusal(f"The centre ‘{centre}’ has no file.", "Choose its file, or empty that row.")
            if files.count(file) > 1:
                raise _refusal(f"{file} is given twice.", "Empty one of its rows.")
        return [(written_path(self.place, file), centre) for file, centre in rows]

    def _patients_found(self, answers: Answers) -> Iterator[Remark]:
        pattern = "".join(answers["patient_pattern"]).strip()
        if not pattern or (rows := self.rows) is None:
            return
        usual = (self.study.cohort.patient or "", *PATIENT_COLUMNS, "id")
        if not (column := next(filter(rows.has, usual), None)):
            yield Remark("Choose the column for ‘Patient’ to see what this gives.")
            return
        try:
            patients = patients_in(rows, column, CohortSettings.parse({"patient_pattern": pattern}), pattern)
        except InputError as error:
            raise replace(error, problem=error.problem.removeprefix("Under 'patient_pattern': "), remedy="") from None
        pairs = list(dict(zip(rows.text(column), patients, strict=True)).items())[:_EXAMPLES]
        examples = ", ".join(f"{whole} → {patient}" for whole, patient in pairs)
        yield Remark(f"{counted(len(set(patients)), 'patient')} in {counted(len(rows), 'row')}: {examples}.")


def _stack(rows: Rows) -> Files:
    centres = [centre for _, centre in rows]
    if not any(centres):
        return tuple(file for file, _ in rows) if rows[1:] else rows[0][0]
    if not all(centres) or len(set(centres)) < len(centres):
        raise _refusal("Each file needs a centre of its own.", "Give each another name, or leave them all empty.")
    return {centre: file for file, centre in rows}


def _tables(rows: Rows) -> list[Files]:
    """Files that follow each other with different centres are one table."""
    tables: list[Files] = []
    for file, centre in rows:
        if centre and tables and isinstance(tables[-1], dict) and centre not in tables[-1]:
            tables[-1][centre] = file
        else:
            tables.append({centre: file} if centre else file)
    return tables


def _can_be_shown(tables: Sequence[Files]) -> bool:
    return _tables([(name, centre or "") for table in tables for centre, name in files_in(table)]) == list(tables)


def _renaming(rows: Rows) -> dict[str, str]:
    if not all(map(all, rows)) or len({old for old, _ in rows}) < len(rows):
        raise _refusal("Each row of ‘Other column names’ needs two names.", "Give both, and each column once.")
    return {row[0]: row[1] for row in rows}


def _refusal(problem: str, remedy: str) -> InputError:
    return InputError(problem, remedy, Cause.INVALID_SETTING)
