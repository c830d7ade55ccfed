"""Picking a case's series where its folder holds several. The pick goes into the study, not into the sheet."""

from collections.abc import Iterator

from hepatomics.assembly.kind import kind_of
from hepatomics.causes import Cause
from hepatomics.web.workspace.cases import CaseList
from hepatomics.web.workspace.editing import Edits, edit_study
from hepatomics.web.workspace.questions import Answers, Group, Question
from hepatomics.web.workspace.series import series_in

_CAUSES = {Cause.SEVERAL_SERIES, Cause.SERIES_NOT_FOUND}


class CaseSeries:
    def __init__(self, cases: CaseList, row: int) -> None:
        self._cases = cases
        self._row = row
        self._name = cases.names.of_case(row)
        self._settings = kind_of(cases.study).series_settings(cases.study)

    @property
    def is_in_question(self) -> bool:
        """Listing a folder's series takes a moment, so a case's page does it only then."""
        return bool(self._cases.rows[self._row].causes & _CAUSES) or self._name in self._cases.study.cohort.cells

    @property
    def groups(self) -> list[Group]:
        return [Group("Series", list(self._questions()), "The folder holds several. Pick the one to measure.")]

    def save(self, answers: Answers) -> None:
        edits: Edits = {}
        for question in self._questions():
            question.answer(answers)
            if (picked := question.typed(answers)) and picked != question.offered:
                column = self._column(question.key)
                edits["cohort", "cells", self._name, column] = picked[0]
                if self._settings[question.key][1] is None:
                    edits[*question.key, "series_column"] = column
        edit_study(self._cases.place.file, edits, self._cases.place.folders)

    def _column(self, section: tuple[str, ...]) -> str:
        return self._settings[section][1] or f"{section[-1]}_series"

    def _questions(self) -> Iterator[Question]:
        case = self._cases.cohort.subset([self._row])
        for section, (scans, _) in self._settings.items():
            path = case.paths(scans)[0] if case.has(scans) else None
            found = series_in(self._cases.place.folders, str(path)) if path else []
            if len(found) > 1:
                column = self._column(section)
                saved = case.text(column)[0] if case.has(column) else ""
                choices = {choice.value: choice.text for choice in found}
                label = section[-1] if len(self._settings) > 1 else "Series"
                yield Question(section, label, "", "choice", saved, choices, unanswered=saved or "Choose…")
