"""CT padding, from the header to the features."""

from dataclasses import replace

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from support.dicom import write_series
from support.refusals import noted, refusal

from hepatomics.causes import Cause
from hepatomics.features import compute_features
from hepatomics.readers import read_image
from hepatomics.regions.derive import Scan, derive_region
from hepatomics.spatial import Region
from hepatomics.study.features import FeatureSettings
from hepatomics.study.regions import RegionRule

SHAPE = (6, 48, 48)
TISSUE = np.random.default_rng(0).integers(80, 121, SHAPE).astype(np.int16)
OUTSIDE = np.broadcast_to(np.hypot(*(np.indices(SHAPE[1:]) - 23.5)) > 24, SHAPE)


def scan(folder, filler, declared=(), kind="SS", outside=OUTSIDE, tissue=TISSUE, **attributes):
    stored = np.where(outside, filler, tissue + 1024).astype(np.int16)
    for file in write_series(folder, stored, PixelSpacing=[2, 2], RescaleIntercept=-1024, **attributes):
        dataset = pydicom.dcmread(file)
        for keyword, value in zip(("PixelPaddingValue", "PixelPaddingRangeLimit"), declared, strict=False):
            dataset.add_new(keyword, kind, value)
        dataset.save_as(file)
    return read_image(folder)


def lesion(image, corner):
    mask = np.zeros(SHAPE, bool)
    mask[2:4, corner : corner + 4, corner : corner + 4] = True
    return Region.from_mask(mask, image.grid)


@pytest.mark.parametrize(
    ("filler", "declared", "kind"),
    [
        (-2000, [-2000], "SS"),
        (-100, [65436], "US"),
        (-TISSUE, [-80, -120], "SS"),
        (0, [0], "SS"),
        (1124 + 900, [2024], "SS"),
        (-1024, [-2000], "SS"),
        (-2000, [], "SS"),
    ],
)
def test_padding_is_found_and_the_values_stay(tmp_path, filler, declared, kind):
    image = scan(tmp_path, filler, declared, kind)
    assert np.array_equal(image.padding, OUTSIDE)
    assert np.array_equal(image.voxels, np.where(OUTSIDE, filler - 1024, TISSUE))


@pytest.mark.parametrize(("filler", "name"), [(-2000, "a.nii.gz"), (-3024.0, "a.nrrd"), (-1024, "a.mha")])
@pytest.mark.parametrize("crop", [np.s_[:], np.s_[:, 20:, :30]], ids=["whole", "one corner"])
def test_padding_is_found_in_any_format(tmp_path, filler, name, crop):
    voxels = np.where(OUTSIDE, filler, TISSUE)[crop]
    sitk.WriteImage(sitk.GetImageFromArray(voxels), tmp_path / name)
    image = read_image(tmp_path / name)
    assert np.array_equal(image.voxels, voxels)
    assert image.padding is None if filler == -1024 else np.array_equal(image.padding, OUTSIDE[crop])


def test_padding_without_a_header_changes_only_a_region_that_holds_some():
    volume = sitk.GetImageFromArray(np.where(OUTSIDE, -3024, TISSUE))
    image = read_image(volume)
    near = lesion(image, 8)
    assert noted(derive_region, Scan(image, near), RegionRule(), "r") == ((image, near), [])
    (_, shell), notes = noted(derive_region, Scan(image, near), RegionRule(shell_mm=5), "r")
    assert notes == [Cause.PADDING] and image.voxels[shell.mask_in()].min() >= 80


def test_air_and_tissue_with_the_paddings_value_are_no_padding(tmp_path):
    gas = TISSUE.copy()
    gas[:, 20:24, 20:24] = -1024
    assert np.array_equal(scan(tmp_path / "gas", 0, [0], tissue=gas).padding, OUTSIDE)
    assert scan(tmp_path / "air", 0, [-2000]).padding is None
    assert scan(tmp_path / "tissue", 24, [1124]).padding is None
    assert scan(tmp_path / "mr", 0, [0], Modality="MR").padding is None


@pytest.mark.parametrize("rule", [{"shell_mm": 8}, {"grow_mm": 8}, {"shell_mm": 8, "largest_slice": True}, {}])
def test_a_region_leaves_padding_out(tmp_path, rule):
    image = scan(tmp_path, -2000, [-2000])
    drawn = lesion(image, 6)
    plain, whole = derive_region(Scan(replace(image, padding=None), drawn), RegionRule(**rule), "r")
    (_, region), notes = noted(derive_region, Scan(image, drawn), RegionRule(**rule), "r")
    assert region.voxel_count < whole.voxel_count and notes == [Cause.PADDING]
    assert np.array_equal(region.mask_in(), whole.mask_in() & (plain.voxels > 0))


@pytest.mark.parametrize("uneven", [False, True])
def test_filters_and_resampling_meet_no_step(tmp_path, uneven):
    outside = OUTSIDE.copy()
    outside[0] |= uneven
    image = scan(tmp_path, -2000, [-2000], outside=outside, tissue=np.full(SHAPE, 100))
    # Resampling truncates whole numbers, as ITK does.
    image = replace(image, voxels=image.voxels.astype(float))
    settings = FeatureSettings.parse(
        {"resample_mm": [1.5, 1.5, 1.5], "filters": ["original", {"filter": "log", "sigma_mm": [3]}]}
    )
    (filled, shell), _ = noted(derive_region, Scan(image, lesion(image, 8)), RegionRule(shell_mm=8), "r")
    found, _ = noted(compute_features, filled, shell, settings)
    extremes = [value for name, value in found.items() if name.endswith(("order_Minimum", "order_Maximum"))]
    assert sorted(extremes) == pytest.approx([0, 0, 100, 100], abs=0.01)
    assert image.voxels.min() == -3024


def test_a_region_far_from_padding_is_untouched_and_one_within_it_is_refused(tmp_path):
    image = scan(tmp_path, -2000, [-2000])
    central = lesion(image, 17)
    assert noted(derive_region, Scan(image, central), RegionRule(), "r") == ((image, central), [])
    refusal(Cause.PADDING, derive_region, Scan(image, lesion(image, 0)), RegionRule(), "r")
