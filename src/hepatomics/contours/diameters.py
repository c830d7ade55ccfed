"""RECIST's two diameters, and the ellipsoid that they suggest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.spatial import Grid

Floats = NDArray[np.float64]
Diameter = ArrayLike | None

# The cosine beyond which the diameters' plane counts as one of the scan's own.
PARALLEL = 0.95
_LEAST_ANGLE_DEGREES = 45
# How far a hand may slip, as a share of the long diameter.
_SLIP = 0.15


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """The rows of `axes_mm` are its long and short semi-axes, and its depth. It is the unit ball of its own frame.

    `ends` are the diameters' four ends in that frame. A `flat` one lies in an image of one slice.
    """

    centre_mm: Floats
    axes_mm: Floats
    ends: Floats
    flat: bool

    @property
    def radii_mm(self) -> Floats:
        return np.asarray(np.linalg.norm(self.axes_mm, axis=1))

    def reaching(self, poles_mm: Sequence[Floats]) -> "Ellipsoid":
        """With the mean of its two depths, where a pole gives one. It stays at least half as deep."""
        depths = [np.linalg.norm(pole - self.centre_mm) / self.radii_mm[2] for pole in poles_mm]
        scale = max(float(np.mean([*depths, 1, 1][:2])), 0.5)
        return replace(self, axes_mm=self.axes_mm * [[1], [1], [scale]], ends=self.ends / [1, 1, scale])

    def to_patient(self, points: Floats) -> Floats:
        return points @ self.axes_mm + self.centre_mm

    def to_frame(self, points_mm: Floats) -> Floats:
        return np.asarray((points_mm - self.centre_mm) @ np.linalg.inv(self.axes_mm))


def ellipsoid_of(grid: Grid, long_axis: Diameter, short_axis: Diameter) -> Ellipsoid:
    """As deep as it is narrow. The diameters may come in either order."""
    named = (_checked(grid, long_axis, "long"), _checked(grid, short_axis, "short"))
    long, short = sorted(named, key=lambda ends: -round(float(np.linalg.norm(ends[1] - ends[0])), 6))
    length_mm = np.linalg.norm(long[1] - long[0])
    along = (long[1] - long[0]) / length_mm
    chord = short[1] - short[0]
    across = chord - (chord @ along) * along
    width_mm = np.linalg.norm(across)
    if width_mm < np.sin(np.radians(_LEAST_ANGLE_DEGREES)) * np.linalg.norm(chord):
        raise _refusal("The two diameters run in nearly the same direction.", "Draw them at a right angle.")
    across /= width_mm
    normal = np.cross(along, across)

    offset_mm = short.mean(axis=0) - long.mean(axis=0)
    slip_mm = _SLIP * length_mm
    if abs(offset_mm @ normal) > max(slip_mm, voxel_extent_mm(grid, normal) / 2):
        raise _refusal("The two diameters lie on different slices.", "Draw both on the lesion's widest slice.")
    if abs(offset_mm @ along) > length_mm / 2 + slip_mm or abs(offset_mm @ across) > width_mm / 2 + slip_mm:
        raise _refusal("The two diameters do not cross.", "Draw both through the same lesion, from edge to edge.")

    centre_mm = long.mean(axis=0) + (offset_mm @ across) * across / 2
    axes_mm = np.array([along * length_mm, across * width_mm, normal * width_mm]) / 2
    ends = (np.concatenate([long, short]) - centre_mm) @ np.linalg.inv(axes_mm)
    cosines = np.abs(grid.steps_mm @ normal) / grid.spacing_mm
    axis = int(cosines.argmax())
    if cosines[axis] > PARALLEL:
        # A viewer's cursor may stand anywhere within the thickness of the slice that it shows.
        index = grid.to_index(centre_mm)[axis]
        centre_mm += (np.clip(round(index), 0, grid.shape[axis] - 1) - index) * grid.steps_mm[axis]
    flat = grid.shape[axis] == 1
    return Ellipsoid(centre_mm, axes_mm, ends, flat)


def voxel_extent_mm(grid: Grid, direction: Floats) -> float:
    return float(np.linalg.norm(grid.steps_mm @ direction))


def _checked(grid: Grid, diameter: Diameter, name: str) -> Floats:
    try:
        ends = np.array(diameter, dtype=np.float64)
    except (TypeError, ValueError):
        ends = np.empty(0)
    if grid.planar and ends.shape == (2, 2):
        ends = np.column_stack([ends, np.full(2, grid.origin_mm[2])])
    if ends.shape != (2, 3) or not np.isfinite(ends).all():
        form = "(x, y)" if grid.planar else "(x, y, z)"
        raise _refusal(f"The {name} diameter is not a pair of points.", f"Give its two ends, each as {form}.")

    length_mm = float(np.linalg.norm(ends[1] - ends[0]))
    indices = grid.to_index(ends)
    if _outside_mm(grid, indices).max() > _SLIP * length_mm or _outside_mm(grid, indices.mean(axis=0)) > 0:
        raise _refusal(
            f"The {name} diameter reaches outside the image.",
            "Give its ends in the image's physical space (for a scan, DICOM's millimetres), not as voxel numbers.",
        )
    if np.linalg.norm(indices[1] - indices[0]) < 0.5:
        raise _refusal(f"The {name} diameter has no length.", "Draw it from one edge of the lesion to the other.")
    return ends


def _outside_mm(grid: Grid, indices: Floats) -> Floats:
    beyond = indices - np.clip(indices, -0.5, np.array(grid.shape) - 0.5)
    return np.asarray(np.linalg.norm(beyond @ grid.steps_mm, axis=-1))


def _refusal(problem: str, remedy: str) -> InputError:
    return InputError(problem, remedy, Cause.IMPOSSIBLE_VALUE)
