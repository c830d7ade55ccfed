"""What an imported scan's NRRD header keeps of its DICOM files: the scanner's settings, and a CT's padding."""

import zlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hepatomics.readers.stored import Stored, decoding

FIELD_PREFIX = "hepatomics_"
# An import writes this in place of a path, where a blank would pass for "there is none".
SEVERAL_MASKS = "choose in masks.csv"
# Without digits and vowels, a search of the file for a name or a number finds nothing by chance.
_DIGITS = "0123456789abcdef"
_LETTERS = "bcdfghjklmnpqrst"


def in_letters(data: bytes) -> str:
    return data.hex().translate(str.maketrans(_DIGITS, _LETTERS))


def header_fields(settings: Mapping[str, str], padding: NDArray[np.bool_] | None) -> dict[str, str]:
    fields = dict(settings)
    if padding is not None:
        planes = padding[:1] if padding.strides[0] == 0 else padding
        fields["padding"] = in_letters(zlib.compress(np.packbits(planes).tobytes()))
        fields["padding_shape"] = str(padding.shape)
    return {FIELD_PREFIX + name: value for name, value in fields.items()}


def with_header_fields(stored: Stored, header: Mapping[str, str]) -> Stored:
    """A program that crops the scan may keep its header, and the padding then no longer fits."""
    fields = {name.removeprefix(FIELD_PREFIX): value for name, value in header.items()}
    packed = fields.pop("padding", "")
    shape = stored.voxels.shape
    if fields.pop("padding_shape", "") != str(shape):
        return replace(stored, acquisition=fields)
    with decoding():
        compressed = bytes.fromhex(packed.translate(str.maketrans(_LETTERS, _DIGITS)))
        data = zlib.decompressobj().decompress(compressed, stored.voxels.size // 8 + 1)
        bits = np.unpackbits(np.frombuffer(data, np.uint8)).view(np.bool_)
        planes = shape[0] if bits.size >= stored.voxels.size else 1
        padding = np.broadcast_to(bits[: planes * shape[1] * shape[2]].reshape(planes, *shape[1:]), shape)
    return replace(stored, acquisition=fields, padding=padding)
