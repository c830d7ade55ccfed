"""Writing NRRD, which keeps voxel sizes and positions in full where NIfTI rounds them.

ITK's writer takes nearly three times as long, and its files are a third larger.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from hepatomics.runtime.files import replacing
from hepatomics.spatial import Grid

_TYPES = {"float32": "float", "float64": "double", "bool": "uint8"}
# A gzip stream whose header holds neither a name nor a time.
_GZIP = 31


def write_nrrd(voxels: NDArray[Any], grid: Grid, path: Path, fields: Mapping[str, str] = {}) -> None:
    lines = [
        "NRRD0004",
        f"type: {_TYPES.get(voxels.dtype.name, voxels.dtype.name)}",
        "dimension: 3",
        "space: left-posterior-superior",
        f"sizes: {' '.join(map(str, voxels.shape[::-1]))}",
        f"space directions: {' '.join(map(_vector, grid.steps_mm[::-1]))}",
        "kinds: domain domain domain",
        "endian: little",
        "encoding: gzip",
        f"space origin: {_vector(grid.origin_mm)}",
        *(f"{name}:={' '.join(value.split())}" for name, value in fields.items()),
    ]
    compressor = isal_zlib.compressobj(2, wbits=_GZIP)
    with replacing(path) as draft, draft.open("wb") as file:
        file.write("\n".join([*lines, "", ""]).encode("ascii"))
        for plane in voxels:
            file.write(compressor.compress(np.asarray(plane, voxels.dtype.newbyteorder("<")).tobytes()))
        file.write(compressor.flush())


def _vector(numbers: Iterable[float]) -> str:
    return f"({','.join(repr(float(number)) for number in numbers)})"
