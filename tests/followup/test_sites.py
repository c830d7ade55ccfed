from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from hepatomics.errors import InputError
from hepatomics.followup.sites import EarlierScan, check_slices, place_controls_alone, place_sites
from hepatomics.phantoms.liver import Contrast, ellipsoid, simulate_anatomy, simulate_scan
from hepatomics.registration import Match
from hepatomics.riskmap.surroundings import Surroundings
from hepatomics.spatial import Grid, Region
from hepatomics.study.followup import FollowUp

GRID = Grid((44, 80, 90), spacing_mm=(2.5, 2.0, 2.0))
ANATOMY = simulate_anatomy(np.random.default_rng(0), 0, GRID)
SCAN = EarlierScan(
    simulate_scan(np.random.default_rng(0), ANATOMY, Contrast(texture=5, vessels=220)),
    Region.from_mask(ANATOMY.liver, GRID),
)
IN_PLACE = Match(GRID, GRID, sitk.Transform(), sitk.Transform(), 1.0, 1.0)
DEPTH_MM = ndimage.distance_transform_edt(ANATOMY.liver, sampling=GRID.spacing_mm)


def ball(centre_mm, radius_mm=7.0):
    return Region.from_mask(ellipsoid(GRID, centre_mm, (radius_mm,) * 3) < 1, GRID)


def placed(lesions, scan=SCAN, seed=0, match=IN_PLACE, **settings):
    return place_sites(scan, match, lesions, FollowUp(**settings), np.random.default_rng(seed))


def gap_mm(one, other):
    return ndimage.distance_transform_edt(~one.mask_in(), sampling=GRID.spacing_mm)[other.mask_in()].min()


def test_a_control_has_its_lesions_shape_and_is_the_same_each_time():
    lesion = Region.from_mask(ball((55, 100, 50)).mask_in() | ball((58, 105, 54), 5).mask_in(), GRID)
    (site, control), (_, again), (_, other) = (placed([lesion], seed=seed).sites for seed in (0, 0, 1))

    assert np.array_equal(control.region.mask, site.region.mask)
    assert control.region.box == again.region.box != other.region.box


def test_neither_capsule_nor_clipping_nor_vessels_give_the_label_away():
    random, inside, pairs = np.random.default_rng(0), np.argwhere(ANATOMY.liver) * GRID.spacing_mm, []
    for seed in range(40):
        if sites := placed([ball(random.choice(inside))], seed=seed).sites:
            masks = [site.region.mask_in() for site in sites]
            assert all(ANATOMY.liver[mask].all() for mask in masks)
            pairs.append([(DEPTH_MM[mask].mean(), mask.sum(), ANATOMY.vessels[mask].mean()) for mask in masks])
    (depths, counts, vessels), (control_depths, control_counts, control_vessels) = np.transpose(pairs, (1, 2, 0))

    assert len(pairs) > 30
    assert (counts < 0.9 * counts.max()).sum() > 5
    assert np.abs(depths - control_depths).mean() < 1.5
    assert abs(np.mean(depths - control_depths)) < 0.5
    assert np.abs(counts / control_counts - 1).max() < 0.2
    assert np.corrcoef(vessels, control_vessels)[0, 1] > 0.9


def test_controls_spread_out_and_keep_clear_of_all_lesions_and_treated_areas():
    treated, lesions = ball((55, 55, 100), 12), [ball((55, 105, 50)), ball((40, 70, 45), 5)]
    found = placed(lesions, replace(SCAN, treated=(treated,)), most_lesions=1, controls_per_lesion=4)

    assert [site.name for site in found.sites] == ["lesion1", *(f"control1{letter}" for letter in "abcd")]
    assert found.left_out["lesion2"].cause == "more lesions than the limit"
    controls = [site.region for site in found.sites[1:]]
    for number, control in enumerate(controls):
        assert min(gap_mm(control, other) for other in [treated, *lesions, *controls[:number]]) > 10


def test_controls_lie_only_where_the_later_scan_shows_the_liver():
    lower_half = replace(IN_PLACE, moving=GRID.cropped((slice(0, 22), slice(0, 80), slice(0, 90))))
    controls = placed([ball((40, 100, 50))], match=lower_half, controls_per_lesion=5, clearance_mm=2).sites[1:]
    assert len(controls) == 5
    assert all(site.region.box[0].start + site.region.box[0].stop <= 44 for site in controls)


@pytest.mark.parametrize(
    ("lesion", "treated", "cause"),
    [
        (ball((55, 130, 140)), (), "lesion outside the liver"),
        (ball((55, 100, 50)), (ball((55, 80, 50)),), "lesion beside a treated area"),
        (ball((55, 100, 50), 1.5), (), "region too small"),
        (ball((55, 80, 65), 38), (), "no place for a control"),
    ],
)
def test_a_lesion_that_cannot_be_paired_is_left_out_with_its_reason(lesion, treated, cause):
    found = placed([lesion], replace(SCAN, treated=treated))
    assert not found.sites
    assert found.left_out["lesion1"].cause == cause


def test_a_liver_without_lesion_gets_a_control_like_another_patients_lesion():
    model = placed([ball((55, 105, 50), 9)]).sites[0]
    grid = Grid((60, 100, 110), spacing_mm=(2.0, 1.5, 1.5))
    anatomy = simulate_anatomy(np.random.default_rng(3), 0, grid)
    scan = EarlierScan(
        simulate_scan(np.random.default_rng(3), anatomy, Contrast()), Region.from_mask(anatomy.liver, grid)
    )

    (control,) = place_controls_alone(scan, [model], FollowUp(), np.random.default_rng(0)).sites

    depth_mm = ndimage.distance_transform_edt(anatomy.liver, sampling=grid.spacing_mm)[control.region.mask_in()]
    assert control.region.volume_mm3 == pytest.approx(model.region.volume_mm3, rel=0.1)
    assert depth_mm.mean() == pytest.approx(DEPTH_MM[model.region.mask_in()].mean(), abs=2)


def test_vessels_are_found_but_a_bright_nodule_is_not_one():
    nodule = ball((55, 118, 45), 9)
    image = replace(SCAN.image, voxels=SCAN.image.voxels + 60 * nodule.mask_in())
    vessel_mm = Surroundings.of(image, SCAN.liver).vessel_mm

    deep_vessels = (ANATOMY.vessels & (DEPTH_MM > 5))[SCAN.liver.box]
    assert np.mean(vessel_mm[deep_vessels] == 0) > 0.9
    assert vessel_mm[nodule.mask_in(SCAN.liver.box)].min() > 0


def test_the_limit_on_slices_allows_for_a_headers_rounding():
    check_slices(Grid((9, 9, 9), spacing_mm=(3.0000001, 0.7, 0.7)), "earlier", FollowUp())
    with pytest.raises(InputError, match="5 mm apart"):
        check_slices(Grid((9, 9, 9), spacing_mm=(0.7, 0.7, 5.0)), "earlier", FollowUp())
