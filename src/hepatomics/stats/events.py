"""How follow-up ends: 0 for censoring, 1 for the event, and 2 for a competing event, which rules the event out."""

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.sample import Floats, floats

COMPETING = 2


def has_competing(event: ArrayLike) -> bool:
    return bool((floats(event) == COMPETING).any())


def of_interest(event: ArrayLike) -> Floats:
    """With 0 for a competing event."""
    return np.where(floats(event) == COMPETING, 0.0, floats(event))


def of_any_kind(event: ArrayLike) -> Floats:
    """With 1 for a competing event."""
    return np.where(floats(event) == COMPETING, 1.0, floats(event))


def times_at_risk(time: ArrayLike, event: ArrayLike) -> Floats:
    """A patient with a competing event never has the event, and so outlasts everybody (Wolbers 2009)."""
    times = floats(time)
    beyond = 2 * times.max(initial=0, where=np.isfinite(times)) + 1
    return np.where((floats(event) == COMPETING) & np.isfinite(times), beyond, times)


def uncensored_before(time: Floats, event: Floats, at: Floats) -> Floats:
    """Kaplan and Meier's chance of escaping censoring until just before each time in `at`."""
    times, moment, leaving = np.unique(time, return_inverse=True, return_counts=True)
    censored = np.bincount(moment, event == 0)
    at_risk = leaving[::-1].cumsum()[::-1]
    return floats(np.append(1.0, np.cumprod(1 - censored / at_risk))[np.searchsorted(times, at)])
