import contextlib
import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from support.dicom import item, pixel_module, save, write_enhanced, write_rtstruct, write_series
from support.refusals import damage, noted, refusal

from hepatomics.errors import InputError
from hepatomics.readers import read_image, read_region, source_files

VOXELS = np.random.default_rng(0).integers(0, 2000, (8, 20, 24)).astype(np.uint16)
HEIGHTS = 2.5 * np.arange(8)


def private(text):
    assert not any(secret in text.lower() for secret in ("secret", "1947", "1.2.3.4"))
    return text


def test_series_among_stray_files(tmp_path):
    files = write_series(tmp_path / "deep", VOXELS[::-1], HEIGHTS[::-1], Manufacturer="Maker", KVP="120.0")
    write_series(tmp_path, VOXELS[:2], prefix="scout", SeriesNumber=1, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    save(tmp_path / "dose.dcm", pydicom.uid.SecondaryCaptureImageStorage, **pixel_module(VOXELS[0]))
    shutil.copy(files[2], tmp_path / "IM2 copy")
    for name in ("notes.txt", ".DS_Store", "._IM1", "Thumbs.db"):
        (tmp_path / name).write_bytes(b"x" * 200)
    image, notes = noted(read_image, tmp_path)
    assert np.array_equal(image.voxels, VOXELS)
    assert (image.grid.spacing_mm, image.grid.origin_mm) == ((2.5, 0.5, 0.8), (-10, 20, 0))
    assert image.acquisition == {"modality": "CT", "manufacturer": "Maker", "kvp": "120"}
    assert notes == ["duplicate slice", "stray DICOM files"]
    assert set(files) < set(source_files(tmp_path))
    private(repr(image))


def test_oblique_series_equals_itk(tmp_path):
    along, down = np.array([0.6, 0.8, 0]), np.array([0, 0, -1])
    write_series(
        tmp_path,
        VOXELS,
        ImageOrientationPatient=[*along, *down],
        each=lambda index: {"ImagePositionPatient": list((np.cross(along, down) * -3 * index + 7).round(4))},
    )
    expected = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path)))
    image = read_image(tmp_path)
    assert np.array_equal(image.voxels, sitk.GetArrayFromImage(expected))
    assert image.grid.to_patient([7, 5, 3]) == pytest.approx(expected.TransformIndexToPhysicalPoint((3, 5, 7)))


@pytest.mark.parametrize(("slopes", "intercept"), [(1 + np.arange(8) / 8, -3.5), ([1] * 8, -1024), ([40] * 8, 0)])
def test_each_slice_has_its_slope(tmp_path, slopes, intercept):
    write_series(tmp_path, VOXELS, RescaleIntercept=intercept, each=lambda index: {"RescaleSlope": slopes[index]})
    assert np.array_equal(read_image(tmp_path).voxels, VOXELS * np.reshape(slopes, (8, 1, 1)) + intercept)


def test_rounded_positions(tmp_path):
    write_series(tmp_path, VOXELS, (0.625 * np.arange(8) - 31.02).round(1), SliceThickness=0.625)
    assert read_image(tmp_path).grid.spacing_mm[0] == 0.625


@pytest.mark.parametrize(
    ("heights", "cause", "named"),
    [
        ([0, 2, 4, 8, 10, 12, 14, 16], "missing slice", "slice 4 at z = 8.00"),
        ([0, 4, 6], "missing slice", "slice 2 at z = 4.00"),
        ([0, 2, 4, 4, 6, 8, 10, 12], "duplicate slice", "z = 4.00"),
        ([0, 2, 4, 6, 8.5, 11, 13.5, 16], "uneven spacing", "2 mm"),
    ],
)
def test_bad_positions(tmp_path, heights, cause, named):
    write_series(tmp_path, VOXELS[: len(heights)], heights, prefix="Secret")
    assert named in private(refusal(cause, read_image, tmp_path).replace(str(tmp_path), ""))


def test_truncated_last_slice(tmp_path):
    last = write_series(tmp_path, VOXELS)[-1]
    content = last.read_bytes()
    for length in (len(content) - 50, 400, 140):
        last.write_bytes(content[:length])
        assert last.name in refusal("damaged file", read_image, tmp_path)


@pytest.mark.parametrize(
    ("first", "second", "choice"),
    [
        ({}, {"SeriesNumber": 7, "SeriesInstanceUID": "1.2.3.4.5.2"}, "series=7"),
        (
            {},
            {"SeriesInstanceUID": "1.2.3.4.5.2", "each": lambda index: {"InstanceNumber": 50 + index}},
            "series=3 part=2",
        ),
        ({"EchoNumbers": 1}, {"EchoNumbers": 2}, "series=3 echo=2"),
        ({"EchoTime": 2.3}, {"EchoTime": 4.6}, "series=3 echo=4.6"),
        ({"AcquisitionNumber": 1}, {"AcquisitionNumber": 2, "heights": HEIGHTS + 1.25}, "series=3 acquisition=2"),
        ({"TemporalPositionIdentifier": 1}, {"TemporalPositionIdentifier": 2}, "series=3 time=2"),
        ({"ImageType": ["DERIVED", "PRIMARY", "W"]}, {"ImageType": ["DERIVED", "PRIMARY", "F"]}, "series=3 type=fat"),
        ({}, {"each": lambda index: {"InstanceNumber": 9 + index}}, "series=3 phase=2"),
    ],
)
def test_two_volumes_in_one_folder(tmp_path, first, second, choice):
    write_series(tmp_path, VOXELS, **first)
    write_series(tmp_path, VOXELS + 1, prefix="B", **second)
    assert f"'{choice}' (CT, axial, 8 slices, arterial)" in private(refusal("several series", read_image, tmp_path))
    assert np.array_equal(read_image(tmp_path, series=choice).voxels, VOXELS + 1)
    refusal("series not found", read_image, tmp_path, series="9")


def test_phases_with_equal_image_numbers_are_never_mixed(tmp_path):
    for times in [("101500", "101500"), ("101500", "101530.5")]:
        for phase, time in enumerate(times):
            for index, file in enumerate(write_series(tmp_path / "new", VOXELS + phase, AcquisitionTime=time)):
                file.replace(tmp_path / f"IM{index}_{(index + phase) % 2}")
        if times[0] == times[1]:
            refusal("duplicate slice", read_image, tmp_path, series="3")
            refusal("series not found", read_image, tmp_path, series="phase=2")
    assert np.array_equal(read_image(tmp_path, series="phase=2").voxels, VOXELS + 1)


def test_slices_that_were_sent_twice_count_once(tmp_path):
    write_series(tmp_path, VOXELS)
    write_series(tmp_path, VOXELS[:5], prefix="again", StationName="Archive")
    image, notes = noted(read_image, tmp_path)
    assert np.array_equal(image.voxels, VOXELS) and notes == ["duplicate slice"]


def test_slices_that_were_anonymised_one_by_one(tmp_path):
    write_series(tmp_path, VOXELS, each=lambda index: {"SeriesInstanceUID": f"1.2.9.{index}"})
    assert np.array_equal(read_image(tmp_path).voxels, VOXELS)


def test_an_unreadable_intercept_is_not_taken_for_zero(tmp_path):
    for file in write_series(tmp_path, VOXELS, RescaleIntercept="-1024.0"):
        file.write_bytes(file.read_bytes().replace(b"-1024.0", b"-1024,0"))
    refusal("damaged file", read_image, tmp_path)


def test_choice_by_number_or_description(tmp_path):
    write_series(tmp_path, VOXELS)
    write_series(tmp_path, VOXELS + 1, prefix="B", SeriesNumber=7, SeriesDescription="Liver_Portal 2.5")
    for choice in ("7", "007", "7.0", "portal", "Liver_Portal 2.5", "Series 7"):
        assert np.array_equal(read_image(tmp_path, series=choice).voxels, VOXELS + 1)
    refusal("several series", read_image, tmp_path, series="liver")


@pytest.mark.parametrize(("modality", "numbers"), [("CT", range(8)), ("CT", [1] * 4 + [2] * 4), ("MR", [1, 2] * 4)])
def test_acquisition_numbers_within_one_volume(tmp_path, modality, numbers):
    write_series(tmp_path, VOXELS, Modality=modality, each=lambda index: {"AcquisitionNumber": numbers[index]})
    assert np.array_equal(read_image(tmp_path).voxels, VOXELS)


def test_enhanced_file_with_two_echoes(tmp_path):
    def each(index):
        return {
            "MREchoSequence": [item(EffectiveEchoTime=[1.2, 2.4][index % 2])],
            "PixelValueTransformationSequence": [item(RescaleSlope=index + 0.5, RescaleIntercept=0)],
        }

    path = write_enhanced(tmp_path / "a.dcm", VOXELS, [9, 9, 6, 6, 3, 3, 0, 0], each)
    expected = (VOXELS * (np.arange(8) + 0.5)[:, None, None])[::-2]
    assert np.array_equal(read_image(path, series="echo=2.4").voxels, expected)


def box(left, right, top, bottom, height):
    """A contour around the pixels [top:bottom, left:right] of the simulated series."""
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return [(-10 + 0.8 * (x - 0.5), 20 + 0.5 * (y - 0.5), height) for x, y in corners]


class TestSegmentations:
    @pytest.fixture
    def image(self, tmp_path):
        write_series(tmp_path / "ct", VOXELS)
        return read_image(tmp_path / "ct")

    def test_contours_with_hole_and_overlap(self, tmp_path, image):
        ring = [box(*edges, height) for height in (5, 7.5, 10) for edges in [(2, 14, 3, 15), (5, 8, 6, 10)]]
        path = write_rtstruct(tmp_path / "rs.dcm", {"Tumour": ring, "Liver": [box(0, 20, 0, 20, 5)], "Unused": []})
        expected = np.zeros(VOXELS.shape, bool)
        expected[[2, 3, 4], 3:15, 2:14] = True
        expected[:, 6:10, 5:8] = False
        assert np.array_equal(read_region(path, image, label="tumour").mask_in(), expected)
        assert "'Liver' (0.400 mL)" in refusal("several labels", read_region, path, image)
        refusal("empty mask", read_region, path, image, label="Unused")
        path.write_bytes(path.read_bytes()[:-300])
        refusal("damaged file", read_region, path, image, label="tumour")

    @pytest.mark.parametrize("heights", [[3.75, 8.75, 13.75], np.arange(3, 17, 1.0)])
    def test_contours_of_another_reconstruction_leave_no_stripes(self, tmp_path, image, heights):
        path = write_rtstruct(tmp_path / "rs.dcm", {"Tumour": [box(2, 12, 3, 13, height) for height in heights]})
        region, notes = noted(read_region, path, image)
        assert region.mask.all()
        assert region.mask.shape[1:] == (10, 10)
        assert region.mask.shape[0] in (5, 6)
        assert notes == ["mask resampled"]

    def test_a_contour_listed_twice_counts_once(self, tmp_path, image):
        path = write_rtstruct(tmp_path / "rs.dcm", {"T": [box(2, 12, 3, 13, height) for height in (5, 7.5, 7.5, 10)]})
        assert read_region(path, image).voxel_count == 300

    def test_contours_on_oblique_planes(self, tmp_path, image):
        turn, centre = np.linspace(0, 2 * np.pi, 40, endpoint=False), np.array([0, 25, 9])
        along, down, normal = np.array([[1, 0, 0], [0, 0.8, 0.6], [0, -0.6, 0.8]])
        circle = np.outer(np.cos(turn), along) + np.outer(np.sin(turn), down)
        ball = [centre + depth * normal + np.sqrt(16 - depth**2) * circle for depth in np.arange(-3.75, 4, 0.5)]
        region, _ = noted(read_region, write_rtstruct(tmp_path / "rs.dcm", {"Ball": ball}), image)
        distance = np.linalg.norm(image.grid.to_patient(np.moveaxis(np.indices(VOXELS.shape), 0, -1)) - centre, axis=-1)
        assert region.mask_in()[distance < 3.7].all()
        assert not region.mask_in()[distance > 4.3].any()

    def test_another_patients_contours(self, tmp_path, image):
        contours = {"Tumour": [box(2, 12, 3, 13, height) for height in (5, 7.5)]}
        path = write_rtstruct(tmp_path / "rs.dcm", contours, FrameOfReferenceUID="1.2.3.4.9")
        assert noted(read_region, path, image)[1] == ["other frame of reference"]
        later = {"Tumour": [box(2, 12, 3, 13, height) for height in (6, 8.5)]}
        write_rtstruct(path, later, FrameOfReferenceUID="1.2.3.4.9")
        refusal("other frame of reference", read_region, path, image)
        write_rtstruct(path, contours, FrameOfReferenceUID="1.2.3.4.9", PatientID="SECRET-2")
        private(refusal("mask of another patient", read_region, path, image))

    @pytest.mark.parametrize("kind", ["FRACTIONAL", "LABELMAP"])
    def test_seg_with_only_the_slices_of_its_lesion(self, tmp_path, image, kind):
        inside = VOXELS[:3] > 1000
        path = write_enhanced(
            tmp_path / "seg.dcm",
            np.where(inside, *((200, 60) if kind == "FRACTIONAL" else (2, 1))).astype(np.uint8),
            [15, 12.5, 10],
            lambda index: {"SegmentIdentificationSequence": [item(ReferencedSegmentNumber=2)]},
            Modality="SEG",
            SegmentationType=kind,
            MaximumFractionalValue=255,
            SegmentSequence=[item(SegmentNumber=1, SegmentLabel="Liver"), item(SegmentNumber=2, SegmentLabel="Mass")],
        )
        expected = np.zeros(VOXELS.shape, bool)
        expected[[6, 5, 4]] = inside
        assert np.array_equal(read_region(path, image, label="Mass").mask_in(), expected)
        refusal("swapped columns", read_image, path)

    @pytest.mark.filterwarnings("error")
    def test_damage_gives_only_input_errors_and_no_chatter(self, tmp_path, image, capfd, caplog):
        rng = np.random.default_rng(2)
        one_slice = write_series(tmp_path / "short", VOXELS[:3])[1]
        contours = write_rtstruct(tmp_path / "rs.dcm", {"T": [box(2, 12, 3, 13, height) for height in (5, 7.5, 10)]})
        enhanced = write_enhanced(tmp_path / "mf.dcm", VOXELS[:3], HEIGHTS[:3], lambda index: {})
        for path, read in [
            (one_slice, lambda: read_image(one_slice.parent)),
            (contours, lambda: read_region(contours, image)),
            (enhanced, lambda: read_image(enhanced)),
        ]:
            content = path.read_bytes()
            for _ in range(100):
                path.write_bytes(damage(content, rng))
                with contextlib.suppress(InputError):
                    noted(read)
        assert (capfd.readouterr(), caplog.text) == (("", ""), "")
