"""The looks of a simulated shear-wave screen."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Colour = tuple[int, int, int]


# Positions on the bar and their colours, from soft to stiff. It keeps one hue over its first and last levels.
PASTEL: list[tuple[float, Colour]] = [
    (0, (0, 0, 135)), (0.125, (0, 0, 255)), (0.36, (0, 240, 250)), (0.5, (135, 255, 140)),
    (0.64, (250, 245, 0)), (0.875, (255, 0, 0)), (1, (140, 0, 0)),
]  # fmt: skip


def colour_map(knots: list[tuple[float, Colour]]) -> NDArray[np.float64]:
    positions, colours = zip(*knots, strict=True)
    return np.stack([np.interp(np.linspace(0, 1, 256), positions, channel) for channel in np.transpose(colours)], 1)


@dataclass(frozen=True, eq=False)
class ScreenStyle:
    """The defaults are a liver examination with a convex probe. `holes` is the unfilled share of the box."""

    size: tuple[int, int] = (640, 560)
    b_mode: Literal["below", "beside", "none"] = "below"
    shape: Literal["sector", "rectangle"] = "sector"
    opacity: float = 0.5
    colours: NDArray[np.float64] = field(default_factory=lambda: colour_map(PASTEL))
    bar: Literal["left", "right", "bottom"] = "right"
    bar_size: tuple[int, int] = (220, 14)
    bar_frame: bool = False
    outline: Colour | None = (255, 255, 255)
    outline_px: int = 1
    dashed: bool = False
    q_box: Colour | None = (255, 255, 255)
    label: str = ""
    marks_on_b_mode: bool = True
    speckle_px: float = 0.8
    tint: tuple[float, float, float] = (1.0, 1.0, 1.0)
    background: Colour = (0, 0, 0)
    banner: Colour = (24, 24, 24)
    holes: float = 0.03
