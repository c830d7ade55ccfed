"""NIfTI-1 and NIfTI-2. nibabel interprets the header; the voxels are decompressed straight into their array.

ITK's reader turns NaN into 0, accepts a truncated file, drops label names and is several times slower.
"""

import math
import re
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from isal import igzip
from nibabel import Nifti1Header, Nifti2Header
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError, note
from hepatomics.readers.dynamic import chosen_volume
from hepatomics.readers.formats import source_files
from hepatomics.readers.stored import Stored, check_size, damaged, decoding, not_real
from hepatomics.spatial import Grid

_GZIP_MAGIC = b"\x1f\x8b"
_NIFTI_MAGICS = (b"n+1", b"ni1", b"n+2", b"ni2")
# By the header's first field, which is its own length in either byte order.
_HEADERS = {
    kind.sizeof_hdr.to_bytes(4, order): (kind, order)
    for kind in (Nifti1Header, Nifti2Header)
    for order in ("little", "big")
}
_METRE = 1
_MICROMETRE = 3
_UNIT_MM = {_METRE: 1000.0, _MICROMETRE: 0.001}
_RAS_TO_LPS = np.array([[-1.0], [-1.0], [1.0]])
_MAX_EXTENSION_BYTES = 2**26
_CHUNK_BYTES = 2**20


def read_nifti(path: Path, series: str | None = None) -> Stored:
    files = source_files(path) if path.suffix.lower() in (".hdr", ".img") else [path]
    with decoding(), np.errstate(all="ignore"), files[0].open("rb") as raw:
        stream: BinaryIO = raw
        if raw.peek(2).startswith(_GZIP_MAGIC):
            stream = igzip.open(raw)  # type: ignore[no-untyped-call]
        header = _read_header(stream)
        voxels = _allocate(header)
        count = math.prod(header.get_data_shape()[3:])
        chosen = chosen_volume(count, series)
        offset = header.get_data_offset()
        if len(files) == 2:
            extensions = stream.read(_MAX_EXTENSION_BYTES)
            with files[1].open("rb") as data:
                data.seek(offset)
                _read_volume(voxels, data, chosen, count)
        else:
            if not 0 <= offset <= _MAX_EXTENSION_BYTES:
                raise damaged()
            # By the standard, the voxels never start within the four bytes that follow the header.
            extensions = stream.read(max(offset - header.sizeof_hdr, 4))
            _read_volume(voxels, stream, chosen, count)
            stream.read(1)  # gzip compares its checksum only at the end.
        return Stored(_scaled(voxels, header), _grid(header, voxels.shape[:3]), names=_label_names(extensions))


def _read_header(stream: BinaryIO) -> Nifti1Header:
    start = stream.read(4)
    if start not in _HEADERS:
        raise damaged("It is not NIfTI.")
    kind, byte_order = _HEADERS[start]
    # nibabel's own checks print to the terminal, and mend a header by guessing.
    header = kind(start + stream.read(kind.sizeof_hdr - 4), byte_order, check=False)  # type: ignore[no-untyped-call]
    if header["magic"].item()[:3] not in _NIFTI_MAGICS:
        raise InputError(
            "The header is Analyze's or is damaged, and does not tell left from right.",
            "Export the image as NIfTI or NRRD.",
            Cause.UNKNOWN_FORMAT,
        )
    return header


def _allocate(header: Nifti1Header) -> NDArray[Any]:
    if not 2 <= header["dim"][0] <= 7:
        raise damaged()
    sizes = header.get_data_shape()
    check_size(sizes)
    shape = (*sizes, 1)[2::-1]
    dtype = header.get_data_dtype()
    if colours := dtype.names:
        return np.empty((*shape, len(colours)), np.uint8)
    if dtype.kind not in "iuf" or dtype.itemsize > 8:
        raise not_real()
    return np.empty(shape, dtype)


def _read_volume(voxels: NDArray[Any], stream: Any, chosen: int, count: int) -> None:
    """The other volumes are read too, since only that shows a damaged file."""
    spare = np.empty_like(voxels) if count > 1 else voxels
    for index in range(count):
        _read_into(voxels if index == chosen else spare, stream)


def _read_into(voxels: NDArray[Any], stream: Any) -> None:
    target = voxels.reshape(-1).view(np.uint8).data
    for start in range(0, len(target), _CHUNK_BYTES):
        chunk = target[start : start + _CHUNK_BYTES]
        if stream.readinto(chunk) < len(chunk):
            raise damaged("It ends before its last voxel.")


def _scaled(voxels: NDArray[Any], header: Nifti1Header) -> NDArray[Any]:
    voxels = voxels.astype(voxels.dtype.newbyteorder("="), copy=False)
    if not np.isfinite(header["scl_inter"]):
        header["scl_inter"] = 0
    slope, intercept = header.get_slope_inter()
    if slope is None or (slope, intercept) == (1, 0) or voxels.ndim == 4:
        return voxels
    scaled = np.empty(voxels.shape, np.float64 if voxels.dtype == np.float64 else np.float32)
    for target, source in zip(scaled, voxels, strict=True):
        target[:] = source.astype(np.float64) * slope + intercept
    return scaled


def _grid(header: Nifti1Header, shape: tuple[int, ...]) -> Grid:
    planar = bool(header["dim"][0] == 2)
    unit_mm = _UNIT_MM.get(int(header["xyzt_units"]) & 7, 1.0)
    sizes_mm = np.abs(header["pixdim"][1:4], dtype=np.float64) * unit_mm
    if shape[0] == 1 and (planar or sizes_mm[2] == 0):
        sizes_mm[2] = 1.0
    affine = _affine_mm(header, sizes_mm, unit_mm, shape)
    if planar:
        # A 2D file need not state a third axis, and the height of an axial one is ignored.
        normal = np.cross(affine[:, 0], affine[:, 1])
        affine[:, 2] = normal / np.linalg.norm(normal)
        if not normal[:2].any():
            affine[2, 3] = 0.0
    lengths_mm = np.sqrt((affine[:, :3] ** 2).sum(axis=0))
    # pixdim is free of the rounding that a rotation adds.
    spacing_mm = np.where(np.abs(lengths_mm - sizes_mm) < 1e-5 * sizes_mm, sizes_mm, lengths_mm)
    direction = (affine[:, :3] / lengths_mm + 0.0).ravel().tolist()
    origin_mm = (affine[:, 3] + 0.0).tolist()
    return Grid(shape, tuple(spacing_mm[::-1].tolist()), tuple(origin_mm), tuple(direction), planar)


def _affine_mm(
    header: Nifti1Header, sizes_mm: NDArray[np.float64], unit_mm: float, shape: tuple[int, ...]
) -> NDArray[np.float64]:
    """From indices to the patient, in three rows: the sform, or else the qform, or else the voxel sizes alone."""
    qform = None
    if header["qform_code"] > 0:
        qform = _qform_of_unit_voxels(header)[:3] * (*sizes_mm, unit_mm) * _RAS_TO_LPS
    if header["sform_code"] <= 0:
        return np.eye(3, 4) * sizes_mm[:, None] if qform is None else qform
    sform: NDArray[np.float64] = header.get_sform()[:3] * unit_mm * _RAS_TO_LPS
    # A quaternion of 32-bit numbers is as coarse as half a millimetre near a half turn.
    far_corner = (*(size - 1 for size in shape[::-1]), 1)
    if qform is not None and not (np.abs(sform - qform) @ far_corner).max() < 0.5:
        note(
            "The NIfTI header holds two positions (qform and sform) that disagree; the sform was used.",
            Cause.QFORM_AND_SFORM_DISAGREE,
        )
    return sform


def _qform_of_unit_voxels(header: Nifti1Header) -> NDArray[np.float64]:
    """nibabel refuses what the standard allows: a handedness of 0, and a quaternion that was rounded up."""
    header = header.copy()
    header["pixdim"][:4] = (-1 if header["pixdim"][0] < 0 else 1, 1, 1, 1)
    parts = ("quatern_b", "quatern_c", "quatern_d")
    length = max(math.hypot(*(header[part] for part in parts)), 1.0)
    for part in parts:
        header[part] = header[part] / length
    return np.asarray(header.get_qform())


def _label_names(extensions: bytes) -> dict[tuple[int, int], str]:
    """The label table that TotalSegmentator writes."""
    labels = re.findall(rb'<Label Key="(\d{1,9})"[^<>]*>(?:<!\[CDATA\[)?([^<>\]]+)', extensions)
    return {(0, int(key)): name.decode(errors="replace").strip() for key, name in labels if int(key)}
