"""The slices of a mask, as a message names them."""

from collections.abc import Collection

import numpy as np

from hepatomics.spatial import Grid, Region
from hepatomics.wording import abridged

_MOST_NAMED = 12


def named_slices(slices: Collection[int], region: Region, image: Grid, axis: int = 0) -> str:
    """By their number in the image, counted from 1, and by position. `slices` count along `axis` of the mask."""
    indices = np.tile(np.array(region.mask.shape) / 2, (len(slices), 1))
    indices[:, axis] = sorted(slices)
    points_mm = region.grid.cropped(region.box).to_patient(indices)
    normal = region.grid.steps_mm[axis]
    places = image.to_index(points_mm)[:, np.abs(np.linalg.inv(image.steps_mm).T @ normal).argmax()]
    numbers = [str(number) for number in np.unique(np.rint(places).astype(int) + 1)]
    direction = int(np.abs(normal).argmax())
    positions = [f"{value:.1f}" for value in points_mm[:, direction]]
    noun = "slice" if len(numbers) == 1 else "slices"
    return f"{noun} {abridged(numbers, _MOST_NAMED)} ({'xyz'[direction]} = {abridged(positions, _MOST_NAMED)} mm)"
