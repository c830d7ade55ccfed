"""Headers as other programs write them, against SimpleITK and against the geometry that was planted."""

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation
from support.refusals import noted, refusal

from hepatomics import extract
from hepatomics.readers import read_image, read_region
from hepatomics.spatial.itk import to_itk

VOXELS = np.random.default_rng(0).permutation(5 * 12 * 14).reshape(5, 12, 14).astype(np.int16)
SIZES_MM = (0.7, 0.8, 2.5)
LESION = np.zeros((12, 14), np.uint8)
LESION[2:7, 3:6] = LESION[5:7, 3:11] = 1
TURNS = {
    "axial": (0, 0, 0),
    "turned in plane": (0, 0, 25),
    "tilted": (30, 0, 0),
    "oblique": (30, -20, 40),
    "coronal": (90, 0, 0),
    "sagittal": (90, 0, 90),
}


def affine_of(turn, unit_mm=1.0, handedness=1):
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_euler("xyz", TURNS[turn], degrees=True).as_matrix() * SIZES_MM * (1, 1, handedness)
    affine[:3, 3] = (31.0, -47.0, 113.0)
    affine[:3] /= unit_mm
    return affine


def saved(path, voxels, affine, form="both", unit="mm", kind=nibabel.Nifti1Image):
    image = kind(voxels.T, affine)
    image.header.set_qform(affine, int(form != "sform"))
    image.header.set_sform(affine, int(form != "qform"))
    image.header.set_xyzt_units(unit, "sec")
    nibabel.save(kind(voxels.T, None, image.header), path)
    return path


def edited(path, **fields):
    content = path.read_bytes()
    header = nibabel.Nifti1Header(content[:348], check=False)
    for name, value in fields.items():
        header[name] = value
    path.write_bytes(header.binaryblock + content[348:])
    return path


def assert_equals_itk(path):
    image, notes = noted(read_image, path)
    expected = sitk.ReadImage(path)
    assert notes == []
    assert np.array_equal(image.voxels, sitk.GetArrayFromImage(expected))
    assert image.grid.spacing_mm[::-1] == pytest.approx(expected.GetSpacing(), rel=1e-6)
    assert image.grid.to_patient([4, 7, 9]) == pytest.approx(
        expected.TransformIndexToPhysicalPoint((9, 7, 4)), abs=1e-3
    )


@pytest.mark.parametrize("form", ["qform", "sform", "both"])
@pytest.mark.parametrize("handedness", [1, -1])
@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.hdr"])
def test_oblique_volume_equals_itk(tmp_path, name, handedness, form):
    assert_equals_itk(saved(tmp_path / name, VOXELS, affine_of("oblique", handedness=handedness), form))


@pytest.mark.parametrize("form", ["qform", "sform", "both"])
@pytest.mark.parametrize(("unit", "unit_mm"), [("meter", 1000), ("micron", 0.001), ("unknown", 1)])
@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_any_unit_gives_millimetres(tmp_path, kind, unit, unit_mm, form):
    path = saved(tmp_path / "a.nii", VOXELS, affine_of("oblique", unit_mm), form, unit, kind)
    expected = sitk.ReadImage(saved(tmp_path / "mm.nii", VOXELS, affine_of("oblique")))
    image, notes = noted(read_image, path)
    assert (image.voxels.tolist(), notes) == (VOXELS.tolist(), [])
    assert image.grid.spacing_mm[::-1] == pytest.approx(SIZES_MM)
    assert image.grid.to_patient([4, 7, 9]) == pytest.approx(
        expected.TransformIndexToPhysicalPoint((9, 7, 4)), abs=1e-3
    )


def test_in_metres_a_disagreement_of_millimetres_is_noted_and_a_slice_is_not_a_metre_thick(tmp_path):
    path = saved(tmp_path / "a.nii", VOXELS, affine_of("axial", 1000), unit="meter")
    assert noted(read_image, edited(path, qoffset_x=0.034))[1] == ["qform and sform disagree"]
    path = saved(tmp_path / "a.nii", VOXELS[:1], affine_of("axial", 1000), "qform", "meter")
    without_thickness = edited(path, pixdim=[1, 0.0007, 0.0008, 0, 0, 0, 0, 0])
    assert read_image(without_thickness).grid.spacing_mm == pytest.approx((1, 0.8, 0.7))


@pytest.mark.parametrize(("slope", "intercept"), [(1, -1024), (0.25, 0), (-3, 7.5), (0, 0), (2, np.nan), (np.nan, 0)])
def test_scaling_equals_itk(tmp_path, slope, intercept):
    path = saved(tmp_path / "a.nii", VOXELS, affine_of("oblique"))
    assert_equals_itk(edited(path, scl_slope=slope, scl_inter=intercept))


@pytest.mark.parametrize(
    "fields",
    [
        {"pixdim": [0, *SIZES_MM, 0, 0, 0, 0]},
        {"quatern_b": 0.7072, "quatern_c": 0.7072, "quatern_d": 0},
        {"qform_code": 0},
    ],
)
def test_a_loosely_written_qform_equals_itk(tmp_path, fields):
    assert_equals_itk(edited(saved(tmp_path / "a.nii", VOXELS, affine_of("oblique"), "qform"), **fields))


def test_a_pair_whose_voxels_start_late(tmp_path):
    path = edited(saved(tmp_path / "a.hdr", VOXELS, affine_of("oblique")), vox_offset=32)
    data = path.with_suffix(".img")
    data.write_bytes(bytes(32) + data.read_bytes())
    assert_equals_itk(data)
    assert np.array_equal(read_image(path).voxels, VOXELS)


def test_colour_is_read_and_analyze_and_complex_numbers_are_refused(tmp_path):
    grey = (VOXELS % 251).astype(np.uint8)
    rgb = np.rec.fromarrays([grey] * 3, names="R,G,B")
    assert np.array_equal(read_image(saved(tmp_path / "rgb.nii", rgb, affine_of("axial"))).voxels, grey)
    nibabel.save(nibabel.AnalyzeImage(VOXELS, np.eye(4)), tmp_path / "a.hdr")
    assert "left from right" in refusal("unknown format", read_image, tmp_path / "a.hdr")
    path = saved(tmp_path / "a.nii", VOXELS.astype(np.complex64), affine_of("axial"))
    assert "not real" in refusal("unknown format", read_image, path)


@pytest.mark.parametrize("form", ["qform", "sform"])
@pytest.mark.parametrize("turn", TURNS)
def test_a_2d_file_keeps_its_pixel_size_in_any_plane(tmp_path, turn, form):
    path = saved(tmp_path / "a.nii", VOXELS[0], affine_of(turn), form)
    image = read_image(path)
    assert image.grid.planar
    assert image.grid.spacing_mm == pytest.approx((1, 0.8, 0.7))
    if turn in ("axial", "turned in plane", "tilted"):
        ours, theirs = to_itk(image.voxels, image.grid), sitk.ReadImage(path)
        for part in ("GetSpacing", "GetOrigin", "GetDirection"):
            assert getattr(ours, part)() == pytest.approx(getattr(theirs, part)(), abs=1e-6)


@pytest.mark.parametrize("turn", TURNS)
def test_masks_meet_a_2d_file_in_any_plane(tmp_path, turn):
    affine = affine_of(turn)
    image = read_image(saved(tmp_path / "a.nii", VOXELS[0], affine))
    cropped_and_flipped = affine @ [[-1, 0, 0, 12], [0, 1, 0, 1], [0, 0, 1, 0], [0, 0, 0, 1]]
    masks = [
        saved(tmp_path / "same.nii", LESION, affine),
        saved(tmp_path / "one_slice.nii", LESION[None], affine),
        saved(tmp_path / "flipped.nii", LESION[1:, 12::-1], cropped_and_flipped),
        to_itk(LESION[None], image.grid),
    ]
    for mask in masks:
        region, _ = noted(read_region, mask, image)
        assert np.array_equal(region.mask_in()[0], LESION)
        assert region.grid == image.grid
    refusal("lost header", read_region, sitk.GetImageFromArray(LESION), image)


@pytest.mark.parametrize("turn", ["oblique", "coronal"])
@pytest.mark.parametrize("resampling", [{}, {"resample_mm": 0.53}, {"resample_mm": 0.53, "interpolator": "lanczos"}])
def test_features_of_a_2d_file_do_not_depend_on_its_plane(tmp_path, turn, resampling):
    def features(turn):
        image = saved(tmp_path / f"{turn}.nii", VOXELS[0].astype(np.float64), affine_of(turn))
        mask = saved(tmp_path / f"{turn}_mask.nii", LESION, affine_of(turn))
        return extract(image, mask, {"families": ["shape2D", "firstorder"], **resampling})

    assert features(turn) == pytest.approx(features("axial"), rel=1e-5)


def test_a_2d_mask_does_not_fit_a_volume(tmp_path):
    image = read_image(saved(tmp_path / "a.nii", VOXELS, affine_of("axial")))
    mask = saved(tmp_path / "m.nii", LESION, affine_of("axial"))
    assert "2D" in refusal("mask does not fit", read_region, mask, image)
