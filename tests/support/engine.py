"""Seeded inputs for the feature engine, and PyRadiomics' answers to them."""

import json
import subprocess
from pathlib import Path

import numpy as np

from hepatomics.features.binning import discretise
from hepatomics.features.layout import Layout
from hepatomics.features.measure import measure, measure_shape
from hepatomics.features.options import Bins, EngineOptions
from hepatomics.features.plan import make_plan
from hepatomics.spatial.region import bounding_box

TEXTURES = ("glcm", "glrlm", "glszm", "gldm", "ngtdm")


def random_region(seed, smallest=3, largest=11):
    """Voxels, a tight mask and a spacing. Smoothness, range, number type and the mask's density all vary."""
    random = np.random.default_rng(seed)
    shape = random.integers(smallest, largest, 3)
    voxels = random.normal(size=shape)
    for axis in range(seed % 3):
        voxels = voxels.cumsum(axis)
    voxels = voxels / voxels.std() * random.choice([20, 60, 300]) + random.uniform(-200, 200)
    mask = random.random(shape) < random.choice([0.4, 0.8, 1.0])
    box = bounding_box(mask)
    dtype = random.choice(["int16", "float32", "float64"])
    return voxels[box].astype(dtype), mask[box], tuple(random.uniform(0.5, 2, 3).tolist())


def options_for(settings):
    """From PyRadiomics' keys."""
    return EngineOptions(
        "pyradiomics",
        Bins(settings.get("binWidth", 25), settings.get("binCount")),
        distances=tuple(settings.get("distances", [1])),
        flat_axis=settings.get("force2Ddimension", 0) if settings.get("force2D") else None,
        weighting=settings.get("weightingNorm"),
        symmetric=settings.get("symmetricalGLCM", True),
        dependence_tolerance=settings.get("gldm_a", 0),
        shift=settings.get("voxelArrayShift", 0),
    )


def measured(voxels, mask, spacing, options, families, outline=None):
    """`families` holds names of families, or pairs of such a name and the features wanted."""
    plan = make_plan(options, tuple((entry, None) if isinstance(entry, str) else entry for entry in families))
    layout = Layout(mask, spacing, outline)
    values = [*measure_shape(voxels, layout, plan), *measure(voxels, layout, plan)]
    return dict(zip(plan.shape_names + plan.names, values, strict=True))


def levels_of(grey, reach=1):
    """Whole numbers as the engine's grey levels; 0 is outside the region."""
    edges = np.append(np.arange(1.0, grey.max() + 2), np.inf)
    return discretise(grey[grey > 0].astype(float), edges, Layout(grey > 0, (1, 1, 1)).lattice(reach, None))


def peer_case(voxels, mask, spacing, **rest):
    return {"voxels": voxels.tolist(), "dtype": str(voxels.dtype), "mask": mask.tolist(), "spacing": spacing, **rest}


def ask_peer(python, cases):
    command = [python, "-I", Path(__file__).with_name("engine_peer.py")]
    done = subprocess.run(command, input=json.dumps(cases), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def differences(ours, theirs, tolerance=1e-6):
    """The features that disagree, relative to their size or, near zero, absolutely."""
    assert list(ours) == list(theirs)
    return {
        name: (ours[name], value)
        for name, value in theirs.items()
        if not np.isclose(ours[name], value, rtol=tolerance, atol=1e-7, equal_nan=True)
    }
