"""What most scans of a cohort have in common. A model remembers it, so that one new scan can be held against it."""

from pydantic import BaseModel, ConfigDict


class ScanNorm(BaseModel):
    model_config = ConfigDict(frozen=True)

    in_hounsfield_units: bool = False
    has_own_spacing: bool = False
    """Whether the voxels have the scanner's sizes, and not 1 × 1 × 1 mm throughout."""
