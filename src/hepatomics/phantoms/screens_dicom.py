"""Simulated screens as the ultrasound DICOM files that a scanner would write."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

from hepatomics.phantoms.screens import SimulatedScreen

_TWO_DIMENSIONAL = 1
_TISSUE = 1
_CENTIMETRES = 3


def write_dicom(screens: Sequence[SimulatedScreen], path: Path, patient: str = "SIMULATED") -> None:
    """Several screens become one multi-frame file, which has the panels of the first."""
    file = Dataset()
    file.file_meta = FileMetaDataset()
    file.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    file.SOPClassUID = uid.UltrasoundMultiFrameImageStorage if len(screens) > 1 else uid.UltrasoundImageStorage
    file.SOPInstanceUID = uid.generate_uid(entropy_srcs=[patient, path.name])
    file.StudyInstanceUID = uid.generate_uid(entropy_srcs=[patient, "study"])
    file.SeriesInstanceUID = uid.generate_uid(entropy_srcs=[patient, "series"])
    file.PatientName = file.PatientID = patient
    file.Modality = "US"
    file.Manufacturer = "Simulated"
    file.BurnedInAnnotation = "YES"
    file.SequenceOfUltrasoundRegions = [_region(panel, screens[0].pixel_mm) for panel in screens[0].panels]
    pixels = np.stack([screen.pixels for screen in screens]) if len(screens) > 1 else screens[0].pixels
    file.set_pixel_data(pixels, "RGB", 8, generate_instance_uid=False)
    file.save_as(path, enforce_file_format=True)


def _region(panel: tuple[int, int, int, int], pixel_mm: float) -> Dataset:
    region = Dataset()
    region.RegionSpatialFormat = _TWO_DIMENSIONAL
    region.RegionDataType = _TISSUE
    region.RegionFlags = 0
    region.RegionLocationMinX0, region.RegionLocationMinY0 = panel[:2]
    region.RegionLocationMaxX1 = panel[2] - 1
    region.RegionLocationMaxY1 = panel[3] - 1
    region.PhysicalUnitsXDirection = region.PhysicalUnitsYDirection = _CENTIMETRES
    region.PhysicalDeltaX = region.PhysicalDeltaY = pixel_mm / 10
    return region
