"""What `register_to` accepts and refuses among real scans, and how well it finds planted breaths.

    python benchmarks/phases.py [pairs] [lookalikes] [breaths]

It needs the reference data in ../shared, and takes about six minutes.
"""

import itertools
from functools import cache

import numpy as np
import SimpleITK as sitk
from harness import SHARED, Table, run_parts
from scipy import ndimage

from hepatomics import readers
from hepatomics.errors import InputError, value_or_error
from hepatomics.phantoms.followup import breathing, deformed
from hepatomics.registration import register, require_one_patient
from hepatomics.registration.phases import Outskirts
from hepatomics.spatial import Image, Region
from hepatomics.spatial.itk import grid_of, voxels_of

DATA = SHARED / "data"
SERIES = {
    "005 portal": "01*/103*",
    "005 later portal": "04*/103*",
    "005 unenhanced": "01*/2.*",
    "005 early": "01*/4.*",
    "005 later early": "04*/4.*",
    "005 later arterial": "04*/5.*",
}
FILES = {
    "002 portal": ("hcc002/portal", None, None),
    "002 arterial": ("hcc002/arterial", None, None),
    "ircad portal": ("ircad01/ct", "ircad01/liver", None),
    "totalseg-a CT": ("totalseg/ct", "totalseg/ct_organs", 5),
    "totalseg-b MRI": ("totalseg/mr", "totalseg/mr_organs", 5),
    "chaos MRI": ("chaos_mr15/t2", "chaos_mr15/organs", 1),
}


@cache
def scan(name):
    if name in SERIES:
        return readers.read_image(next((DATA / "pacs-export" / "HCC_005").glob(SERIES[name])))
    path = DATA / "liver" / f"{FILES[name][0]}.nii.gz"
    if name.startswith("ircad"):
        volume = sitk.BinShrink(sitk.ReadImage(path), [3, 3, 1])
        return Image(voxels_of(volume), grid_of(volume))
    return readers.read_image(path)


@cache
def liver(name):
    """Where the data have no mask: by a threshold on the portal phase, and carried to the others."""
    image = scan(name)
    if name in FILES and FILES[name][1]:
        return readers.read_liver(DATA / "liver" / f"{FILES[name][1]}.nii.gz", image, label=FILES[name][2])
    if not name.endswith("portal"):
        portal = f"{name.rsplit(' ', 1)[0]} portal"
        return register(image, scan(portal), liver(portal), organ_on="moving").carry(liver(portal))
    spacing_mm = np.array(image.grid.spacing_mm)
    smooth = ndimage.gaussian_filter(image.voxels.astype(np.float32), 2 / spacing_mm)
    bright = (smooth > 75) & (smooth < 190)
    pieces, _ = ndimage.label(ndimage.distance_transform_edt(bright, spacing_mm) > 11)
    largest = pieces == np.bincount(pieces[pieces > 0]).argmax()
    bright &= ndimage.distance_transform_edt(~largest, spacing_mm) < 14
    return Region.from_mask(np.array([ndimage.binary_fill_holes(plane) for plane in bright]), image.grid)


def judged(image, drawn_on, organ):
    """Whether it is accepted, and the match."""
    match = value_or_error(lambda: register(image, drawn_on, organ, organ_on="moving"))
    if isinstance(match, InputError):
        return False, None
    return value_or_error(lambda: require_one_patient(match, image, drawn_on, organ)) is None, match


def compare(table, title, image, target, is_true):
    in_liver, match = judged(image, scan(target), liver(target))
    in_body, whole = judged(image, scan(target), None)
    outskirts = match and Outskirts.of(match, image, scan(target), liver(target))
    scores = (match.quality, outskirts.capsule, outskirts.surroundings) if match else ("", "", "")
    table.row(title, target, is_true, *scores, in_liver, whole.quality if whole else "", in_body)
    return in_liver == in_body == is_true


def new_table():
    return Table("Scan", "Masks on", "One patient", "Liver", "Capsule", "Around", "Accepted", "Body", "Accepted")


def pairs(_):
    table = new_table()
    right = [
        compare(table, name, scan(name), target, name.split()[0] == target.split()[0])
        for target, name in itertools.combinations([*SERIES, *FILES], 2)
    ]
    return all(right)


def lookalikes(_):
    """Another patient's portal phase, first bent to the same build."""
    table = new_table()
    right = []
    for name, target in (
        ("ircad portal", "005 portal"),
        ("005 portal", "ircad portal"),
        ("005 portal", "002 portal"),
        ("totalseg-a CT", "005 later portal"),
    ):
        grid = scan(target).grid
        bent = register(scan(target), scan(name)).warp(scan(name), grid.whole)
        right.append(compare(table, f"{name}, bent", bent, target, False))
    return all(right)


def breaths(_):
    """The error is against the match of the same pair without the breath."""
    table = Table("Scan", "Breath (mm)", "Accepted", "Median error (mm)", "95th percentile")
    target = "005 portal"
    organ = liver(target)
    points_mm = organ.grid.to_patient(np.argwhere(organ.mask_in())[::300])
    right = []
    for name in ("005 unenhanced", "005 early"):
        image = scan(name)
        still_mm = judged(image, scan(target), organ)[1].carry_points(points_mm)
        for largest_mm in (10, 20, 30):
            breath = breathing(np.random.default_rng(largest_mm), liver(name), largest_mm)
            moved = Image(deformed(image.voxels, image.grid, breath), image.grid)
            is_accepted, match = judged(moved, scan(target), organ)
            back_mm = [breath.TransformPoint(point) for point in match.carry_points(points_mm).tolist()]
            errors_mm = np.percentile(np.linalg.norm(back_mm - still_mm, axis=1), (50, 95)).tolist()
            table.row(name, largest_mm, is_accepted, *errors_mm)
            right.append(is_accepted and errors_mm[0] < 3)
    return all(right)


if __name__ == "__main__":
    run_parts({"pairs": pairs, "lookalikes": lookalikes, "breaths": breaths})
