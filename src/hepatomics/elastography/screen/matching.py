"""From a colour to its level on the bar."""

import numpy as np
from numpy.typing import NDArray

from hepatomics.compiled import kernel
from hepatomics.elastography.screen.colour import Floats

Levels = NDArray[np.int16]

# How much a difference in brightness counts, beside one in hue: enough to decide where the bar keeps one hue.
BRIGHTNESS_WEIGHT = 0.2
_CHROMA_RANGE = 400
_COARSE_STEP = 36


def match_hue(split: Floats, bar: Floats) -> Levels:
    """Both are luma and chroma, as the first axis, and `bar` is dimmed by the opacity. Luma is not used."""
    chroma = np.clip(np.rint(split[1:]), 1 - _CHROMA_RANGE, _CHROMA_RANGE - 1).astype(np.int32).reshape(2, -1)
    bar = np.stack([bar[1], bar[2], np.hypot(bar[1], bar[2])], axis=1)
    return _match_each_chroma_once(chroma, bar, 1 - BRIGHTNESS_WEIGHT).reshape(split.shape[1:])


def match_distance(rgb: Floats, bar: Floats) -> Levels:
    """The nearest colour in RGB. Both have the channels as their last axis."""
    return _match_each(np.ascontiguousarray(rgb.reshape(-1, 3)), bar).reshape(rgb.shape[:-1])


@kernel
def _match_each_chroma_once(chroma: NDArray[np.int32], bar: Floats, discount: float) -> Levels:
    levels = np.empty(chroma.shape[1], dtype=np.int16)
    seen = np.zeros((2 * _CHROMA_RANGE, 2 * _CHROMA_RANGE), dtype=np.int16)
    for pixel in range(len(levels)):
        u, v = chroma[0, pixel], chroma[1, pixel]
        if seen[u, v] == 0:
            # Taking the radial part off the squared distance leaves 2·r·r′·(1 − cos Δhue).
            seen[u, v] = 1 + _nearest(float(u), float(v), (u * u + v * v) ** 0.5, bar, -discount)
        levels[pixel] = seen[u, v] - 1
    return levels


@kernel
def _match_each(rgb: Floats, bar: Floats) -> Levels:
    levels = np.empty(len(rgb), dtype=np.int16)
    for pixel in range(len(rgb)):
        red, green, blue = np.float64(rgb[pixel, 0]), np.float64(rgb[pixel, 1]), np.float64(rgb[pixel, 2])
        levels[pixel] = _nearest(red, green, blue, bar, 1.0)
    return levels


@kernel
def _nearest(first: float, second: float, third: float, bar: Floats, third_weight: float) -> int:
    """Coarse to fine, which is safe because neighbouring levels are alike."""
    best, lowest = 0, np.inf
    start, stop, step = 0, len(bar), _COARSE_STEP
    while step:
        for level in range(start, stop, step):
            cost = (first - bar[level, 0]) ** 2 + (second - bar[level, 1]) ** 2
            cost += third_weight * (third - bar[level, 2]) ** 2
            if cost < lowest:
                best, lowest = level, cost
        start, stop, step = max(best - step, 0), min(best + step, len(bar)), step // 6
    return best
