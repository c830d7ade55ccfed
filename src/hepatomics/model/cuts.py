"""From a threshold's rule to its cuts, and from cuts to what a patient is called."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.model.archive import Floats
from hepatomics.study.threshold import ThresholdRule

_SIGNS = {"from": "≥", ">=": "≥", "≥": "≥", "up to": "≤", "<=": "≤", "≤": "≤"}
_SIGNS |= {"above": ">", ">": ">", "below": "<", "<": "<"}
_OPPOSITES = {"≥": "<", ">": "≤", "≤": ">", "<": "≥"}


@dataclass(frozen=True)
class ValueCuts:
    """Cuts on a column itself. It is positive where `direction` × its number, or its level's position, reaches one."""

    direction: Literal[1, -1]
    rule_out: float
    rule_in: float
    negative_if: str
    positive_if: str
    value: float | None
    """The last cut as it was typed, if the column has numbers."""

    @classmethod
    def of(cls, words: Sequence[str], name: str, levels: Sequence[str] = ()) -> Self:
        """
        >>> cuts = ValueCuts.of(["LR-3", "above LR-4"], "LI-RADS", ["LR-2", "LR-3", "LR-4", "LR-5"])
        >>> cuts.negative_if, cuts.positive_if
        ('< LR-3', '> LR-4')
        """
        first = _Cut.read(words[0], name, levels)
        last = _Cut.read(words[-1], name, levels)
        if len(words) > 1 and (first.direction != last.direction or first.reached_at >= last.reached_at):
            problem = f"The two cuts of '{name}' leave no grey zone."
            raise InputError(problem, "Give first the one that more patients reach.", Cause.INVALID_SETTING)
        negative_if = f"{_OPPOSITES[first.sign]} {first.text}"
        positive_if = f"{last.sign} {last.text}"
        if any(level.startswith(tuple(_OPPOSITES)) for level in levels):
            # A level such as '>2' cannot take a second sign, so the levels are listed.
            negative_if = first.listing(levels, reached=False) or negative_if
            positive_if = last.listing(levels, reached=True) or positive_if
        value = None if levels else last.place
        return cls(last.direction, first.reached_at, last.reached_at, negative_if, positive_if, value)


@dataclass(frozen=True)
class _Cut:
    sign: str
    text: str
    place: float

    @classmethod
    def read(cls, word: str, name: str, levels: Sequence[str]) -> Self:
        places = {level.casefold(): place for place, level in enumerate(levels)}
        sign = "≥"
        text = word
        if word.casefold() not in places and (typed := re.fullmatch(f"(?i)({'|'.join(_SIGNS)}) *(.+)", word)):
            sign = _SIGNS[typed[1].casefold()]
            text = typed[2]
        if (place := places.get(text.casefold())) is not None:
            return cls(sign, levels[place], place)
        if not levels and re.fullmatch(r"[-−]?\d*\.?\d+(e-?\d+)?", text):
            return cls(sign, text, float(text.replace("−", "-")))
        remedy = f"Write one of: {', '.join(levels)}." if levels else "Write a number, such as 2.5 or 'below 100'."
        raise InputError(f"The threshold {word!r:.60} is not a value of '{name}'.", remedy, Cause.INVALID_SETTING)

    def listing(self, levels: Sequence[str], reached: bool) -> str:
        sides = self.direction * np.arange(len(levels)) >= self.reached_at
        return " or ".join(level for level, side in zip(levels, sides, strict=True) if side == reached)

    @property
    def direction(self) -> Literal[1, -1]:
        return 1 if self.sign in "≥>" else -1

    @property
    def reached_at(self) -> float:
        place = float(self.direction * self.place)
        return place if self.sign in "≥≤" else math.nextafter(place, math.inf)


def choose_cuts(rule: ThresholdRule, y: Floats, score: Floats, weights: Floats) -> tuple[float, float]:
    """The rule-out and the rule-in cut, which are the same for a rule of one cut. NaN without both outcomes."""
    from hepatomics import stats

    if rule.risks:
        return rule.risks[0], rule.risks[-1]
    if rule.sensitivity and rule.specificity:
        return stats.triage_thresholds(y, score, rule.sensitivity, rule.specificity, weights)
    if rule.sensitivity:
        cut = stats.sensitivity_threshold(y, score, rule.sensitivity, weights)
    elif rule.specificity:
        cut = stats.specificity_threshold(y, score, rule.specificity, weights)
    else:
        cut = stats.youden_threshold(y, score, weights)
    return cut, cut


def calls(values: Floats, rule_out: float | None, threshold: float) -> list[str]:
    """
    >>> calls(np.array([0.1, 0.2, 0.5, np.nan]), 0.2, 0.5)
    ['ruled out', 'grey zone', 'ruled in', '']
    """
    if rule_out is None:
        called = np.where(values >= threshold, "positive", "negative")
    else:
        called = np.select([values >= threshold, values >= rule_out], ["ruled in", "grey zone"], "ruled out")
    return list(np.where(np.isnan(values), "", called).tolist())
