"""The box's four edges. Its drawn outline counts for more than its colour, which may fill only a part of it."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hepatomics.elastography.screen.colour import CELL_PX, Colours, Mask, Window
from hepatomics.elastography.screen.edges import NEAR_PX, Basis, Edge, find_edge
from hepatomics.spatial.grid import Box, corner_of, shifted
from hepatomics.study.elastography import ScreenLayout

_STEEPEST_SIDE = 0.9
_MIN_FLARE = 0.04


@dataclass(frozen=True, eq=False)
class ColourBox:
    """`mask` covers `window`. Where an outline is drawn, the box is what lies inside its outermost pixels."""

    window: Window
    mask: Mask
    shape: Literal["rectangle", "sector"]
    outlined: bool


def find_box(screen: Colours, rim: NDArray[np.float64], within: Window, layout: ScreenLayout) -> ColourBox:
    """`rim` has points just inside the edge of the colour, and the box lies `within` that part of the screen."""
    edges, sector = _edges(screen, rim, within, layout, True, near_only=[False] * 4)
    outlined = sum(edge.drawn for edge in edges) >= 2
    doubtful = [not outlined or _detached(edge, edges, screen, rim, within) for edge in edges]
    if any(doubtful):
        edges, sector = _edges(screen, rim, within, layout, outlined, near_only=doubtful)
    if layout.box is not None and not sector:
        return ColourBox(within, np.ones(screen.vivid[within].shape, dtype=np.bool_), "rectangle", outlined=True)
    window = _bounds(edges, within)
    mask = _inside(edges, window, step=1)
    if outlined:
        mask = np.pad(mask, 1)
        mask = mask[1:-1, 1:-1] & mask[:-2, 1:-1] & mask[2:, 1:-1] & mask[1:-1, :-2] & mask[1:-1, 2:]
    tight = _extent(mask)
    rows, columns = shifted(tight, corner_of(window))
    return ColourBox((rows, columns), mask[tight], "sector" if sector else "rectangle", outlined)


def _edges(
    screen: Colours,
    rim: NDArray[np.float64],
    within: Window,
    layout: ScreenLayout,
    trust_strokes: bool,
    near_only: list[bool],
) -> tuple[list[Edge], bool]:
    """Left, right, top and bottom, and whether they make a sector."""
    middle_row = float(rim[:, 0].mean())

    def pair(axis: int, basis: Basis, bends: tuple[float, float]) -> list[Edge]:
        found = []
        for outwards, near in zip((-1, 1), near_only[2:] if axis == 0 else near_only[:2], strict=True):
            search = partial(find_edge, screen, rim, within, axis, outwards, basis, bends, trust_strokes)
            edge = search(near_only=True)
            found.append(edge if edge.drawn or near else search(near_only=False))
        return found

    steepest = 0 if layout.box_shape == "rectangle" else _STEEPEST_SIDE
    left, right = pair(1, lambda rows, _: rows - middle_row, (-steepest, steepest))
    flare = right.bend - left.bend
    if abs(flare) < _MIN_FLARE:
        return [left, right, *pair(0, lambda rows, _: 0 * rows, (0, 0))], layout.box_shape == "sector"
    to_apex = (left.offset - right.offset) / flare
    apex_row = middle_row + to_apex
    apex_column = left.offset + left.bend * to_apex

    def sag(rows: NDArray[np.float64], columns: NDArray[np.float64]) -> NDArray[np.float64]:
        """A bend of 1 is an arc around the probe's centre, and a bend of 0 is a straight line."""
        return np.asarray(
            rows - apex_row - np.sign(flare) * np.sqrt((rows - apex_row) ** 2 + (columns - apex_column) ** 2)
        )

    return [left, right, *pair(0, sag, (0, 1.3))], True


def _detached(edge: Edge, edges: list[Edge], screen: Colours, rim: NDArray[np.float64], within: Window) -> bool:
    """A line far from the colour may be a fascia or another panel's box. The outline's own sides lead to it."""
    beyond = edge.beyond(*rim.T)
    gap = -beyond.max()
    if gap <= NEAR_PX:
        return False
    lines = rim[beyond.argmax(), edge.axis] + edge.outwards * np.linspace(CELL_PX, 0.7 * gap, 20)
    lines = np.clip(lines, within[edge.axis].start, within[edge.axis].stop - 1).astype(np.int64)
    return not any(other.drawn_along(screen, within, lines) for other in edges if other.axis != edge.axis)


def _inside(edges: list[Edge], window: Box, step: int) -> Mask:
    rows, columns = (np.arange(side.start, side.stop, step, dtype=np.float64) for side in window)
    mask = np.ones((len(rows), len(columns)), dtype=np.bool_)
    for edge in edges:
        mask &= edge.beyond(rows[:, None], columns[None, :]) <= 0.5
    return mask


def _bounds(edges: list[Edge], within: Window, step: int = 8) -> Box:
    return tuple(
        slice(max(side.start + (own.start - 3) * step, side.start), min(side.start + (own.stop + 2) * step, side.stop))
        for side, own in zip(within, _extent(_inside(edges, within, step)), strict=True)
    )


def _extent(mask: Mask) -> Window:
    rows = np.flatnonzero(mask.any(axis=1)).tolist()
    columns = np.flatnonzero(mask.any(axis=0)).tolist()
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
