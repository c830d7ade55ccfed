"""Which series are no scans to measure, and which of two reconstructions of one scan is the better."""

import numpy as np

from hepatomics.pacs.scan_headers import ScanHeader
from hepatomics.readers.dicom.frames import depths_mm
from hepatomics.readers.dicom.stacks import FrameStack

LEAST_SLICES = 3
_MODALITIES = {
    "US": "ultrasound, whose pixels may show the patient's name",
    "SR": "a report",
    "DOC": "a report",
    "KO": "a list of key images",
    "PR": "a viewer's settings",
    "PT": "PET",
    "CT": "no image",
    "MR": "no image",
}
_KINDS = {
    "a scout view": {"LOCALIZER", "SCOUT"},
    "a projection": {"MIP", "MINIP", "MNIP", "PROJECTION IMAGE", "VRT", "MIP_SAG", "MIP_COR", "MIP_TRA"},
    "a subtraction": {"SUB", "SUBTRACTION", "SUBTRACT"},
    "a saved screen": {"SCREEN SAVE"},
}
_REFORMATTED = {"REFORMATTED", "MPR"}


def reason_of_modality(modality: str) -> str:
    return _MODALITIES.get(modality, "neither CT nor MRI")


def reason_to_set_aside(stack: FrameStack, header: ScanHeader, has_mask: bool) -> str | None:
    """A scan on which somebody drew is wanted, whatever it is called."""
    if header.is_picture:
        return "a saved screen, whose pixels may show the patient's name"
    by_type = next((reason for reason, kinds in _KINDS.items() if kinds & header.kinds), None)
    named = by_type or header.reading.set_aside
    if not stack.frames[0].placed:
        return named or "pictures without a position"
    if len(stack.frames) < LEAST_SLICES or np.ptp(depths_mm(stack.frames)) < 0.1:
        return named or "single slices, such as a scout view or bolus tracking"
    if has_mask:
        return None
    if header.modality == "CT" and header.plane == "axial" and not by_type and named == "a reformat":
        # Some scanners send nothing else. Beside its original, it is found to be a duplicate.
        return None
    is_reformat = header.plane != "axial" if header.modality == "CT" else bool(_REFORMATTED & header.kinds)
    return named or ("a reformat" if is_reformat else None)


def preference(stack: FrameStack, header: ScanHeader) -> tuple[float, ...]:
    """The lowest is kept: with a soft kernel, conventional, an original, in thin slices, with a wide field of view."""
    first = stack.frames[0]
    is_derived = "DERIVED" in header.kinds or bool(_REFORMATTED & header.kinds or header.reading.set_aside)
    step_mm = float(np.ptp(depths_mm(stack.frames))) / (len(stack.frames) - 1)
    width_mm = first.shape[1] * first.pixel_size_mm[1]
    return header.is_sharp, bool(header.spectral), is_derived, round(step_mm, 1), -width_mm, *header.order
