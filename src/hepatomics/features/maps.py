"""Voxel maps: each voxel of the region gets the features of a window around it."""

import math
from dataclasses import replace

import numpy as np

from hepatomics.causes import Cause
from hepatomics.errors import InputError, note
from hepatomics.features.arrays import Floats, Mask
from hepatomics.features.layout import measured_spacing_mm
from hepatomics.features.pipeline import filtered_images
from hepatomics.features.plan import FeaturePlan
from hepatomics.features.preprocess import prepare
from hepatomics.features.schedule import make_schedule
from hepatomics.features.windows import Scene, WindowBatch
from hepatomics.spatial import Image, Region
from hepatomics.study.features import FeatureSettings

# Windows are measured in batches of about this many voxels, which bounds the memory.
_BATCH_VOXELS = 2**17


def compute_maps(image: Image, region: Region, settings: FeatureSettings) -> dict[str, Image]:
    """A map for each first-order and texture feature, over the region's box and the window's radius around it."""
    if settings.convention != "pyradiomics" or "directional" in (settings.families or ()):
        problem = "Voxel maps exist for PyRadiomics' first-order and texture families only."
        raise InputError(problem, "Remove 'convention: ibsi' and the family 'directional'.", Cause.INVALID_SETTING)
    schedule = make_schedule(settings, image.grid.planar)
    if not schedule.steps:
        raise InputError("Shape has no voxel maps.", "Ask for a first-order or texture family.", Cause.INVALID_SETTING)
    for remark in schedule.remarks:
        note(remark, Cause.FEATURE_SETTINGS)
    prepared = prepare(image, region, settings)
    box = prepared.scan.grid.padded(prepared.intensity_region.box, (settings.maps.radius,) * 3)
    prepared = replace(prepared, box=box)
    grid = prepared.grid
    maps = {}
    spacing_mm = measured_spacing_mm(grid)
    for prefix, plan, voxels in filtered_images(prepared, schedule):
        included = prepared.mask if settings.maps.masked else np.isfinite(voxels)
        scene = Scene(voxels, included, spacing_mm, settings.maps.radius, plan.options)
        for name, values in zip(plan.names, _measure(scene, prepared.mask, plan, settings.maps.fill), strict=True):
            maps[f"{prefix}_{name}"] = Image(values, grid)
    return {column: maps[column] for column in schedule.columns if column in maps}


def _measure(scene: Scene, mask: Mask, plan: FeaturePlan, fill: float | str) -> list[Floats]:
    maps = [np.full(mask.shape, float(fill)) for _ in plan.names]
    places = np.flatnonzero(mask)
    size = max(_BATCH_VOXELS // math.prod(scene.extent), 1)
    for start in range(0, len(places), size):
        some = places[start : start + size]
        batch = WindowBatch(scene, np.column_stack(np.unravel_index(some, mask.shape)))
        for request in plan.requests:
            table = batch.table(request)
            for place, column in zip(request.places, request.columns, strict=True):
                maps[place].reshape(-1)[some] = table[:, column]
    return maps
