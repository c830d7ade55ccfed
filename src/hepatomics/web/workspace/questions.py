"""A form's questions as plain data, and its answers as changes to a study file."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.web.workspace.editing import Edits, Key

Kind = Literal["text", "number", "number or column", "choice", "column", "flag", "several", "file"]
Answers = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Question:
    """`saved` is what the study says now. The form shows the `guess` instead, if there is one.

    It is asked only while the question named in `asked_if` has one of the answers that follow the name.
    `unanswered` words the empty choice, where the usual word would mislead.
    """

    key: Key
    label: str
    help: str = ""
    kind: Kind = "text"
    saved: Any = None
    choices: Mapping[str, str] = field(default_factory=dict)
    guess: Any = None
    required: bool = False
    asked_if: tuple[str, ...] = ()
    unanswered: str = ""

    @property
    def name(self) -> str:
        return ".".join(self.key)

    @property
    def offered(self) -> list[str]:
        return _as_typed(self.saved if self.guess is None else self.guess)

    def is_asked(self, answers: Answers) -> bool:
        if not self.asked_if:
            return True
        name, *needed = self.asked_if
        return any(answer in needed for answer in answers.get(name, ()))

    def typed(self, answers: Answers) -> list[str]:
        return [text.strip() for text in answers.get(self.name, ()) if text.strip()]

    def answer(self, answers: Answers) -> Any:
        typed = self.typed(answers)
        if self.required and not typed:
            raise InputError(f"‘{self.label}’ is empty.", "Fill it in.", Cause.INVALID_SETTING)
        if self.kind in ("choice", "column", "several") and not set(typed) <= self.choices.keys():
            raise InputError(f"‘{self.label}’ has no such choice.", "Choose again.", Cause.INVALID_SETTING)
        if self.kind == "flag":
            return bool(typed)
        if self.kind == "several":
            return typed
        if not typed:
            return None
        if self.kind == "number":
            return self.number(typed[0])
        if self.kind == "number or column" and typed[0] not in self.choices:
            return self.number(typed[0].replace(",", "."), "is neither a number nor a column")
        if self.kind == "choice" and re.fullmatch(r"[1-9]\d*", typed[0]):
            return int(typed[0])
        return typed[0]

    def number(self, text: str, fault: str = "is not a number") -> float:
        try:
            if math.isfinite(value := float(text)):
                return int(value) if value.is_integer() else value
        except ValueError:
            pass
        raise InputError(f"‘{self.label}’ {fault}.", "Write it like 12.5.", Cause.INVALID_SETTING)


@dataclass(frozen=True)
class Group:
    title: str
    questions: Sequence[Question]
    help: str = ""


def about(section: BaseModel, key: Key, label: str, kind: Kind = "text", **more: Any) -> Question:
    """The question for one key of a study's section, explained in the words of the study file's reference."""
    known = {"help": type(section).model_fields[key[-1]].description or "", "saved": getattr(section, key[-1])}
    return Question(key, label, kind=kind, **{**known, **more})


def asked(groups: Iterable[Group], answers: Answers) -> list[Question]:
    return [question for group in groups for question in group.questions if question.is_asked(answers)]


def changes(groups: Iterable[Group], answers: Answers) -> Edits:
    """Only what differs from the study, so that the file keeps to what somebody chose."""
    edits = {}
    for question in asked(groups, answers):
        answer = question.answer(answers)
        if sorted(_as_typed(answer)) != sorted(_as_typed(question.saved)):
            edits[question.key] = answer
    return edits


def _as_typed(value: Any) -> list[str]:
    """
    >>> _as_typed(25.0), _as_typed(("a", "b")), _as_typed(False)
    (['25'], ['a', 'b'], [])
    """
    if isinstance(value, list | tuple):
        return [text for item in value for text in _as_typed(item)]
    if value is None or value is False or value == "":
        return []
    if value is True:
        return ["yes"]
    return [f"{value:.15g}" if isinstance(value, float) else str(value)]
