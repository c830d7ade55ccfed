"""What an ultrasound scanner showed, in colour."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hepatomics.spatial.grid import Grid


@dataclass(frozen=True)
class ScreenRegion:
    """A part of the screen that shows anatomy at a known scale. `pixel_size_mm` is (down, across)."""

    rows: slice
    columns: slice
    pixel_size_mm: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Screens:
    """`frames` is RGB, shaped (frame, row, column, 3). `grid` is one frame's, calibrated if the scale is known."""

    frames: NDArray[np.uint8]
    grid: Grid
    regions: tuple[ScreenRegion, ...] = ()
    acquisition: Mapping[str, str] = field(default_factory=dict)
