"""The questions about the outcome."""

from collections.abc import Iterator
from dataclasses import replace

from hepatomics.assembly.kind import kind_of
from hepatomics.cohort.categories import key as category_key
from hepatomics.study.schema import Study
from hepatomics.web.workspace.column_questions import ColumnQuestions
from hepatomics.web.workspace.editing import Edits
from hepatomics.web.workspace.questions import Answers, Group, Question, about, with_absent

_COLUMN = ("outcome", "column")
_TIME = ("outcome", "time")
_ANALYSES = {"binary": "An event by the horizon, or not", "survival": "Time to the event (Cox)"}
# The keys that list values of the outcome's column, each with its label and its help.
_VALUES = {"positive": ("Values that mean the event", "Every other value counts as no event.")}


class OutcomeQuestions:
    def __init__(self, study: Study, ask: ColumnQuestions) -> None:
        self._outcome = study.outcome
        self._ask = ask
        self._column = str(ask.cohort.spelling(study.outcome.column))
        questions = [] if kind_of(study).places_regions else list(self._questions())
        self.group = Group("Outcome", questions, sections=[("outcome",)])
        keys = {question.key for question in questions}
        self.shown_otherwise = [key for key in _VALUES if (f"{key} values", self._column) in keys]

    def edits(self, changed: Edits, answers: Answers) -> Edits:
        """`changed` are a form's changes, of which this translates its own."""
        if not self.group.questions:
            return changed
        edits = dict(changed)
        column = edits.get(_COLUMN, self._column)
        if self._ask.is_new:
            edits[_COLUMN] = column
        for key in _VALUES:
            is_changed = edits.pop((f"{key} values", column), None) is not None
            # One column's values do not pass to another.
            if is_changed or (column != self._column and getattr(self._outcome, key)):
                edits["outcome", key] = list(filter(None, answers.get(f"{key} values.{column}", ())))
        if edits.get(_TIME, "") is None:
            edits |= {("outcome", "horizon"): None, ("outcome", "analysis"): "binary"}
        return edits

    def _questions(self) -> Iterator[Question]:
        outcome = self._outcome
        ask = self._ask
        saved = None if ask.is_new and not ask.cohort.has(outcome.column) else outcome.column
        column = ask.outcome(ask.column(outcome, _COLUMN, "Outcome", "outcome", saved=saved, required=True))
        yield column
        for name, facts in ask.facts.items():
            if facts.levels and (not facts.is_yes_or_no or (name == self._column and outcome.positive)):
                question = self._values("positive", name)
                yield replace(question, required=not facts.is_yes_or_no, asked_if=(column.name, name))
        time = ask.column(outcome, _TIME, "Follow-up time")
        yield time
        timed = {"required": True, "asked_if": (time.name,)}
        yield about(outcome, ("outcome", "horizon"), "Horizon", "number", **timed)
        note = "Either way, patients who were followed for less than the horizon still count."
        yield about(outcome, ("outcome", "analysis"), "Analysis", "choice", choices=_ANALYSES, help=note, **timed)

    def _values(self, key: str, column: str) -> Question:
        """Each column has its own such question, which is asked once that column is chosen."""
        levels = {category_key(level): level for level in sorted(self._ask.facts[column].levels)}
        saved = [levels.get(category_key(value), value) for value in getattr(self._outcome, key)]
        choices = {level: level for level in levels.values()}
        if column != self._column:
            saved = [value for value in saved if value in choices]
        return Question((f"{key} values", column), *_VALUES[key], "several", saved, with_absent(choices, *saved))
