"""Small facts of a file that change a measurement without changing how the image looks."""

import numpy as np
import PIL.Image
import pydicom
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation
from support.dicom import item, pixel_module, save, write_enhanced, write_rtstruct, write_series
from support.refusals import noted, refusal

from hepatomics.readers import read_image, read_liver, read_region, read_screens, read_union, separate_lesions
from hepatomics.spatial import Grid, Region

VOXELS = np.random.default_rng(0).permutation(6 * 20 * 24).reshape(6, 20, 24).astype(np.uint16)
GREY = (VOXELS[0] % 251).astype(np.uint8)
ALONG, DOWN, NORMAL = Rotation.from_euler("xyz", (20, -35, 50), degrees=True).as_matrix().T


def decimals(values):
    return [f"{value:.6f}" for value in values]


@pytest.fixture
def oblique(tmp_path):
    """A series as we read it, and as SimpleITK does."""
    write_series(
        tmp_path / "ct",
        VOXELS,
        ImageOrientationPatient=decimals([*ALONG, *DOWN]),
        each=lambda index: {
            "ImagePositionPatient": decimals((11, -23, 37) + 2.5 * index * NORMAL),
            "InstanceNumber": 9 - index,
        },
        RescaleSlope=2,
        RescaleIntercept=-1000,
    )
    return read_image(tmp_path / "ct"), sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(tmp_path / "ct"))


def test_an_oblique_rescaled_series_equals_itk(oblique):
    image, expected = oblique
    assert np.array_equal(image.voxels, sitk.GetArrayFromImage(expected))
    assert image.grid.to_patient([5, 7, 3]) == pytest.approx(
        expected.TransformIndexToPhysicalPoint((3, 7, 5)), abs=1e-4
    )


@pytest.mark.parametrize("across", [0, 1, 2])
def test_contours_across_any_axis_of_an_oblique_series_need_no_resampling(tmp_path, oblique, across):
    image, reference = oblique
    box = [(3, 14), (5, 9), (1, 4)]
    first, second = (axis for axis in range(3) if axis != across)
    contours = []
    for plane in range(*box[across]):
        corners = np.full((4, 3), float(plane))
        corners[:, first] = np.take(box[first], [0, 1, 1, 0]) - 0.5
        corners[:, second] = np.take(box[second], [0, 0, 1, 1]) - 0.5
        contours.append([reference.TransformContinuousIndexToPhysicalPoint(point) for point in corners.tolist()])
    region, notes = noted(read_region, write_rtstruct(tmp_path / "rs.dcm", {"T": contours}), image)
    assert (region.box, region.mask.all(), notes) == (np.s_[1:4, 5:9, 3:14], True, [])


def test_seg_frames_are_cropped_to_their_own_corners_and_cut_at_half(tmp_path):
    write_series(tmp_path / "ct", VOXELS)
    fractions = np.random.default_rng(1).permutation(np.arange(83, 119, dtype=np.uint8)).reshape(3, 3, 4)
    corners = [(1, 2, 9), (2, 7, 3), (3, 4, 5)]
    path = write_enhanced(
        tmp_path / "seg.dcm",
        fractions,
        [0, 0, 0],
        lambda index: {"SegmentIdentificationSequence": [item(ReferencedSegmentNumber=1)]},
        Modality="SEG",
        SegmentationType="FRACTIONAL",
        MaximumFractionalValue=200,
        SegmentSequence=[item(SegmentNumber=1, SegmentLabel="Mass")],
    )
    dataset = pydicom.dcmread(path)
    expected = np.zeros(VOXELS.shape, bool)
    for groups, (z, y, x), frame in zip(dataset.PerFrameFunctionalGroupsSequence, corners, fractions, strict=True):
        groups.PlanePositionSequence[0].ImagePositionPatient = decimals([-10 + 0.8 * x, 20 + 0.5 * y, 2.5 * z])
        expected[z, y : y + 3, x : x + 4] = frame >= 100
    dataset.save_as(path)
    assert np.array_equal(read_region(path, read_image(tmp_path / "ct")).mask_in(), expected)


def test_one_slice_has_the_stated_spacing_and_each_acquisition_value_its_name(tmp_path):
    stated = {
        "modality": ("Modality", "MR"),
        "manufacturer": ("Manufacturer", "Maker"),
        "model": ("ManufacturerModelName", "Model"),
        "kernel": ("ConvolutionKernel", "B30f"),
        "kvp": ("KVP", "120"),
        "field_strength_t": ("MagneticFieldStrength", "1.5"),
        "slice_thickness_mm": ("SliceThickness", "5"),
        "echo_time_ms": ("EchoTime", "2.3"),
        "repetition_time_ms": ("RepetitionTime", "140"),
        "flip_angle": ("FlipAngle", "70"),
    }
    [path] = write_series(tmp_path, VOXELS[:1], SpacingBetweenSlices=6.5, **dict(stated.values()))
    image = read_image(path)
    assert image.grid.spacing_mm == sitk.ReadImage(path).GetSpacing()[::-1] == (6.5, 0.5, 0.8)
    assert image.acquisition == {name: value for name, (_, value) in stated.items()}


def ultrasound(path, **attributes):
    module = pixel_module(GREY) | attributes
    return save(path, pydicom.uid.UltrasoundImageStorage, Modality="US", **module)


def test_an_ultrasound_region_includes_its_last_row_and_column_and_has_two_pixel_sizes(tmp_path):
    region = item(
        RegionSpatialFormat=1,
        RegionDataType=2,
        RegionLocationMinX0=2,
        RegionLocationMinY0=3,
        RegionLocationMaxX1=21,
        RegionLocationMaxY1=17,
        PhysicalUnitsXDirection=3,
        PhysicalUnitsYDirection=3,
        PhysicalDeltaX=0.02,
        PhysicalDeltaY=0.05,
    )
    path = ultrasound(tmp_path / "us.dcm", SequenceOfUltrasoundRegions=[region])
    [found] = read_screens(path).regions
    assert (found.rows, found.columns) == np.s_[3:18, 2:22]
    assert read_image(path).grid.spacing_mm == pytest.approx((1, 0.5, 0.2))
    region.RegionLocationMaxX1 = 40
    resized, notes = noted(read_image, ultrasound(path, SequenceOfUltrasoundRegions=[region]))
    assert (resized.grid.calibrated, notes) == (False, ["no pixel size"])


def test_monochrome1_is_inverted(tmp_path):
    path = ultrasound(tmp_path / "us.dcm", PhotometricInterpretation="MONOCHROME1", PixelSpacing=[0.3, 0.4])
    image = read_image(path)
    assert np.array_equal(image.voxels[0], 255 - GREY)
    assert image.grid.spacing_mm == (1, 0.3, 0.4)


def test_a_picture_is_turned_as_it_asks(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(GREY).save(tmp_path / "a.png", exif=exif)
    image, notes = noted(read_image, tmp_path / "a.png")
    assert np.array_equal(image.voxels[0], np.rot90(GREY, -1))
    assert len(notes) == 1


def test_a_given_pixel_size_serves_a_2d_file_only_if_it_states_none():
    flat = sitk.GetImageFromArray(GREY)
    assert read_image(flat, pixel_size_mm=0.3).grid.spacing_mm == (1, 0.3, 0.3)
    flat.SetSpacing((0.4, 0.6))
    image, notes = noted(read_image, flat, pixel_size_mm=0.3)
    assert (image.grid.spacing_mm, notes) == ((1, 0.6, 0.4), ["pixel size differs"])
    assert noted(read_image, flat, pixel_size_mm=0.4)[1] == []


def test_overlapping_segments_unite_and_a_tumour_alone_is_not_the_liver(tmp_path):
    image = read_image(sitk.GetImageFromArray(VOXELS))

    def draw(name, box):
        mask = np.zeros(VOXELS.shape, np.uint8)
        mask[box] = 1
        sitk.WriteImage(sitk.GetImageFromArray(mask), tmp_path / f"{name}.nrrd")
        return mask > 0

    tumour = draw("liver_tumor", np.s_[1:4, 6:12, 7:13])
    spleen = draw("spleen", np.s_[2:5, 15:19, 18:23])
    refusal("several organs", read_liver, tmp_path, image)
    liver = draw("liver", np.s_[0:5, 2:10, 3:11])
    assert np.array_equal(read_liver(tmp_path, image).mask_in(), liver | tumour)
    assert np.array_equal(read_union(tmp_path, image).mask_in(), liver | tumour | spleen)


def test_three_voxels_are_a_lesion_and_two_are_a_speck():
    mask = np.zeros(VOXELS.shape, bool)
    mask[1, 2, 3:6] = mask[4, 9, 10:12] = True
    [lesion] = separate_lesions(Region.from_mask(mask, Grid(mask.shape)))
    assert lesion.box == np.s_[1:2, 2:3, 3:6]


def test_mask_colours_are_labels_and_tiff_pages_are_slices_in_order(tmp_path):
    pages = [PIL.Image.fromarray(GREY + np.uint8(page)) for page in range(3)]
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:])
    assert np.array_equal(read_image(tmp_path / "a.tif").voxels, pages)
    assert np.array_equal(read_screens(tmp_path / "a.tif", frame=2).frames[0, ..., 0], pages[2])
    painted = np.zeros((*GREY.shape, 3), np.uint8)
    painted[2:6, 3:9, 0] = painted[10:15, 12:19, 1] = 255
    PIL.Image.fromarray(painted).save(tmp_path / "m.png")
    refusal("several labels", read_region, tmp_path / "m.png", read_image(sitk.GetImageFromArray(GREY)))


def test_a_shear_of_three_degrees_is_refused(tmp_path):
    lean = np.radians(3)
    sheared = sitk.GetImageFromArray(VOXELS)
    sheared.SetDirection((1, 0, 0, 0, 1, np.sin(lean), 0, 0, np.cos(lean)))
    refusal("gantry tilt", read_image, sheared)
    step = 2.5 * np.array([0, np.tan(lean), 1])
    write_series(tmp_path, VOXELS, each=lambda index: {"ImagePositionPatient": decimals(index * step)})
    assert "3.0°" in refusal("gantry tilt", read_image, tmp_path)


@pytest.mark.parametrize("shift", [0, 0.2])
def test_two_percent_outside_is_refused_and_a_fifth_of_a_voxel_is_another_grid(shift):
    image = read_image(sitk.GetImageFromArray(VOXELS))
    voxels = np.zeros((6, 20, 26), np.uint8)
    voxels[2:4, 5:10, 14:24] = 1
    mask = sitk.GetImageFromArray(voxels)
    mask.SetOrigin((shift, 1, 0))
    assert noted(read_region, mask, image)[1] == (["mask resampled"] if shift else [])
    mask[24, 5, 2] = mask[24, 6, 2] = 1
    assert "2%" in refusal("mask outside image", read_region, mask, image)


def test_the_chosen_label_is_read_for_a_lesion_and_a_liver():
    image = read_image(sitk.GetImageFromArray(VOXELS))
    labels = np.zeros(VOXELS.shape, np.uint8)
    labels[1:3, 4:9, 2:8] = 1
    labels[2, 9, 3:6] = 4
    for read in (read_region, read_liver):
        region, _ = noted(read, sitk.GetImageFromArray(labels), image, label=4)
        assert np.array_equal(region.mask_in(), labels == 4)


def test_values_beyond_sixteen_bits_and_a_modality_table(tmp_path):
    write_series(tmp_path / "wide", VOXELS, RescaleSlope=20, RescaleIntercept=-5)
    assert np.array_equal(read_image(tmp_path / "wide").voxels, VOXELS.astype(int) * 20 - 5)
    table = np.random.default_rng(2).permutation(VOXELS.size).astype(np.uint16)
    lookup = item()
    lookup.add_new("LUTDescriptor", "US", [len(table), 0, 16])
    lookup.add_new("LUTData", "US", table.tolist())
    write_series(tmp_path / "table", VOXELS, ModalityLUTSequence=[lookup])
    assert np.array_equal(read_image(tmp_path / "table").voxels, table[VOXELS])


def test_a_frames_own_scale_goes_before_the_shared_one(tmp_path):
    def scale(index):
        return {"PixelValueTransformationSequence": [item(RescaleSlope=index + 2, RescaleIntercept=-index)]}

    dataset = pydicom.dcmread(write_enhanced(path := tmp_path / "mr.dcm", VOXELS[:2], [0, 2.5], scale))
    dataset.SharedFunctionalGroupsSequence[0].update(item(**scale(7)))
    dataset.save_as(path)
    assert np.array_equal(read_image(path).voxels, [VOXELS[0] * 2, VOXELS[1].astype(int) * 3 - 1])


def test_loss_is_noted_and_a_mosaic_refused(tmp_path):
    write_series(tmp_path, VOXELS, LossyImageCompression="01")
    assert noted(read_image, tmp_path)[1] == ["lossy compression"]
    write_series(tmp_path, VOXELS, ImageType=["ORIGINAL", "PRIMARY", "M", "MOSAIC"])
    assert "mosaic" in refusal("mosaic", read_image, tmp_path)


def test_each_dixon_image_and_each_unmarked_phase_answers_to_its_own_name(tmp_path):
    names = {"W": "water", "F": "fat", "IP": "in-phase", "OP": "opposed-phase"}
    for offset, code in enumerate(names):
        write_series(tmp_path / "dixon", VOXELS[:2] + offset, prefix=code, ImageType=["DERIVED", "PRIMARY", code])
    for offset, name in enumerate(names.values()):
        assert np.array_equal(read_image(tmp_path / "dixon", series=f"type={name}").voxels, VOXELS[:2] + offset)
    write_series(tmp_path / "phases", VOXELS, [0, 2.5, 5] * 2)
    assert np.array_equal(read_image(tmp_path / "phases", series="phase=2").voxels, VOXELS[3:])
