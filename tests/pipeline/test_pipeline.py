import contextlib
import math
import os
import subprocess
import sys

import numpy as np
import pytest
import SimpleITK as sitk
from support.parity import filtered, ours
from support.random_cases import random_case

from hepatomics.errors import InputError, collecting_notes
from hepatomics.features import compute_features, feature_names, intensity_range, warm_up
from hepatomics.features.filters import convolve
from hepatomics.features.preprocess import prepare
from hepatomics.spatial import Grid, Image, Region
from hepatomics.spatial.itk import grid_of, to_itk, voxels_of
from hepatomics.study.features import ANY_UNIT, FeatureSettings

COMMON = ["original", "wavelet", {"filter": "log", "sigma_mm": 1.5}, "gradient", "lbp_2d", "lbp_3d"]
COMMON += ["square", "square_root", "logarithm", "exponential"]
IBSI_ONLY = [
    {"filter": "mean", "width": 3},
    {"filter": "laws", "kernels": "L5E3S5", "rotations": "max", "energy_distance": 2},
    {"filter": "gabor", "sigma_mm": 1.5, "wavelength_mm": 3, "three_planes": True},
    {"filter": "simoncelli", "riesz": [1, 0, 0]},
    {"filter": "wavelet", "tag": "deep", "wavelet": "haar", "levels": 2, "boundary": "periodic"},
]
EVERYTHING = [
    {"filters": COMMON},
    {"filters": COMMON, "normalise": {"scale": 100, "clip_sd": 3}, "resample_mm": 1.3},
    {"filters": COMMON + IBSI_ONLY, "convention": "ibsi", "resample_mm": 1.3, "bin_count": 16},
]
BOX = (slice(4, 10), slice(5, 12), slice(6, 14))


def noise(shape=(14, 17, 20)):
    return np.random.default_rng(0).normal(100, 40, shape)


def measure(voxels, params, box=BOX, only=None, function=compute_features):
    grid, mask = Grid(voxels.shape, (2.0, 1.0, 1.0)), np.zeros(voxels.shape, dtype=bool)
    mask[box] = True
    arguments = Image(voxels, grid), Region.from_mask(mask, grid), FeatureSettings.parse(params)
    return function(*arguments, only) if only else function(*arguments)


@pytest.mark.parametrize("seed", range(12))
def test_a_few_columns_equal_those_of_the_full_set(seed):
    image, mask, params = random_case(seed)
    full = ours(image, mask, params)
    assert list(full) == feature_names(FeatureSettings.parse(params), image.GetDimension() == 2)
    few = np.random.default_rng(seed).choice(list(full), 4, replace=False).tolist()
    assert ours(image, mask, params, only=few) == pytest.approx({name: full[name] for name in few}, rel=1e-12)


def test_one_band_takes_three_of_the_fourteen_convolutions(monkeypatch):
    calls, real = [], convolve._convolve
    monkeypatch.setattr(convolve, "_convolve", lambda *arguments: calls.append(real(*arguments)))
    measure(noise(), ANY_UNIT, only=["wavelet-LHL_glcm_Idm"])
    assert len(calls) == 3
    measure(noise(), ANY_UNIT)
    assert len(calls) == 3 + 14


@pytest.mark.parametrize("number_type", [np.int16, np.float32, np.float64])
def test_filtering_in_slabs_changes_nothing(monkeypatch, number_type):
    image, mask = sitk.GetImageFromArray(noise().round().astype(number_type)), (noise() > 90).astype(np.uint8)
    mask[3:9] = 0
    case = image, sitk.GetImageFromArray(mask), {"filters": [*COMMON[2:], {"filter": "wavelet", "levels": 2}]}
    expected = filtered(*case)
    monkeypatch.setattr("hepatomics.features.preprocess._SLAB_VOXELS", 1100)
    found = filtered(*case)
    assert set(found) == set(expected)
    for name, voxels in expected.items():
        np.testing.assert_allclose(found[name], voxels, rtol=1e-9, atol=1e-9, err_msg=name)


def test_a_column_that_the_settings_do_not_give_is_refused():
    with pytest.raises(InputError, match="Did you mean 'original_glcm_Idm'"):
        measure(noise(), {}, only=["original_glcm_idm"])


@pytest.mark.parametrize("params", EVERYTHING)
@pytest.mark.parametrize("unknown", [np.nan, np.inf])
def test_unknown_voxels_in_and_near_the_region_give_numbers_and_a_note(params, unknown):
    voxels = noise()
    voxels[6, 7:9, 8:10] = voxels[3] = voxels[0, 0, 0] = unknown
    with collecting_notes() as notes:
        found = measure(voxels, params)
    assert [name for name, value in found.items() if not math.isfinite(value)] == []
    assert any("4 of the region's 336 voxels" in entry.text for entry in notes)


def test_a_hole_counts_for_shape_but_not_for_intensity():
    voxels = noise()
    whole = measure(voxels, {})
    voxels[6, 7:9, 8:10] = np.nan
    with collecting_notes():
        holed = measure(voxels, {})
    assert holed["original_firstorder_Mean"] == pytest.approx(np.nanmean(voxels[BOX]))
    assert holed["original_shape_MeshVolume"] == whole["original_shape_MeshVolume"]


@pytest.mark.parametrize("params", [EVERYTHING[0], EVERYTHING[2]])
@pytest.mark.parametrize("value", [np.int16(0), np.uint8(7), np.float32(-3.5)])
def test_a_constant_image_gives_numbers_or_says_what_is_missing(params, value):
    with collecting_notes() as notes:
        found = measure(np.full((14, 17, 20), value), params)
    missing = [name for name, number in found.items() if not math.isfinite(number)]
    assert len(missing) == sum(int(entry.text.split()[0]) for entry in notes if entry.cause == "undefined features")
    assert params.get("convention") == "ibsi" or not missing


@pytest.mark.parametrize("params", EVERYTHING)
def test_a_volume_of_one_slice_keeps_every_filter(params):
    found = measure(noise((1, 17, 20)), params, (slice(0, 1), *BOX[1:]))
    assert list(found) == feature_names(FeatureSettings.parse(params), planar=False)


@pytest.mark.parametrize("number_type", [">i2", "u2", "i8", "f2", "?"])
def test_the_number_type_does_not_matter(number_type):
    voxels = noise().clip(0).round().astype(number_type)
    params = {"filters": ["original", "gradient", "square"], "bin_width": 0.5}
    assert measure(voxels, params) == pytest.approx(measure(voxels.astype(np.float32), params))


@pytest.mark.parametrize(
    ("params", "box", "message"),
    [
        ({}, (0, 0, slice(0, 0)), "has 0 voxels"),
        ({}, (0, 0, slice(0, 2)), "has 2 voxels"),
        ({}, (0, 0, slice(0, 9)), "single line"),
        ({"minimum_dimensions": 3}, 0, "single slice"),
        ({"setting": {"minimumROISize": 336}}, BOX, "has 336 voxels, and at least 337"),
        ({"resample_mm": 40}, BOX, "After resampling"),
        ({"resample_mm": 40, "convention": "ibsi"}, BOX, "After resampling"),
        ({"resample_mm": 0.001}, BOX, "limit is 150,000,000"),
        ({"resample_mm": 0.001, "convention": "ibsi"}, BOX, "limit is 150,000,000"),
        ({"filters": [{"filter": "log", "sigma_mm": 900}], "convention": "ibsi"}, BOX, "limit is 150,000,000"),
        ({"resegment": {"range": [5000, None]}}, BOX, "After resegmentation"),
        ({"bin_width": 1e-5}, BOX, "grey levels"),
        ({"families": ["shape2D"], "in_plane": True}, BOX, "one slice"),
    ],
)
def test_refusals(params, box, message):
    with pytest.raises(InputError, match=message):
        measure(noise(), params, box)


def test_an_image_without_usable_intensities_is_refused():
    with pytest.raises(InputError, match="Without its NaN"):
        measure(noise() * np.nan, {})
    with pytest.raises(InputError, match="cannot be normalised"):
        measure(np.full((14, 17, 20), 0.1), {"normalise": True})


def test_a_resampled_integer_on_an_old_sample_is_that_sample():
    voxels = noise().astype(np.int16)
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing((3, 3, 3))
    (fine,) = filtered(image, image > -1000, {"resample_mm": 1}).values()
    assert (fine[1::3, 1::3, 1::3] == voxels).all()


def test_a_resampled_mask_is_itks_also_halfway_between_voxels():
    random = np.random.default_rng(0)
    for _ in range(150):
        dimensions = random.choice([2, 3, 3])
        mask = sitk.GetImageFromArray((random.random(random.integers(4, 14, dimensions)) < 0.6).astype(np.uint8))
        mask.SetSpacing(random.choice([0.4, 0.5, 0.7, 1.5, 2.5, 5], dimensions).tolist())
        mask.SetOrigin(random.uniform(-300, 300, dimensions).round(3).tolist())
        turn = random.permutation(np.eye(dimensions)) * random.choice([-1, 1], dimensions)
        mask.SetDirection((turn if random.random() < 0.8 else np.linalg.qr(random.random(turn.shape))[0]).ravel())
        voxels, grid = voxels_of(mask), grid_of(mask)
        settings = FeatureSettings.parse({"resample_mm": 1, "minimum_dimensions": 1, "minimum_voxels": 2})
        with contextlib.suppress(InputError):
            region = prepare(Image(voxels, grid), Region.from_mask(voxels > 0, grid), settings).shape_region
            expected = sitk.Resample(mask, to_itk(region.mask_in(), region.grid), interpolator=sitk.sitkNearestNeighbor)
            np.testing.assert_array_equal(region.mask_in(), voxels_of(expected))


@pytest.mark.parametrize("boundary", ["mirror", "nearest", "periodic", "zero"])
def test_ibsi_filters_near_a_small_region_equal_those_of_the_whole_image(boundary):
    image, mask = sitk.GetImageFromArray(noise()), np.zeros((14, 17, 20), dtype=np.uint8)
    mask[corner := (slice(0, 4), slice(6, 10), slice(16, 20))] = 1
    filters = [{"filter": "log", "sigma_mm": 1}, *IBSI_ONLY]
    filters = [entry if entry["filter"] == "simoncelli" else entry | {"boundary": boundary} for entry in filters]
    params = {"convention": "ibsi", "filters": filters}
    whole = filtered(image, image > -1000, params)
    for name, part in filtered(image, sitk.GetImageFromArray(mask), params).items():
        np.testing.assert_allclose(part, whole[name][corner], atol=1e-9, err_msg=name)


def test_in_plane_changes_nothing_on_a_picture_but_force2d_does_and_says_so():
    image = sitk.GetImageFromArray(noise((20, 20)))
    plain = ours(image, image > -1000, {})
    assert ours(image, image > -1000, {"in_plane": True}) == plain
    with collecting_notes() as notes:
        forced = ours(image, image > -1000, {"setting": {"force2D": True}, "imageType": {"Original": {}, "LBP3D": {}}})
    assert forced["original_glcm_Idm"] != plain["original_glcm_Idm"]
    assert ["force2D" in notes[0].text, "left out" in notes[1].text] == [True, True]


def test_intensity_range_follows_normalisation_and_resegmentation():
    voxels = noise()
    scores = ((voxels - voxels.mean()) / voxels.std(ddof=1))[BOX]
    params = {"normalise": True, "resegment": {"range": [0, None]}}
    assert measure(voxels, params, function=intensity_range) == pytest.approx((scores[scores >= 0].min(), scores.max()))


def test_after_warming_up_nothing_is_left_to_compile():
    script = """if True:
        from support.parity import ours
        from support.random_cases import random_case
        from hepatomics.study.features import ANY_UNIT
        import gc, numba
        compiled = type(numba.njit(lambda: 0))
        def loaded(): return sum(len(one.signatures) for one in gc.get_objects() if type(one) is compiled)
        from hepatomics.features import warm_up
        warm_up(ANY_UNIT)
        before = loaded()
        for seed in range(12): ours(*random_case(seed)[:2], ANY_UNIT)
        assert 0 < before == loaded()
    """
    warm_up(ANY_UNIT)
    tests = {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | tests, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_compiling_is_announced_once(tmp_path):
    script = """if True:
        import numpy as np
        from hepatomics.features.filters.convolve import Block
        for number_type in (np.float32, np.float64): Block.of(np.ones((2, 2, 2), number_type)).convolved([1, 1], 0)
    """
    empty = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=empty, capture_output=True, text=True, check=True)
    assert done.stderr.count("Compiling") == 1
