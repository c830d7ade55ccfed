"""The liver, the spinal canal and the aorta of a CT, found by their shape and place, whatever the phase."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from hepatomics.pacs.coarse import CoarseScan, Mask, Volume

_SOFT_TISSUE_HU = (15, 220)
_BONE_HU = 170
_LEAST_LIVER_CORE_ML = 40
_AORTIC_RADII_MM = (7.0, 9.5, 12.0, 15.0)
_DIRECTIONS = 12
# An edge counts in full from this height, so that a bright vessel is no rounder than an unenhanced one.
_FULL_EDGE_HU = 40
_LEAST_ROUNDNESS = 0.5
_LEAST_AORTA_MM = 30
_BRIGHTER_HU = 80


@dataclass(frozen=True)
class AorticPath:
    """The aorta's centre on each slice where it is clearly seen, as rows of z, y and x, and its attenuation there."""

    centres: NDArray[np.intp]
    values_hu: Volume


def spinal_canal(scan: CoarseScan) -> tuple[int, int] | None:
    """The row and column at which, slice after slice, soft tissue has bone on all four sides."""
    values = scan.values[::2]
    is_bone = values > _BONE_HU

    def moved(mask: Mask, back_mm: float, left_mm: float) -> Mask:
        steps = np.rint((back_mm, left_mm) / scan.spacing_mm[1:]).astype(int)
        return np.roll(mask, tuple((-steps).tolist()), (1, 2))

    near_bone = ndimage.maximum_filter(is_bone, scan.voxels_in(scan.spacing_mm[0], 15, 15))
    enclosed = (values > -30) & (values < 90) & ~ndimage.maximum_filter(is_bone, (1, 3, 3))
    for step_mm in (-14, 14):
        enclosed &= moved(near_bone, step_mm, 0) & moved(near_bone, 0, step_mm)
    # An enhanced kidney encloses its sinus too, but has neither a vertebra in front nor muscle behind.
    is_dense = values > -50
    enclosed &= moved(is_dense, -20, 0) & moved(is_dense, -30, 0) & moved(is_dense, 22, -20) & moved(is_dense, 22, 20)
    share = ndimage.gaussian_filter(enclosed.mean(axis=0), 6 / scan.spacing_mm[1:]) * _nearness_to_midline(scan)
    row, column = np.unravel_index(share.argmax(), share.shape)
    return (int(row), int(column)) if share.max() > 0.015 else None


def _nearness_to_midline(scan: CoarseScan) -> NDArray[np.float64]:
    """For each column. Where the field of view cuts the body, its middle is only a rough guide."""
    thickness = (scan.values[::4] > -300).sum(axis=(0, 1)) + 1e-6
    columns_mm = np.arange(len(thickness)) * scan.spacing_mm[2]
    is_cut = max(thickness[0], thickness[-1]) > 0.5 * thickness.max()
    offsets = (columns_mm - np.average(columns_mm, weights=thickness)) / (80 if is_cut else 35)
    return np.asarray(np.exp(-(offsets**2) / 2))


def liver_core(scan: CoarseScan, canal: tuple[int, int]) -> Mask | None:
    """The largest body of even soft tissue to the right of the spine, without its rim."""
    smooth = scan.mean_over(scan.values, 5, 9, 9)
    low, high = _SOFT_TISSUE_HU
    core = scan.mean_over((smooth > low) & (smooth < high), 25, 30, 30) > 0.99
    on_the_left = np.count_nonzero(core[:, :, canal[1] :])
    core[:, :, max(canal[1] - round(30 / scan.spacing_mm[2]), 0) :] = False
    labels, count = ndimage.label(core)
    if not count:
        return None
    sizes = np.bincount(labels[core])
    is_mirrored = on_the_left > 2.5 * sizes.max()
    if is_mirrored or sizes.max() * scan.spacing_mm.prod() / 1000 < _LEAST_LIVER_CORE_ML:
        return None
    return np.asarray(labels == sizes.argmax())


def aortic_path(scan: CoarseScan, canal: tuple[int, int], slices: slice) -> AorticPath | None:
    """A round, even vessel that runs down in front of the spine or to its left."""
    _, row_mm, column_mm = scan.spacing_mm
    rows = np.arange(max(canal[0] - round(95 / row_mm), 0), max(canal[0] - round(10 / row_mm), 0))
    columns = np.arange(max(canal[1] - round(35 / column_mm), 0), canal[1] + round(55 / column_mm))
    columns = columns[columns < scan.values.shape[2]]
    if not len(rows):
        return None
    roundness, inside = _roundness(scan, scan.values[slices], rows, columns)
    ahead_mm = (canal[0] - rows[:, None]) * row_mm
    aside_mm = (columns - canal[1]) * column_mm
    roundness[:, np.hypot(ahead_mm - 20, aside_mm) < 22] = -1  # the vertebral body
    path = _clear_path(np.where(aside_mm < -15, -1, roundness), scan.spacing_mm[0])
    if path is None:
        return None
    values_hu = inside[tuple(path.T)]
    # If another vessel is as round and much brighter, this was a vein or the oesophagus.
    rivals = np.where(inside > np.median(values_hu) + _BRIGHTER_HU, roundness, -1)
    rival = _clear_path(rivals, scan.spacing_mm[0])
    if rival is not None and roundness[tuple(rival.T)].sum() > 0.85 * roundness[tuple(path.T)].sum():
        return None
    return AorticPath(path + np.array([slices.start, rows[0], columns[0]]), values_hu)


def _clear_path(roundness: Volume, step_mm: float) -> NDArray[np.intp] | None:
    path = _best_path(roundness)
    clear = roundness[tuple(path.T)] > _LEAST_ROUNDNESS
    return path[clear] if clear.sum() * step_mm >= _LEAST_AORTA_MM and clear.mean() >= 0.4 else None


def _roundness(
    scan: CoarseScan, values: Volume, rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> tuple[Volume, Volume]:
    """For each centre, how well the best disc stands out on all sides (1 at most), and the attenuation within."""
    margin = int(25 / scan.spacing_mm[1:].min()) + 1
    rows_around = np.arange(rows[0] - margin, rows[-1] + margin + 1)
    columns_around = np.arange(columns[0] - margin, columns[-1] + margin + 1)
    around = values.take(rows_around, 1, mode="clip").take(columns_around, 2, mode="clip")
    angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False)

    def ring(radius_mm: float) -> Volume:
        offsets = radius_mm * np.column_stack([np.sin(angles), np.cos(angles)]) / scan.spacing_mm[1:]
        corners = np.rint(offsets).astype(int) + margin
        return np.stack([around[:, y : y + len(rows), x : x + len(columns)] for y, x in corners])

    inside = ring(3).mean(axis=0)
    edge_hu = np.maximum(_FULL_EDGE_HU, 0.3 * inside)
    scores = []
    for radius_mm in _AORTIC_RADII_MM:
        # A calcified wall is brighter than the blood, and the fat lies just beyond it.
        outside = np.minimum(ring(radius_mm + 2.5), ring(radius_mm + 5))
        edges = np.clip((inside - outside) / edge_hu, 0, 1).mean(axis=0)
        unevenness = np.minimum(np.abs(ring(radius_mm - 2.5) - inside) / edge_hu, 2).mean(axis=0)
        scores.append(edges - 0.7 * unevenness + 0.01 * radius_mm - 0.1)
    return np.where(inside > 10, np.max(scores, axis=0), -1).astype(np.float32), inside


def _best_path(scores: Volume) -> NDArray[np.intp]:
    """The highest sum through all slices, moving one voxel a slice at most."""
    totals = np.maximum(scores, 0)
    for z in range(1, len(totals)):
        totals[z] += ndimage.maximum_filter(totals[z - 1], 3)
    path = []
    top, left, bottom, right = 0, 0, *totals.shape[1:]
    for z in reversed(range(len(totals))):
        window = totals[z, top:bottom, left:right]
        row, column = np.add(np.unravel_index(window.argmax(), window.shape), (top, left))
        path.append((z, row, column))
        top, left, bottom, right = max(row - 1, 0), max(column - 1, 0), row + 2, column + 2
    return np.array(path[::-1])
