"""Which images can be compared. Model files store these words."""

from enum import StrEnum

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.spatial.grid import Grid


class ImageKind(StrEnum):
    SCAN = "a 3D scan"
    PICTURE = "a 2D picture"
    UNCALIBRATED_SCAN = "a 3D scan without a pixel size"
    UNCALIBRATED_PICTURE = "a 2D picture without a pixel size"

    @classmethod
    def of(cls, grid: Grid) -> "ImageKind":
        if grid.planar:
            return cls.PICTURE if grid.calibrated else cls.UNCALIBRATED_PICTURE
        return cls.SCAN if grid.calibrated else cls.UNCALIBRATED_SCAN

    @property
    def planar(self) -> bool:
        return self in (ImageKind.PICTURE, ImageKind.UNCALIBRATED_PICTURE)


def other_kind(found: str, expected: ImageKind, whose: str) -> InputError:
    return InputError(
        f"This is {found}, but each of {whose} is {expected}, so their features cannot be compared.",
        "Use one kind of image throughout.",
        Cause.OTHER_KIND_OF_IMAGE,
    )
