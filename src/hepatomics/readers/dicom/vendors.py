"""What MR scanners record in private attributes, although the standard has a place for it."""

import re
import struct
from contextlib import suppress
from typing import Any

from pydicom.dataset import Dataset
from pydicom.multival import MultiValue

# GE adds a thousand million to some b-values, as a flag.
_GE_FLAG = 10**9
_GE_COMPONENTS = {1: "PHASE", 2: "REAL", 3: "IMAGINARY"}


def private_b_value(header: Dataset) -> float | None:
    if (siemens := _private(header, 0x0019, 0x0C, "SIEMENS MR HEADER")) is not None:
        return siemens
    if (ge := _private(header, 0x0043, 0x39, "GEMS_PARM_01")) is not None:
        return ge % _GE_FLAG
    if (philips := _private(header, 0x2001, 0x03, "PHILIPS IMAGING DD 001", binary="<f")) is not None:
        return round(philips, 2)
    # Anonymisers remove private attributes, but leave Siemens' sequence name, such as *ep_b800t.
    named = re.match(r"\*?(?:ep|re)_b(\d+)", str(header.get("SequenceName") or ""))
    return float(named[1]) if named else None


def private_component(header: Dataset) -> str:
    """Which part of the complex signal a GE image shows, if not its magnitude."""
    return _GE_COMPONENTS.get(int(_private(header, 0x0043, 0x2F, "GEMS_PARM_01", binary="<h") or 0), "")


def _private(header: Dataset, group: int, offset: int, creator: str, binary: str = "") -> float | None:
    """An attribute's first number. One that an archive passed on without its type is text, or else `binary`."""
    for block in range(0x10, 0x20):
        tag = group << 16 | block << 8 | offset
        owner = group << 16 | block
        # A private attribute is never worth refusing a scan for.
        with suppress(Exception):
            if tag in header and _text(header[owner].value).upper() == creator:
                value = header[tag].value
                if isinstance(value, bytes):
                    value = struct.unpack(binary, value)[0] if binary else _text(value).split("\\")[0]
                found = float(value[0] if isinstance(value, MultiValue | list) else value)
                return found if 0 <= found < 1e12 else None
    return None


def _text(value: Any) -> str:
    return (value.decode("ascii") if isinstance(value, bytes) else str(value)).strip("\0 ")
