"""Simulated PACS exports: an abdomen in any phase, and patients whose headers are full of names."""

import csv
import gzip
import itertools
import zlib
from dataclasses import dataclass

import numpy as np
from support.dicom import write_series

from hepatomics.commands.import_scans import SheetOptions, import_export
from hepatomics.runtime.session import RunOptions
from hepatomics.spatial import Grid

# Aorta, liver and portal vein at 120 kV, in HU, near the middle of what textbooks give.
PHASES = {
    "unenhanced": (42, 55, 42),
    "early arterial": (320, 57, 55),
    "arterial": (290, 76, 150),
    "portal": (160, 112, 170),
    "delayed": (102, 84, 104),
}
GRID = Grid((26, 88, 104), (5.0, 3.2, 3.2), (-166.0, -140.0, -60.0))
_UIDS = itertools.count(1)


def abdomen(phase, *, iodine=1.0, fat=0, calcified=False, oral=False, lipiodol=False, seed=0):
    """`fat` lowers the liver's attenuation, and `iodine` scales all enhancement, as a low voltage does."""
    z, y, x = np.moveaxis(GRID.to_patient(np.moveaxis(np.indices(GRID.shape), 0, -1))[..., ::-1], -1, 0)
    plain = np.array(PHASES["unenhanced"])
    aorta, liver, vein = plain + iodine * (PHASES[phase] - plain)
    hu = np.where(np.hypot(x / 160, y / 125) < 1, -100.0, -1000.0)
    hu[np.hypot(x / 60, (y - 95) / 22) < 1] = 50
    hu[np.hypot(x, y - 38) < 20] = 400
    hu[np.hypot(x, y - 38) < 16] = 150
    hu[np.hypot(x, y - 65) < 16] = 450
    hu[np.hypot(x, y - 65) < 9] = 20
    is_liver = np.sqrt(((x + 85) / 62) ** 2 + ((y + 10) / 85) ** 2 + (z / 95) ** 2) < 1
    hu[is_liver] = liver - fat
    for height in (-20, 0, 20):
        hu[is_liver & (np.hypot(y + 10 - height, z - height) < 6) & (x > -125)] = vein
    hu[np.hypot((x - 85) / 45, (y + 30) / 50) < 1] = 300 if oral else 10
    if lipiodol:
        hu[np.sqrt((x + 90) ** 2 + (y + 55) ** 2 + z**2) < 15] = 900
    if calcified:
        hu[(np.hypot(x - 14, y - 2) < 14.5) & (x + z % 20 > 22)] = 600
    hu[np.hypot(x - 14, y - 2) < 11.5] = aorta
    return np.rint(hu + np.random.default_rng(seed).normal(0, 6, hu.shape)).astype(np.int16)


def tiny(seed, slices=4):
    return np.random.default_rng(seed).integers(0, 200, (slices, 8, 10)).astype(np.int16)


@dataclass
class Exam:
    """Writes the series of one examination."""

    folder: object
    number: str = "0048151623"
    name: str = "Quillfeather^Zenobia"
    date: str = "20190312"
    headers: dict | None = None

    def __post_init__(self):
        self.uid = f"1.2.826.0.99.{next(_UIDS)}"
        self.accession = f"AC77{zlib.crc32(self.uid.encode()) % 10**6:06}"

    def identity(self):
        own = {"PatientID": self.number, "PatientName": self.name, "StudyDate": self.date}
        return own | {"StudyInstanceUID": self.uid, "AccessionNumber": self.accession} | (self.headers or {})

    def series(self, number, description="", voxels=None, **attributes):
        voxels = tiny(next(_UIDS)) if voxels is None else voxels
        own = {"SeriesNumber": number, "SeriesInstanceUID": f"{self.uid}.{number}", "SeriesDescription": description}
        folder = attributes.pop("into", self.folder / self.uid / str(number))
        return write_series(folder, voxels, **self.identity() | own | attributes)

    def abdomen(self, number, voxels, description="", step_mm=5.0, **attributes):
        heights = step_mm * np.arange(len(voxels)) - (5 - step_mm) / 2
        return self.series(number, description, voxels, heights=heights, PixelSpacing=[3.2, 3.2], **attributes)


def run_import(root, export="export", out="out", key="key.csv", sheet=None, monitor=None, **columns):
    options = RunOptions(1, monitor=monitor) if monitor else RunOptions(1)
    listed = SheetOptions(sheet and root / sheet, **columns)
    return import_export(root / export, root / out, root / key, listed, options)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_as_excel(path, rows):
    """As in a country with decimal commas."""
    with path.open("w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)), delimiter=";")
        writer.writeheader()
        writer.writerows(rows)


def codes_of(root):
    """From hospital number to code, as the user reads it in the key."""
    return {row["hospital_number"].lstrip("'"): row["patient"] for row in rows_of(root / "key.csv")}


def everything_in(folder):
    """The names and the bytes of all files, with compressed voxels unpacked."""
    parts = []
    for path in sorted(folder.rglob("*")):
        parts.append(path.relative_to(folder).as_posix().encode())
        if path.is_file():
            parts.append(content := path.read_bytes())
            if path.suffix == ".nrrd":
                parts.append(gzip.decompress(content.partition(b"\n\n")[2]))
    return b"\n".join(parts).lower()
