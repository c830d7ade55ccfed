"""Whether a frame, and a patient's frames together, are good enough to measure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hepatomics.causes import Cause
from hepatomics.elastography.elastogram import SATURATED_LEVEL, Elastogram
from hepatomics.elastography.screen.colour import Mask
from hepatomics.errors import InputError
from hepatomics.regions.patch import homogeneous_patch
from hepatomics.spatial import Region
from hepatomics.study.elastography import QualityLimits
from hepatomics.wording import counted

# Half the side of a 4 × 3 cm box is about as large as a Q-box of 2 cm.
_SQUARE_PX = 128
_PATCH_PX = 64


@dataclass(frozen=True)
class FrameQuality:
    """`fill` is a share of the box, and `saturated` of what is filled.

    Where no Q-box is drawn, the most homogeneous patch stands in for it.
    """

    fill: float
    saturated: float
    q_box_kpa: float
    q_box_drawn: bool


@dataclass(frozen=True)
class PatientQuality:
    frames: int
    median_kpa: float
    iqr_to_median: float

    @classmethod
    def of(cls, q_box_kpa: Sequence[float]) -> "PatientQuality":
        """
        >>> PatientQuality.of([8, 9, 10, 11, 12])
        PatientQuality(frames=5, median_kpa=10.0, iqr_to_median=0.2)
        """
        lower, median, upper = np.quantile(q_box_kpa, (0.25, 0.5, 0.75)).tolist()
        return cls(len(q_box_kpa), median, (upper - lower) / median if median else 0.0)

    def check(self, limits: QualityLimits, repeated: int = 0) -> None:
        """`repeated` counts further frames that show the same elastograms."""
        if self.frames < limits.min_frames:
            besides = f" Repeats of an elastogram do not count ({counted(repeated, 'frame')})." if repeated else ""
            raise InputError(
                f"The patient has {self.frames} good {'frame' if self.frames == 1 else 'frames'}, "
                f"and {limits.min_frames} are needed.{besides}",
                "Add frames, or lower min_frames.",
                Cause.TOO_FEW_FRAMES,
            )
        if limits.max_iqr_to_median is not None and self.iqr_to_median > limits.max_iqr_to_median:
            raise InputError(
                f"The frames disagree: the IQR of their stiffness is {self.iqr_to_median:.1%} of its median, "
                f"and the limit is {100 * limits.max_iqr_to_median:g}%.",
                "Repeat the examination.",
                Cause.FRAMES_DISAGREE,
            )


def fill(elastogram: Elastogram) -> float:
    return float(np.isfinite(elastogram.level).sum() / elastogram.box.mask.sum())


def check_fill(elastogram: Elastogram, limits: QualityLimits) -> None:
    if (share := fill(elastogram)) < limits.min_fill:
        raise InputError(
            f"Colour fills {share:.1%} of the box, and {100 * limits.min_fill:g}% is needed.",
            "Use a better filled frame.",
            Cause.BOX_POORLY_FILLED,
        )


def frame_quality(elastogram: Elastogram) -> FrameQuality:
    level = elastogram.level
    saturated = float((level >= SATURATED_LEVEL).sum() / np.isfinite(level).sum())
    mean_kpa = float(np.nanmean(elastogram.values()[measured_area(elastogram)]))
    return FrameQuality(fill(elastogram), saturated, mean_kpa, elastogram.q_box is not None)


def measured_area(elastogram: Elastogram) -> Mask:
    """The Q-box or its stand-in, over the box's window. A box with too little colour for a patch is measured whole."""
    shape = elastogram.level.shape
    if elastogram.q_box is not None:
        return elastogram.q_box.mask(shape)
    square = elastogram.square(_SQUARE_PX)
    known = Region.from_mask(np.isfinite(square.voxels), square.grid)
    try:
        patch = homogeneous_patch(square, _PATCH_PX, known, elastogram.saturated(_SQUARE_PX))
    except InputError:
        return elastogram.box.mask
    area = np.zeros(shape, dtype=np.bool_)
    sides = zip(patch.box[1:], np.divide(shape, _SQUARE_PX), strict=True)
    area[tuple(slice(round(side.start * step), round(side.stop * step)) for side, step in sides)] = True
    return area
