"""What a sheet's columns hold, and which of them a study probably means."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hepatomics.cohort import Cohort
from hepatomics.cohort.categories import categories, reads_as_outcome
from hepatomics.cohort.guessing import meanings_of
from hepatomics.cohort.identifiers import is_feature_name
from hepatomics.cohort.numbers import is_missing
from hepatomics.cohort.sheet import folded
from hepatomics.errors import InputError
from hepatomics.readers.formats import format_by_name

_FEW = 8
_SPELLINGS = 5
_SHOWN = 3
_ALIKE = 0.85
_SYNONYMS = {
    "patient": r"(pat(ient)?|subject|participant)_?(id|no|number|code)?|p_?id|mrn|id|identifier",
    "outcome": r"outcome|label|class|target|event|status|diagnosis|malignan(t|cy)|mvi|vetc|recurrence|phlf|y",
    "centre": r"cent(re|er)|site|hospital|institution",
    "sex": r"gender",
    "platelets": r"plt|platelet(_count)?",
    "bilirubin": r"t_?bili?|total_bilirubin",
    "albumin": r"alb",
    "creatinine": r"cr|crea",
    "date": r".*_date|date_.*",
}


@dataclass(frozen=True)
class ColumnFacts:
    """`levels` are the values of a column that has few, the commonest first."""

    preview: str
    levels: tuple[str, ...]
    is_yes_or_no: bool
    has_paths: bool


def column_facts(cohort: Cohort) -> dict[str, ColumnFacts]:
    return {column: _facts_of(cohort, column) for column in cohort.columns}


def _facts_of(cohort: Cohort, column: str) -> ColumnFacts:
    try:
        cells = cohort.text(column)
    except InputError as error:
        return ColumnFacts(error.problem, (), is_yes_or_no=False, has_paths=False)
    if len(set(cells)) <= _FEW * _SPELLINGS:
        counts = Counter(categories(cells))
    else:
        # Uniting spellings is slow, and would still leave many values.
        counts = Counter(cell if cell[-1:].isdigit() or not is_missing(cell) else "" for cell in cells)
    blank = counts.pop("", 0)
    is_few = len(counts) <= _FEW
    first = list(counts)[:_SHOWN]
    has_paths = bool(first) and all(map(_looks_like_a_path, first))
    if has_paths:
        values = [first[0], "…"]
    elif is_few:
        values = [f"{value:.40} ({count:,})" for value, count in counts.most_common()]
    else:
        values = [*first, "…"]
    parts = [", ".join(f"{value:.60}" for value in values), f"{blank:,} blank" if blank else ""]
    return ColumnFacts(
        preview=" · ".join(filter(None, parts)),
        levels=tuple(value for value, _ in counts.most_common()) if is_few else (),
        is_yes_or_no=is_few and reads_as_outcome(list(counts)),
        has_paths=has_paths,
    )


def _looks_like_a_path(cell: str) -> bool:
    return not cell.lstrip("-").replace(".", "").isdigit() and bool(
        format_by_name(Path(cell)) or re.search(r"(?i)\.dcm$|[a-z]{3}.*[/\\]\w", cell)
    )


class Guesser:
    """Each column is offered once, and none that the study already names."""

    def __init__(self, facts: dict[str, ColumnFacts], taken: Iterable[str]) -> None:
        names = set(map(folded, taken))
        self._folded = {column: folded(column) for column in facts if not is_feature_name(column)}
        self._spare = {column: facts[column] for column, name in self._folded.items() if name not in names}

    def file(self, *names: str) -> str | None:
        """By what the words mean, so that `arterial_scan` passes for `ap_image`."""
        paths = [column for column, facts in self._spare.items() if facts.has_paths]
        for name in names:
            if fitting := [column for column in paths if _meaning(column) == _meaning(name)]:
                return self._take(fitting)
        return None

    def of_phase(self, phase: str, name: str) -> str | None:
        """A file that is this phase's own, such as `ap_liver` beside `hbp_liver`."""
        return self.file(f"{phase} {name}") if _meaning(phase) else None

    def value(self, *names: str) -> str | None:
        columns = {self._folded[column]: column for column, facts in self._spare.items() if not facts.has_paths}
        for name in map(folded, names):
            # A unit or a remark may follow the name, as in "AFP (ng/mL)".
            words = re.compile(rf"({re.escape(name)}|{_SYNONYMS.get(name, '$^')})(_?[(\[].*)?")
            fitting = list(filter(words.fullmatch, columns))
            if fitting := fitting or difflib.get_close_matches(name, columns, 1, _ALIKE):
                return self._take([columns[column] for column in fitting])
        return None

    def only_yes_or_no(self) -> str | None:
        return self._take([name for name, facts in self._spare.items() if facts.is_yes_or_no and facts.levels[1:]])

    def _take(self, fitting: list[str]) -> str | None:
        """Between several the user has to choose."""
        if len(fitting) != 1:
            return None
        del self._spare[fitting[0]]
        return fitting[0]


def _meaning(name: str) -> set[str]:
    meanings = meanings_of(name) - {"image"}
    return meanings - {"mask"} if meanings & {"liver", "vessel", "second"} else meanings
