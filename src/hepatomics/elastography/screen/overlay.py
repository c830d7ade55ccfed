"""Roughly where the colour overlay is, among the logos, banners and bars of a screen."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from hepatomics.causes import Cause
from hepatomics.elastography.screen.colour import CELL_PX, Colours, Window, grown
from hepatomics.errors import InputError
from hepatomics.spatial.grid import corner_of

Points = NDArray[np.float64]

_MIN_SIDE_PX = 32
_MAX_PIECES = 24
# A hole may cut the overlay into pieces, which then lie no further apart than this share of its size.
_MAX_GAP = 0.3


@dataclass(frozen=True, eq=False)
class _Piece:
    """`cells` has a row and a column for each cell."""

    cells: NDArray[np.intp]
    flat: bool

    @property
    def weight(self) -> float:
        return len(self.cells) * (0.15 if self.flat else 1)


def overlay_rim(screen: Colours, bar: Window, within: Window | None) -> tuple[Points, Points]:
    """Rows and columns of points just inside the edge of the colour, and of the middle of any rival to it."""
    solid = screen.cells >= 0.6 * CELL_PX**2
    solid[_in_cells(bar, 1)] = False
    if within is not None:
        allowed = np.zeros_like(solid)
        allowed[_in_cells(within, 0)] = True
        solid &= allowed
    pieces = sorted(_pieces(screen, ~grown(~solid, 1)), key=lambda piece: -piece.weight)
    joined, others = _join(pieces) if pieces else ([], [])
    if (
        not joined
        or (np.ptp(np.concatenate([piece.cells for piece in joined]), axis=0).max() + 3) * CELL_PX < _MIN_SIDE_PX
    ):
        raise InputError(
            "The screen has a colour bar, but no box filled with colour.",
            "Use a frame on which the elastogram has formed.",
            Cause.NO_COLOUR_BOX,
        )
    least = max(0.5 * sum(piece.weight for piece in joined), (_MIN_SIDE_PX / CELL_PX) ** 2)
    rivals = [other for other in others if other.weight > least]
    overlay = np.zeros_like(solid)
    for piece in joined if within is None else pieces:
        overlay[tuple(piece.cells.T)] = True
    rim = (np.argwhere(grown(overlay, 1) & ~overlay) + 0.5) * CELL_PX - 0.5
    return rim, np.reshape([rival.cells.mean(axis=0) * CELL_PX for rival in rivals], (-1, 2))


def _in_cells(window: Window, pad: int) -> tuple[slice, ...]:
    return tuple(slice(max(side.start // CELL_PX - pad, 0), -(-side.stop // CELL_PX) + pad) for side in window)


def _pieces(screen: Colours, cores: NDArray[np.bool_]) -> list[_Piece]:
    labels, count = ndimage.label(cores)
    sizes = np.bincount(labels[cores], minlength=count + 1)
    windows = ndimage.find_objects(labels)
    pieces = []
    for label in np.argsort(-sizes)[: min(count, _MAX_PIECES)]:
        window = windows[label - 1]
        cells = np.argwhere(labels[window] == label) + corner_of(window)
        sample = screen.pixels[tuple((cells[:: len(cells) // 200 + 1] * CELL_PX).T)]
        flat = bool(np.median(np.abs(sample - np.median(sample, axis=0)).max(axis=1)) <= 2)
        edges = sum((side.start <= 2) + (side.stop >= size - 3) for side, size in zip(window, cores.shape, strict=True))
        border = edges >= 3 and len(cells) < 0.3 * cores.size
        if not (border or (flat and edges)):
            pieces.append(_Piece(cells, flat))
    return pieces


def _join(pieces: list[_Piece]) -> tuple[list[_Piece], list[_Piece]]:
    """The first piece with those that belong to it, and the rest."""
    joined = pieces[:1]
    others = []
    low = pieces[0].cells.min(axis=0)
    high = pieces[0].cells.max(axis=0)
    for piece in pieces[1:]:
        start = piece.cells.min(axis=0)
        stop = piece.cells.max(axis=0)
        gap = np.maximum(start - high, low - stop).max()
        wide = np.ptp([low, high, start, stop], axis=0)
        twin = gap > 0 and wide.max() > 2.2 * wide.min() and piece.weight > 0.5 * pieces[0].weight
        substantial = piece.weight > 0.02 * pieces[0].weight
        if gap <= (_MAX_GAP * (high - low).max() if substantial else 0) and not twin:
            joined.append(piece)
            low = np.minimum(low, start)
            high = np.maximum(high, stop)
        else:
            others.append(piece)
    return joined, others
