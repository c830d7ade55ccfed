"""The time to read a whole liver from an RTSTRUCT, beside the time to read its scan from DICOM.

    python benchmarks/rtstruct.py

The liver is 3D-IRCADb's first, with its portal vein as holes. Times are CPU time, the best of three.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import SHARED
from skimage.measure import find_contours

from hepatomics.readers import read_image, read_region, read_union

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
FOLDER = SHARED / "data" / "liver" / "ircad01"


def timed(work):
    seconds = []
    for _ in range(3):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def main(folder):
    from support.dicom import write_rtstruct, write_series

    source = read_image(FOLDER / "ct.nii.gz")
    liver = (
        read_union(FOLDER / "liver.nii.gz", source).mask_in()
        & ~read_union(FOLDER / "portal_vein.nii.gz", source).mask_in()
    )
    padding = ((0, 0), *((4, max(508 - size, 4)) for size in liver.shape[1:]))
    liver = np.pad(liver, padding)
    step_mm, *pixel_mm = (round(size, 4) for size in source.grid.spacing_mm)
    write_series(folder / "ct", np.pad(source.voxels, padding), step_mm * np.arange(len(liver)), PixelSpacing=pixel_mm)
    image, scan_s = timed(lambda: read_image(folder / "ct"))
    contours = [
        image.grid.to_patient(np.column_stack([np.full(len(outline), index), outline]))
        for index, plane in enumerate(liver)
        for outline in find_contours(plane, 0.5)
    ]
    write_rtstruct(folder / "rs.dcm", {"Liver": contours})
    region, liver_s = timed(lambda: read_region(folder / "rs.dcm", image))
    wrong = np.count_nonzero(region.mask_in() != liver)
    print(f"Scan of {liver.shape}: {scan_s:.2f} s")
    print(f"{len(contours):,} contours of {sum(map(len, contours)):,} points: {liver_s:.2f} s, {wrong} voxels wrong")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
