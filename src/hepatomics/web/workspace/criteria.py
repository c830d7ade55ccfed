"""The study's inclusion criteria, and how many cases each leaves out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from hepatomics.assembly.inclusion import not_included
from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.errors import InputError
from hepatomics.study.cohort import Limit
from hepatomics.study.schema import Study
from hepatomics.web.workspace.editing import REMOVE, Edits
from hepatomics.web.workspace.guesses import ColumnFacts
from hepatomics.web.workspace.questions import Answers, Question, Remark, RowField
from hepatomics.wording import counted

LIMITS = ("cohort", "limits")
_FIELDS = (
    RowField("Column", "column"),
    RowField("At least", "number"),
    RowField("At most", "number"),
    RowField("One of"),
)
_HELP = "Give limits for a number, or categories such as: 0, A. Other cases are counted in the patient flow."


class InclusionCriteria:
    """`moved` gives each variable's new column by its old one. A criterion follows its variable."""

    def __init__(
        self,
        study: Study,
        cohort: Cohort,
        facts: Mapping[str, ColumnFacts],
        moved: Callable[[Answers], Mapping[str, str]],
    ) -> None:
        self._saved = study.cohort.limits
        self._cohort = cohort
        self._facts = facts
        self._moved = moved
        rows = [[name, limit.at_least, limit.at_most, _as_text(limit.one_of)] for name, limit in self._saved.items()]
        self.question = Question(LIMITS, "Include only", _HELP, "rows", rows, fields=_FIELDS, explain=self._left_out)

    def edits(self, answers: Answers) -> Edits:
        limits = self._limits(answers)
        edits: Edits = {(*LIMITS, column): REMOVE for column in self._saved if column not in limits}
        for column, limit in limits.items():
            before = self._saved.get(column, Limit())
            for key, value in limit:
                if value != getattr(before, key):
                    edits[*LIMITS, column, key] = REMOVE if value in (None, ()) else _plain(value)
        return edits

    def _limits(self, answers: Answers) -> dict[str, Limit]:
        moved = self._moved(answers)
        limits: dict[str, Limit] = {}
        for name, low, high, categories in self.question.answer(answers):
            column = moved.get(name, name) if name in self._saved else name
            if name not in self._saved:
                column = self._cohort.column(
                    name or _refuse("A criterion has no column.", "Name it, or empty its row.")
                )
            at_least, at_most = (self.question.number(text) if text else None for text in (low, high))
            limit = Limit(at_least=at_least, at_most=at_most, one_of=_categories(categories))
            if any(self._cohort.spelling(other) == self._cohort.spelling(column) for other in limits):
                _refuse(f"‘{column}’ has two criteria.", "Give them in one row.")
            if limit != self._saved.get(name):
                if limit == Limit():
                    _refuse(f"The criterion for ‘{column}’ has no limit.", "Give one, or empty its column too.")
                if at_least is not None and at_most is not None and at_least > at_most:
                    _refuse(f"No value of ‘{column}’ is at least {low} and at most {high}.", "Swap the two.")
            limits[column] = limit
        return limits

    def _left_out(self, answers: Answers) -> Iterator[Remark]:
        cohort = self._cohort
        for column, limit in self._limits(answers).items():
            if not cohort.has(column):
                text = f"The sheet has no column ‘{column}’. To run the study, give it one, or remove this criterion."
                yield Remark(text, is_warning=True)
                continue
            errors = not_included(cohort, column, limit).values()
            blank = sum(error.cause is Cause.BLANK_INCLUSION_CRITERION for error in errors)
            text = f"‘{column}’ leaves out {len(errors):,} of {counted(len(cohort), 'case')}"
            if blank:
                text += f", {blank:,} of them for a blank cell"
            yield Remark(f"{text}. {self._held(column, limit)}", is_warning=len(errors) > len(cohort) / 2)

    def _held(self, column: str, limit: Limit) -> str:
        with suppress(InputError):
            if not limit.one_of and not np.isnan(values := self._cohort.numbers(column)).all():
                return f"Its values run from {np.nanmin(values):g} to {np.nanmax(values):g}."
        return f"It holds {self._facts[self._cohort.column(column)].preview}"


def _as_text(categories: Sequence[str]) -> str:
    return "; ".join(categories) + ";" if any("," in name for name in categories) else ", ".join(categories)


def _categories(text: str) -> tuple[str, ...]:
    """
    >>> _categories("0, A"), _categories("HCC, early; ICC")
    (('0', 'A'), ('HCC, early', 'ICC'))
    """
    return tuple(filter(None, map(str.strip, text.split(";" if ";" in text else ","))))


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _refuse(problem: str, remedy: str) -> str:
    raise InputError(problem, remedy, Cause.INVALID_SETTING)
