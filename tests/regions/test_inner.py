import numpy as np
import pytest
from scipy import ndimage
from support.phases import FIRST_ORDER, GRID, distance_mm, measured

from hepatomics.regions.derive import Scan, derive_region
from hepatomics.spatial import Grid, Image, Region
from hepatomics.study.regions import RegionRule

VOXELS = np.random.default_rng(0).normal(100, 30, GRID.shape)
LESION = distance_mm() < 8
SATELLITE = distance_mm((24, 33, 54)) < 5
LIVER = distance_mm() < 30


@pytest.mark.parametrize("seed", range(8))
def test_rim_and_core_part_the_lesion_at_a_true_distance(seed):
    random = np.random.default_rng(seed)
    grid = Grid((18, 30, 34), tuple(random.uniform(0.8, 2, 3).tolist()))
    lesion = ndimage.gaussian_filter(random.standard_normal(grid.shape), 4) > 0
    depth_mm = random.uniform(2, 3)
    scan = Scan(Image(np.zeros(grid.shape), grid), Region.from_mask(lesion, grid))

    def mask(**rule):
        return derive_region(scan, RegionRule(**rule), "x")[1].mask_in()

    deep = ndimage.distance_transform_edt(lesion, grid.spacing_mm) > depth_mm
    assert np.array_equal(mask(core_mm=depth_mm), deep)
    assert np.array_equal(mask(rim_mm=depth_mm), lesion & ~deep)
    assert np.array_equal(mask(rim_mm=depth_mm, shell_mm=4), mask(grow_mm=4) & ~deep)


@pytest.mark.parametrize(
    ("depth_mm", "extra"), [(9, {}), (6.5, {"resample_mm": 5})], ids=["empty", "lost by resampling"]
)
def test_a_lesion_without_a_core_keeps_its_other_features(tmp_path, depth_mm, extra):
    regions = {"core": {"core_mm": depth_mm}, "rim": {"rim_mm": 9}}
    volumes = {"image": VOXELS, "mask": LESION}
    row, notes = measured(tmp_path, volumes, images={"a": {}}, regions=regions, features=FIRST_ORDER | extra)
    assert np.isnan(list(row.values())).tolist() == [True] * 3 + [False] * 3
    assert "the features of 'core' are missing" in notes


def test_masks_in_several_columns_are_one_lesion(tmp_path):
    volumes = {"image": VOXELS, "mask": LESION, "satellite": SATELLITE, "none": np.zeros_like(LESION)}
    row, _ = measured(tmp_path, volumes, images={"a": {"add_masks": ["satellite", "none"]}})
    assert row["Mean"] == pytest.approx(VOXELS[LESION | SATELLITE].mean())


@pytest.mark.parametrize(
    ("mask", "choice"),
    [
        (LESION | SATELLITE, {"lesion": "largest"}),
        (LESION + 2 * SATELLITE, {"label": 1}),
        (np.where(LESION | SATELLITE, 2, LIVER), {"label": 2, "lesion": "largest"}),
    ],
    ids=["pieces", "labels", "with the liver"],
)
def test_the_parenchyma_has_no_lesion_and_no_vessel(tmp_path, mask, choice):
    vessels = distance_mm((24, 15, 36)) < 6
    volumes = {"image": VOXELS, "mask": mask.astype(np.uint8), "liver": LIVER, "vessels": vessels}
    images = {"a": {"organ": "liver", "leave_out": "vessels", **choice}}
    row, _ = measured(tmp_path, volumes, images=images, regions={"liver": {"parenchyma": True}})
    assert row["Mean"] == pytest.approx(VOXELS[LIVER & ~LESION & ~SATELLITE & ~vessels].mean(), rel=1e-12)
