import numpy as np
import pytest

from hepatomics.errors import InputError
from hepatomics.features import compute_features, feature_names
from hepatomics.phantoms.liver import ellipsoid
from hepatomics.regions.derive import Scan, derive_region
from hepatomics.riskmap.window_features import measure_windows
from hepatomics.riskmap.windows import Windows
from hepatomics.spatial import Grid, Image, Region
from hepatomics.study.features import FeatureSettings
from hepatomics.study.regions import RegionRule

VOLUME = Grid((12, 26, 23), spacing_mm=(2.0, 1.0, 1.0))
PICTURE = Grid((1, 26, 23), planar=True)
FILTERS = {"Original": {}, "Wavelet": {}, "LoG": {"sigma": [1.5]}, "Square": {}, "Gradient": {}}
OTHER_FILTERS = {"Exponential": {}, "Logarithm": {}, "LBP2D": {}, "LBP3D": {}}


@pytest.mark.parametrize(
    ("grid", "parameters", "rule"),
    [
        (VOLUME, {"setting": {"binWidth": 25}}, {}),
        (VOLUME, {"setting": {"binCount": 16, "normalize": True}, "imageType": FILTERS}, {}),
        (VOLUME, {"setting": {"resampledPixelSpacing": [1.5] * 3, "normalize": True, "normalizeScale": 100}}, {}),
        (VOLUME, {"setting": {"resegmentRange": [-2, 2], "resegmentMode": "sigma"}}, {}),
        (VOLUME, {"setting": {"resegmentRange": [15, 190]}}, {}),
        (VOLUME, {"setting": {"resegmentRange": [15, 190], "resegmentShape": True}, "imageType": OTHER_FILTERS}, {}),
        (VOLUME, {"setting": {"force2D": True, "distances": [1, 2]}}, {}),
        (VOLUME, {"setting": {"binWidth": 25}}, {"largest_slice": True}),
        (PICTURE, {"setting": {"binWidth": 10}, "imageType": {"Original": {}, "Wavelet": {}}}, {}),
    ],
)
def test_a_window_has_the_features_of_a_region_placed_there(grid, parameters, rule, monkeypatch):
    monkeypatch.setattr("hepatomics.riskmap.window_features._SLAB_VOXELS", 1)
    voxels = np.random.default_rng(0).normal(100, 30, grid.shape).astype(np.float32)
    if "imageType" not in parameters:
        voxels[grid.shape[0] // 2, 12, 12] = np.nan
    image, settings, rule = Image(voxels, grid), FeatureSettings.parse(parameters), RegionRule(**rule)
    # The liver runs off the scan, so windows overhang both.
    liver = ellipsoid(grid, (0 if grid.planar else 10, 12, 14), (11, 11, 14)) < 1
    windows = Windows.through(Region.from_mask(liver, grid), 9.0, 6.0)
    names = [name for name in feature_names(settings, grid.planar) if "shape" not in name][::3]

    values = measure_windows(image, windows, settings, rule, names, lambda done, total: None)

    assert (~np.isnan(values).all(axis=1)).sum() >= 8
    for centre, row in zip(windows.centres, values, strict=True):
        ball = ellipsoid(grid, centre * grid.spacing_mm, (4.5,) * 3) <= 1
        if (ball & liver).sum() < windows.shape.sum() / 2:
            assert np.isnan(row).all()
        else:
            region = derive_region(Scan(image, Region.from_mask(ball & liver, grid)), rule, "")
            expected = compute_features(*region, settings, names)
            np.testing.assert_allclose(row, [expected[name] for name in names], rtol=1e-6, atol=1e-9)


def test_a_window_larger_than_the_liver_is_refused_at_once():
    with pytest.raises(InputError, match="No window"):
        Windows.through(Region.from_mask(np.ones(VOLUME.shape, bool), VOLUME), 5000.0, 3.0)
