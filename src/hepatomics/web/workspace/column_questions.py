"""Questions whose answer is a column of the sheet, with a guess where the study's own is absent."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from hepatomics.assembly.kind import sheet_columns
from hepatomics.cohort import Cohort
from hepatomics.study.schema import Study
from hepatomics.web.workspace.editing import Key
from hepatomics.web.workspace.guesses import ColumnFacts, Guesser, column_facts
from hepatomics.web.workspace.questions import Question, about, with_absent

_FILE_KEYS = ("image", "mask", "organ", "second_mask", "liver", "lesions")
_SERVES_EVERY_PHASE = "liver"


class ColumnQuestions:
    """A study that names no outcome yet is new, and gets guesses for its optional columns too."""

    def __init__(self, study: Study, cohort: Cohort, declined: Mapping[str, list[str]]) -> None:
        self.cohort = cohort
        self.facts = column_facts(cohort)
        self.choices = {name: name for name in cohort.columns}
        self.is_new = "outcome" not in study.model_fields_set
        self._declined = declined
        self._named = [*sheet_columns(study), cohort.patient_column or ""]
        self._guesser = Guesser(self.facts, [*self._named, "image", "mask"])
        self._shared: dict[str, str | None] = {}
        self._guessed: set[str | None] = set()

    def column(self, section: BaseModel, key: Key, label: str, like: str = "", **more: Any) -> Question:
        """`like` is a usual name for such a column."""
        is_declined = key[-1] in section.model_fields_set and getattr(section, key[-1]) is None
        return self.completed(about(section, key, label, "column", **more), "" if is_declined else like)

    def completed(self, question: Question, like: str = "") -> Question:
        """With its choices. Its guess is blank where one was sought in vain."""
        saved = self.cohort.spelling(question.saved)
        question = replace(question, saved=saved, choices=with_absent(self.choices, saved))
        if self.cohort.has(saved) if saved else not (like and self.is_new):
            return question
        return self._offering(question, self._guess(question, like))

    def outcome(self, question: Question) -> Question:
        return self._offering(question, self._guesser.only_yes_or_no()) if question.guess == "" else question

    def masks(self, section: BaseModel, key: Key, label: str) -> Question:
        saved = [self.cohort.spelling(name) for name in getattr(section, key[-1])]
        named = set(map(self.cohort.spelling, self._named))
        offered = [
            name for name, facts in self.facts.items() if name in saved or (facts.has_paths and name not in named)
        ]
        choices = with_absent({name: name for name in offered}, *saved)
        return about(section, key, label, "several", saved=saved, choices=choices)

    def spare(self) -> dict[str, ColumnFacts]:
        """The columns that have no role, and were guessed for none."""
        taken = {*map(self.cohort.spelling, self._named), *self._guessed}
        return {name: facts for name, facts in self.facts.items() if name not in taken}

    def _offering(self, question: Question, guess: str | None) -> Question:
        if [guess] == self._declined.get(question.name):
            guess = None
        self._guessed.add(guess)
        return replace(question, guess=guess or "")

    def _guess(self, question: Question, like: str) -> str | None:
        saved = question.saved
        names = [name for name in (saved, like) if name]
        if question.key[-1] not in _FILE_KEYS:
            return self._guesser.value(*names)
        if not saved and like in ("image", "mask") and self.cohort.has(like):
            return self.cohort.spelling(like)
        if question.key[0] == "images" and like and (own := self._guesser.of_phase(question.key[1], like)):
            return own
        if not saved and like != _SERVES_EVERY_PHASE:
            return self._guesser.file(*names)
        # What the study shares between phases stays shared.
        if names[0] not in self._shared:
            self._shared[names[0]] = self._guesser.file(*names)
        return self._shared[names[0]]
