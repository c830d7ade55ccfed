"""Stepwise selection by Akaike's criterion."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from hepatomics.stats.regression import Regression


@dataclass(frozen=True)
class Stepwise:
    """`steps` read like "- age" and "+ stage"."""

    kept: tuple[str, ...]
    steps: tuple[str, ...]


def stepwise(
    fit: Callable[[list[int]], Regression],
    terms: Mapping[str, Sequence[int]],
    direction: Literal["backward", "forward", "both"] = "backward",
) -> Stepwise:
    """Drop or add the term that lowers the AIC most, until none does. "both" starts from the full model.

    `terms` gives each variable's columns, so a factor comes and goes whole. `fit` fits a list of columns, and must
    use the same rows for every list.
    """

    def aic(names: set[str]) -> float:
        return fit([column for name, columns in terms.items() if name in names for column in columns]).aic

    kept = set() if direction == "forward" else set(terms)
    steps = []
    lowest = aic(kept)
    while moves := [name for name in terms if direction == "both" or (name in kept) == (direction == "backward")]:
        after = {name: aic(kept ^ {name}) for name in moves}
        # Between equals the later term moves, so a copy of an earlier column is the one to go.
        best = min(reversed(moves), key=lambda name: round(after[name], 7))
        if not after[best] < lowest + (1e-7 if best in kept else -1e-7):
            break
        steps.append(f"{'-' if best in kept else '+'} {best}")
        lowest = after[best]
        kept ^= {best}
    return Stepwise(tuple(name for name in terms if name in kept), tuple(steps))
