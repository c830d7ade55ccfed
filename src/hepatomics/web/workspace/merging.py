"""Which of a form's answers the user gave, when the study may have changed since the page was made."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.web.workspace.questions import Answers, Question
from hepatomics.wording import abridged

_LISTED = 8


@dataclass(frozen=True)
class ShownAnswer:
    """`held` is what the study said when the page was made. `offered` differs from it by a guess."""

    label: str
    held: list[str]
    offered: list[str]


@dataclass(frozen=True)
class MergedAnswers:
    """The user's changes on top of the study as it is now. Each clash tells of a setting that both have changed."""

    answers: Answers
    clashes: list[str]
    declined: dict[str, list[str]]
    """The guesses that the user changed."""

    def require_no_clash(self) -> None:
        if self.clashes:
            raise InputError(
                "Nothing was saved, because another tab or the study file has changed the same setting since this "
                f"page was opened: {'; '.join(self.clashes)}.",
                "Your answers are kept below. Save again to use them, or open the page anew to drop them.",
                Cause.FILE_CHANGED,
            )


def record_of(questions: Sequence[Question]) -> str:
    """The page carries it, and sends it back with the answers."""
    shown = {one.name: astuple(ShownAnswer(one.label, one.held, one.offered)) for one in questions}
    return json.dumps(shown, ensure_ascii=False, separators=(",", ":"))


def merge(questions: Sequence[Question], record: str, sent: Answers) -> MergedAnswers:
    shown = _read(record)
    changed = {one.name for one in questions if one.name in shown and _is_changed(one, shown[one.name], sent)}
    overtaken = {one.setting for one in questions if one.name in changed and one.sent(sent) != one.held}
    moved = [one for one in questions if one.name in shown and one.held != shown[one.name].held]
    clashing = [one for one in moved if one.setting in overtaken]
    contested = {one.setting for one in clashing}

    answers = {}
    for question in questions:
        then = shown.get(question.name)
        if question.name in changed:
            answers[question.name] = question.typed(sent)
        elif then and (question.setting in contested or then.offered == question.offered):
            answers[question.name] = then.offered
        else:
            answers[question.name] = question.held
        # As a browser sends an empty field.
        answers[question.name] = answers[question.name] or [""]

    clashes = [f"‘{question.label}’ is now {_worded(question)}" for question in clashing]
    for name, then in shown.items():
        if name not in answers and name in sent and _filled(sent[name]) != _filled(then.offered):
            clashes.append(f"‘{then.label}’ is no longer asked")
    declined = {name: shown[name].offered for name in changed if shown[name].offered != shown[name].held}
    return MergedAnswers(answers, clashes, declined)


def _read(record: str) -> Mapping[str, ShownAnswer]:
    try:
        return {name: ShownAnswer(*entry) for name, entry in json.loads(record).items()}
    except (ValueError, TypeError, AttributeError):
        problem = "This page is out of date, so nothing was saved."
        raise InputError(problem, "Make your changes again below.", Cause.FILE_CHANGED) from None


def _is_changed(question: Question, then: ShownAnswer, sent: Answers) -> bool:
    # A browser sends nothing for boxes without a tick, nor for a field that is not asked.
    was_sent = question.name in sent or question.kind in ("flag", "several")
    return was_sent and question.is_asked(sent) and question.sent(sent) != then.offered


def _filled(cells: Sequence[str]) -> list[str]:
    return sorted(cell.strip() for cell in cells if cell.strip())


def _worded(question: Question) -> str:
    values = [question.choices.get(value, value) for value in question.held if value]
    return f"‘{abridged(values, _LISTED)}’" if values else "empty"
