"""Marks: what they draw, what they do to the neighbours, and what they leave alone."""

import json

import numpy as np
import pytest
import SimpleITK as sitk
from lesions import dice, plain_ellipsoid, redrawn
from matplotlib.path import Path as Polygon

import hepatomics
from hepatomics.contours import outline_lesion
from hepatomics.contours.marks import parse_mark, voxels_under
from hepatomics.spatial import Grid, Image, Region

GRID = Grid((30, 44, 50), (2.0, 0.9, 1.1))
BLANK = Image(np.zeros(GRID.shape, np.int16), GRID)
Z, Y, X = (
    (index - middle) * step
    for index, middle, step in zip(np.indices(GRID.shape), (15, 22, 25), GRID.spacing_mm, strict=True)
)
DIAMETERS = GRID.to_patient(np.add((15, 22, 25), [[(0, 0, -10), (0, 0, 10)], [(0, -11, 0), (0, 11, 0)]]))


def lasso(index, radius, centre=(22, 25), action="add", axis=0, turns=1):
    angles = np.linspace(0, 2 * np.pi * turns, 60 * turns)
    points = centre + radius * np.column_stack([np.sin(angles), np.cos(angles)])
    return {"tool": "lasso", "action": action, "axis": axis, "index": index, "points": points.tolist()}


def end(tool, index, axis=0):
    return {"tool": tool, "index": index, "axis": axis}


def areas(contour):
    return contour.region.mask_in().sum(axis=(1, 2))


@pytest.mark.parametrize("axis", range(3))
def test_a_lasso_alone_is_the_polygon_on_its_slice(axis):
    points = [[-3.2, 4.1], [8.3, 61.7], [14.6, 20.2], [27.4, 25.9], [19.1, 2.2]]
    mark = {"tool": "lasso", "action": "add", "axis": axis, "index": 7, "points": points}
    expected = np.zeros(GRID.shape, bool)
    plane = np.moveaxis(expected, axis, 0)[7]
    plane[:] = Polygon(points).contains_points(np.argwhere(~plane)).reshape(plane.shape)
    mask = hepatomics.draft_contour(sitk.Image(GRID.shape[::-1], sitk.sitkInt16), marks=[mark])
    assert np.array_equal(sitk.GetArrayFromImage(mask), expected)


def test_a_lasso_that_goes_round_twice_has_no_hole():
    once, twice = (outline_lesion(BLANK, None, [lasso(5, 8.3, turns=turns)]).region for turns in (1, 2))
    assert dice(once, twice) > 0.99


def test_a_brush_is_round_in_millimetres():
    mark = {"tool": "brush", "action": "add", "axis": 1, "index": 22, "points": [[15, 20], [15, 30]], "radius_mm": 4.5}
    expected = (Y == 0) & (np.hypot(Z, np.maximum(abs(X) - 5.5, 0)) <= 4.5)
    assert np.array_equal(outline_lesion(BLANK, None, [mark]).region.mask_in(), expected)
    dab = {**mark, "points": [[3.4, 6.6]], "radius_mm": 0.01}
    assert np.argwhere(outline_lesion(BLANK, None, [dab]).region.mask_in()).tolist() == [[3, 22, 7]]


@pytest.mark.parametrize("order", [1, -1])
def test_slices_between_two_outlines_are_interpolated(order):
    found = areas(outline_lesion(BLANK, None, [lasso(8, 6), lasso(16, 14)][::order]))
    assert np.flatnonzero(found).tolist() == list(range(8, 17))
    assert np.sqrt(found[8:17] / np.pi) == pytest.approx(np.arange(6, 15), abs=0.5)


def test_an_outline_built_of_several_strokes_interpolates_as_a_whole():
    at_once = outline_lesion(BLANK, None, [lasso(8, 6), lasso(16, 14)])
    in_steps = outline_lesion(BLANK, None, [lasso(8, 6), lasso(16, 2), lasso(16, 14)])
    assert dice(at_once.region, in_steps.region) == 1
    assert np.flatnonzero(areas(at_once.marked(lasso(16, 20, action="cut")))).tolist() == [8]


@pytest.mark.parametrize("start", [None, DIAMETERS], ids=["by hand", "drafted"])
@pytest.mark.parametrize(("first", "last"), [(14, 17), (15, 15), (2, 29), (15, 24)])
def test_the_lesion_runs_from_the_first_slice_to_the_last(start, first, last):
    marks = [lasso(15, 9), end("first", first), end("last", last)]
    for ordered in (marks, marks[::-1]):
        assert np.flatnonzero(areas(outline_lesion(BLANK, start, ordered))).tolist() == list(range(first, last + 1))


def test_an_end_that_is_moved_back_returns_what_was_drawn():
    drawn = outline_lesion(BLANK, DIAMETERS, [lasso(19, 12)])
    hidden = drawn.marked(end("last", 17))
    assert areas(hidden)[18:].sum() == 0
    assert areas(hidden.marked(end("last", 19)))[19] == areas(drawn)[19]


@pytest.mark.parametrize("action", ["add", "cut"])
def test_a_correction_improves_its_neighbours(action):
    start = plain_ellipsoid(GRID, DIAMETERS)
    lobe = np.sqrt(Z**2 / 2 + Y**2 + (X - 10) ** 2) < 6
    mask = start.mask_in() | lobe if action == "add" else start.mask_in() & ~lobe
    image = Image(np.where(mask, 60, 110) + np.random.default_rng(0).normal(0, 10, GRID.shape), GRID)
    contour = outline_lesion(image, start, redrawn(start, Region.from_mask(mask, GRID), 15))
    before, after = ((region.mask_in() != mask).sum(axis=(1, 2)) for region in (start, contour.region))
    assert after[15] == 0
    assert (after[[14, 16]] < before[[14, 16]] / 2).all()
    assert np.maximum(after - before, 0).sum() < np.maximum(before - after, 0).sum() / 20


def test_a_slice_that_was_drawn_on_stays_when_its_neighbour_is_corrected():
    first = outline_lesion(BLANK, DIAMETERS, [lasso(14, 2, (22, 15))])
    second = first.marked(lasso(15, 18))
    assert np.array_equal(second.region.mask_in()[:15], first.region.mask_in()[:15])
    assert areas(second)[16] > areas(first)[16]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_nothing_overrides_what_the_user_drew(seed):
    random = np.random.default_rng(seed)
    voxels = random.normal(size=GRID.shape)
    voxels[:, :12] = np.nan
    image = Image(voxels, GRID)
    start = [None, DIAMETERS, plain_ellipsoid(GRID, DIAMETERS)][seed % 3]
    contour = outline_lesion(image, start)
    drawn = np.zeros(GRID.shape, int)
    marks = []
    for _ in range(14):
        axis = int(random.integers(3))
        place = np.array([15, 22, 25]) + random.integers(-7, 8, 3)
        mark = lasso(
            int(place[axis]), random.uniform(1, 16), np.delete(place, axis), str(random.choice(["add", "cut"])), axis
        )
        if random.random() < 0.3:
            mark |= {"tool": "brush", "radius_mm": 2.0, "points": mark["points"][:20]}
        if random.random() < 0.2:
            mark = end("last", 15 + int(random.integers(10)))
            drawn[mark["index"] + 1 :] = 0
        else:
            drawn[voxels_under(parse_mark(mark, GRID), GRID).mask_in()] = 1 if mark["action"] == "add" else -1
        marks.append(mark)
        contour = contour.marked(mark)
        mask = contour.region.mask_in()
        assert mask[drawn == 1].all()
        assert not mask[drawn == -1].any()
        assert mark["tool"] != "last" or not mask[mark["index"] + 1 :].any()
    assert np.array_equal(outline_lesion(image, start, json.loads(json.dumps(marks))).region.mask_in(), mask)


def test_a_mark_leaves_the_earlier_contour_as_it_was():
    contour = outline_lesion(BLANK, DIAMETERS, [lasso(15, 12)])
    before = contour.region.mask_in()
    assert areas(contour.marked(lasso(15, 30, action="cut")))[15] == 0
    assert np.array_equal(contour.region.mask_in(), before)


def test_strokes_that_miss_do_nothing():
    marks = [lasso(3, 5, (-40, 90)), lasso(3, 5, action="cut"), lasso(4, 0)]
    assert outline_lesion(BLANK, None, marks).region.voxel_count == 0


@pytest.mark.parametrize(
    ("marks", "words"),
    [
        ([{"tool": "wand", "index": 3}], "`tool`"),
        (["lasso"], "`tool`"),
        ([{**lasso(3, 5), "points": [[1, float("nan")]]}], "`points`"),
        ([{**lasso(3, 5), "tool": "brush"}], "`radius_mm`"),
        ([lasso(3, 5, axis=3)], "`axis`"),
        ([lasso(30, 5)], "slices are 0 to 29"),
        ([lasso(-1, 5)], "slices are 0 to 29"),
        ([end("first", 16)], "leaves the diameters outside"),
        ([end("first", 12), end("last", 11)], "comes after the last"),
    ],
)
def test_bad_marks_are_refused(marks, words):
    with pytest.raises(hepatomics.InputError, match=words):
        outline_lesion(BLANK, DIAMETERS, marks)
