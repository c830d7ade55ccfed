"""What all parts of the results share: they are immutable, and a number that does not exist is `None`."""

import math
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict


def _finite_or_none(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _both_or_none(ends: Any) -> Any:
    return None if ends is None or None in map(_finite_or_none, ends) else ends


Number = Annotated[float | None, BeforeValidator(_finite_or_none)]
Interval = Annotated[tuple[float, float] | None, BeforeValidator(_both_or_none)]
Numbers = tuple[Number, ...]
Floats = tuple[float, ...]
Names = tuple[str, ...]
Ratio = Literal["odds ratio", "hazard ratio", "subdistribution hazard ratio"]


class Record(BaseModel):
    """Unknown keys are ignored, so that a later release can add some without a new format version."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, from_attributes=True, defer_build=True)


class EstimateRecord(Record):
    """A value with its 95% interval and, where it is tested, a two-sided p-value."""

    value: Number = None
    ci: Interval = None
    p: Number = None


class Spread(Record):
    mean: Number
    sd: Number
