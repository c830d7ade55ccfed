import itertools

import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops
from support.engine import measured

from hepatomics.features.options import Bins, EngineOptions

ANGLES = (0, 45, 90, 135)
PICTURE = np.random.default_rng(0).integers(0, 4, (24, 30)).cumsum(axis=0) % 7


def bank(picture, names=None, flat_axis=0, **options):
    voxels = np.expand_dims(picture, flat_axis)
    options = EngineOptions("pyradiomics", Bins(1, None), flat_axis=flat_axis, **options)
    found = measured(voxels, np.ones(voxels.shape, bool), (1, 1, 1), options, [("directional", names)])
    return {name.removeprefix("directional_"): value for name, value in found.items()}


def test_the_default_bank_is_complete():
    found = bank(PICTURE)
    assert len(found) == 15 + 8 + (7 + 10) * 9 * 6
    assert np.isfinite(list(found.values())).all()


@pytest.mark.parametrize("offset", [1, 4, 9])
def test_cooccurrence_equals_scikit_image(offset):
    names = {"Contrast": "contrast", "Correlation": "correlation", "JointEnergy": "ASM", "Idm": "homogeneity"}
    found = bank(PICTURE, tuple(names))
    for name, theirs in names.items():
        expected = []
        for angle in ANGLES:
            # scikit-image turns clockwise on the screen, and measures diagonals with a ruler.
            distance = offset * (2**0.5 if angle % 90 else 1)
            matrix = graycomatrix(PICTURE, [distance], [np.radians(-angle)], 7, symmetric=True, normed=True)
            expected.append(graycoprops(matrix, theirs).item())
        views = [*(f"angle{angle}" for angle in ANGLES), "mean", "sd"]
        ours = [found[f"{name}_offset{offset}_{view}"] for view in views]
        assert ours == pytest.approx([*expected, np.mean(expected), np.std(expected)])


@pytest.mark.parametrize("offset", [1, 3, 8])
def test_runs_step_over_the_pixels_between(offset):
    found = bank(PICTURE, ("LongRunEmphasis",))
    rising, falling = ([picture.diagonal(k) for k in range(-23, 30)] for picture in (PICTURE[::-1], PICTURE))
    for angle, lines in zip(ANGLES, (PICTURE, rising, PICTURE.T, falling), strict=True):
        series = [line[start::offset] for line in lines for start in range(offset)]
        lengths = np.array([len(list(run)) for values in series for _, run in itertools.groupby(values)])
        assert found[f"LongRunEmphasis_offset{offset}_angle{angle}"] == pytest.approx(np.mean(lengths**2))


def test_quantiles_equal_numpy():
    picture, shares = np.random.default_rng(1).normal(size=(9, 9)), (0.0, 0.025, 0.5, 1.0)
    found = bank(picture, ("Quantile",), quantiles=shares)
    assert found == pytest.approx({f"Quantile{share:g}": np.quantile(picture, share) for share in shares})


def test_angles_that_do_not_fit_are_left_out():
    found = bank(PICTURE[:3], ("Contrast",), offsets=(5, 40))
    assert np.isnan([found["Contrast_offset5_angle90"], found["Contrast_offset40_mean"]]).all()
    assert (found["Contrast_offset5_mean"], found["Contrast_offset5_sd"]) == (found["Contrast_offset5_angle0"], 0)


@pytest.mark.parametrize("flat_axis", [1, 2])
def test_the_plane_follows_the_slice_axis(flat_axis):
    assert bank(PICTURE, flat_axis=flat_axis) == pytest.approx(bank(PICTURE))
