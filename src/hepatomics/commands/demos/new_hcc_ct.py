"""Pairs of scans in which the liver's grain is coarser where a lesion later appears."""

from pathlib import Path

import numpy as np

from hepatomics.commands.demo import Demo
from hepatomics.phantoms.followup import simulate_pair
from hepatomics.spatial.itk import write_volume

_LESION_COUNTS = (2, 1, 0, 3, 2, 2)
_CHANGE = (0.8, 1.0)
# As in patients, some lesions come without warning.
_UNHERALDED_SHARE = 0.1
_AFP_MISSING_EVERY = 5

_STUDY = """\
# The patients are simulated. Afterwards, map a liver:
#   hepatomics map results/models/radiomics.zip scans/SIM001/image.nrrd scans/SIM001/liver.nrrd -o risk.nrrd
recipe: new-hcc-ct
title: New lesions in simulated cirrhotic livers
simulated: true
followup:
  treated: []
validation:
  bootstrap: 50
"""


def changes(random: np.random.Generator, count: int) -> list[float]:
    return [random.uniform(*_CHANGE) * (random.random() > _UNHERALDED_SHARE) for _ in range(count)]


def simulate(folder: Path, number: int, planted: bool = True) -> list[dict[str, object]]:
    """Unless the change is `planted`, nothing marks the lesions' sites."""
    random = np.random.default_rng([8, number])
    patient = f"SIM{number + 1:03d}"
    count = _LESION_COUNTS[number % len(_LESION_COUNTS)]
    pair = simulate_pair(random, [planted * change for change in changes(random, count)])

    def saved(column: str, voxels: np.typing.NDArray[np.generic], later: bool = False) -> str:
        name = f"scans/{patient}/{column}.nrrd"
        write_volume(voxels, (pair.later if later else pair.earlier).grid, folder / name)
        return name

    row: dict[str, object] = {
        "patient": patient,
        "image": saved("image", pair.earlier.voxels),
        "liver": saved("liver", pair.liver.mask_in()),
        "followup": saved("followup", pair.later.voxels, later=True) if count else "",
        "new_lesions": saved("new_lesions", pair.lesions.mask_in(), later=True) if count else "",
        "interval_days": int(random.integers(80, 200)) if count else "",
        "afp": round(float(np.exp(random.normal(2.2, 1.0))), 1) if (number + 1) % _AFP_MISSING_EVERY else "",
    }
    return [row]


DEMO = Demo(_STUDY, 24, simulate)
