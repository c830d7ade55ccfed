"""The questions about who is held out."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hepatomics.cohort import Cohort
from hepatomics.errors import InputError
from hepatomics.study.schema import Study
from hepatomics.study.split import Split
from hepatomics.web.workspace.editing import REMOVE, Edits
from hepatomics.web.workspace.questions import Answers, Group, Question, about, asked, with_absent
from hepatomics.wording import counted

_METHODS = {
    "none": "None: cross-validation alone",
    "random": "A share of the patients, at random",
    "latest": "The latest patients, as a share",
    "from": "The patients from a date on",
    "column": "As a column of the sheet says",
}
_ALL_BUT_ONE = "all but the largest"
_EXTERNALS = {"none": "None", _ALL_BUT_ONE: "Every centre but the largest", "named": "The centres that I tick"}
_MOST_CENTRES = 100


def split_group(study: Study, cohort: Cohort) -> Group:
    questions = [*_external(study, cohort), *_internal(study, cohort)]
    return Group("Test set", questions, "These patients take no part in any choice, and are scored once.", [("split",)])


def whole_split(split: Split, group: Group, answers: Answers) -> Edits:
    """A study's split replaces its recipe's, so each key of it is written."""
    values = split.model_dump(exclude_defaults=True, exclude={question.key[-1] for question in group.questions})
    values |= {question.key[-1]: question.answer(answers) for question in asked([group], answers)}
    if values.get("others") == _ALL_BUT_ONE:
        values["external"] = _ALL_BUT_ONE
    return {("split", key): values.get(key) or REMOVE for key in Split.model_fields}


def _external(study: Study, cohort: Cohort) -> Iterator[Question]:
    if not (column := study.cohort.centre):
        return
    external = study.split.external
    way = _ALL_BUT_ONE if external == _ALL_BUT_ONE else "named" if external else "none"
    note = "Each is held out whole, as an external test set."
    if not cohort.has(column):
        note += f" The sheet has no column ‘{column}’ yet."
    yield Question(("split", "others"), "External centres", note, "choice", way, _EXTERNALS, required=True)

    counts: Counter[str] = Counter()
    with suppress(InputError):
        counts.update(filter(None, cohort.categories(column)))
    saved = external if way == "named" else ()
    offered = {*saved, *dict(counts.most_common(_MOST_CENTRES))}
    centres = {name: f"{name} ({counted(counts[name], 'row')})" for name in sorted(counts) if name in offered}
    only: dict[str, Any] = {"required": True, "asked_if": ("split.others", "named")}
    yield Question(
        ("split", "external"), "Held-out centres", "", "several", saved, with_absent(centres, *saved), **only
    )


def _internal(study: Study, cohort: Cohort) -> Iterator[Question]:
    split = study.split
    dated = "from" if split.test_from else "latest"
    method = "column" if split.column else dated if split.date else "random" if split.test_share else "none"
    methods = dict(_METHODS)
    if study.cohort.centre:
        methods["none"] = "Only the external centres" if split.external else "External centres alone, if any"
    note = "With few patients, cross-validation alone wastes none."
    yield Question(("split", "method"), "Who is held out", note, "choice", method, methods, required=True)

    def when(key: str, label: str, kind: Any, *methods: str, **more: Any) -> Question:
        if kind == "column":
            saved = cohort.spelling(getattr(split, key))
            more |= {"saved": saved, "choices": with_absent({name: name for name in cohort.columns}, saved)}
        return about(split, ("split", key), label, kind, required=True, asked_if=("split.method", *methods), **more)

    yield when("date", "Date column", "column", "latest", "from")
    yield when("test_share", "Share", "number", "random", "latest", help="Such as 0.3, for three in ten patients.")
    yield when("test_from", "First day", "text", "from")
    yield when("column", "Column", "column", "column")
    yield when("train", "Training value", "text", "column")
