"""Images and masks as other programs export them."""

import nibabel
import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
import SimpleITK as sitk
from scipy import ndimage
from support.dicom import write_series
from support.refusals import noted, refusal

from hepatomics.assembly.contents import Contents
from hepatomics.causes import Cause
from hepatomics.readers import read_image, read_liver, read_region, read_union

SHAPE = (12, 44, 48)
SPACING = (0.8, 0.9, 4.0)
Z, Y, X = np.indices(SHAPE)
LESION = ((Z - 6) / 4.5) ** 2 + ((Y - 20) / 15) ** 2 + ((X - 22) / 17) ** 2 < 1
NOISE = np.random.default_rng(0).normal(100, 12, SHAPE).astype(np.int16)


def volume(voxels, spacing=SPACING):
    image = sitk.GetImageFromArray(voxels.astype(np.uint8) if voxels.dtype == bool else voxels)
    image.SetSpacing(spacing)
    image.SetOrigin((-180, -140, 60))
    return image


def written(image, path):
    sitk.WriteImage(image, path)
    return path


IMAGE = read_image(volume(NOISE))


@pytest.mark.parametrize("read", [read_region, read_liver, read_union])
@pytest.mark.parametrize("spacing", [(1.5, 1.5, 1.5), (1, 1, 1), (0.8, 0.9, 3.5), (0.83, 0.9, 4)])
@pytest.mark.parametrize("orientation", ["LPS", "RAS", "IRP"])
def test_a_stale_spacing_is_a_lost_header(read, spacing, orientation):
    mask = sitk.DICOMOrient(volume(LESION, spacing), orientation)
    assert "0.8 × 0.9 × 4 mm" in refusal(Cause.LOST_HEADER, read, mask, IMAGE)


def test_a_stale_spacing_can_be_overruled_and_a_lost_tilt_is_refused():
    assert np.array_equal(read_region(volume(LESION, (1.5,) * 3), IMAGE, shares_grid=True).mask_in(), LESION)
    tilted = volume(NOISE)
    tilted.SetDirection(sitk.Euler3DTransform((0, 0, 0), 0, 0, 0.1).GetMatrix())
    assert "axes" in refusal(Cause.LOST_HEADER, read_region, volume(LESION), read_image(tilted))


@pytest.mark.parametrize("mask", [volume(LESION[:, ::3, ::3], (2.4, 2.7, 4)), volume(LESION, (0.81, 0.9, 4))])
def test_a_coarser_mask_of_the_same_field_and_a_rounded_spacing_are_resampled(mask):
    expected = sitk.GetArrayFromImage(sitk.Resample(mask, volume(NOISE), interpolator=sitk.sitkNearestNeighbor))
    region, notes = noted(read_region, mask, IMAGE)
    assert np.array_equal(region.mask_in(), expected)
    assert notes == [Cause.MASK_RESAMPLED]


@pytest.mark.parametrize("highest", [2, 9, 14, 117])
@pytest.mark.parametrize("stored_as", [np.uint8, np.int8, np.int16])
def test_labels_that_nibabel_scaled(tmp_path, highest, stored_as):
    labels = np.where(LESION, highest, X // 6 % highest).astype(np.float64)
    scan = written(volume(NOISE), tmp_path / "scan.nii")
    nibabel.save(nibabel.Nifti1Image(labels.T, nibabel.load(scan).affine, dtype=stored_as), tmp_path / "mask.nii")
    assert nibabel.load(tmp_path / "mask.nii").dataobj.slope != 1
    converted = written(sitk.ReadImage(tmp_path / "mask.nii"), tmp_path / "mask.nrrd")
    for mask in (tmp_path / "mask.nii", converted):
        for label in (1, highest):
            assert np.array_equal(read_region(mask, read_image(scan), label=label).mask_in(), labels == label)


@pytest.mark.parametrize("shape", [(1, 5, 5), (3, 3, 3), (4, 6, 6), (2, 8, 8), (1, 12, 12), (6, 10, 10)])
@pytest.mark.parametrize("ends", [(0, 1), (0, 255), (90, 110)])
def test_noise_is_no_blurred_mask(shape, ends):
    image = read_image(volume(NOISE[: shape[0], : shape[1], : shape[2]]))
    for seed in range(20):
        refusal(Cause.NOT_A_MASK, read_region, volume(np.random.default_rng(seed).uniform(*ends, shape)), image)


@pytest.mark.parametrize("radius", [1.5, 2, 3, 6])
def test_a_small_blurred_mask_is_still_read(radius):
    ball = radius**2 >= (Z - 6) ** 2 + (Y - 20) ** 2 + (X - 22) ** 2
    region, notes = noted(read_region, volume(ndimage.gaussian_filter(ball * 1.0, 0.4)), IMAGE)
    assert np.array_equal(region.mask_in(), ball)
    assert notes == [Cause.BLURRED_MASK]


def eroded(mask, axes, width=1):
    return ndimage.minimum_filter(mask, [2 * width + 1 if axis in axes else 1 for axis in range(3)], mode="constant")


@pytest.mark.parametrize("read", [read_region, read_liver])
@pytest.mark.parametrize("axes", [(1, 2), (0, 2), (0, 1), (0, 1, 2)])
def test_an_outline_is_refused(read, axes):
    refusal(Cause.OUTLINE_ONLY, read, volume(LESION & ~eroded(LESION, axes)), IMAGE)


@pytest.mark.parametrize("unfilled", [[6], [5, 7], [4, 5, 7, 8], range(6, 12)])
def test_outlines_on_some_slices_are_refused(unfilled):
    mask = LESION & ~(eroded(LESION, (1, 2)) & np.isin(Z, unfilled))
    for order in ([0, 1, 2], [2, 0, 1]):
        said = refusal(Cause.OUTLINE_ONLY, read_region, sitk.PermuteAxes(volume(mask), order), IMAGE)
        assert f" {unfilled[0] + 1}" in said.partition("(z =")[0]


@pytest.mark.parametrize("read", [read_region, read_liver])
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]])
def test_a_mask_on_every_second_slice_is_refused_and_its_slices_may_be_joined_as_samples(tmp_path, read, order):
    mask = LESION & np.isin(Z, [4, 6, 8])
    assert "slices 6, 8 " in refusal(Cause.SLICES_LEFT_OUT, read, sitk.PermuteAxes(volume(mask), order), IMAGE)
    samples = tuple(written(volume(mask & (index == Z)), tmp_path / f"{index}.nrrd") for index in (4, 6, 8))
    assert np.array_equal(read(samples, IMAGE).mask_in(), mask)


def test_a_folder_of_picture_masks_holds_a_segment_for_each(tmp_path):
    PIL.Image.fromarray(NOISE[0].astype(np.uint8)).save(tmp_path / "scan.png")
    image = read_image(tmp_path / "scan.png", pixel_size_mm=0.3)
    masks = {"lesion.png": LESION[6], "liver.bmp": X[0] > 3}
    (folder := tmp_path / "masks").mkdir()
    for name, mask in masks.items():
        PIL.Image.fromarray(mask).save(folder / name)
    assert np.array_equal(read_region(folder, image, label="lesion").mask_in()[0], masks["lesion.png"])
    assert np.array_equal(read_liver(folder, image).mask_in()[0], masks["liver.bmp"])
    assert "'lesion'" in refusal(Cause.SEVERAL_LABELS, read_region, folder, image)


def test_itks_contours_are_outlines():
    for connected in (False, True):
        refusal(Cause.OUTLINE_ONLY, read_region, sitk.BinaryContour(volume(LESION), connected), IMAGE)


@pytest.mark.parametrize("width_mm", [2, 3, 5])
def test_a_true_rim_is_a_region(width_mm):
    inner = LESION & (ndimage.distance_transform_edt(LESION, SPACING[::-1]) <= width_mm)
    outer = ~LESION & (ndimage.distance_transform_edt(~LESION, SPACING[::-1]) <= width_mm)
    for rim in (inner, outer, inner & (Z == 6)):
        assert np.array_equal(noted(read_region, volume(rim), IMAGE)[0].mask_in(), rim)


@pytest.mark.parametrize(("width", "pixel_mm", "is_line"), [(1, None, 1), (3, None, 1), (3, 0.5, 0), (6, None, 0)])
def test_a_line_drawn_on_a_picture(tmp_path, width, pixel_mm, is_line):
    drawn = PIL.Image.new("L", (160, 140))
    PIL.ImageDraw.Draw(drawn).ellipse((20, 20, 130, 110), outline=255, width=width)
    drawn.save(path := tmp_path / "mask.png")
    image = read_image(path, pixel_size_mm=pixel_mm)
    if is_line:
        refusal(Cause.OUTLINE_ONLY, read_region, path, image)
    else:
        assert read_region(path, image).voxel_count == np.count_nonzero(drawn)


PHASES = [NOISE, NOISE[::-1] + 50, NOISE // 2]


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.hdr", "a.nrrd", "a.mha", "vector.nrrd", "vector.nii"])
def test_a_dynamic_scan_is_listed_and_chosen(tmp_path, name):
    join = sitk.Compose if name.startswith("vector") else sitk.JoinSeries
    path = written(join(list(map(volume, PHASES))), tmp_path / name)
    assert "'phase=1', 'phase=2' and 'phase=3'" in refusal(Cause.SEVERAL_VOLUMES, read_image, path)
    for choice, index in {"phase=1": 0, "2": 1, "Time = 3": 2, "'phase=2'": 1, "3.0": 2}.items():
        image = read_image(path, series=choice)
        assert np.array_equal(image.voxels, PHASES[index])
        assert np.array_equal(read_region(volume(LESION), image).mask_in(), LESION)
    for choice in ("0", "phase=4", "portal"):
        assert "'phase=3'" in refusal(Cause.SERIES_NOT_FOUND, read_image, path, series=choice)
    assert "series" not in refusal(Cause.SEVERAL_VOLUMES, read_region, path, IMAGE).rpartition(name)[2]


def test_a_dynamic_scan_that_is_cut_short_after_the_chosen_phase(tmp_path):
    path = written(sitk.JoinSeries(list(map(volume, PHASES))), tmp_path / "a.nii")
    path.write_bytes(path.read_bytes()[:-10])
    refusal(Cause.DAMAGED_FILE, read_image, path, series="1")


def test_three_phases_of_bytes_in_a_slicer_sequence_are_no_colours(tmp_path):
    phases = [(NOISE + step).astype(np.uint8) for step in (0, 9, 20)]
    path = written(sitk.Compose(list(map(volume, phases))), tmp_path / "a.seq.nrrd")
    path.write_bytes(path.read_bytes().replace(b"kinds: vector", b"kinds: list"))
    refusal(Cause.SEVERAL_VOLUMES, read_image, path)
    assert np.array_equal(read_image(path, series="2").voxels, phases[1])


def test_a_folder_of_dicom_mask_folders(tmp_path):
    write_series(tmp_path / "scan", NOISE[4:8])
    image = read_image(tmp_path / "scan")
    folder = tmp_path / "MASKS_DICOM"
    masks = {"liver": LESION[4:8], "livertumor01": (LESION & (X < 15))[4:8], "skin": Y[4:8] < 3}
    for value, (name, mask) in zip((255, 1, 255), masks.items(), strict=True):
        write_series(folder / name, mask * np.uint8(value))
        assert np.array_equal(read_region(folder, image, label=name).mask_in(), mask)
    for source in (folder, folder / "liver"):
        assert np.array_equal(read_liver(source, image).mask_in(), masks["liver"])
    assert np.array_equal(read_union(folder, image).mask_in(), masks["liver"] | masks["skin"])
    assert "'livertumor01'" in refusal(Cause.SEVERAL_LABELS, read_region, folder, image)
    before = Contents.of([folder]).digests
    (folder / "livertumor01").rename(folder / "livertumor02")
    assert Contents.of([folder]).digests != before


def test_a_folder_of_pictures_is_called_that(tmp_path):
    for index, pixels in enumerate(LESION):
        PIL.Image.fromarray(pixels).save(tmp_path / f"slice{index}.png")
    assert "a folder of 12 PNG pictures" in refusal(Cause.UNKNOWN_FORMAT, read_image, tmp_path)
    assert "a folder of 12 PNG pictures" in refusal(Cause.UNKNOWN_FORMAT, read_region, tmp_path, IMAGE)


@pytest.mark.parametrize("read", [read_region, read_liver, read_union])
def test_several_files_are_their_union_each_on_its_own_grid(tmp_path, read):
    left = written(volume(LESION & (X < 25)), tmp_path / "left.nrrd")
    right = written(sitk.Flip(volume((LESION & (X > 20)) * np.uint8(255))[10:], [True] * 3), tmp_path / "right.nii")
    empty = written(volume(X < 0), tmp_path / "empty.nrrd")
    assert np.array_equal(read((empty, left, right), IMAGE).mask_in(), LESION)
    assert "gone.nii" in refusal(Cause.MISSING_FILE, read, (left, tmp_path / "gone.nii"), IMAGE)
