"""The arithmetic of a model, from its inputs' values to a probability."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.model.archive import Floats, require
from hepatomics.model.preparation import Harmonisation, Scaling
from hepatomics.model.scorers import Scorer, SupportVectors
from hepatomics.model.table import CENTRE, REGION_SIZE, InputTable, numbers, require_columns

Link = Literal["logistic", "cox"]


@dataclass(frozen=True)
class Term:
    """One input: a feature, the logarithm of the size, a clinical variable or one level of it, or a model's score."""

    name: str
    kind: Literal["feature", "size", "variable", "score"]
    variable: str | None = None
    floor: Annotated[float | None, Field(exclude_if=lambda floor: floor is None)] = None
    """For a number whose logarithm training chose: a lower value, such as 0, counts as this one."""
    by_level: Annotated[tuple[float, ...], Field(exclude_if=lambda values: not values)] = ()
    """For merged or ranked levels: the term's value at each level of the variable."""

    @property
    def is_recoded(self) -> bool:
        return self.floor is not None or bool(self.by_level)

    def of_variable(self, values: Floats) -> Floats:
        """A recoded term, from its variable's numbers or positions of levels."""
        if self.floor is not None:
            return np.log(np.maximum(values, self.floor))
        return np.where(np.isnan(values), np.nan, np.array(self.by_level)[np.nan_to_num(values).astype(np.intp)])


@dataclass(frozen=True)
class Inputs:
    """Features, size and centre by column; clinical values by variable, and by level."""

    table: InputTable
    clinical: InputTable
    rows: int

    def values(self, terms: tuple[Term, ...]) -> Floats:
        """Rows × terms, with NaN for a score."""
        x = np.full((self.rows, len(terms)), np.nan)
        for kind, source in (("feature", self.table), ("variable", self.clinical)):
            if places := [index for index, term in enumerate(terms) if term.kind == kind]:
                own = [terms[index] for index in places]
                names = [str(term.variable) if term.is_recoded else term.name for term in own]
                x[:, places] = numbers(source, names, self.rows)
        for index, term in enumerate(terms):
            if term.is_recoded:
                x[:, index] = term.of_variable(x[:, index])
        if places := [index for index, term in enumerate(terms) if term.kind == "size"]:
            size = numbers(self.table, [REGION_SIZE], self.rows)
            x[:, places] = np.log(np.where(size > 0, size, np.nan))
        return x


def to_probability(score: Floats, link: Link) -> Floats:
    """A score is the log-odds of the event or, for a Cox model, the log of its cumulative hazard at the horizon."""
    held = np.clip(score, -700, 700)
    probability: Floats = 1 / (1 + np.exp(-held)) if link == "logistic" else -np.expm1(-np.exp(held))
    return probability


@dataclass(frozen=True, eq=False)
class Predictor:
    terms: tuple[Term, ...]
    """The features come first."""
    scaling: Scaling
    scorer: Scorer
    link: Link = "logistic"
    harmonisation: Harmonisation | None = None
    base: "Predictor | None" = None
    """What gives the term of kind `score`."""

    @cached_property
    def _features(self) -> int:
        return sum(term.kind == "feature" for term in self.terms)

    @property
    def chain(self) -> tuple["Predictor", ...]:
        return (self.base, self) if self.base else (self,)

    @property
    def holds_training_rows(self) -> bool:
        return isinstance(self.scorer, SupportVectors) or self.scaling.neighbours is not None

    def without_neighbours(self) -> "Predictor":
        """They are patients' values, and serve only to fill gaps."""
        base = self.base and self.base.without_neighbours()
        return replace(self, scaling=replace(self.scaling, neighbours=None), base=base)

    def values(self, inputs: Inputs) -> Floats:
        """Rows × terms in their own units, harmonised, with NaN where a value is missing."""
        x = inputs.values(self.terms)
        if self.harmonisation:
            require_columns(inputs.table, [CENTRE], "The model harmonises centres, so name each row's centre.")
            x[:, : self._features] = self.harmonisation.apply(x[:, : self._features], inputs.table[CENTRE])
        if self.base:
            x[:, [term.kind == "score" for term in self.terms]] = self.base.score(inputs)[:, None]
        return x

    def standardised(self, inputs: Inputs) -> Floats:
        z = self.scaling.standardise(self.values(inputs))
        if np.isnan(z).any():
            row, column = np.argwhere(np.isnan(z))[0]
            problem = f"Row {row + 1} has no value for '{self.terms[column].name}', and the formula cannot do without."
            raise InputError(problem, "Fill it in, or leave the row out.", Cause.MISSING_VALUE)
        return z

    def score(self, inputs: Inputs) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            score = self.scorer.score(self.standardised(inputs))
        if len(rows := np.flatnonzero(~np.isfinite(score))):
            problem = f"The values in row {rows[0] + 1} are too large for the model to score."
            raise InputError(problem, "Check them, and the model's file.", Cause.IMPLAUSIBLE_VALUE)
        return score

    def predict(self, inputs: Inputs) -> Floats:
        return to_probability(self.score(inputs), self.link)

    def with_centres(self, inputs: Inputs) -> "Predictor":
        harmonisation = self.harmonisation
        if harmonisation:
            require_columns(inputs.table, [CENTRE])
            harmonisation = harmonisation.with_centres(
                inputs.values(self.terms[: self._features]), inputs.table[CENTRE]
            )
        return replace(self, harmonisation=harmonisation, base=self.base and self.base.with_centres(inputs))

    def check(self) -> None:
        kinds = [term.kind for term in self.terms]
        require("feature" not in kinds[self._features :], "its inputs are out of order")
        require(kinds.count("score") == (self.base is not None), "the score that it builds on is missing")
        require(abs(self.scorer.intercept) < 1e155, "its intercept is impossible")
        self.scaling.check(len(kinds), self._features)
        self.scorer.check(len(kinds))
        if self.harmonisation:
            require(self._features, "it has no features to harmonise")
            self.harmonisation.check(self._features)
        if self.base:
            require(self.base.base is None, "its scores are nested too deeply")
            self.base.check()
