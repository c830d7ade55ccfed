"""What most scans of a cohort have in common. A model remembers it, so that one new scan can be held against it."""

from pydantic import BaseModel, ConfigDict


class ScanNorm(BaseModel):
    model_config = ConfigDict(frozen=True)

    in_hounsfield_units: bool = False
    lesions_lie_in_lung: bool = False
    """With 1024 added, a nodule in the lung looks like a dense lesion in the liver."""
    has_own_spacing: bool = False
    """Whether the voxels have the scanner's sizes, and not 1 × 1 × 1 mm throughout."""
