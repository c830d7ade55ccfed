"""Whether enough patients reach a horizon for censoring weights to be trusted.

Those who reach it carry the weight of all who were censored. Patients with a competing event are free of the event
too, so a count of non-events can be large while one patient stands for hundreds.
"""

import numpy as np

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.stats.sample import Flags, Floats, Ints
from hepatomics.wording import counted

FEWEST_FOLLOWED = 5


def censored_before(time: Floats, event: Floats, horizon: float) -> Flags:
    return np.asarray((event == 0) & (time < horizon))


def count_followed(time: Floats, event: Floats, horizon: float, patients: Ints) -> int:
    """The patients who reach the horizon without the event."""
    has_event = (event == 1) & (time <= horizon)
    return len(np.unique(patients[~has_event & (time >= horizon)]))


def lacks_follow_up(time: Floats, event: Floats, horizon: float, patients: Ints) -> bool:
    is_weighted = bool(censored_before(time, event, horizon).any())
    return is_weighted and count_followed(time, event, horizon, patients) < FEWEST_FOLLOWED


def require_follow_up(time: Floats, event: Floats, horizon: float, patients: Ints, who: str, remedy: str) -> None:
    """`who` begins the message, as in "The training set"."""
    if lacks_follow_up(time, event, horizon, patients):
        followed = counted(count_followed(time, event, horizon, patients), "patient")
        raise InputError(
            f"{who} has {followed} still followed at the horizon {horizon:g}, to stand for all who were censored.",
            f"At least {FEWEST_FOLLOWED} are needed. {remedy}",
            Cause.TOO_FEW_PATIENTS,
        )
