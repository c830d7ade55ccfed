"""What the ends of the colour bar stand for."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError


@dataclass(frozen=True)
class Scale:
    """In kPa, or for a `speed` scale in m/s."""

    low: float
    high: float
    speed: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.low < self.high < math.inf:
            raise InputError(
                f"A scale cannot run from {self}.",
                "Give the numbers that stand at the ends of the colour bar.",
                Cause.INVALID_SCALE,
            )

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g} {'m/s' if self.speed else 'kPa'}"

    @classmethod
    def up_to(cls, max_kpa: float) -> Self:
        return cls(0.0, max_kpa)

    def to_kpa(self, level: NDArray[np.float32]) -> NDArray[np.float32]:
        """`level` is the share of the bar's length. Young's modulus is 3v² in tissue as dense as water.

        >>> Scale(1, 3, speed=True).to_kpa(np.array([0, 0.5, 1])).tolist()
        [3.0, 12.0, 27.0]
        """
        shown = self.low + level * (self.high - self.low)
        return np.asarray(3 * shown**2 if self.speed else shown, dtype=np.float32)

    @property
    def range_kpa(self) -> tuple[float, float]:
        low, high = self.to_kpa(np.array([0, 1], dtype=np.float32)).tolist()
        return low, high
