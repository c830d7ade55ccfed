"""What a user draws, as plain data. Points are (row, column) on a slice, in voxels, with voxels' centres whole.

A slice is `voxels.take(index, axis)`, so its rows and columns are the other two of the axes z, y and x, in that order.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.spatial import Grid, Region

_Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
_Points = Annotated[tuple[tuple[_Coordinate, _Coordinate], ...], Field(min_length=1, max_length=20_000)]


class SliceMark(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    axis: Literal[0, 1, 2] = 0
    index: int


class EndSlice(SliceMark):
    """The lesion is on this slice, and on none below it (`first`) or above it (`last`)."""

    tool: Literal["first", "last"]


class LassoStroke(SliceMark):
    """The voxels whose centres the closed path goes round."""

    tool: Literal["lasso"]
    action: Literal["add", "cut"]
    points: _Points


class BrushStroke(SliceMark):
    """The voxels whose centres lie within `radius_mm` of the path, and those under its points."""

    tool: Literal["brush"]
    action: Literal["add", "cut"]
    points: _Points
    radius_mm: float = Field(gt=0, le=1000)


Mark = EndSlice | LassoStroke | BrushStroke
_MARK: TypeAdapter[Mark] = TypeAdapter(Annotated[Mark, Field(discriminator="tool")])


def parse_mark(data: Mapping[str, Any], grid: Grid) -> Mark:
    remedy = "Draw it again, or see the forms of marks in the manual's page on contours."
    try:
        mark = _MARK.validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        key = first["loc"][1] if len(first["loc"]) > 1 else "tool"
        raise InputError(f"A mark's `{key}` is not valid: {first['msg']}.", remedy, Cause.INVALID_SETTING) from None
    if not 0 <= mark.index < grid.shape[mark.axis]:
        problem = f"A mark is on slice {mark.index}, but the image's slices are 0 to {grid.shape[mark.axis] - 1}."
        raise InputError(problem, "Check that the marks belong to this image.", Cause.MASK_OUTSIDE_IMAGE)
    return mark


def voxels_under(stroke: LassoStroke | BrushStroke, grid: Grid) -> Region:
    points = np.array(stroke.points)
    spacing_mm = np.delete(grid.spacing_mm, stroke.axis)
    reach = stroke.radius_mm / spacing_mm if isinstance(stroke, BrushStroke) else 0
    low = np.insert(points.min(axis=0) - reach, stroke.axis, stroke.index)
    high = np.insert(points.max(axis=0) + reach + 2, stroke.axis, stroke.index + 1)
    box = grid.box_between(low, high)
    rows, columns = (span for axis, span in enumerate(box) if axis != stroke.axis)
    shape = (rows.stop - rows.start, columns.stop - columns.start)
    points = points - (rows.start, columns.start)
    if isinstance(stroke, BrushStroke):
        mask = _swept(points, stroke.radius_mm, spacing_mm, shape)
    else:
        mask = _enclosed(points, shape)
    return Region.from_mask(np.expand_dims(mask, stroke.axis), grid, box)


def _enclosed(points: NDArray[Any], shape: tuple[int, int]) -> NDArray[np.bool_]:
    """By winding number, so that a hand that goes round more than once leaves no hole, as the even-odd rule would."""
    following = np.roll(points, -1, axis=0)
    rows = np.arange(shape[0])[:, None]
    row, edge = np.nonzero((points[:, 0] <= rows) != (following[:, 0] <= rows))
    start = points[edge]
    step = following[edge] - start
    column = np.ceil(start[:, 1] + (row - start[:, 0]) * step[:, 1] / step[:, 0])
    crossings = np.zeros((shape[0], shape[1] + 1))
    np.add.at(crossings, (row, np.clip(column, 0, shape[1]).astype(int)), np.sign(step[:, 0]))
    return np.asarray(crossings.cumsum(axis=1)[:, :-1] != 0)


def _swept(
    points: NDArray[Any], radius_mm: float, spacing_mm: NDArray[Any], shape: tuple[int, int]
) -> NDArray[np.bool_]:
    mask = np.zeros(shape, np.bool_)
    reach = radius_mm / spacing_mm
    for start, end in pairwise([points[0], *points]):
        low = np.clip(np.minimum(start, end) - reach, 0, shape).astype(int)
        high = np.clip(np.maximum(start, end) + reach + 1, 0, shape).astype(int)
        y = (np.arange(low[0], high[0])[:, None] - start[0]) * spacing_mm[0]
        x = (np.arange(low[1], high[1]) - start[1]) * spacing_mm[1]
        down, right = (end - start) * spacing_mm
        share = np.clip((y * down + x * right) / (down**2 + right**2 or 1), 0, 1)
        mask[low[0] : high[0], low[1] : high[1]] |= (y - share * down) ** 2 + (x - share * right) ** 2 <= radius_mm**2
    under = np.floor(points + 0.5).astype(int)
    mask[tuple(under[((under >= 0) & (under < shape)).all(axis=1)].T)] = True
    return mask
