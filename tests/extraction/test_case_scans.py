import numpy as np
import pytest
import SimpleITK as sitk

from hepatomics.errors import InputError
from hepatomics.extraction.case_scans import CaseScans
from hepatomics.regions.derive import Scan
from hepatomics.registration import Match
from hepatomics.spatial import Grid, Image, Region
from hepatomics.study.extraction import Extraction

FINE = Grid((60, 90, 90), (2.0, 1.5, 1.5))
FLIPPED = Grid((40, 70, 70), (3.0, 2.0, 2.0), (137.0, 0.4, 1.0), (-1, 0, 0, 0, 1, 0, 0, 0, 1))
CENTRE_MM = np.array([66.0, 69.0, 60.0])


def ramp(grid, shift_mm=(0, 0, 0)):
    """A scan whose values tell where in the body each voxel is."""
    body_mm = grid.to_patient(np.moveaxis(np.indices(grid.shape), 0, -1)) - shift_mm
    lesion = Region.from_mask(np.linalg.norm(body_mm - CENTRE_MM, axis=-1) < 9, grid)
    return Scan(Image(body_mm @ (1.0, 2.0, 3.0), grid), lesion)


def shifted_by(shift_mm):
    forth = sitk.TranslationTransform(3, shift_mm)
    return Match(FINE, FINE, forth.GetInverse(), forth, 1.0, 1.0)


def scans_of(**images):
    return CaseScans("1", Extraction(images=images, regions={"tumour": {}}, features={}), reach_mm=8)


@pytest.mark.parametrize("order", ["abc", "bca", "cab"])
def test_phases_meet_through_their_registrations_whichever_gives_the_grid(order):
    scans = scans_of(a={}, b={"register_to": "a"}, c={"register_to": "a"})
    scans.keep("a", ramp(FINE), None)
    scans.keep("b", ramp(FLIPPED, (3, -4, 11)), shifted_by((3, -4, 11)))
    scans.keep("c", ramp(FINE, (-7, 2, 5)), shifted_by((-7, 2, 5)))

    aligned = scans.together(order)

    assert aligned.scan.image.voxels.size < 0.05 * np.prod(FINE.shape)
    for image in aligned.images.values():
        np.testing.assert_allclose(image.voxels, aligned.scan.image.voxels, atol=0.02)


def test_a_shorter_field_and_padding_are_unknown():
    scans = scans_of(a={}, b={})
    whole = ramp(FINE)
    box = (slice(0, 36), *FINE.whole[1:])
    short = whole.image.cropped(box)
    padding = np.indices(short.grid.shape)[2] < 36
    short = Image(np.where(padding, -2000, short.voxels), short.grid, padding=padding)
    scans.keep("a", whole, None)
    scans.keep("b", Scan(short, Region.from_mask(whole.lesion.mask_in(box), short.grid)), None)

    first, second = scans.together("ab").images.values()

    z, _, x = np.moveaxis(FINE.to_index(first.grid.to_patient(np.moveaxis(np.indices(first.grid.shape), 0, -1))), -1, 0)
    unknown = (z > 35.5) | (x < 35.5)
    assert 0 < unknown.mean() < 0.5
    np.testing.assert_array_equal(second.voxels, np.where(unknown, np.nan, first.voxels))


def test_unregistered_phases_whose_lesions_lie_apart_are_refused():
    scans = scans_of(a={}, b={})
    scans.keep("a", ramp(FINE), None)
    scans.keep("b", ramp(FLIPPED, (0, 0, 10)), None)
    with pytest.raises(InputError, match="register_to: a"):
        scans.together("ab")
