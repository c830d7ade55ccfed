"""Frames that show one elastogram. A scanner renews the colour about once a second, and a frozen screen never."""

import zlib
from collections.abc import Mapping

import numpy as np

from hepatomics.causes import Cause
from hepatomics.elastography.elastogram import Elastogram, resized
from hepatomics.errors import InputError

Facts = Mapping[str, float]

_CELLS_ACROSS = 6
_CELLS = [f"cell_{number}" for number in range(_CELLS_ACROSS**2)]
# Of the mean stiffness. Compression and a moving B-mode picture change a cell by less, and a new measurement by more.
_SAME_STIFFNESS = 0.01
_MOSTLY_SATURATED = 0.5


def fingerprint(elastogram: Elastogram) -> dict[str, float]:
    """A checksum of the box's pixels, and its stiffness in coarse cells, with 0 for a hole."""
    cells = np.nan_to_num(resized(elastogram.values(), _CELLS_ACROSS, _CELLS_ACROSS))
    checksum = zlib.crc32(elastogram.parts.shown.tobytes())
    return {"checksum": float(checksum), **dict(zip(_CELLS, cells.ravel().tolist(), strict=True))}


def repeats(frames: Mapping[int, Facts]) -> dict[int, int]:
    """Each frame that shows an earlier one's elastogram, with that one. Facts are its quality and its fingerprint."""
    firsts: list[int] = []
    repeated = {}
    for number, facts in frames.items():
        first = next((first for first in firsts if _is_same(frames[first], facts)), None)
        if first is None:
            firsts.append(number)
        else:
            repeated[number] = first
    return repeated


def repeated_frame(first: str) -> InputError:
    return InputError(
        f"It shows the same elastogram as {first}, so the two count as one measurement.",
        "Save a frame of each separate acquisition.",
        Cause.IDENTICAL_FRAMES,
    )


def _is_same(first: Facts, second: Facts) -> bool:
    # Separate measurements of a liver that is stiffer than the scale look alike.
    if first["saturated"] > _MOSTLY_SATURATED and first["checksum"] != second["checksum"]:
        return False
    cells = np.array([[facts[name] for name in _CELLS] for facts in (first, second)])
    known = cells[:, cells.all(axis=0)]
    if not known.size or np.count_nonzero(cells.any(axis=0)) > known.shape[1] + 1:
        return first == second
    return bool(np.sqrt(np.mean((known[0] - known[1]) ** 2)) <= _SAME_STIFFNESS * known.mean())
