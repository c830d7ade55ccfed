"""NIfTI-1 and NIfTI-2.

ITK's reader turns NaN into 0, accepts a truncated file, drops label names and is several times slower.
"""

import math
import re
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from isal import igzip
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError, note
from hepatomics.readers.formats import source_files
from hepatomics.readers.stored import Stored, check_size, damaged, decoding, several_volumes
from hepatomics.spatial import Grid

_FIELDS = ["dim", "datatype", "pixdim", "vox_offset", "scaling", "units", "codes", "quaternion", "srow", "magic"]
_LAYOUTS = {
    348: (
        ["8i2", "i2", "8f4", "f4", "2f4", "u1", "2i2", "6f4", "12f4", "S3"],
        [40, 70, 76, 108, 112, 123, 252, 256, 280, 344],
    ),
    540: (
        ["8i8", "i2", "8f8", "i8", "2f8", "i4", "2i4", "6f8", "12f8", "S3"],
        [16, 12, 104, 168, 176, 500, 344, 352, 400, 4],
    ),
}
_HEADERS = {
    size.to_bytes(4, "little" if order == "<" else "big"): (
        order,
        np.dtype({"names": _FIELDS, "formats": formats, "offsets": offsets, "itemsize": size}).newbyteorder(order),
    )
    for size, (formats, offsets) in _LAYOUTS.items()
    for order in ("<", ">")
}
_TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8", 256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
_COLOURS = {128: 3, 2304: 4}
_UNIT_MM = {1: 1000.0, 3: 0.001}
_RAS_TO_LPS = np.array([[-1.0], [-1.0], [1.0]])
_MAX_EXTENSION_BYTES = 2**26
_CHUNK_BYTES = 2**20


def read_nifti(path: Path) -> Stored:
    files = source_files(path) if path.suffix.lower() in (".hdr", ".img") else [path]
    with decoding(), files[0].open("rb") as raw:
        stream: BinaryIO = raw
        if raw.peek(2)[:2] == b"\x1f\x8b":
            stream = igzip.open(raw)  # type: ignore[no-untyped-call]
        header, order, length = _read_header(stream)
        voxels = _allocate(header, order)
        offset = int(header["vox_offset"])
        if len(files) == 2:
            extensions = b""
            with files[1].open("rb") as data:
                data.seek(offset)
                _fill(voxels, data)
        else:
            if not 0 <= offset <= _MAX_EXTENSION_BYTES:
                raise damaged()
            # By the standard, the voxels never start within the four bytes that follow the header.
            extensions = stream.read(max(offset - length, 4))
            _fill(voxels, stream)
            stream.read(1)  # gzip compares its checksum only at the end.
    with np.errstate(all="ignore"):
        return Stored(_scaled(voxels, header), _grid(header, voxels.shape[:3]), names=_label_names(extensions))


def _read_header(stream: BinaryIO) -> tuple[dict[str, Any], str, int]:
    start = stream.read(4)
    if start not in _HEADERS:
        raise damaged("It is not NIfTI.")
    order, layout = _HEADERS[start]
    record = np.frombuffer(start + stream.read(layout.itemsize - 4), layout)[0]
    header = {name: np.asarray(record[name]).tolist() for name in _FIELDS}
    if header["magic"] not in (b"n+1", b"ni1", b"n+2", b"ni2"):
        raise InputError(
            "The header is Analyze's or is damaged, and does not tell left from right.",
            "Export the image as NIfTI or NRRD.",
            Cause.UNKNOWN_FORMAT,
        )
    return header, order, layout.itemsize


def _allocate(header: dict[str, Any], order: str) -> NDArray[Any]:
    rank, *sizes = header["dim"]
    if not 2 <= rank <= 7:
        raise damaged()
    sizes = [*sizes[:rank], 1]
    check_size(sizes[:rank])
    if math.prod(sizes[3:]) > 1:
        raise several_volumes(math.prod(sizes[3:]))
    if header["datatype"] in _COLOURS:
        return np.empty((*sizes[2::-1], _COLOURS[header["datatype"]]), np.uint8)
    if header["datatype"] not in _TYPES:
        raise InputError("The voxels are not real numbers.", "Export the magnitude image.", Cause.UNKNOWN_FORMAT)
    return np.empty(sizes[2::-1], order + _TYPES[header["datatype"]])


def _fill(voxels: NDArray[Any], stream: Any) -> None:
    target = voxels.reshape(-1).view(np.uint8).data
    for start in range(0, len(target), _CHUNK_BYTES):
        chunk = target[start : start + _CHUNK_BYTES]
        if stream.readinto(chunk) < len(chunk):
            raise damaged("It ends before its last voxel.")


def _scaled(voxels: NDArray[Any], header: dict[str, Any]) -> NDArray[Any]:
    voxels = voxels.astype(voxels.dtype.newbyteorder("="), copy=False)
    slope, intercept = (number if math.isfinite(number) else 0.0 for number in header["scaling"])
    if slope == 0 or (slope, intercept) == (1, 0) or voxels.ndim == 4:
        return voxels
    scaled = np.empty(voxels.shape, np.float64 if voxels.dtype == np.float64 else np.float32)
    for target, source in zip(scaled, voxels, strict=True):
        target[:] = source.astype(np.float64) * slope + intercept
    return scaled


def _grid(header: dict[str, Any], shape: tuple[int, ...]) -> Grid:
    planar = header["dim"][0] == 2
    sizes = np.abs(header["pixdim"][1:4])
    if shape[0] == 1 and (planar or sizes[2] == 0):
        sizes[2] = 1.0
    has_qform, has_sform = (code > 0 for code in header["codes"])
    if has_sform:
        affine = np.reshape(header["srow"], (3, 4)) * _RAS_TO_LPS
        if has_qform and not _agree(affine, _qform(header, sizes), shape):
            note(
                "The NIfTI header holds two positions (qform and sform) that disagree; the sform was used.",
                Cause.QFORM_AND_SFORM_DISAGREE,
            )
    else:
        affine = _qform(header, sizes) if has_qform else np.eye(3, 4) * sizes[:, None]
    if planar:
        affine[2], affine[:2, 2] = (0, 0, 1, 0), 0
    lengths = np.sqrt((affine[:, :3] ** 2).sum(axis=0))
    # pixdim is free of the rounding that a rotation adds.
    spacing = np.where(np.abs(lengths - sizes) < 1e-5 * sizes, sizes, lengths)
    unit_mm = _UNIT_MM.get(header["units"] & 7, 1.0)
    spacing_mm = (1.0 if planar else spacing[2] * unit_mm, spacing[1] * unit_mm, spacing[0] * unit_mm)
    direction = (affine[:, :3] / lengths + 0.0).ravel().tolist()
    origin_mm = (affine[:, 3] * unit_mm + 0.0).tolist()
    return Grid(shape, tuple(map(float, spacing_mm)), tuple(origin_mm), tuple(direction), planar)


def _qform(header: dict[str, Any], sizes: NDArray[np.float64]) -> NDArray[np.float64]:
    vector, offset = np.array(header["quaternion"][:3]), header["quaternion"][3:]
    rest = 1 - vector @ vector
    a, (b, c, d) = (math.sqrt(rest), vector) if rest >= 1e-7 else (0.0, vector / np.sqrt(1 - rest))
    rotation = np.array(
        [
            [a * a + b * b - c * c - d * d, 2 * (b * c - a * d), 2 * (b * d + a * c)],
            [2 * (b * c + a * d), a * a + c * c - b * b - d * d, 2 * (c * d - a * b)],
            [2 * (b * d - a * c), 2 * (c * d + a * b), a * a + d * d - b * b - c * c],
        ]
    )
    handedness = (1, 1, -1 if header["pixdim"][0] < 0 else 1)
    return np.asarray(np.column_stack([rotation * sizes * handedness, offset]) * _RAS_TO_LPS)


def _agree(one: NDArray[np.float64], other: NDArray[np.float64], shape: tuple[int, ...]) -> bool:
    """To half a millimetre everywhere, since a quaternion of 32-bit numbers is that coarse near a half turn."""
    return bool((np.abs(one - other) @ (*shape[::-1], 1)).max() < 0.5)


def _label_names(extensions: bytes) -> dict[tuple[int, int], str]:
    """The label table that TotalSegmentator writes."""
    labels = re.findall(rb'<Label Key="(\d{1,9})"[^<>]*>(?:<!\[CDATA\[)?([^<>\]]+)', extensions)
    return {(0, int(key)): name.decode(errors="replace").strip() for key, name in labels if int(key)}
