"""From a sheet's raw columns to the variables that a study declares. Training and prediction share `derive`."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from hepatomics.causes import Cause
from hepatomics.clinical import cells, scores
from hepatomics.clinical.units import Floats
from hepatomics.errors import InputError, nearest_match
from hepatomics.study.clinical import Variable
from hepatomics.study.liver_scores import GRADES, QUANTITIES, SCORES

MOST_LEVELS = 20
_GRADED: dict[str, tuple[Callable[..., Floats], Callable[[Floats], Floats]]] = {
    "albi_grade": (scores.albi, scores.albi_grade),
    "child_pugh_class": (scores.child_pugh, scores.child_pugh_class),
}


class ClinicalTable(Protocol):
    def __getitem__(self, name: str, /) -> Any: ...
    def keys(self) -> Iterable[Any]: ...


def resolve(variables: Iterable[Variable], table: ClinicalTable) -> tuple[Variable, ...]:
    """Fill in each variable's label, kind and levels, so that any later table is read in the same way."""
    return tuple(_resolved(variable, table) for variable in variables)


def derive(variables: Iterable[Variable], table: ClinicalTable) -> dict[str, Floats]:
    """One column a variable: a number, its logarithm, or the position of a level. NaN is missing.

    >>> afp = Variable(name="afp", cuts=(400,))
    >>> derive([afp], {"afp": [12, 400, 1210, None]})["afp"].tolist()
    [0.0, 0.0, 1.0, nan]
    """
    return {variable.name: _derived(_resolved(variable, table), table) for variable in variables}


def design_columns(variable: Variable, values: Floats) -> dict[str, Floats]:
    """A resolved variable as a model's inputs: the number, or a 0/1 column for each level but the reference."""
    if variable.kind != "categorical":
        return {f"ln({variable.name})" if variable.log else variable.name: values}
    return {
        f"{variable.name}={level}": np.where(np.isnan(values), np.nan, values == code)
        for code, level in enumerate(variable.levels)
        if level != reference_level(variable)
    }


def are_grades(levels: Sequence[str]) -> bool:
    """Whether levels have an order by their very names, which is the order that they are sorted in.

    >>> are_grades(["0", "A", "B"]), are_grades(["Stage-I", "Stage-IIIC"]), are_grades(["HBV", "HCV"])
    (True, True, False)
    """
    grades = [
        re.fullmatch(r"(.*?)[\W_]*(?<![A-Z])(\d|[IV]{1,3}|[A-E])[A-Da-d]?\d?|([A-Z]+)[\W_]*\d[a-dA-D]?", level)
        for level in levels
    ]
    return all(grades) and len({grade[1] or grade[3] or "" for grade in grades if grade}) == 1


def reference_level(variable: Variable) -> str | None:
    return variable.reference or next(iter(variable.levels), None)


def _resolved(variable: Variable, table: ClinicalTable) -> Variable:
    levels = variable.levels
    if variable.cuts:
        levels = levels or _ranges(variable)
    elif not levels and variable.kind != "numeric" and not variable.log:
        levels = SCORES[variable.score].levels if variable.score else _levels_seen(variable, table)
    reference = variable.reference
    if reference is not None:
        if (at := cells.position(reference, [(level,) for level in levels])) is None:
            problem = f"'{variable.name}' has no level '{reference}' to be the reference."
            raise InputError(problem, nearest_match(reference, levels), Cause.UNKNOWN_LEVEL)
        reference = levels[at]
    kind = "categorical" if levels else "numeric"
    return variable.model_copy(update={"label": variable.title, "kind": kind, "levels": levels, "reference": reference})


def _ranges(variable: Variable) -> tuple[str, ...]:
    cuts = [f"{cut:.15g}" for cut in variable.cuts]
    if variable.at_cut == "below":
        return (f"≤{cuts[0]}", *(f">{low} to {high}" for low, high in pairwise(cuts)), f">{cuts[-1]}")
    return (f"<{cuts[0]}", *(f"{low} to <{high}" for low, high in pairwise(cuts)), f"≥{cuts[-1]}")


def _levels_seen(variable: Variable, table: ClinicalTable) -> tuple[str, ...]:
    """None for a column of numbers, unless they are only 0 and 1 or are declared to be categories."""
    seen = dict.fromkeys(cells.words(column_named(table, variable.inputs[0]), variable.coding))
    spellings = {cells.key(word): word for word in reversed(seen) if word}
    spellings.pop("", None)
    numbers = [cells.as_number(word) for word in spellings]
    if not (variable.kind or variable.reference):
        mostly_numbers = sum(number is not None for number in numbers) > max(5, len(numbers) / 2)
        if mostly_numbers or (None not in numbers and set(numbers) != {0, 1}):
            return ()
    if len(spellings) > MOST_LEVELS:
        problem = f"'{variable.name}' has {len(spellings)} different values; a category can have {MOST_LEVELS}."
        raise InputError(problem, "Merge them into fewer groups, or leave the variable out.", Cause.TOO_MANY_LEVELS)
    meanings = [cells.key(meaning) for meaning in variable.coding.values()]

    def order(word: str) -> tuple[int, bool, float, str]:
        number = cells.as_number(word)
        coded = meanings.index(word) if word in meanings else len(meanings)
        return coded, number is None and cells.truth(word) != 0, number or 0, word

    return tuple(spellings[word] for word in sorted(spellings, key=order))


def _derived(variable: Variable, table: ClinicalTable) -> Floats:
    is_category = variable.levels and not variable.cuts
    if variable.score:
        values = _score(variable, variable.score, table)
        if is_category and (names := SCORES[variable.score].levels):
            first = 1 if variable.score in _GRADED else 0
            return _positions(variable, ["" if np.isnan(value) else names[int(value) - first] for value in values])
        if is_category:
            return _positions(variable, cells.words(values, {}))
    elif is_category:
        return _positions(variable, cells.words(column_named(table, variable.inputs[0]), variable.coding))
    else:
        values = cells.numbers(column_named(table, variable.inputs[0]), variable.inputs[0], variable.coding)
    if variable.cuts:
        group = np.searchsorted(variable.cuts, values, side="left" if variable.at_cut == "below" else "right")
        return np.where(np.isnan(values), np.nan, group)
    if variable.log and (values <= 0).any():
        problem = f"'{variable.name}' has the value {values[values <= 0][0]:g}, which has no logarithm."
        raise InputError(
            problem, "Write the laboratory's lower limit instead, or remove 'log'.", Cause.IMPLAUSIBLE_VALUE
        )
    return np.log(values) if variable.log else values


def _positions(variable: Variable, words: list[str]) -> Floats:
    remedy = "Correct the value, or leave the cell empty."
    return cells.positions(words, [(level,) for level in variable.levels], variable.name, remedy)


def _score(variable: Variable, score: str, table: ClinicalTable) -> Floats:
    arguments: dict[str, Any] = {}
    for name, source in variable.sources.items():
        column = source.column or name
        given = column_named(table, column) if source.value is None else [source.value]
        if name in GRADES:
            arguments[name] = cells.words(given, source.coding)
        else:
            arguments[name] = cells.numbers(given, column, source.coding)
            if QUANTITIES[name].units:
                arguments[f"{name}_unit"] = source.unit
    formula, grading = _GRADED.get(score) or (getattr(scores, score), None)
    try:
        values = formula(**arguments)
    except InputError as error:
        columns = ", ".join(f"'{column}'" for column in variable.inputs)
        raise replace(error, problem=f"For '{variable.name}', from the columns {columns}: {error.problem}") from None
    # Rounded, so that a ratio of 1 - 0.7 lies exactly on a cut at 0.3.
    return np.asarray(grading(values) if grading else values, dtype=np.float64).round(12)


def column_named(table: ClinicalTable, name: str) -> Any:
    """In any letter case."""
    try:
        return table[name]
    except KeyError:
        known = {str(column).casefold(): column for column in table.keys()}  # noqa: SIM118
    if name.casefold() not in known:
        raise InputError(
            f"There is no column '{name}'.", nearest_match(name, map(str, known.values())), Cause.UNKNOWN_COLUMN
        )
    return table[known[name.casefold()]]
