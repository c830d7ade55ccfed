"""One edge of the box, by a Hough transform over thin strokes and the ends of the colour."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hepatomics.compiled import kernel
from hepatomics.elastography.screen.colour import CELL_PX, Colours, Mask, Pixels, Window

Points = NDArray[np.float64]
Basis = Callable[[Points, Points], Points]

_LINES = 100
_MIN_SUPPORT = 0.35
_COLOUR_WEIGHT = 0.35
_DISTANCE_PENALTY = 0.35
_BEND_PENALTY = 0.03
_REACH = 1.5
NEAR_PX = 3 * CELL_PX


@dataclass(frozen=True)
class Edge:
    """The curve on which the coordinate along `axis` equals `offset` + `bend` × `basis`."""

    axis: int
    outwards: int
    basis: Basis
    bend: float
    offset: float
    drawn: bool

    def beyond(self, rows: Points, columns: Points) -> Points:
        """How many pixels outside of the edge each point lies."""
        across = (rows, columns)[self.axis] - self.offset
        return self.outwards * (across - self.bend * self.basis(rows, columns) if self.bend else across)

    def drawn_along(self, screen: Colours, within: Window, lines: NDArray[np.int64]) -> bool:
        """Whether its stroke crosses these rows or columns, far more often than strokes of speckle beside it do."""
        side = within[self.axis]
        outer, inner = (side.start, side.stop - 1)[:: -self.outwards]
        found = _crossings(screen.pixels, screen.coloured, screen.ink, self.axis, lines, outer, inner, -self.outwards)
        strokes = found[found[:, 2] > 0, :2].astype(np.float64)
        beyond = np.abs(self.beyond(*strokes.T))
        chance = ((beyond >= 2.5) & (beyond < 22.5)).sum() / 8
        return bool((beyond < 2.5).sum() >= max(_MIN_SUPPORT * len(lines), min(2 * chance, 0.7 * len(lines))))


def find_edge(
    screen: Colours,
    rim: Points,
    within: Window,
    axis: int,
    outwards: int,
    basis: Basis,
    bend_range: tuple[float, float],
    trust_strokes: bool,
    near_only: bool,
) -> Edge:
    """The best supported curve that has all of `rim` on its inner side."""
    low = rim.min(axis=0)
    high = rim.max(axis=0)
    size = float((high - low).max())
    reach = 3 * NEAR_PX if near_only else int(size * _REACH)
    lines = np.unique(np.linspace(low[1 - axis], high[1 - axis], _LINES).astype(np.int64))
    outer = int((high if outwards > 0 else low)[axis]) + outwards * reach
    outer = min(max(outer, within[axis].start), within[axis].stop - 1)
    inner = int((low[axis] + high[axis]) / 2)
    found = _crossings(screen.pixels, screen.coloured, screen.ink, axis, lines, outer, inner, -outwards)
    points = found[:, :2].astype(np.float64)
    is_stroke = found[:, 2] > 0

    # From here on, distances grow outwards whichever edge this is.
    across = outwards * points[:, axis]
    along = outwards * basis(*points.T)
    rim_across = outwards * rim[:, axis]
    rim_along = outwards * basis(*rim.T)
    bends = np.linspace(*bend_range, int(np.ptp(bend_range) * np.ptp(rim_along) / 3) // 2 * 2 + 1)
    nearest = np.floor((rim_across - bends[:, None] * rim_along).max(axis=1)) - CELL_PX
    strokes, ends = _votes(across, along, is_stroke, bends, nearest, reach + 2 * CELL_PX) / len(lines)
    # Coarse speckle is full of short strokes. A drawn line must stand well above what they add up to.
    chance = min(1.25 * float(strokes[:, NEAR_PX : 3 * NEAR_PX].mean()), 0.8) * trust_strokes
    strokes = (strokes - chance) / (1 - chance)
    enough = max(_MIN_SUPPORT, 6 * (chance / (1 - chance) / len(lines)) ** 0.5)
    distance = np.arange(strokes.shape[1])
    score = strokes + (_COLOUR_WEIGHT if trust_strokes else 1) * ends - _DISTANCE_PENALTY * distance / size
    score -= _BEND_PENALTY * np.abs(bends)[:, None]
    score[(distance > NEAR_PX) & ((strokes < enough) | near_only)] = -np.inf
    best = np.unravel_index(score.argmax(), score.shape)
    bend = float(bends[best[0]])
    offset = float(nearest[best[0]] + best[1])
    drawn = bool(strokes[best] >= enough)
    if strokes[best] + ends[best] < 0.1:
        offset = nearest[best[0]] + 2 * CELL_PX
    else:
        chosen = is_stroke | (not drawn)
        bend, offset = _refine(across[chosen], along[chosen], bend, offset, len(bends) > 1)
    return Edge(axis, outwards, basis, bend, outwards * offset, drawn)


@kernel
def _refine(across: Points, along: Points, bend: float, offset: float, may_bend: bool) -> tuple[float, float]:
    """Least squares over the points near the curve. What bends by less than a pixel or so is straight."""
    for tolerance in (2.5, 1.5, 1.0):
        count = x = y = xx = xy = 0.0
        for point in range(len(across)):
            if abs(across[point] - bend * along[point] - offset) <= tolerance:
                count, x, y = count + 1, x + along[point], y + across[point]
                xx, xy = xx + along[point] ** 2, xy + along[point] * across[point]
        if count < 5:
            break
        variance = xx / count - (x / count) ** 2
        if may_bend and variance > 1:
            bend = (xy / count - x * y / count**2) / variance
            bend = bend if bend**2 * variance > 0.5 else 0.0
        offset = (y - bend * x) / count
    return bend, offset


@kernel
def _crossings(
    pixels: Pixels, coloured: Mask, ink: int, axis: int, lines: NDArray[np.int64], outer: int, inner: int, step: int
) -> NDArray[np.int64]:
    """Walk inwards along each line. Gives row, column and 1 where a stroke begins, or 0 where the colour does."""
    found = np.empty((len(lines) * (abs(outer - inner) // 3 + 1), 3), dtype=np.int64)
    count, last = 0, pixels.shape[axis] - 1
    for line in lines:
        position = outer
        while (inner - position) * step > 0:
            row, column = (position, line) if axis == 0 else (line, position)
            before = min(max(position - step, 0), last)
            begins = coloured[row, column] and not (coloured[before, line] if axis == 0 else coloured[line, before])
            stroke = -1
            # Compression smears colour outwards, so a stroke just inside the colour is the truer edge.
            for ahead in range(4 if begins else 1):
                if stroke < 0 and _is_stroke(pixels, ink, axis, line, position + ahead * step, step):
                    stroke = ahead
            if stroke >= 0 or begins:
                position += step * (stroke if stroke >= 0 else _smear(pixels, axis, line, position, step))
                found[count, axis], found[count, 1 - axis], found[count, 2] = position, line, stroke >= 0
                count += 1
                position += 2 * step
            position += step
    return found[:count]


@kernel
def _is_stroke(pixels: Pixels, ink: int, axis: int, line: int, position: int, step: int) -> bool:
    """In some channel, far brighter than what lies on both sides, and not merely the foot of a stroke."""
    if position < 3 or position >= pixels.shape[axis] - 3:
        return False
    row, column = (position, line) if axis == 0 else (line, position)
    down, right = (step, 0) if axis == 0 else (0, step)
    for channel in range(3):
        here = np.int64(pixels[row, column, channel])
        rise = here - np.int64(pixels[row - 2 * down, column - 2 * right, channel])
        if (
            rise >= ink
            and here - np.int64(pixels[row + 3 * down, column + 3 * right, channel]) >= ink
            and np.int64(pixels[row + down, column + right, channel]) - here < rise // 2
        ):
            return True
    return False


@kernel
def _smear(pixels: Pixels, axis: int, line: int, position: int, step: int) -> int:
    """How many pixels further in the colour reaches half its strength."""
    full = np.int64(0)
    for ahead in range(4, -1, -1):
        at = min(max(position + ahead * step, 0), pixels.shape[axis] - 1)
        rgb = pixels[at, line] if axis == 0 else pixels[line, at]
        spread = np.int64(max(rgb[0], rgb[1], rgb[2])) - np.int64(min(rgb[0], rgb[1], rgb[2]))
        full = np.maximum(full, spread)
        if 2 * spread < full:
            return ahead + 1
    return 0


@kernel
def _votes(across: Points, along: Points, is_stroke: Mask, bends: Points, nearest: Points, count: int) -> Points:
    """For strokes and for ends of colour: how many lie within a pixel of each curve."""
    votes = np.zeros((2, len(bends), count))
    for bend in range(len(bends)):
        for point in range(len(across)):
            distance = int(across[point] - bends[bend] * along[point] - nearest[bend] + 0.5)
            if 1 <= distance < count - 1:
                for near in range(distance - 1, distance + 2):
                    votes[0 if is_stroke[point] else 1, bend, near] += 1
    return votes
