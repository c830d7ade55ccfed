"""A map is refused for a CT whose values are not in the units that the model learnt."""

import numpy as np
import pytest
from support.refusals import refusal

from hepatomics.causes import Cause
from hepatomics.commands.map import map_liver
from hepatomics.model import Model, Term, save_model
from hepatomics.model.predictor import Predictor
from hepatomics.model.preparation import Scaling
from hepatomics.model.scorers import Linear
from hepatomics.phantoms.liver import ellipsoid
from hepatomics.spatial import Grid
from hepatomics.spatial.itk import write_volume
from hepatomics.study.loading import load_study

GRID = Grid((16, 40, 40), (2.0, 1.5, 1.5), (10.0, -20.0, 300.0))


@pytest.mark.parametrize("offset", [0, 1024, -1024])
def test_a_map_holds_the_scan_against_the_models_units(tmp_path, offset):
    mean, sd, low, high = np.array([[100.0], [10.0], [90.0], [125.0]])
    terms = (Term("original_firstorder_Mean", "feature"),)
    predictor = Predictor(terms, Scaling(mean, sd, mean, low, high), Linear(-1.0, np.ones(1)))
    extraction = load_study({"recipe": "new-hcc-ct"}).extraction
    norms = {name: {"in_hounsfield_units": True} for name in extraction.images}
    model = Model("mean", predictor, extraction=extraction).with_facts(map={"window_mm": 10.0}, scan_norms=norms)
    files = [tmp_path / name for name in ("model.zip", "ct.nrrd", "liver.nrrd", "risk.nrrd")]
    save_model(model, files[0])
    voxels = np.random.default_rng(0).normal(100, 8, GRID.shape)
    voxels[:, :3] = -1000
    write_volume(voxels + offset, GRID, files[1])
    write_volume(ellipsoid(GRID, (16, 30, 30), (14, 22, 22)) < 1, GRID, files[2])
    if offset:
        assert "its liver measures" in refusal(Cause.NOT_HOUNSFIELD_UNITS, map_liver, *files)
    else:
        assert map_liver(*files).page.exists()
