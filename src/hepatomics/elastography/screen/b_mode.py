"""The second panel, which shows the B-mode that lies under the overlay."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.compiled import kernel
from hepatomics.elastography.screen.box import ColourBox
from hepatomics.elastography.screen.colour import Colours, Pixels, Window
from hepatomics.errors import InputError
from hepatomics.spatial.grid import corner_of, shifted
from hepatomics.study.elastography import ScreenLayout

Shift = tuple[int, int]

_RING_PX = (4, 24)
_SAMPLES = 300
# The mismatch of the best shift, as a share of the speckle's own variation.
_MAX_MISMATCH = 0.45


def find_b_mode(screen: Colours, box: ColourBox, panels: Sequence[Window], layout: ScreenLayout) -> Shift | None:
    """Rows and columns from the box to its twin: the shift under which the speckle around the box repeats."""
    if layout.b_mode == "none":
        return None
    stated = layout.b_mode[::-1] if isinstance(layout.b_mode, tuple) else None
    shifts = _possible(np.array([stated]) if stated else _candidates(screen, panels), screen, box, layout)
    if stated and len(shifts):
        return stated
    points = _ring(screen, box)
    if len(shifts) and len(points) >= 30:
        rough = shifts[_mismatch(screen.pixels, points[::4].copy(), shifts).argmin()]
        shifts = _possible(rough + np.indices((5, 5)).reshape(2, -1).T - 2, screen, box, layout)
        mismatch = _mismatch(screen.pixels, points, shifts)
        unrelated = _mismatch(screen.pixels, points, np.array([[3, 3], [-3, 3]])).mean()
        rows, columns = shifts[mismatch.argmin()].tolist()
        # A confidence map lies on the same speckle, and is no use for unblending.
        plain = screen.coloured[shifted(box.window, (rows, columns))].mean() < 0.3
        if plain and mismatch.min() < _MAX_MISMATCH * unrelated:
            return rows, columns
    if layout.b_mode is not None:
        raise InputError(
            f"No B-mode panel was found where the layout states it ({layout.b_mode}).",
            "Correct b_mode, or leave it to be found.",
            Cause.WRONG_LAYOUT,
        )
    return None


def _candidates(screen: Colours, panels: Sequence[Window]) -> NDArray[np.int64]:
    height, width = screen.vivid.shape
    between = [(a[0].start - b[0].start, a[1].start - b[1].start) for a in panels for b in panels]
    down = np.outer(np.arange(-height, height), (1, 0))
    right = np.outer(np.arange(-width, width), (0, 1))
    return np.concatenate([np.array(between, dtype=np.int64).reshape(-1, 2), down, right])


def _possible(shifts: NDArray[np.int64], screen: Colours, box: ColourBox, layout: ScreenLayout) -> NDArray[np.int64]:
    """The twin lies on the screen, clear of the box, and on the stated side."""
    corner = shifts + corner_of(box.window)
    keep = (corner >= 0).all(axis=1) & (corner + box.mask.shape <= screen.vivid.shape).all(axis=1)
    keep &= (np.abs(shifts) >= box.mask.shape).any(axis=1)
    down, right = shifts.T
    sides = {"below": down > np.abs(right), "above": -down > np.abs(right), "beside": np.abs(right) > np.abs(down)}
    return np.asarray(shifts[keep & sides.get(str(layout.b_mode), True)], dtype=np.int64)


def _ring(screen: Colours, box: ColourBox) -> NDArray[np.int64]:
    """Points of plain B-mode around the box."""
    near, far = _RING_PX
    shape = np.array(box.mask.shape)
    points = np.random.default_rng(0).integers(-far, shape + far, (12 * _SAMPLES, 2))
    points = points[((points < -near) | (points >= shape + near)).any(axis=1)] + corner_of(box.window)
    points = points[((points >= 0) & (points < screen.vivid.shape)).all(axis=1)]
    return np.asarray(points[screen.pixels[*points.T, 1] > 20][:_SAMPLES], dtype=np.int64)


@kernel
def _mismatch(pixels: Pixels, points: NDArray[np.int64], shifts: NDArray[np.int64]) -> NDArray[np.float64]:
    """The mean difference in green, capped so that a label in one panel does not outweigh the speckle."""
    mismatch = np.zeros(len(shifts))
    for point in range(len(points)):
        here = np.int64(pixels[points[point, 0], points[point, 1], 1])
        for shift in range(len(shifts)):
            row = min(max(points[point, 0] + shifts[shift, 0], 0), pixels.shape[0] - 1)
            column = min(max(points[point, 1] + shifts[shift, 1], 0), pixels.shape[1] - 1)
            mismatch[shift] += np.minimum(abs(here - np.int64(pixels[row, column, 1])), 40) / len(points)
    return mismatch
