"""How a clinical variable enters a model, chosen on one set of training rows: its scale, or its merged levels."""

from dataclasses import dataclass

import numpy as np

from hepatomics import clinical, stats
from hepatomics.learning.target import Target
from hepatomics.model import Term
from hepatomics.model.archive import Floats, Integers
from hepatomics.study.clinical import Variable

FEWEST_IN_A_LEVEL = 5
_RARE_SHARE = 0.1
# The logarithm is the likelier scale, so the raw one has to fit clearly better.
_LOG_LIKELIHOOD_FOR_RAW = 2.0


@dataclass(frozen=True)
class Encoding:
    terms: tuple[Term, ...]
    notes: tuple[str, ...] = ()


def encode(variable: Variable, values: Floats, target: Target, *, ordered: bool, alone: bool) -> Encoding:
    """`values` are numbers, or the positions of levels. A variable stands `alone` in a comparator."""
    plain = tuple(Term(name, "variable", variable.name) for name in clinical.design_columns(variable, np.empty(0)))
    if not variable.levels:
        return Encoding(_on_fitting_scale(variable, values, target) or plain)
    if alone and len(variable.levels) <= 2:
        return Encoding(plain)
    if alone and ordered:
        ranks = tuple(map(float, range(len(variable.levels))))
        return Encoding((Term(f"{variable.name} (rank)", "variable", variable.name, by_level=ranks),))
    return _with_rare_levels_merged(variable, values, target.patients, ordered)


def _on_fitting_scale(variable: Variable, values: Floats, target: Target) -> tuple[Term, ...]:
    """The logarithm, if the study leaves the scale open and the variable calls for it."""
    floor = stats.log_floor(values)
    if variable.log is not None or floor is None:
        return ()
    term = Term(f"ln({variable.name})", "variable", variable.name, floor=floor)
    raw = target.regress(values[:, None], firth=False)
    logged = target.regress(term.of_variable(values)[:, None], firth=False)
    rows_a_patient = len(values) / len(np.unique(target.patients))
    return () if (raw.loglik - logged.loglik) / rows_a_patient > _LOG_LIKELIHOOD_FOR_RAW else (term,)


def stand_in(variable: Variable, level: str, values: Floats, patients: Integers, *, ordered: bool) -> str | None:
    """The level that is taken for one which none of these patients has."""
    counts, groups = _counts_and_groups(variable, values, patients, ordered)
    own = next((group for group in groups if variable.levels.index(level) in group), None)
    return variable.levels[max(own, key=counts.__getitem__)] if own else clinical.reference_level(variable)


def _counts_and_groups(
    variable: Variable, values: Floats, patients: Integers, ordered: bool
) -> tuple[list[int], list[list[int]]]:
    counts = [len(np.unique(patients[values == code])) for code in range(len(variable.levels))]
    return counts, _groups(counts, ordered or clinical.are_grades(variable.levels))


def _with_rare_levels_merged(variable: Variable, values: Floats, patients: Integers, ordered: bool) -> Encoding:
    levels = variable.levels
    counts, groups = _counts_and_groups(variable, values, patients, ordered)
    terms = []
    notes = []
    for group in groups:
        names = [levels[code] for code in group]
        if sum(counts[code] > 0 for code in group) > 1:
            notes.append(_merging_note(variable, names, is_all=len(groups) == 1))
        if clinical.reference_level(variable) in names:
            continue
        by_level = tuple(float(code in group) for code in range(len(levels))) if len(group) > 1 else ()
        terms.append(Term(f"{variable.name}={' or '.join(names)}", "variable", variable.name, by_level=by_level))
    return Encoding(tuple(terms), tuple(notes))


def _groups(counts: list[int], ordered: bool) -> list[list[int]]:
    """A rare level joins the smaller of its neighbours or, where levels have no order, the commonest level.

    >>> _groups([2, 30, 40, 20, 1], ordered=True), _groups([2, 30, 40, 20, 1], ordered=False)
    ([[0, 1], [2], [3, 4]], [[1], [0, 2, 4], [3]])
    """

    def size(group: list[int]) -> int:
        return sum(counts[code] for code in group)

    # Without an order, a level that only test patients have must not change the model.
    groups = [[code] for code, count in enumerate(counts) if count or ordered]
    fewest = min(FEWEST_IN_A_LEVEL, _RARE_SHARE * sum(counts))
    while len(groups) > 1 and size(rarest := min(groups, key=size)) < fewest:
        place = groups.index(rarest)
        groups.remove(rarest)
        neighbours = groups[max(place - 1, 0) : place + 1]
        host = min(neighbours, key=size) if ordered else max(groups, key=size)
        host[:] = sorted(host + rarest)
    return groups


def _merging_note(variable: Variable, names: list[str], is_all: bool) -> str:
    if is_all:
        return f"Nearly all training patients have the same '{variable.name}', so it was left out."
    return f"The levels {', '.join(names)} of '{variable.name}' were merged, since some have few training patients."
