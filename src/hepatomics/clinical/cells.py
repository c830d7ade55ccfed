"""A column's values as numbers, or as positions among named levels."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hepatomics.causes import Cause
from hepatomics.clinical.units import Floats
from hepatomics.errors import InputError
from hepatomics.study.liver_scores import GRADES, YES_OR_NO

_TRUTH = {word: float(truth) for truth, words in enumerate(YES_OR_NO) for word in words}


def text(cell: Any) -> str:
    """Blank where missing. 2.0 and 2 read the same, since a column with gaps holds floats."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else "no"
    try:
        return "" if np.isnan(number := float(cell)) else f"{number:.15g}"
    except TypeError:
        return ""


def key(word: str) -> str:
    folded = " ".join(unicodedata.normalize("NFKC", word).casefold().replace("–", "-").split())
    return folded if (number := as_number(folded)) is None else text(number)


def as_number(word: str) -> float | None:
    try:
        return float(word)
    except ValueError:
        return None


def truth(word: str) -> float | None:
    return _TRUTH.get(key(word))


def words(column: Any, coding: Mapping[str, str]) -> list[str]:
    """Each cell as text, with codes replaced by their meaning."""
    cells = [text(cell) for cell in np.asarray(column, dtype=object).ravel()]
    codes = [(code,) for code in coding]
    meanings = list(coding.values())
    decoded = {cell: cell if (at := position(cell, codes)) is None else meanings[at] for cell in set(cells)}
    return [decoded[cell] for cell in cells]


def numbers(column: Any, name: str, coding: Mapping[str, str]) -> Floats:
    if not coding and np.asarray(column).dtype.kind in "biuf":
        values = np.array(column, dtype=np.float64).ravel()
    else:
        cells = words(column, coding)
        read = {cell: as_number(cell or "nan") for cell in dict.fromkeys(cells)}
        if None in read.values() and all(truth(cell) is not None for cell in read if cell):
            read = {cell: truth(cell) if cell else np.nan for cell in read}
        if wrong := [cell for cell, number in read.items() if number is None]:
            problem = f"The column '{name}' holds {wrong[0]!r:.60}, which is not a number."
            raise InputError(problem, "Correct it, and leave unknown values empty.", Cause.NOT_A_NUMBER)
        values = np.array([read[cell] for cell in cells], dtype=np.float64)
    return np.where(np.isinf(values), np.nan, values)


def position(cell: str, levels: Sequence[Sequence[str]]) -> int | None:
    """The level that has this word. Among levels that all mean yes or no, 1, 'yes' and 'true' are the same."""
    for at, spellings in enumerate(levels):
        if key(cell) in map(key, spellings):
            return at
    truths = [truth(spellings[0]) for spellings in levels]
    return truths.index(truth(cell)) if None not in truths and truth(cell) in truths else None


def positions(cells: Sequence[str], levels: Sequence[Sequence[str]], name: str, remedy: str) -> Floats:
    found = {cell: position(cell, levels) if cell else np.nan for cell in dict.fromkeys(cells)}
    if wrong := [cell for cell, at in found.items() if at is None]:
        known = ", ".join(spellings[0] for spellings in levels)
        raise InputError(
            f"'{name}' has the value {wrong[0]!r:.60}, which is none of: {known}.", remedy, Cause.UNKNOWN_LEVEL
        )
    return np.array([found[cell] for cell in cells], dtype=np.float64)


def grade(name: str, values: Any) -> Floats:
    """From 0 for the lowest.

    >>> grade("ascites", ["None", "mild", "severe", ""]).tolist()
    [0.0, 1.0, 2.0, nan]
    """
    remedy = f"Write such words, or say what the codes mean, as in coding: {{1: {GRADES[name][1][0]}}}."
    return positions(words(values, {}), GRADES[name], name, remedy).reshape(np.shape(values))
