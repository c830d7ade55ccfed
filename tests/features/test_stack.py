import numpy as np
import pytest

from hepatomics.features.layout import Layout
from hepatomics.features.measure import measure
from hepatomics.features.schedule import make_schedule
from hepatomics.features.stack import measure_stack
from hepatomics.study.features import FeatureSettings


@pytest.mark.parametrize(
    "settings",
    [
        {"bin_width": 25},
        {"bin_count": 8},
        {"bin_width": 7.3, "distances": [1, 2], "weighting": "euclidean"},
        {"bin_width": 10, "in_plane": True},
        {"bin_width": 25, "convention": "ibsi", "families": {"firstorder": None, "glcm": None}},
    ],
)
@pytest.mark.parametrize("number_type", [np.int16, np.float32])
def test_each_tile_gets_the_features_that_it_has_alone(settings, number_type):
    random = np.random.default_rng(0)
    spread = random.choice([0, 5, 40, 200], (16, 1, 1, 1))
    tiles = (random.normal(0, 1, (16, 4, 6, 5)) * spread + random.normal(0, 80, (16, 1, 1, 1))).astype(number_type)
    masks = random.random(tiles.shape) < 0.8
    masks[::3, 2:] = masks[1::3, :, :4] = False
    plan = make_schedule(FeatureSettings.parse(settings), planar=False).measurements[1].plan
    spacing_mm = (2.0, 0.7, 0.7)

    alone = [measure(tile, Layout(mask, spacing_mm), plan) for tile, mask in zip(tiles, masks, strict=True)]

    np.testing.assert_allclose(measure_stack(tiles, masks, spacing_mm, plan), alone, rtol=1e-9, atol=1e-12)
