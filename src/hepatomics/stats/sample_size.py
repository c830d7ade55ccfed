"""How many patients it takes to develop a model for a binary outcome (Riley et al., Stat Med 2019), and to test it."""

import bisect
import math
from dataclasses import dataclass

from scipy import special

from hepatomics.errors import InputError
from hepatomics.stats.estimate import Z95
from hepatomics.stats.sample import Flags, Sample

_USUAL_SHARE_OF_MAX_R2 = 0.15


@dataclass(frozen=True)
class Riley:
    """Patients needed for a shrinkage of 0.9, an optimism of 0.05 in Nagelkerke's R², and the overall risk ± 0.05."""

    r2: float
    for_shrinkage: int
    for_optimism: int
    for_overall_risk: int

    @property
    def required(self) -> int:
        return max(self.for_shrinkage, self.for_optimism, self.for_overall_risk)


def max_r2(event_share: float) -> float:
    """The Cox-Snell R² of a perfect model."""
    return float(1 - (event_share**event_share * (1 - event_share) ** (1 - event_share)) ** 2)


def riley(parameters: int, event_share: float, r2: float | None = None) -> Riley:
    """`r2` is the Cox-Snell R² expected; without one, 15% of the largest possible.

    >>> riley(parameters=24, event_share=0.174, r2=0.288)
    Riley(r2=0.288, for_shrinkage=623, for_optimism=662, for_overall_risk=221)
    """
    _require_share(event_share, "share of events")
    most = max_r2(event_share)
    expected = _USUAL_SHARE_OF_MAX_R2 * most if r2 is None else r2
    if not 0 < expected < most:
        raise InputError(f"With this share of events, R² must lie between 0 and {most:.3f}, not {expected}.")

    def patients(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - expected / shrinkage)))

    overall = math.ceil((1.96 / 0.05) ** 2 * event_share * (1 - event_share))
    return Riley(expected, patients(0.9), patients(expected / (expected + 0.05 * most)), overall)


def auc_interval_width(auc: float, events: float, non_events: float) -> float:
    """From end to end of the interval that so many patients will give, if scores are normal with one SD.

    >>> round(auc_interval_width(0.75, events=30, non_events=70), 2)
    0.21
    """
    _require_share(auc, "AUC")
    if min(events, non_events) < 1:
        return math.nan
    # The chance that two events both score above one non-event, or one event above two.
    both = auc - 2 * float(special.owens_t(special.ndtri(auc), 3**-0.5))
    variance = (auc * (1 - auc) + (events + non_events - 2) * (both - auc**2)) / (events * non_events)
    return 2 * Z95 * math.sqrt(variance)


def patients_for_auc(auc: float, event_share: float, width: float = 0.1) -> int:
    """The fewest test patients whose interval is expected to be no wider than this.

    >>> patients_for_auc(0.75, event_share=0.3)
    424
    """
    _require_share(event_share, "share of events")
    _require_share(width, "width of the interval")

    def is_enough(patients: int) -> bool:
        return auc_interval_width(auc, patients * event_share, patients * (1 - event_share)) <= width

    return bisect.bisect_left(range(2**60), True, key=is_enough)


def effective_patients(sample: Sample, among: Flags) -> float:
    """Kish's number for some of the rows, which allows for weights and takes a patient's rows for copies."""
    totals = sample.by_patient(sample.weights * among)
    return float(totals.sum() ** 2 / (totals @ totals))


def _require_share(value: float, name: str) -> None:
    if not 0 < value < 1:
        raise InputError(f"The {name} must lie between 0 and 1, not {value}.")
