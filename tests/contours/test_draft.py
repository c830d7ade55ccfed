"""Drafts of planted lesions, whose shape no ellipsoid through the diameters has."""

from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from lesions import KINDS, diameters_of, dice, plain_ellipsoid, simulated_lesion
from scipy.spatial.transform import Rotation

import hepatomics
from hepatomics.contours import outline_lesion
from hepatomics.spatial import Grid, Image, Region
from hepatomics.spatial.itk import to_itk

OBLIQUE = Rotation.from_euler("xyz", [20, -35, 50], degrees=True).as_matrix()
DIRECTIONS = {"plain": np.eye(3), "flipped": np.diag([-1.0, 1, -1]), "mirrored and oblique": OBLIQUE * [1, -1, 1]}


def planted(direction=DIRECTIONS["plain"], axis=0, centre=(15, 33, 28), spacing=(2.0, 0.9, 1.1)):
    """An egg, 24 by 16 mm on its slice, that reaches 13 mm to one side of the slice and 6 mm to the other."""
    grid = Grid((30, 64, 58), spacing, (-31.0, 12.0, 140.0), tuple(direction.ravel()))
    offsets = [
        (index - middle) * step for index, middle, step in zip(np.indices(grid.shape), centre, spacing, strict=True)
    ]
    long, short = (other for other in range(3) if other != axis)
    depth = offsets[axis] / np.where(offsets[axis] > 0, 13, 6)
    mask = (offsets[long] / 12) ** 2 + (offsets[short] / 8) ** 2 + depth**2 <= 1
    voxels = np.where(mask, 60, 110) + np.random.default_rng(0).normal(0, 10, grid.shape)
    steps = np.eye(3) / spacing
    diameters = [
        grid.to_patient(centre + np.outer([-1, 1], steps[along] * mm)) for along, mm in ((long, 12), (short, 8))
    ]
    return Image(voxels.astype(np.float32), grid), Region.from_mask(mask, grid), diameters


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_the_draft_follows_the_image_in_each_plane_and_lies_on_its_grid(direction, axis):
    image, truth, diameters = planted(DIRECTIONS[direction], axis)
    scan = to_itk(image.voxels, image.grid)
    mask = hepatomics.draft_contour(scan, *(one.tolist() for one in diameters))
    assert (mask.GetSize(), mask.GetOrigin()) == (scan.GetSize(), scan.GetOrigin())
    assert (mask.GetSpacing(), mask.GetDirection()) == (scan.GetSpacing(), scan.GetDirection())
    assert mask.GetPixelID() == sitk.sitkUInt8
    assert dice(truth, Region.from_mask(sitk.GetArrayFromImage(mask) == 1, image.grid)) > 0.92
    assert dice(truth, plain_ellipsoid(image.grid, np.array(diameters))) < 0.85


@pytest.mark.parametrize("kind", KINDS)
def test_simulated_liver_lesions_gain_on_the_ellipsoid(kind):
    gains = []
    for seed in (200, 201):
        lesion = simulated_lesion(kind, seed)
        diameters = diameters_of(lesion, seed)
        draft = outline_lesion(lesion.image, diameters).region
        gains.append(dice(lesion.truth, draft) - dice(lesion.truth, plain_ellipsoid(draft.grid, diameters)))
    assert np.mean(gains) > 0.03


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("fill", ["noise", 7.0, np.nan, np.inf])
def test_an_image_that_shows_nothing_gives_the_ellipsoid(fill):
    image, _, diameters = planted()
    shape = image.grid.shape
    voxels = np.random.default_rng(1).normal(size=shape) if fill == "noise" else np.full(shape, fill)
    draft = outline_lesion(replace(image, voxels=voxels), diameters).region
    assert dice(draft, plain_ellipsoid(image.grid, np.array(diameters))) > 0.93


@pytest.mark.parametrize("scale", [-1.0, 1e-4, 300.0])
def test_units_polarity_and_the_order_of_the_ends_do_not_matter(scale):
    image, _, (long, short) = planted()
    other = outline_lesion(replace(image, voxels=(image.voxels + 1000) * scale), (short[::-1], long)).region
    assert dice(other, outline_lesion(image, (long, short)).region) > 0.99


@pytest.mark.filterwarnings("error")
def test_unknown_voxels_and_padding_are_no_evidence():
    image, truth, diameters = planted()
    unknown = np.random.default_rng(2).random(image.grid.shape) < 0.1
    unknown[:, :, 34:] = True
    with_nan = outline_lesion(replace(image, voxels=np.where(unknown, np.nan, image.voxels)), diameters).region
    padded = replace(image, voxels=np.where(unknown, -3024, image.voxels), padding=unknown)
    assert dice(truth, with_nan) > 0.9
    assert dice(with_nan, outline_lesion(padded, diameters).region) == 1


@pytest.mark.parametrize("centre", [(0, 33, 28), (29, 33, 28), (15, 12, 6)])
def test_a_lesion_at_the_edge_of_the_scan(centre):
    image, truth, diameters = planted(centre=centre)
    assert dice(truth, outline_lesion(image, diameters).region) > 0.9


def test_diameters_anywhere_within_a_thick_slice_are_on_that_slice():
    image, _, diameters = planted(spacing=(10.0, 0.9, 1.1))
    raised = outline_lesion(image, np.add(diameters, [0, 0, 4.5])).region
    assert dice(raised, outline_lesion(image, diameters).region) == 1


@pytest.mark.parametrize("kind", ["picture", "file", "one slice"])
def test_a_picture_gets_a_flat_outline(kind, tmp_path):
    y, x = np.indices((90, 120))
    square = (abs(x - 70) + abs(y - 40) <= 25).astype(np.uint8)
    picture = sitk.GetImageFromArray(
        (square * 90 + np.random.default_rng(3).integers(20, 60, x.shape)).astype(np.uint8)
    )
    ends = [(45, 40), (95, 40), (70, 15), (70, 65)]
    if kind == "file":
        sitk.WriteImage(picture, source := tmp_path / "us.png")
    else:
        picture.SetSpacing((0.3, 0.4))
        picture.SetOrigin((5, -8))
        picture.SetDirection((0, -1, -1, 0))
        source = picture if kind == "picture" else sitk.JoinSeries(picture, 17.0)
        ends = [source.TransformIndexToPhysicalPoint((*end, 0)[: source.GetDimension()]) for end in ends]
    mask = hepatomics.draft_contour(source, ends[:2], ends[2:])
    assert mask.GetSize() == ((120, 90, 1) if kind == "one slice" else (120, 90))
    found = sitk.GetArrayFromImage(mask).reshape(square.shape)
    # The ellipse through the corners scores 0.78.
    assert 2 * (found & square).sum() / (found.sum() + square.sum()) > 0.84


LONG = [(10, 20, 10), (30, 20, 10)]


@pytest.mark.parametrize(
    ("short", "words"),
    [
        (None, "short diameter is not a pair"),
        ([(20, 15), (20, 25)], "not a pair"),
        ([(20, 15, 10), (20, 25)], "not a pair"),
        ([(20, 15, 10), (20, np.nan, 10)], "not a pair"),
        ("across", "not a pair"),
        ([(20, 15, 10), (20, 15, 10)], "no length"),
        ([(20, 15, 10), (20, 250, 10)], "outside the image"),
        ([(20, 15, -2), (20, 25, -2)], "outside the image"),
        ([(12, 21, 10), (28, 19, 10)], "same direction"),
        ([(20, 15, 16), (20, 25, 16)], "different slices"),
        ([(20, 28, 10), (20, 36, 10)], "do not cross"),
        ([(38, 15, 10), (38, 25, 10)], "do not cross"),
    ],
)
def test_bad_diameters_are_refused(short, words):
    with pytest.raises(hepatomics.InputError, match=words):
        hepatomics.draft_contour(sitk.Image(40, 40, 20, sitk.sitkInt16), LONG, short)
