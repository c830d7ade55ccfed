import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.spatial.transform import Rotation
from support.engine import TEXTURES, differences, measured, random_region

from hepatomics.features.options import Bins, EngineOptions
from hepatomics.features.plan import PEAK_RADIUS_MM
from hepatomics.features.shape.envelopes import envelopes
from hepatomics.study.catalogue import IBSI_FAMILIES

AGGREGATIONS = tuple(f"{scope}_{way}" for scope in ("2D", "2_5D", "3D") for way in ("avg", "comb"))


def ibsi(width=25, **options):
    return EngineOptions("ibsi", Bins(width, None), **{"aggregations": AGGREGATIONS, **options})


@pytest.mark.parametrize("seed", range(5))
def test_moran_and_geary_equal_their_sums_over_pairs(seed):
    voxels, mask, spacing = random_region(seed)
    x, weights = voxels[mask].astype(float), squareform(1 / pdist(np.argwhere(mask) * spacing))
    centred = x - x.mean()
    scale = weights.sum() * (centred @ centred)
    expected = [
        len(x) * centred @ weights @ centred / scale,
        (len(x) - 1) * np.sum(weights * (x[:, None] - x) ** 2) / (2 * scale),
    ]
    found = measured(voxels, mask, spacing, ibsi(), [("shape", ("morph_moran_i", "morph_geary_c"))])
    assert list(found.values()) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_peaks_average_the_known_voxels_of_a_sphere(seed):
    voxels, mask, _ = random_region(seed)
    spacing = (4.0, 1.5, 2.0)
    voxels, mask = np.pad(voxels.astype(float), 1, constant_values=np.nan), np.pad(mask, 1)
    places = np.argwhere(np.ones(mask.shape)) * spacing
    near = squareform(pdist(places))[mask.ravel()] <= PEAK_RADIUS_MM
    means = np.nanmean(np.where(near, voxels.ravel(), np.nan), axis=1)
    found = measured(voxels, mask, spacing, ibsi(), ["local_intensity"])
    assert list(found.values()) == pytest.approx([means[voxels[mask] == voxels[mask].max()].max(), means.max()])


def test_zone_distances_count_from_the_outline_and_not_from_holes_in_the_mask():
    voxels, outline = np.ones((7, 7, 7)), np.ones((7, 7, 7), bool)
    voxels[3, 3, 3] = voxels[1, 3, 3] = 2
    mask = outline.copy()
    mask[3, 3, 4] = False
    found = measured(voxels, mask, (1, 1, 1), ibsi(None), [("gldzm", ("dzm_lde",))], outline)
    assert found["dzm_lde_3D"] == pytest.approx((1 + 2**2 + 4**2) / 3)
    assert found["dzm_lde_2_5D"] == pytest.approx((7 + 2 * 4**2) / 9)


@pytest.mark.parametrize("axis", [1, 2])
def test_slices_may_lie_along_any_axis(axis):
    voxels, mask, _ = random_region(axis)
    families = [*TEXTURES, "gldzm"]
    turned = np.moveaxis(voxels, 0, axis), np.moveaxis(mask, 0, axis)
    expected = measured(voxels, mask, (1, 1, 1), ibsi(), families)
    assert not differences(measured(*turned, (1, 1, 1), ibsi(flat_axis=axis), families), expected, 1e-10)


def test_the_bodies_around_a_tilted_box():
    sides = np.array([2.0, 5.0, 9.0])
    corners = Rotation.from_rotvec([0.3, 0.5, 0.2]).apply(np.argwhere(np.ones((2, 2, 2))) * sides)
    _, oriented, sphere, enclosing, hull = envelopes(corners, np.ones(3), np.ones(10, bool))
    assert [*oriented, *hull] == pytest.approx([90, 146, 90, 146])
    assert sphere == pytest.approx([4 / 3 * np.pi, 4 * np.pi])
    assert enclosing[0] == pytest.approx(4 / 3 * np.pi * np.prod(sides * 3**0.5 / 2))


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 4, 4), (3, 3, 3)])
@pytest.mark.filterwarnings("error")
def test_thin_and_flat_regions_are_measured_quietly(shape):
    found = measured(np.zeros(shape), np.ones(shape, bool), (1, 1, 1), ibsi(), IBSI_FAMILIES)
    assert found["ih_uniformity"] == found["morph_moran_i"] == found["ivh_v10"] == 1
    assert not np.isinf(list(found.values())).any()
