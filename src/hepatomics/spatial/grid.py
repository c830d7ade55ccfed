"""Where each voxel lies in the patient."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Box = tuple[slice, ...]
_PARALLEL = 1e-3


def corner_of(box: Box) -> list[int]:
    return [axis.start for axis in box]


def shape_of(box: Box) -> tuple[int, ...]:
    return tuple(axis.stop - axis.start for axis in box)


def shifted(box: Box, by: Iterable[int]) -> Box:
    return tuple(slice(axis.start + step, axis.stop + step) for axis, step in zip(box, by, strict=True))


@dataclass(frozen=True)
class Grid:
    """`direction` is ITK's: row-major, and its columns are the x, y and z index axes.

    A `planar` grid is a 2D picture. One that is not `calibrated` has no known pixel size, so its unit is the pixel.
    """

    shape: tuple[int, ...]
    spacing_mm: tuple[float, ...] = (1.0, 1.0, 1.0)
    origin_mm: tuple[float, ...] = (0.0, 0.0, 0.0)
    direction: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
    planar: bool = False
    calibrated: bool = True

    @property
    def whole(self) -> Box:
        return tuple(slice(0, size) for size in self.shape)

    @property
    def voxel_volume_mm3(self) -> float:
        return math.prod(self.spacing_mm)

    @property
    def steps_mm(self) -> NDArray[np.float64]:
        """Row i is the move in the patient for one step along array axis i."""
        return np.asarray(np.reshape(self.direction, (3, 3)).T[::-1] * np.array(self.spacing_mm)[:, None])

    def to_patient(self, indices: ArrayLike) -> NDArray[np.float64]:
        """
        >>> Grid((4, 4, 4), spacing_mm=(5.0, 1.0, 1.0)).to_patient([2, 0, 3]).tolist()
        [3.0, 0.0, 10.0]
        """
        return np.asarray(indices, dtype=np.float64) @ self.steps_mm + self.origin_mm

    def to_index(self, points_mm: ArrayLike) -> NDArray[np.float64]:
        offsets_mm = np.asarray(points_mm, dtype=np.float64) - self.origin_mm
        return np.asarray(offsets_mm @ np.linalg.inv(self.steps_mm), dtype=np.float64)

    def cropped(self, box: Box) -> "Grid":
        origin_mm = tuple(self.to_patient(corner_of(box)).tolist())
        return replace(self, shape=shape_of(box), origin_mm=origin_mm)

    def flattened(self, pivot_mm: ArrayLike) -> "Grid":
        """A single slice, turned about a point until it is axial and then moved to z = 0. Lengths are kept."""
        axes = np.reshape(self.direction, (3, 3))
        origin_mm = np.array(self.origin_mm)
        if np.abs(axes[2, :2]).max() > _PARALLEL:
            rotation = _onto_z(np.cross(axes[:, 0], axes[:, 1]))
            axes = rotation @ axes
            origin_mm = rotation @ (origin_mm - pivot_mm) + pivot_mm
        origin_mm[2] = 0.0
        flat = np.eye(3)
        flat[:2, :2] = axes[:2, :2]
        return replace(self, origin_mm=tuple(origin_mm.tolist()), direction=tuple(flat.ravel().tolist()))

    def slice_box(self, axis: int, index: int) -> Box:
        box = list(self.whole)
        box[axis] = slice(index, index + 1)
        return tuple(box)

    def box_between(self, low: NDArray[Any], high: NDArray[Any]) -> Box:
        """From `low` up to `high`, both rounded down, as far as the grid reaches."""
        starts, stops = np.clip([low, high], 0, self.shape).astype(int).tolist()
        return tuple(map(slice, starts, stops))

    def padded(self, box: Box, voxels: tuple[int, ...]) -> Box:
        """`box` widened on each side, as far as the grid reaches."""
        return tuple(
            slice(max(axis.start - pad, 0), min(axis.stop + pad, size))
            for axis, pad, size in zip(box, voxels, self.shape, strict=True)
        )


def _onto_z(normal: NDArray[Any]) -> NDArray[np.float64]:
    """The smallest rotation that makes a plane axial. It is the same for either side of the plane."""
    leading = next(part for part in normal[::-1] if abs(part) > _PARALLEL)
    normal = normal / np.copysign(np.linalg.norm(normal), leading)
    turn = np.outer((0, 0, 1), normal) - np.outer(normal, (0, 0, 1))
    return np.asarray(np.eye(3) + turn + turn @ turn / (1 + normal[2]))
