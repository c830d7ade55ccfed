import math
import tracemalloc

import numpy as np
import pytest
from support.engine import TEXTURES, ask_peer, differences, measured, options_for, peer_case, random_region

from hepatomics.errors import InputError
from hepatomics.features.layout import Layout
from hepatomics.features.measure import measure, measure_shape
from hepatomics.features.options import Bins, EngineOptions
from hepatomics.features.plan import make_plan
from hepatomics.study.catalogue import FAMILIES, IBSI_FAMILIES, REMOVED

STANDARD = tuple((family, None) for family in ("shape", "firstorder", *TEXTURES))
CHOICES = {
    "binWidth": [15, 17.3, 50],
    "binCount": [2, 8, 40],
    "distances": [[2], [1, 2], [1, 3]],
    "force2D": [True],
    "force2Ddimension": [1, 2],
    "weightingNorm": ["manhattan", "euclidean", "infinity", "no_weighting"],
    "symmetricalGLCM": [False],
    "gldm_a": [1, 3],
    "voxelArrayShift": [1000],
}


def random_settings(seed):
    random = np.random.default_rng([seed, 1])
    return {key: values[random.integers(len(values))] for key, values in CHOICES.items() if random.random() < 0.3}


def test_features_equal_pyradiomics(pyradiomics_python):
    cases = [(random_region(seed, largest=9), random_settings(seed), STANDARD) for seed in range(60)]
    flat = np.full((3, 4, 5), 7, np.int16), np.ones((3, 4, 5), bool), (2.0, 1.0, 1.0)
    cases += [(flat, settings, STANDARD) for settings in ({}, {"binCount": 8})]
    on_edges = np.arange(60.0).reshape(3, 4, 5) / 10 - 1.7
    cases += [
        ((on_edges.astype(number_type), *flat[1:]), settings, STANDARD)
        for number_type in (np.float32, np.float64)
        for settings in ({"binWidth": 0.1}, {"binCount": 59})
    ]
    named = [(key, (*FAMILIES[key].names("pyradiomics")[::-1], *REMOVED[key])) for key, _ in STANDARD]
    cases.append((random_region(99), {}, tuple(named)))
    answers = ask_peer(
        pyradiomics_python,
        [peer_case(*region, settings=settings, families=families) for region, settings, families in cases],
    )
    for (region, settings, families), answer in zip(cases, answers, strict=True):
        assert not differences(measured(*region, options_for(settings), families), answer), settings


@pytest.mark.parametrize(("convention", "families"), [("pyradiomics", dict(STANDARD)), ("ibsi", IBSI_FAMILIES)])
def test_a_feature_alone_has_the_value_that_it_has_among_all(convention, families):
    voxels, mask, spacing = random_region(3, largest=7)
    plan = make_plan(EngineOptions(convention, Bins(25, None)), tuple((family, None) for family in families))
    layout = Layout(mask, spacing)
    for names, run in ((plan.names, measure), (plan.shape_names, measure_shape)):
        alone = [run(voxels, layout, plan.only(frozenset({name}))).item() for name in names]
        np.testing.assert_allclose(alone, run(voxels, layout, plan), rtol=1e-10)


@pytest.mark.parametrize("seed", range(6))
def test_margins_strides_and_what_lies_outside_change_nothing(seed):
    voxels, mask, spacing = random_region(seed)
    wide = np.asfortranarray(np.pad(np.where(mask, voxels, np.nan), 2, constant_values=np.inf))
    wide.flags.writeable = False
    expected = measured(voxels, mask, spacing, options_for({}), STANDARD)
    found = measured(wide, np.asfortranarray(np.pad(mask, 2)), spacing, options_for({}), STANDARD)
    assert not differences(found, expected, 1e-12)


def test_a_flat_region_of_fractions_has_no_rounding_noise():
    found = measured(np.full((7, 7, 7), 0.1), np.ones((7, 7, 7), bool), (1, 1, 1), options_for({}), STANDARD)
    assert [found[name] for name in ("firstorder_Skewness", "firstorder_Kurtosis", "glcm_Imc2")] == [0, 0, 0]
    assert [found[name] for name in ("glcm_Correlation", "glcm_MCC", "ngtdm_Coarseness")] == [1, 1, 1e6]


@pytest.mark.parametrize("settings", [{}, {"distances": [5]}, {"weightingNorm": "euclidean"}])
def test_voxels_without_neighbours_have_no_cooccurrence(settings):
    mask = np.zeros((2, 3, 4), bool)
    mask[0, 0, 0] = mask[1, 2, 3] = True
    found = measured(np.arange(24).reshape(mask.shape) * 9, mask, (1, 1, 1), options_for(settings), TEXTURES)
    assert all(math.isnan(value) == name.startswith(("glcm", "glrlm")) for name, value in found.items())


def test_thousands_of_levels_need_no_square_table():
    voxels, mask = np.random.default_rng(0).uniform(0, 60_000, (12, 12, 12)), np.ones((12, 12, 12), bool)
    measured(voxels[:3], mask[:3], (1, 1, 1), options_for({"binWidth": 1}), TEXTURES)
    tracemalloc.start()
    found = measured(voxels, mask, (1, 1, 1), options_for({"binWidth": 1}), TEXTURES)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert found["glcm_Contrast"] == pytest.approx(2 * voxels.var(), rel=0.05)


def test_too_many_levels_are_refused_only_where_levels_are_needed():
    voxels, mask = np.arange(8).reshape(2, 2, 2) * 1e9, np.ones((2, 2, 2), bool)
    with pytest.raises(InputError, match="280,000,000 grey levels"):
        measured(voxels, mask, (1, 1, 1), options_for({}), ["glcm"])
    assert measured(voxels, mask, (1, 1, 1), options_for({}), [("firstorder", ("Mean",))]) == {"firstorder_Mean": 3.5e9}
