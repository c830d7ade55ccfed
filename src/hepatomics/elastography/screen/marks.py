"""Telling colour from holes and from what is drawn over it, and mending the drawn pixels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hepatomics.compiled import kernel
from hepatomics.elastography.screen.colour import Floats, Mask, grown, thin
from hepatomics.elastography.screen.matching import Levels

States = NDArray[np.uint8]

# A SMEARED pixel has colour, but of a doubtful level. Of the last two, not even that is known.
OUTSIDE, HOLE, CLEAN, SMEARED, NEAR_MARK, MARK = range(6)
_STROKE_PX = 3
_UNKNOWN = np.float32(np.nan)
_MENDING_ROUNDS = 8
_LOSSY_MISFIT = 1.5


@dataclass(frozen=True, eq=False)
class Unblended:
    """Luma and chroma over the box: `shown` on the screen, and the `overlay` left when the B-mode panel is taken off.

    `bar` is dimmed by the opacity, as the overlay is.
    """

    shown: Floats
    overlay: Floats
    b_mode: Floats | None
    bar: Floats
    levels: Levels
    opacity: float


def classify(parts: Unblended, box: Mask, outlined: bool) -> States:
    matched = parts.bar.take(parts.levels, axis=1)
    expected = _length(matched[1:])
    strength = _length(parts.overlay[1:])
    misfit = _length(parts.overlay[1:] - matched[1:])
    faint = strength < np.maximum(0.5 * expected, 6)
    coloured = box & ~faint
    if not coloured.any():
        return np.where(box, HOLE, OUTSIDE).astype(np.uint8)
    lossy = (misfit[coloured] > _LOSSY_MISFIT).mean() > 0.25

    luma = parts.shown[0]
    grey = parts.shown[0] - matched[0]
    marks = (grey < -30) | (grey > 30 + 255 * (1 - parts.opacity))
    if parts.b_mode is not None:
        # White ink on both panels all but cancels.
        marks |= (luma > 190) & _stands_out(luma, at_least=40)
    marks |= _stands_out(np.where(coloured, parts.overlay[0] - matched[0], np.nan), at_least=22)
    if parts.opacity > 0.8:
        # A mark as opaque as the overlay may have one of the bar's colours, but stiffness draws no thin lines.
        levels = np.where(coloured, parts.levels, np.nan).astype(np.float32)
        marks |= _stands_out(levels, parts.bar.shape[1] / 8) | _stands_out(-levels, parts.bar.shape[1] / 8)
    off_the_bar = (misfit > 14 + 0.25 * expected) & ~marks
    # Compression pales the colour around a hole, which is off the bar too, and is no mark.
    shore = off_the_bar & coloured & (strength < expected) & grown(box & faint, 2) & lossy
    marks |= off_the_bar & ~shore
    white = luma > 235
    light = (luma > 160) & (_ridge(luma) > 30)
    dark = (luma < 20) & (_ridge(-luma) > 30)
    white_or_black = white | _joined(faint & (white | light | dark))
    # Speckle is full of bright and dark spots, so ink is a stroke through the colour, or solid white.
    strokes = thin(box & faint, 2) if outlined else _enclosed(faint | ~box, 2)
    marks = np.where(faint, (white_or_black & strokes) | (white & ~thin(white)), marks)
    if parts.b_mode is not None:
        marks |= _length(parts.b_mode[1:]) > 30
    marks &= box

    holes = box & faint & ~marks
    specks = holes & _enclosed(holes | ~box, 1)
    states = np.where(box, np.uint8(CLEAN), np.uint8(OUTSIDE))
    if lossy:
        shore |= marks & coloured & grown(holes & ~specks, 2)
        states[shore | (box & grown(holes | ~box, 1))] = SMEARED
        marks &= ~shore
    marks |= thin(coloured, 2 if lossy else 1) & (marks | (states == SMEARED) if lossy else parts.opacity > 0.8)
    states[holes] = HOLE
    # Smoothed lettering and compression mix a mark into the pixels around it, sometimes to grey.
    states[grown(marks, 2 if lossy else 1) & (coloured | specks)] = NEAR_MARK
    states[marks] = MARK
    return states


def mend(values: NDArray[np.floating], states: States) -> Floats:
    """Each marked pixel takes the mean of the unmarked ones in its 4 × 4 surroundings. Holes become NaN."""
    mended = values.astype(np.float32)
    states = states.copy()
    pending = np.flatnonzero(states >= SMEARED)
    for _ in range(_MENDING_ROUNDS):
        _mend_once(mended, states, states.copy(), pending)
    mended[(states != CLEAN) & (states != SMEARED)] = np.nan
    return mended


def _enclosed(blank: Mask, pixels: int) -> Mask:
    """The thin parts, when all around the box is blank too."""
    return thin(np.pad(blank, 2 * pixels, constant_values=True), pixels)[(slice(2 * pixels, -2 * pixels),) * 2]


def _joined(mask: Mask) -> Mask:
    """Without its lone pixels."""
    padded = np.pad(mask, 1).view(np.uint8)
    columns = padded[:-2] + padded[1:-1] + padded[2:]
    return np.asarray(mask & (columns[:, :-2] + columns[:, 1:-1] + columns[:, 2:] > 1))


def _length(chroma: Floats) -> Floats:
    return np.asarray(np.sqrt(chroma[0] ** 2 + chroma[1] ** 2))


def _stands_out(values: Floats, at_least: float) -> Mask:
    """Ridges far higher than the speckle's own."""
    changes = np.abs(values[::3, _STROKE_PX::3] - values[::3, :-_STROKE_PX:3])
    changes = changes[np.isfinite(changes)]
    return _ridge(values) > max(at_least, 5 * float(np.median(changes)) if changes.size else 0)


@kernel
def _ridge(values: Floats) -> Floats:
    """How far each pixel rises above both of its sides, across or down. A side that is NaN has no say."""
    height, width = values.shape
    ridge = np.zeros((height, width), dtype=np.float32)
    for row in range(height):
        for column in range(width):
            here = values[row, column]
            up = values[row - _STROKE_PX, column] if row >= _STROKE_PX else _UNKNOWN
            down = values[row + _STROKE_PX, column] if row < height - _STROKE_PX else _UNKNOWN
            left = values[row, column - _STROKE_PX] if column >= _STROKE_PX else _UNKNOWN
            right = values[row, column + _STROKE_PX] if column < width - _STROKE_PX else _UNKNOWN
            ridge[row, column] = here - np.fmin(np.fmax(up, down), np.fmax(left, right))
    return ridge


@kernel
def _mend_once(values: Floats, states: States, before: States, pending: NDArray[np.intp]) -> None:
    for index in range(len(pending)):
        row, column = divmod(pending[index], values.shape[1])
        if before[row, column] < SMEARED:
            continue
        total, clean, smeared, holes = 0.0, 0, 0, 0
        for near_row in range(max(row - 2, 0), min(row + 2, values.shape[0])):
            for near_column in range(max(column - 2, 0), min(column + 2, values.shape[1])):
                state = before[near_row, near_column]
                holes += state == HOLE
                smeared += state == SMEARED
                if state == CLEAN:
                    total += values[near_row, near_column]
                    clean += 1
        if before[row, column] > SMEARED and holes > clean + smeared:
            states[row, column] = HOLE
        elif clean:
            values[row, column], states[row, column] = total / clean, CLEAN
