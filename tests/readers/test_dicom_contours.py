"""Outlines to voxels, and the slices that a segmentation leaves out."""

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage import draw, measure
from support.dicom import item, write_enhanced, write_rtstruct
from support.refusals import noted, refusal

from hepatomics.causes import Cause
from hepatomics.errors import InputError, collecting_notes
from hepatomics.readers import read_region, read_union
from hepatomics.readers.dicom.outlines import fill
from hepatomics.readers.dicom.skipped_slices import completed
from hepatomics.spatial import Grid, Image, Region

GRID = Grid((16, 63, 57), (2.5, 0.5, 0.8), (-10, 20, 0))
IMAGE = Image(np.zeros(GRID.shape, np.int16), GRID)


def square(top, bottom, left, right, inset=0.0):
    """Along the edges of the pixels [top:bottom, left:right] or, with an inset of 0.5, through their centres."""
    rows = np.array([top + inset, bottom - inset]) - 0.5
    columns = np.array([left + inset, right - inset]) - 0.5
    return np.column_stack([rows[[0, 0, 1, 1]], columns[[0, 1, 1, 0]]])


def pixels(top, bottom, left, right):
    plane = np.zeros(GRID.shape[1:], bool)
    plane[top:bottom, left:right] = True
    return plane


def filled(*outlines, exclusive=False):
    plane = np.zeros(GRID.shape[1:], bool)
    fill([np.array(outline, float) for outline in outlines], plane, exclusive=exclusive)
    return plane


def on(index, outline):
    return GRID.to_patient(np.column_stack([np.full(len(outline), index), outline]))


def read(path, contours, **options):
    region, notes = noted(read_region, write_rtstruct(path / "rs", {"T": contours}, **options), IMAGE)
    return region.mask_in(), notes


OUTER, OTHER, HOLE, ISLAND = (5, 40, 6, 30), (20, 50, 18, 45), (9, 30, 10, 24), (12, 16, 13, 17)


def test_overlapping_outlines_unite_also_where_one_covers_the_others_hole():
    assert np.array_equal(filled(square(*OUTER), square(*OTHER)), pixels(*OUTER) | pixels(*OTHER))
    expected = pixels(*OUTER) & ~pixels(*HOLE) | pixels(*OTHER) | pixels(*ISLAND)
    assert np.array_equal(filled(*(square(*box) for box in (ISLAND, OTHER, HOLE, OUTER))), expected)


def test_overlapping_holes_unite():
    second = (25, 36, 15, 28)
    expected = pixels(*OUTER) & ~pixels(*HOLE) & ~pixels(*second)
    assert np.array_equal(filled(square(*OUTER), square(*HOLE), square(*second)), expected)


def test_an_outline_across_a_bay_is_no_hole_although_its_corners_are_inside():
    bay = np.array([(2, 2), (2, 40), (40, 40), (40, 25), (10, 25), (10, 15), (40, 15), (40, 2)]) - 0.5
    expected = pixels(2, 40, 2, 40) & ~pixels(10, 40, 15, 25) | pixels(20, 30, 8, 35)
    assert np.array_equal(filled(bay, square(20, 30, 8, 35)), expected)


def test_a_ring_between_voxel_centres_is_empty():
    assert not filled(square(*OUTER), square(*OUTER, inset=0.3)).any()


def test_identical_outlines_count_once_from_any_start_and_in_either_direction():
    outer, hole = square(*OUTER), square(*HOLE)
    copies = [np.roll(outer, 1, axis=0), hole[::-1] + 0.004, np.vstack([outer, outer[:1]])]
    assert np.array_equal(filled(outer, hole, *copies), pixels(*OUTER) & ~pixels(*HOLE))


@pytest.mark.parametrize("direction", [1, -1])
def test_a_keyhole_outline_with_an_island(direction):
    outer, hole = square(*OUTER), square(*HOLE)
    keyhole = np.vstack([outer, outer[:1], np.vstack([hole, hole[:1]])[::direction]])
    assert np.array_equal(filled(keyhole, square(*ISLAND)), pixels(*OUTER) & ~pixels(*HOLE) | pixels(*ISLAND))


def test_exclusive_contours_cancel_and_others_do_not(tmp_path):
    contours = [on(3, square(*box)) for box in (OUTER, OTHER, ISLAND, ISLAND)]
    mask, _ = read(tmp_path, contours, kind=lambda points: "CLOSEDPLANAR_XOR")
    assert np.array_equal(mask[3], pixels(*OUTER) ^ pixels(*OTHER))
    assert np.array_equal(read(tmp_path, contours)[0][3], pixels(*OUTER) & ~pixels(*ISLAND) | pixels(*OTHER))


@pytest.mark.filterwarnings("ignore:The value length")
@pytest.mark.parametrize("kind", ["CLOSED_PLANAR", "INTERPOLATED_PLANAR", "CLOSEDPLANAR_XOR"])
def test_voxels_on_an_outline_belong_to_the_region(tmp_path, kind):
    outlines = [square(*OUTER, inset=0.5), square(*HOLE, inset=0.5), [(50, 50)], [(55, 3), (58, 6)]]
    contours = [on(index, outline) + 0.004 for index in (3, 4) for outline in outlines]
    mask, notes = read(tmp_path, contours, kind=lambda points: kind)
    expected = pixels(*OUTER) & ~pixels(10, 29, 11, 23)
    expected[[50, 55, 56, 57, 58], [50, 3, 4, 5, 6]] = True
    assert (mask[3:5] == expected).all() and mask.sum() == 2 * expected.sum() and not notes


@pytest.mark.parametrize("seed", range(5))
def test_the_traced_outlines_of_a_random_mask_give_it_back(seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(61, 55)), 0.6 + seed / 2)
    mask = np.pad(noise > -0.2 * noise.std(), 1)
    assert np.array_equal(filled(*measure.find_contours(mask, 0.5)), mask)


def test_random_polygons_equal_scikit_image():
    random = np.random.default_rng(0)
    for trial in range(60):
        points = random.uniform(1, 55, (random.integers(3, 12), 2))
        points = points.round() if trial % 2 else points
        expected = np.zeros(GRID.shape[1:], bool)
        expected[draw.polygon(*points.T)] = True
        # Where a polygon runs over itself, the peer drops some of the voxels on it.
        for start, end in zip(points, np.roll(points, 1, axis=0), strict=True) if trial % 2 else ():
            steps = np.gcd(*(end - start).astype(int))
            expected[tuple(np.linspace(start, end, steps + 1).round().astype(int).T)] = True
        assert np.array_equal(filled(points), expected)


def test_points_and_open_lines_are_named_and_are_no_rivals(tmp_path):
    outline = square(*OUTER)
    structures = {
        "Isocentre": [on(3, [(9, 9)])],
        "Ruler": [on(3, [(9, 9), (20, 20), (9, 30)])],
        "T": [on(index, np.vstack([outline, outline[:1]])) for index in (3, 4)],
    }
    path = write_rtstruct(tmp_path / "rs", structures, lambda points: "OPEN_PLANAR" if len(points) > 1 else "POINT")
    region, notes = noted(read_region, path, IMAGE)
    assert (region.voxel_count, notes) == (2 * 35 * 24, [])
    assert noted(read_union, path, IMAGE)[0].voxel_count == region.voxel_count
    for label in ("Isocentre", "Ruler"):
        assert "points or open lines" in refusal(Cause.UNSUPPORTED_CONTOUR, read_region, path, IMAGE, label=label)
    write_rtstruct(path, {"Ruler": structures["Ruler"]}, lambda points: "OPEN_NONPLANAR")
    refusal(Cause.UNSUPPORTED_CONTOUR, read_region, path, IMAGE)


def write_seg(path, mask, slices, pad_frames=False, **options):
    frames = mask[slices].reshape(len(slices), -1)
    packed = np.packbits(frames, axis=1 if pad_frames else None, bitorder="little").tobytes()
    return write_enhanced(
        path,
        mask[slices],
        [2.5 * index for index in slices],
        lambda index: {"SegmentIdentificationSequence": [item(ReferencedSegmentNumber=1)]},
        Modality="SEG",
        SegmentationType="BINARY",
        SegmentSequence=[item(SegmentNumber=1, SegmentLabel="T")],
        PixelData=packed + b"\0" * (len(packed) % 2),
        BitsAllocated=1,
        BitsStored=1,
        HighBit=0,
        **options,
    )


@pytest.fixture(params=["SEG", "RTSTRUCT"])
def exported(request, tmp_path):
    """Saves the slices of a mask that are not empty."""

    def export(mask):
        slices = np.flatnonzero(mask.any(axis=(1, 2))).tolist()
        if request.param == "SEG":
            return write_seg(tmp_path / "seg", mask, slices)
        contours = [on(index, outline) for index in slices for outline in measure.find_contours(mask[index], 0.5)]
        return write_rtstruct(tmp_path / "rs", {"T": contours})

    return export


def ball(centre, radius_mm):
    offsets_mm = (np.moveaxis(np.indices(GRID.shape), 0, -1) - centre) * GRID.spacing_mm
    return np.linalg.norm(offsets_mm, axis=-1) <= radius_mm


def only_on(mask, slices):
    return mask & np.isin(np.arange(len(mask)), slices)[:, None, None]


@pytest.mark.parametrize("slices", [[2, 4, 6, 8, 10, 12], [2, 3, 5, 8, 11, 12], [2, 3, 4, 6, 8, 9, 10, 11, 12]])
def test_a_lesion_on_some_slices_is_interpolated(exported, slices):
    truth = ball((7, 31, 28), 14)
    region, notes = noted(read_region, exported(only_on(truth, slices)), IMAGE)
    mask = region.mask_in()
    assert notes == [Cause.CONTOURS_INTERPOLATED]
    assert np.array_equal(mask[slices], truth[slices])
    assert (mask ^ truth).sum() < 0.05 * truth.sum()


def test_interpolation_keeps_a_hole_names_the_slices_and_leaves_a_sample_alone(exported):
    expected = np.zeros(GRID.shape, bool)
    expected[2:8] = pixels(*OUTER) & ~pixels(*HOLE)
    expected[5, 50:55, 40:45] = True
    with collecting_notes() as notes:
        region = read_region(exported(only_on(expected, [2, 3, 5, 7])), IMAGE)
    assert np.array_equal(region.mask_in(), expected)
    assert "slices 5, 7 (z = 10.0, 15.0 mm)" in notes[0].text


@pytest.mark.parametrize(
    ("boxes", "notes"),
    [
        ({2: (4, 14, 4, 14), 4: (40, 50, 40, 50), 6: (40, 50, 4, 14)}, []),
        ({2: (4, 14, 4, 14), 8: (4, 14, 4, 14), 14: (4, 14, 4, 14)}, [Cause.SLICES_LEFT_OUT]),
        ({2: OUTER, 7: OUTER}, [Cause.SLICES_LEFT_OUT]),
        ({2: OUTER, 3: OUTER, 5: (9, 11, 9, 11)}, [Cause.SLICES_LEFT_OUT]),
    ],
)
def test_separate_samples_stay_on_their_slices(exported, boxes, notes):
    expected = np.zeros(GRID.shape, bool)
    for index, box in boxes.items():
        expected[index] = pixels(*box)
    region, found = noted(read_region, exported(expected), IMAGE)
    assert np.array_equal(region.mask_in(), expected) and found == notes


def test_two_lesions_that_are_drawn_on_different_slices(tmp_path):
    boxes = {(2, 4, 6): (4, 24, 4, 24), (3, 5, 7): (30, 50, 30, 50)}
    mask, _ = read(tmp_path, [on(index, square(*box)) for slices, box in boxes.items() for index in slices])
    assert (mask[2:7, 4:24, 4:24].all(), mask[3:8, 30:50, 30:50].all(), mask.sum()) == (True, True, 4000)


def test_a_small_tip_joins_a_lesion_that_is_drawn_on_every_other_slice(exported):
    drawn = np.zeros(GRID.shape, bool)
    drawn[[0, 2, 4]] = pixels(*OUTER)
    drawn[6] = pixels(20, 24, 16, 20)
    region, notes = noted(read_region, exported(drawn), IMAGE)
    assert (region.mask_in()[5] >= drawn[6]).all() and region.mask_in()[5].sum() < 0.5 * drawn[4].sum()
    assert notes == [Cause.CONTOURS_INTERPOLATED]


def test_two_lesions_above_each_other_stay_two(exported):
    expected = ball((4, 31, 28), 9) | ball((11, 31, 28), 6)
    assert not expected[8].any()
    assert np.array_equal(noted(read_region, exported(expected), IMAGE)[0].mask_in(), expected)


@pytest.mark.parametrize("step_mm", [1, 2.5, 5])
def test_random_nodules_above_each_other_are_never_joined(step_mm):
    random = np.random.default_rng(0)
    grid = Grid((int(130 / step_mm), 36, 36), (step_mm, 1, 1))
    z, y, x = np.ogrid[tuple(map(slice, grid.shape))]
    refused = 0
    for _ in range(100):
        mask = np.zeros(grid.shape, bool)
        top_mm = 0
        for radius_mm in random.uniform(3, 15, random.integers(2, 4)):
            centre_mm = top_mm + random.uniform(1, 2) * step_mm + radius_mm
            mask |= (z * step_mm - centre_mm) ** 2 + (y - 18) ** 2 + (x - random.uniform(16, 20)) ** 2 <= radius_mm**2
            top_mm = centre_mm + radius_mm
        try:
            assert np.array_equal(noted(completed, Region.from_mask(mask, grid), grid)[0].mask_in(), mask)
        except InputError:
            refused += 1
    assert refused <= 1, "a rare pair looks like one lesion that lacks a slice"


@pytest.mark.parametrize("slices", [[5, 7], [2, 3, 4, 5, 6, 8, 9, 10, 11, 12], [3, 4, 6, 7, 9, 10], [2, 7, 12]])
def test_an_unclear_gap_is_refused_and_the_same_mask_as_nrrd_is_measured_as_drawn(exported, tmp_path, slices):
    mask = only_on(np.broadcast_to(pixels(*OUTER), GRID.shape), slices)
    assert "NRRD" in refusal(Cause.SLICES_LEFT_OUT, read_region, exported(mask), IMAGE)
    volume = sitk.GetImageFromArray(mask.astype(np.uint8))
    volume.SetSpacing(GRID.spacing_mm[::-1])
    volume.SetOrigin(GRID.origin_mm)
    sitk.WriteImage(volume, tmp_path / "mask.nrrd")
    region, notes = noted(read_region, tmp_path / "mask.nrrd", IMAGE)
    assert np.array_equal(region.mask_in(), mask) and notes == [Cause.SLICES_LEFT_OUT]


@pytest.mark.parametrize("decimals", [1, 2])
@pytest.mark.parametrize("degrees", [(0, 0, 0), (90, 0, 0), (20, 10, 33)])
@pytest.mark.parametrize("spacing_mm", [(2.5, 0.78125, 0.703125), (0.625, 0.39, 0.39)])
def test_rounded_outlines_through_voxel_centres(tmp_path, spacing_mm, degrees, decimals):
    direction = tuple(Rotation.from_euler("xyz", degrees, degrees=True).as_matrix().ravel())
    grid = Grid(GRID.shape, spacing_mm, (-180.123, -140.777, 60.36), direction)
    outlines = [square(*OUTER, inset=0.5), square(*HOLE, inset=0.5)]
    contours = [grid.to_patient(np.insert(own, 0, index, axis=1)) for index in range(3, 8) for own in outlines]
    path = write_rtstruct(tmp_path / "rs", {"T": [points.round(decimals) for points in contours]})
    region, notes = noted(read_region, path, Image(IMAGE.voxels, grid))
    expected = only_on(pixels(*OUTER) & ~pixels(10, 29, 11, 23) & np.ones(GRID.shape, bool), range(3, 8))
    assert np.array_equal(region.mask_in(), expected) and not notes


def test_a_lesion_that_breaks_off_is_refused_only_when_it_is_chosen(exported, tmp_path):
    path = exported(only_on(ball((7, 31, 28), 14), [2, 3, 4, 5, 9, 10, 11, 12]))
    assert "slices 7, 8, 9 (z = 15.0, 17.5, 20.0 mm)" in refusal(Cause.SLICES_LEFT_OUT, read_region, path, IMAGE)
    write_rtstruct(tmp_path / "other", {"U": [on(index, square(*OUTER)) for index in (3, 4)]})
    assert "'T'" in refusal(Cause.SEVERAL_LABELS, read_region, tmp_path, IMAGE)
    assert read_region(tmp_path, IMAGE, label="U").voxel_count == 2 * 35 * 24


def test_a_slice_that_a_seg_gives_as_empty_stays_empty(tmp_path):
    expected = only_on(ball((7, 31, 28), 14), [5, 6, 8, 9])
    region, notes = noted(read_region, write_seg(tmp_path / "seg", expected, [5, 6, 7, 8, 9]), IMAGE)
    assert np.array_equal(region.mask_in(), expected) and notes == [Cause.SLICES_LEFT_OUT]


@pytest.mark.parametrize(("listed", "slices"), [(0, range(3, 10)), (16, range(3, 10)), (5, range(2, 11))])
def test_contours_are_as_thick_as_the_slices_of_a_coarser_series_that_the_file_lists(tmp_path, listed, slices):
    series = item(ContourImageSequence=[item(ReferencedSOPInstanceUID=f"1.2.{number}") for number in range(listed)])
    source = [item(RTReferencedStudySequence=[item(RTReferencedSeriesSequence=[series])])]
    contours = [on(index, square(*OUTER)) for index in (3, 6, 9)]
    mask, _ = read(tmp_path, contours, ReferencedFrameOfReferenceSequence=source)
    assert mask.sum(axis=(1, 2)).tolist() == [35 * 24 * (index in slices) for index in range(16)]


def test_samples_from_another_series_go_to_the_nearest_slice(tmp_path):
    boxes = {2.4: (4, 14, 4, 14), 6.6: (40, 50, 40, 50), 11: (40, 50, 4, 14)}
    mask, notes = read(tmp_path, [on(index, square(*box)) for index, box in boxes.items()])
    assert np.array_equal(mask[[2, 7, 11]], [pixels(*box) for box in boxes.values()])
    assert (mask.sum(), notes) == (300, [Cause.MASK_RESAMPLED])


def test_a_finer_series_with_planes_left_out(tmp_path):
    mask, notes = read(tmp_path, [on(index, square(*OUTER)) for index in (2.8, 3.2, 3.6, 4.4, 5.6, 6.0)])
    assert np.array_equal(mask, only_on(np.broadcast_to(pixels(*OUTER), GRID.shape), [3, 4, 5, 6]))
    assert notes == [Cause.CONTOURS_INTERPOLATED, Cause.MASK_RESAMPLED]


def test_a_hole_in_a_plane_that_leans_a_little(tmp_path):
    outlines = [square(2, 60, 2, 55), square(9, 30, 45, 52)]
    contours = [on(index, outline) for index in (3, 4) for outline in outlines]
    mask, _ = read(tmp_path, [points + np.outer(points[:, 0] - 10, (0, 0, 0.004)) for points in contours])
    assert (mask[3:5] == pixels(2, 60, 2, 55) & ~pixels(9, 30, 45, 52)).all()


@pytest.mark.parametrize(("count", "pad_frames"), [(1, False), (3, False), (9, False), (16, False), (16, True)])
def test_a_binary_seg_whose_frames_end_within_a_byte(tmp_path, count, pad_frames):
    expected = only_on(np.random.default_rng(count).random(GRID.shape) < 0.4, range(count))
    path = write_seg(tmp_path / "seg", expected, list(range(count))[::-1], pad_frames)
    assert np.array_equal(noted(read_region, path, IMAGE)[0].mask_in(), expected)
    dataset = pydicom.dcmread(path)
    dataset.PixelData = dataset.PixelData[:-4]
    dataset.save_as(path)
    refusal(Cause.DAMAGED_FILE, read_region, path, IMAGE)
