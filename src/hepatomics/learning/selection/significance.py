"""Stepwise selection by p-values, as clinical papers do it."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

PValues = Callable[[Sequence[str]], Mapping[str, float]]


def stepwise_by_p(
    p_values: PValues, names: Sequence[str], direction: Literal["backward", "forward", "both"], limit: float
) -> tuple[str, ...]:
    """Drop the least significant variable, or else add the most significant, until neither is left to do.

    `p_values` tests each of some variables in the model of them all. "both" starts from the full model.
    """
    kept = [] if direction == "forward" else list(names)
    # A variable that enters can push another out and then go itself, so no model is entered twice.
    visited: set[frozenset[str]] = set()
    while True:
        visited.add(frozenset(kept))
        if direction != "forward" and (weakest := _weakest(p_values, kept, limit)):
            kept.remove(weakest)
            continue
        waiting = [name for name in names if name not in kept and frozenset([*kept, name]) not in visited]
        if direction == "backward" or not (strongest := _strongest(p_values, kept, waiting, limit)):
            return tuple(name for name in names if name in kept)
        kept.append(strongest)


def _weakest(p_values: PValues, kept: Sequence[str], limit: float) -> str | None:
    """A variable without a p-value adds nothing to the others, and goes first."""
    if not kept:
        return None
    found = {name: math.inf if math.isnan(p) else p for name, p in p_values(kept).items()}
    name = max(reversed(kept), key=found.__getitem__)
    return name if found[name] >= limit else None


def _strongest(p_values: PValues, kept: Sequence[str], waiting: Sequence[str], limit: float) -> str | None:
    found = {name: p_values([*kept, name])[name] for name in waiting}
    # Beside a total volume, the resected and the remnant volume are equals: rounding must not choose between them.
    significant = {name: float(f"{p:.8g}") for name, p in found.items() if p < limit}
    return min(significant, key=significant.__getitem__, default=None)
