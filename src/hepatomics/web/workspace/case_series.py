"""Picking a case's series where its folder holds several. The pick goes into the study, not into the sheet."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

from hepatomics.assembly.kind import kind_of
from hepatomics.causes import Cause
from hepatomics.web.workspace.cases import CaseList
from hepatomics.web.workspace.editing import Edits
from hepatomics.web.workspace.questions import Answers, Group, Question, changes
from hepatomics.web.workspace.series import series_in
from hepatomics.web.workspace.study_form import StudyForm

_CAUSES = {Cause.SEVERAL_SERIES, Cause.SERIES_NOT_FOUND}


class CaseSeries(StudyForm):
    """Listing a folder's series takes a moment, so it waits for `open`."""

    name = "series"

    def __init__(self, cases: CaseList, row: int) -> None:
        super().__init__(cases.place, cases.study)
        self._causes = cases.rows[row].causes
        self._case = cases.cohort.subset([row])
        self._name = cases.names.of_case(row)
        self._settings = kind_of(cases.study).series_settings(cases.study)

    @property
    def is_in_question(self) -> bool:
        return bool(self._causes & _CAUSES) or self._name in self.study.cohort.cells

    @property
    def has_folders(self) -> bool:
        return any(self.place.folders.holds(path) and path.is_dir() for path in self._scans.values())

    def open(self) -> Self:
        self.groups = [Group("Series", list(self._questions()), "The folder holds several. Pick the one to measure.")]
        return self

    def edits(self, answers: Answers) -> Edits:
        edits: Edits = {}
        for section, picked in changes(self.groups, answers).items():
            column = self._column(section)
            edits["cohort", "cells", self._name, column] = picked or ""
            if self._settings[section][1] is None:
                edits[*section, "series_column"] = column
        return edits

    @cached_property
    def _scans(self) -> dict[tuple[str, ...], Path]:
        columns = {section: scans for section, (scans, _) in self._settings.items() if self._case.has(scans)}
        return {section: path for section, scans in columns.items() if (path := self._case.paths(scans)[0])}

    def _column(self, section: tuple[str, ...]) -> str:
        return self._settings[section][1] or f"{section[-1]}_series"

    def _questions(self) -> Iterator[Question]:
        for section, path in self._scans.items():
            found = series_in(self.place.folders, str(path)) if self.place.folders.holds(path) else []
            column = self._column(section)
            saved = self._case.text(column)[0] if self._case.has(column) else ""
            choices = {choice.lasting: choice.text for choice in found}
            if saved and saved not in choices:
                choices[saved] = "An earlier pick, which is no longer there" if "mark=" in saved else saved
            if len(choices) > 1:
                label = section[-1] if len(self._settings) > 1 else "Series"
                yield Question(section, label, "", "choice", saved, choices, unanswered="Choose…")
