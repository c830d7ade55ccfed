"""How the colours of a shear-wave screen become stiffness, and which frames and patients count."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from hepatomics.study.settings import Settings

Conversion = Literal["hue", "distance", "grey", "red", "green", "blue"]


def _has_area(corners: tuple[int, int, int, int]) -> tuple[int, int, int, int]:
    left, top, right, bottom = corners
    if not (0 <= left < right and 0 <= top < bottom):
        raise ValueError("Give left, top, right, bottom in pixels, counted from the screen's top left corner.")
    return corners


def _share(value: Any) -> Any:
    """
    >>> _share("50 %")
    0.5
    """
    if isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)? ?%", value):
        return float(value[:-1]) / 100
    return value


def _number_or_column(value: Any) -> Any:
    """A number in quotes is not the name of a column."""
    typed = re.fullmatch(r" *(\d+(?:[.,]\d+)?) *", value) if isinstance(value, str) else None
    return float(typed[1].replace(",", ".")) if typed else value


Share = Annotated[float, BeforeValidator(_share)]
ScaleEnd = Annotated[float | str | None, BeforeValidator(_number_or_column)]
Corners = Annotated[tuple[int, int, int, int], AfterValidator(_has_area)]


class ScreenLayout(Settings):
    """Whatever is not stated is found on each frame."""

    colour_bar: Corners | None = Field(None, description="The bar's left, top, right and bottom, in pixels.")
    stiff_end: Literal["top", "bottom", "left", "right"] | None = Field(
        None, description="The end of the bar with the highest value, if it is not the top or the right."
    )
    box: Corners | None = Field(None, description="The colour box's left, top, right and bottom, in pixels.")
    box_shape: Literal["rectangle", "sector"] | None = Field(None, description="A convex probe draws a sector.")
    b_mode: Literal["below", "above", "beside", "none"] | tuple[int, int] | None = Field(
        None, description="Where the plain B-mode panel is, or how many pixels to the right and down."
    )
    opacity: Share | None = Field(None, ge=0.1, le=1, description="The overlay's opacity: 0.5 for 50%.")


class QualityLimits(Settings):
    min_fill: Share = Field(0.75, ge=0, le=1, description="A frame needs this share of its box filled with colour.")
    max_iqr_to_median: Share | None = Field(
        0.3, gt=0, description="A patient's Q-box means may vary by this much: their IQR over their median."
    )
    min_frames: int = Field(3, ge=1, description="A patient needs this many good frames.")


class Elastography(Settings):
    """The scale is a number, or the name of the column that holds it."""

    max_kpa: ScaleEnd = Field(None, description="The top of the colour bar in kPa, or its column.")
    min_speed: ScaleEnd = Field(None, description="The bottom of a bar in m/s, or its column.")
    max_speed: ScaleEnd = Field(None, description="The top of a bar in m/s, or its column.")
    conversion: Conversion = Field(
        "hue", description="Match by hue or by distance in RGB; or take the overlay's grey, red, green or blue."
    )
    side_px: int = Field(128, ge=16, le=1024, description="The box is resized to a square of this side.")
    max_frames: int = Field(10, ge=1, description="Of a longer clip or a fuller folder, use this many, evenly spaced.")
    layout: ScreenLayout = Field(default_factory=ScreenLayout, description="The parts of the screen.")
    quality: QualityLimits = Field(default_factory=QualityLimits, description="Which frames and patients count.")

    @model_validator(mode="after")
    def _one_scale(self) -> Self:
        if (self.min_speed is None) != (self.max_speed is None):
            raise ValueError("A speed scale has two ends. Give both min_speed and max_speed.")
        if self.max_kpa is None and self.max_speed is None:
            raise ValueError("State the scale beside the colour bar: max_kpa, or min_speed and max_speed.")
        if self.max_kpa is not None and self.max_speed is not None:
            raise ValueError("The scale is in kPa or in m/s. For a speed scale, set max_kpa to null.")
        low, high = self.scale
        if isinstance(high, float) and not 0 <= (low if isinstance(low, float) else 0) < high:
            raise ValueError("The top of the scale must lie above its bottom, which is 0 or more.")
        return self

    @property
    def scale(self) -> tuple[float | str, float | str]:
        """The bottom and the top."""
        return self.min_speed or 0.0, self.max_kpa or self.max_speed or 0.0

    @property
    def scale_columns(self) -> tuple[str, ...]:
        return tuple(end for end in self.scale if isinstance(end, str))
