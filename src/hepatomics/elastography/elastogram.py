"""One decoded frame."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image as Picture

from hepatomics.elastography.scale import Scale
from hepatomics.elastography.screen.bar import LEVELS, ColourBar
from hepatomics.elastography.screen.box import ColourBox
from hepatomics.elastography.screen.colour import LUMA_AND_CHROMA, Floats, Mask
from hepatomics.elastography.screen.marks import HOLE, MARK, States, Unblended, mend
from hepatomics.elastography.screen.matching import match_distance
from hepatomics.elastography.screen.q_box import Circle, find_q_box
from hepatomics.spatial import Grid, Image
from hepatomics.study.elastography import Conversion

# The bar's last colour stands for everything stiffer too. Compression blurs it over about this many levels.
SATURATED_LEVEL = 0.98
_CHANNELS = {"red": (1, 0, 0), "green": (0, 1, 0), "blue": (0, 0, 1), "grey": LUMA_AND_CHROMA[0]}


@dataclass(frozen=True, eq=False)
class Elastogram:
    """Arrays cover the box's window, and are NaN where the stiffness is unknown. `grid` is the whole screen's.

    `b_mode_shift` is the rows and columns from the box to the same place in the B-mode panel, if there is one.
    """

    grid: Grid
    acquisition: Mapping[str, str]
    scale: Scale
    bar: ColourBar
    box: ColourBox
    b_mode_shift: tuple[int, int] | None
    axes: Floats
    parts: Unblended
    states: States

    @property
    def opacity(self) -> float:
        return self.parts.opacity

    @cached_property
    def level(self) -> Floats:
        """The share of the scale, by hue."""
        return mend(self.parts.levels / np.float32(LEVELS - 1), self.states)

    @cached_property
    def q_box(self) -> Circle | None:
        circle = find_q_box(self.states == MARK, self.box.mask, self.states == HOLE)
        # The shore of a round hole can pass for a circle.
        return circle if circle and np.isfinite(self.level[circle.mask(self.level.shape)]).mean() > 0.4 else None

    def values(self, conversion: Conversion = "hue") -> Floats:
        """In kPa. Grey and the channels are no stiffness; they are spread over the scale to suit the same bins."""
        if conversion == "hue":
            return self.scale.to_kpa(self.level)
        if conversion == "distance":
            level = match_distance(self._overlay_rgb, self.bar.colours) / np.float32(LEVELS - 1)
            return self.scale.to_kpa(mend(level, self.states))
        brightness = self._overlay_rgb @ np.array(_CHANNELS[conversion], dtype=np.float32) / 255
        return mend(brightness * self.scale.range_kpa[1], self.states)

    def on_screen(self, conversion: Conversion = "hue") -> Image:
        voxels = np.full(self.grid.shape, np.nan, dtype=np.float32)
        voxels[0][self.box.window] = self.values(conversion)
        return Image(voxels, self.grid, self.acquisition)

    def square(self, side_px: int, conversion: Conversion = "hue") -> Image:
        """The box, resized after its colours have become numbers. Its unit is the pixel, for DICOM as for PNG."""
        grid = Grid((1, side_px, side_px), planar=True, calibrated=False)
        return Image(resized(self.values(conversion), side_px, side_px)[None], grid, self.acquisition)

    def saturated(self, side_px: int) -> Mask:
        """On the grid of `square`."""
        if not (self.level >= SATURATED_LEVEL).any():
            return np.zeros((side_px, side_px), dtype=np.bool_)
        return resized(self.level, side_px, side_px) >= SATURATED_LEVEL

    @cached_property
    def _overlay_rgb(self) -> Floats:
        """Without a B-mode panel, each pixel's grey is what makes it as bright as its colour on the bar."""
        overlay = self.parts.overlay.copy()
        if self.parts.b_mode is None and self.opacity < 1:
            overlay[0] = self.parts.bar[0, self.parts.levels]
        rgb = np.moveaxis(overlay, 0, -1) @ np.linalg.inv(self.axes).T / self.opacity
        return np.asarray(np.clip(rgb, 0, 255), dtype=np.float32)


def resized(values: Floats, height: int, width: int) -> Floats:
    """Only known pixels are averaged, and a pixel that is mostly unknown stays so."""
    known = np.isfinite(values)
    total, weight = (
        np.asarray(Picture.fromarray(layer.astype(np.float32)).resize((width, height), Picture.Resampling.BILINEAR))
        for layer in (np.where(known, values, 0), known)
    )
    return np.asarray(total / np.where(weight > 0.5, weight, np.nan), dtype=np.float32)
