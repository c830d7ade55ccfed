"""A liver score that its known inputs do not settle is imputed, but never with a value that they rule out."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from hepatomics import clinical
from hepatomics.model.archive import Floats
from hepatomics.model.table import InputTable
from hepatomics.study.clinical import Variable


class VariableTerm(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def variable(self) -> str | None: ...
    @property
    def floor(self) -> float | None: ...
    @property
    def by_level(self) -> tuple[float, ...]: ...


def _range_key(variable: str | None) -> str:
    return f"{variable}\0range"


def _levels_key(variable: str | None) -> str:
    return f"{variable}\0levels"


def _level_key(term: str) -> str:
    return f"{term}\0level"


def allowed_columns(variable: Variable, values: Floats, table: InputTable) -> dict[str, Floats]:
    """For a score with gaps, what each row's inputs allow: rows × (lowest, highest), or rows × levels of 0 and 1."""
    if not variable.score or not np.isnan(values).any():
        return {}
    allowed = clinical.allowed_values(variable, table)
    if not variable.levels:
        return {_range_key(variable.name): allowed}
    by_term = clinical.design_columns(variable, np.arange(len(variable.levels), dtype=np.float64))
    return {_levels_key(variable.name): allowed} | {_level_key(name): allowed @ own for name, own in by_term.items()}


def allowed_of(variable: str | None, columns: InputTable) -> Floats | None:
    return next((columns[key] for key in (_range_key(variable), _levels_key(variable)) if key in columns), None)


def with_scores_imputed(x: Floats, terms: Sequence[VariableTerm], fill: Floats, columns: InputTable) -> Floats:
    """`x` is rows × terms, and `fill` what each term is imputed with when nothing is known. Other gaps stay."""
    for variable in dict.fromkeys(term.variable for term in terms if term.variable):
        if (allowed := allowed_of(variable, columns)) is None:
            continue
        places = [place for place, term in enumerate(terms) if term.variable == variable]
        own = [terms[place] for place in places]
        if _range_key(variable) in columns:
            imputed = _nearest(allowed, own[0], fill[places])
        elif max(own[0].by_level, default=0) > 1:
            ranks = np.where(allowed > 0, own[0].by_level, np.nan)
            imputed = np.clip(fill[places], np.nanmin(ranks, axis=1)[:, None], np.nanmax(ranks, axis=1)[:, None])
        else:
            counts = [allowed @ term.by_level if term.by_level else columns[_level_key(term.name)] for term in own]
            imputed = _shares(np.column_stack(counts), allowed.sum(axis=1), fill[places])
        x = x.copy()
        x[:, places] = np.where(np.isnan(x[:, places]), imputed, x[:, places])
    return x


def _nearest(ends: Floats, term: VariableTerm, fill: Floats) -> Floats:
    if term.floor is not None:
        ends = np.log(np.maximum(ends, term.floor))
    return np.clip(fill, ends[:, :1], ends[:, 1:])


def _shares(counts: Floats, total: Floats, fill: Floats) -> Floats:
    """The training shares among the levels that are left. `counts` are of those in each term, `total` of all."""
    # The last group is of the levels that have no term, such as the reference.
    is_left = np.column_stack([counts, total - counts.sum(axis=1)]) > 0
    # Levels that are left share equally where training had none of them.
    weights = is_left * np.maximum(np.append(fill, 1 - fill.sum()), 1e-300)
    shares: Floats = (weights / weights.sum(axis=1, keepdims=True))[:, :-1]
    is_known = is_left.sum(axis=1, keepdims=True) == 1
    nothing_ruled_out = is_left.all(axis=1, keepdims=True)
    return np.where(is_known, is_left[:, :-1], np.where(nothing_ruled_out, fill, shares))
