"""Stacked files that write the same categories in different words."""

from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.cohort.categories import key, reads_as_outcome
from hepatomics.cohort.numbers import is_missing
from hepatomics.cohort.parts import WholeColumn
from hepatomics.errors import InputError
from hepatomics.wording import listed

_MOST_CATEGORIES = 8
_COMMON_SHARE = 0.1
_COMMON_COUNT = 4


def require_one_coding(column: WholeColumn, named: Collection[object] = ()) -> None:
    """Files differ if each has a common value that the other lacks, unless the study has `named` one of each."""
    counts: dict[Path, Counter[str]] = defaultdict(Counter)
    for piece in column.pieces:
        if piece.sheet.stack:
            counts[piece.sheet.path].update(key(cell) for cell in piece.cells if not is_missing(cell))
    if any(len(own) > _MOST_CATEGORIES for own in counts.values()) or reads_as_outcome(column.cells):
        return
    known = {key(str(value)) for value in named}
    for file, own in counts.items():
        for other_file, other in counts.items():
            only_here = _common(own) - other.keys()
            only_there = _common(other) - own.keys()
            is_explained = known & only_here and known & only_there
            if only_here and only_there and len(own) > 1 and not is_explained:
                raise InputError(
                    f"In column '{column.name}', this file has {_quoted(only_here)} where {other_file.name} has "
                    f"{_quoted(only_there)}, so they seem to be coded differently.",
                    "Write the same values in all files, or name each file's own values in the study.",
                    Cause.UNKNOWN_LEVEL,
                    file,
                )


def _common(counts: Counter[str]) -> set[str]:
    return {value for value, count in counts.items() if count >= max(_COMMON_COUNT, _COMMON_SHARE * counts.total())}


def _quoted(values: Collection[str]) -> str:
    return listed(f"{value!r:.30}" for value in sorted(values))
