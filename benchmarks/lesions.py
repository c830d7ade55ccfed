"""Lesions with a known outline, real and simulated, and the diameters that a radiologist would draw on them."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from harness import SHARED
from scipy import ndimage
from scipy.spatial import ConvexHull, distance
from skimage.measure import find_contours

from hepatomics import readers
from hepatomics.spatial import Grid, Image, Region
from hepatomics.spatial.region import box_around

DATA = SHARED / "data"
SHEETS = {"cohort-liver-us": "cohort.csv", "cohort-lung-ct": "lesions.csv"}
KINDS = ("hypodense", "faint", "rim-enhancing", "at the capsule", "beside a vessel", "faint at the capsule")
END_ERROR = 0.03


@dataclass(frozen=True)
class Lesion:
    name: str
    image: Image
    truth: Region

    @property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(zlib.crc32(self.name.encode()))


def is_for_tuning(patient: str) -> bool:
    return zlib.crc32(patient.encode()) % 2 == 0


def cohort_sheet(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / name / SHEETS[name])


def cohort_lesions(name: str, sheet: pd.DataFrame) -> Iterator[Lesion]:
    for row in sheet.itertuples():
        image = readers.read_image(DATA / name / row.image)
        yield Lesion(row.image, image, readers.read_region(DATA / name / row.mask, image))


def labelled_lesions(scan: str, masks: str, labels: range) -> Iterator[Lesion]:
    image = readers.read_image(DATA / "liver" / scan)
    for label in labels:
        yield Lesion(f"{masks} {label}", image, readers.read_region(DATA / "liver" / masks, image, label=label))


def simulated_lesion(kind: str, seed: int) -> Lesion:
    """A lobulated, tilted lesion of about 12 to 45 mm, in a liver of 110 HU with vessels and 10 to 18 HU of noise."""
    random = np.random.default_rng([KINDS.index(kind), seed])
    radius = random.uniform(6, 22)
    spacing = np.array([random.choice([1.5, 2.5, 5.0]), 0.8, 0.8])
    shape = 2 * np.ceil(2.2 * radius / spacing).astype(int)
    # Three thin slices are averaged into each, for the partial volume effect.
    fine = np.indices(shape * [3, 1, 1], dtype=np.float32).transpose(1, 2, 3, 0)
    points = ((fine - (shape * [3, 1, 1] - 1) / 2) * spacing / [3, 1, 1]).astype(np.float32)
    turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
    scaled = points @ (turn / (radius * random.lognormal(0, 0.2, 3))).astype(np.float32)
    waves = random.normal(0, 2, (3, 6)).astype(np.float32)
    lobes = 0.06 * np.sin(scaled @ waves + random.uniform(0, 7, 6).astype(np.float32)).sum(axis=-1)
    level = np.linalg.norm(scaled, axis=-1) + lobes

    tissue = np.full(level.shape, 110, np.float32)
    for number in range(3):
        across = np.linalg.qr(random.normal(size=(3, 3)))[0][:, :2].astype(np.float32)
        beside = kind == "beside a vessel" and number == 0
        offset, width = (radius + 3, 5) if beside else (random.uniform(1, 2) * radius, 1.5)
        tissue[np.linalg.norm(points @ across - np.float32([offset, 0]), axis=-1) < width] = 170
    lesion = level < 1
    tissue[lesion] = {"faint": 92, "faint at the capsule": 102, "beside a vessel": 160}.get(kind, 65)
    if kind == "rim-enhancing":
        tissue[lesion & (level > 0.75)] = 150
    if kind.endswith("at the capsule"):
        height = points @ turn[0].astype(np.float32) - 0.7 * radius
        lesion &= height < 0
        tissue[height >= 0] = -90
        tissue[height >= 2] = 55

    def thick(values: np.ndarray) -> np.ndarray:
        return values.reshape(shape[0], 3, *shape[1:]).mean(axis=1)

    noise = ndimage.gaussian_filter(random.normal(size=shape), (0, 0.7, 0.7))
    voxels = ndimage.gaussian_filter(thick(tissue), (0, 1, 1)) + noise / noise.std() * random.uniform(10, 18)
    grid = Grid(voxels.shape, tuple(spacing.tolist()))
    return Lesion(f"{kind} {seed}", Image(voxels.astype(np.int16), grid), Region.from_mask(thick(lesion) > 0.5, grid))


def diameters_of(lesion: Lesion, draw: int) -> np.ndarray:
    """On the widest slice, the longest chord and the longest at a right angle to it, in the patient's space.

    Even draws join the centres of the outermost pixels, and odd draws their far edges. Each end is then moved along
    both of the slice's axes by a normal error whose standard deviation is 3% of the diameter.
    """
    truth = lesion.truth
    index = int(truth.mask.sum(axis=(1, 2)).argmax())
    spacing = np.array(truth.grid.spacing_mm[1:])
    points = np.argwhere(truth.mask[index]) * spacing
    hull = points[ConvexHull(points, qhull_options="QJ").vertices]
    long = hull[list(divmod(distance.cdist(hull, hull).argmax(), len(hull)))]
    along = (long[1] - long[0]) / np.linalg.norm(long[1] - long[0])
    across = np.array([-along[1], along[0]])
    strips = np.rint((points - long[0]) @ along / spacing.min()).astype(int)
    heights = points @ across
    present = np.unique(strips)
    lows, highs = (extreme(heights, strips, present) for extreme in (ndimage.minimum, ndimage.maximum))
    widest = (highs - lows).argmax()
    foot = (long[0] @ along + present[widest] * spacing.min()) * along
    short = foot + np.outer([lows[widest], highs[widest]], across)

    overhang = draw % 2 / 2
    ends = np.array([long, short]) + overhang * spacing * np.array([[-along, along], [-across, across]])
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    random = np.random.default_rng([zlib.crc32(lesion.name.encode()), draw])
    ends += random.normal(size=ends.shape) * END_ERROR * lengths[:, None, None]
    indices = np.concatenate([np.full((2, 2, 1), index), ends / spacing], axis=-1)
    return truth.grid.to_patient(indices + [axis.start for axis in truth.box])


def plain_ellipsoid(grid: Grid, diameters: np.ndarray) -> Region:
    """As long and as wide as the diameters, between their ends, and as deep as it is narrow."""
    long, short = diameters[:, 1] - diameters[:, 0]
    centre = diameters[0].mean(axis=0)
    length, width = np.linalg.norm(long), np.linalg.norm(short)
    centre = centre + short * ((diameters[1].mean(axis=0) - centre) @ short) / width**2
    reach = length / np.array(grid.spacing_mm) / 2 + 2
    box = grid.box_between(grid.to_index(centre) - reach, grid.to_index(centre) + reach)
    offsets = grid.to_patient(np.moveaxis(np.mgrid[box], 0, -1)) - centre
    along = (offsets @ long / length) ** 2
    return Region.from_mask(along / length**2 + ((offsets**2).sum(axis=-1) - along) / width**2 <= 0.25, grid, box)


def dice(one: Region, other: Region) -> float:
    return 2 * int((one.mask & other.mask_in(one.box)).sum()) / (one.voxel_count + other.voxel_count)


def end_slices(truth: Region) -> list[dict]:
    return [{"tool": "first", "index": truth.box[0].start}, {"tool": "last", "index": truth.box[0].stop - 1}]


def worst_slice(region: Region, truth: Region) -> int:
    box = box_around([region, truth])
    return box[0].start + int((region.mask_in(box) != truth.mask_in(box)).sum(axis=(1, 2)).argmax())


def redrawn(region: Region, truth: Region, index: int) -> list[dict]:
    """Lassos that make one slice the data set's: one round each piece that is missing, or that is too much."""
    box = truth.grid.padded(box_around([region, truth]), (0, 1, 1))
    box = (slice(index, index + 1), *box[1:])
    drawn, wanted = region.mask_in(box)[0], truth.mask_in(box)[0]
    corner = (box[1].start - 1, box[2].start - 1)
    marks = []
    for action, wrong in (("cut", drawn & ~wanted), ("add", wanted & ~drawn)):
        paths = [np.add(path, corner) for path in find_contours(np.pad(wrong, 1), 0.5)]
        if paths:
            # One closed path that returns to its start between pieces encloses just those pieces.
            points = np.concatenate([np.vstack([path, paths[0][0]]) for path in paths])
            marks.append({"tool": "lasso", "action": action, "index": index, "points": points.tolist()})
    return marks
