"""Which pixels of a screen carry colour.

A colour is split into its luma and its chroma, the point (2R − G − B, √3·(G − B)) / 2, whose angle is the hue. Grey has
no chroma, so the B-mode under an overlay changes the luma alone. A tinted B-mode takes the place of grey.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hepatomics.compiled import kernel

Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Window = tuple[slice, slice]

LUMA_AND_CHROMA = np.array([[0.299, 0.587, 0.114], [1, -0.5, -0.5], [0, 0.75**0.5, -(0.75**0.5)]], dtype=np.float32)
CELL_PX = 4
MIN_CHROMA = 13
_VIVID_CHROMA = 28
_FAINTEST_INK = 36
_STRONGEST_TINT = 0.4
_TINT_BINS = 41
_MIN_TINTED_SHARE = 0.015


@dataclass(frozen=True, eq=False)
class Colours:
    """`vivid` pixels are strongly coloured. `coloured` ones differ from the B-mode's tint; `cells` counts them.

    A drawn stroke is brighter than its sides by at least `ink`, which speckle seldom is.
    """

    pixels: Pixels
    axes: Floats
    vivid: Mask
    coloured: Mask
    cells: NDArray[np.uint8]
    ink: int

    @classmethod
    def of(cls, pixels: Pixels) -> "Colours":
        pixels = np.require(pixels, np.uint8, ["C", "W"])
        axes = LUMA_AND_CHROMA.copy()
        axes[1:] -= np.outer(_tint(pixels), axes[0])
        height, width = pixels.shape[:2]
        vivid, coloured = np.zeros((2, height, width), dtype=np.bool_)
        cells = np.zeros((height // CELL_PX + 1, width // CELL_PX + 1), dtype=np.uint8)
        _mark_colour(pixels, axes, _background(pixels), vivid, coloured, cells)
        return cls(pixels, axes, vivid, coloured, cells, _ink_contrast(pixels))

    def split(self, rgb: NDArray[Any]) -> Floats:
        """Luma and the two chroma coordinates, as the first axis."""
        flat = rgb.reshape(-1, 3).astype(np.float32)
        return (self.axes @ flat.T).reshape(3, *rgb.shape[:-1])


def hue_degrees(rgb: NDArray[Any]) -> Floats:
    """
    >>> hue_degrees(np.array([[255, 0, 0], [60, 160, 60], [0, 0, 90]])).round().tolist()
    [0.0, 120.0, -120.0]
    """
    return np.asarray(np.degrees(np.arctan2(rgb @ LUMA_AND_CHROMA[2], rgb @ LUMA_AND_CHROMA[1])))


def turn_degrees(difference: NDArray[Any]) -> NDArray[Any]:
    """The short way round."""
    return np.asarray((difference + 180) % 360 - 180)


def grown(mask: Mask, pixels: int) -> Mask:
    """A square dilation, many times quicker than SciPy's."""
    mask = mask.copy()
    for view in (mask, mask.T):
        for _ in range(pixels):
            view[1:] |= view[:-1]
            view[:-1] |= view[1:]
    return mask


def thin(mask: Mask, pixels: int = 1) -> Mask:
    """The parts into which no square of side 2 × `pixels` + 1 fits."""
    return mask & ~grown(~grown(~mask, pixels), pixels)


def _background(pixels: Pixels) -> NDArray[np.int64]:
    """The commonest colour near the screen's border."""
    grid = pixels[4::16, 4::16] if min(pixels.shape[:2]) > 4 else pixels
    sample = np.concatenate([*grid[[0, -1]], *grid[:, [0, -1]].swapaxes(0, 1)]).astype(np.int64)
    _, first, counts = np.unique(sample @ (1 << 16, 1 << 8, 1), return_index=True, return_counts=True)
    commonest: NDArray[np.int64] = sample[first[counts.argmax()]]
    # On a screen that is cropped to its image, the commonest colour may be the overlay's.
    return commonest if commonest.max() < 90 else np.zeros(3, dtype=np.int64)


def _ink_contrast(pixels: Pixels) -> int:
    green = pixels[::12, :, 1]
    here = green[:, :-3:12].astype(np.int16)
    near = green[:, 3::12]
    changes = np.abs(here - near)[(here != near) & (np.minimum(here, near) > 8)]
    return max(_FAINTEST_INK, round(1.2 * np.quantile(changes, 0.75))) if changes.size else _FAINTEST_INK


def _tint(pixels: Pixels) -> Floats:
    """The commonest chroma per unit of luma among speckled pixels."""
    step = max(pixels.shape[1] // 80, 1)
    here = pixels[:-2:step, :-2:step].reshape(-1, 3)
    near = pixels[2::step, 2::step].reshape(-1, 3)
    luma, *chroma = LUMA_AND_CHROMA @ here.T
    speckled = (luma > 40) & (luma < 200) & (np.abs(luma - near @ LUMA_AND_CHROMA[0]) > 2)
    tints = np.stack(chroma)[:, speckled] / luma[speckled]
    tints = tints[:, np.hypot(*tints) < _STRONGEST_TINT]
    if tints.shape[1] < 50:
        return np.zeros(2, dtype=np.float32)
    bins = np.rint((tints / _STRONGEST_TINT + 1) * (_TINT_BINS // 2)).astype(np.intp)
    peak = np.divmod(np.bincount(bins[0] * _TINT_BINS + bins[1]).argmax(), _TINT_BINS)
    around = (np.abs(bins - np.array(peak)[:, None]) <= 2).all(axis=0)
    # Over a B-mode without speckle, the only speckled pixels are the overlay's.
    if around.sum() < _MIN_TINTED_SHARE * len(here):
        return np.zeros(2, dtype=np.float32)
    return np.asarray(np.median(tints[:, around], axis=1), dtype=np.float32)


@kernel
def _mark_colour(
    pixels: Pixels, axes: Floats, background: NDArray[np.int64], vivid: Mask, coloured: Mask, cells: NDArray[np.uint8]
) -> None:
    for row in range(pixels.shape[0]):
        for column in range(pixels.shape[1]):
            red, green, blue = int(pixels[row, column, 0]), int(pixels[row, column, 1]), int(pixels[row, column, 2])
            spread = np.int64(max(red, green, blue)) - np.int64(min(red, green, blue))
            if spread < 4:
                continue
            if abs(red - background[0]) + abs(green - background[1]) + abs(blue - background[2]) < 24:
                continue
            vivid[row, column] = spread >= _VIVID_CHROMA
            u = axes[1, 0] * red + axes[1, 1] * green + axes[1, 2] * blue
            v = axes[2, 0] * red + axes[2, 1] * green + axes[2, 2] * blue
            if u * u + v * v >= MIN_CHROMA**2:
                coloured[row, column] = True
                cells[row // CELL_PX, column // CELL_PX] += 1
