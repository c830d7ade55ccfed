"""A model that scores a window by its mean, in a liver with a vessel and two bright spots."""

from dataclasses import replace

import numpy as np
import pytest

from hepatomics.errors import InputError
from hepatomics.model import Model, Term
from hepatomics.model.predictor import Predictor
from hepatomics.model.preparation import Scaling
from hepatomics.model.scorers import Linear
from hepatomics.phantoms.liver import ellipsoid
from hepatomics.riskmap.hot_spots import hot_spots
from hepatomics.riskmap.scoring import Mapper
from hepatomics.spatial import Grid, Image, Region
from hepatomics.study.loading import load_study

GRID = Grid((24, 60, 60), (2.0, 1.5, 1.5), (10.0, -20.0, 300.0), (-1.0, 0, 0, 0, -1.0, 0, 0, 0, 1.0))
LIVER = Region.from_mask(ellipsoid(GRID, (24, 45, 45), (30, 44, 44)) < 1, GRID)
FAINT, CLEAR, STONE = (11, 15, 21), (11, 15, 41), (11, 49, 31)


def mapper(feature="original_firstorder_Mean"):
    mean, sd, low, high = np.array([[100.0], [10.0], [90.0], [125.0]])
    predictor = Predictor((Term(feature, "feature"),), Scaling(mean, sd, mean, low, high), Linear(-1.0, np.ones(1)))
    extraction = load_study({"recipe": "new-hcc-ct"}).extraction
    return Mapper.of(Model("mean", predictor, extraction=extraction).with_facts(map={"window_mm": 10.0}))


def scan():
    voxels = np.random.default_rng(0).normal(100, 8, GRID.shape)
    for centre, extra in ((FAINT, 15), (CLEAR, 22), (STONE, 90)):
        voxels += extra * (ellipsoid(GRID, np.multiply(centre, GRID.spacing_mm), (5.5,) * 3) < 1)
    voxels[11:13, 31:34, 5:55] += 110
    return Image(voxels, GRID)


def test_tissue_comes_before_vessels_and_what_training_never_saw_comes_last():
    image = scan()
    first, second, *on_the_vessel, last = hot_spots(mapper().map(image, LIVER), mapper(), image)

    for spot, centre in ((first, CLEAR), (second, FAINT), (last, STONE)):
        assert np.linalg.norm(spot.point_mm - GRID.to_patient(centre)) < 3
        assert not spot.on_vessel
    assert (first.training_range, last.training_range) == ("within", "far outside")
    assert on_the_vessel
    assert all(spot.on_vessel and spot.probability > first.probability for spot in on_the_vessel)


def test_a_plain_liver_has_no_hot_spot():
    image = replace(scan(), voxels=np.full(GRID.shape, 100.0))
    assert hot_spots(mapper().map(image, LIVER), mapper(), image) == []


@pytest.mark.parametrize("step_mm", [3.0, 500.0])
def test_a_liver_without_room_for_a_window_is_refused(step_mm):
    sliver = np.zeros(GRID.shape, bool)
    sliver[5, 5:40, 5:40] = True
    with pytest.raises(InputError, match="No window"):
        mapper().map(scan(), Region.from_mask(sliver, GRID), step_mm)
