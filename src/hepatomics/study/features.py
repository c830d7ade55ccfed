"""Which features are measured, and how the image is prepared for them."""

import json
from functools import lru_cache
from typing import Annotated, Any, Literal, Self, cast

from pydantic import (
    BeforeValidator,
    Field,
    ModelWrapValidatorHandler,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from hepatomics.errors import InputError, nearest_match
from hepatomics.study.catalogue import FAMILIES, REMOVED
from hepatomics.study.filters import Families, Filter, FilterEntry, IbsiFilter, Original, Wavelet
from hepatomics.study.pyradiomics import Interpolator, in_their_words, is_parameter_file, translate
from hepatomics.study.settings import Settings, as_list
from hepatomics.study.texture import TextureSettings


class Normalise(Settings):
    """Give the whole image a mean of 0 and a fixed standard deviation."""

    scale: PositiveFloat = Field(1.0, description="The standard deviation afterwards.")
    clip_sd: PositiveFloat | None = Field(None, description="Cut intensities off at this many standard deviations.")


Limits = tuple[float | None, float | None]


class Resegment(Settings):
    """Leave voxels out of the region by their intensity. A limit of null is open; the rules apply in this order."""

    range: Limits | None = Field(None, description="The lowest and highest intensity kept.")
    fraction_of_maximum: Limits | None = Field(None, description="The same, as fractions of the region's maximum.")
    sd_from_mean: Limits | None = Field(None, description="The same, in standard deviations, such as [-3, 3].")
    shape_too: bool = Field(False, description="Measure shape on what is kept, and not on the whole region.")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        for low, high in filter(None, (self.range, self.fraction_of_maximum, self.sd_from_mean)):
            if low is not None and high is not None and low > high:
                raise ValueError(f"Write the lower limit first: [{high:g}, {low:g}].")
        return self


class VoxelMaps(Settings):
    """For maps, which measure a window around each voxel."""

    radius: PositiveInt = Field(1, description="How many voxels the window reaches from its centre.")
    masked: bool = Field(True, description="Use only the window's voxels that are in the region.")
    fill: float | Literal["nan"] = Field(0.0, description="The map's value outside the region.")


def _switch(value: Any) -> Any:
    return {"true": {}, "yes": {}, "false": None, "no": None}.get(str(value).casefold(), value)


def _per_axis(value: Any) -> Any:
    return [value] * 3 if isinstance(value, int | float) else value


class FeatureSettings(TextureSettings):
    """The defaults are PyRadiomics', and the content of one of its parameter files is understood too.

    >>> FeatureSettings.parse({"setting": {"binCount": 16}}) == FeatureSettings.parse({"bin_count": 16})
    True
    """

    convention: Literal["pyradiomics", "ibsi"] = Field("pyradiomics", description="Whose definitions and names apply.")
    filters: Annotated[tuple[FilterEntry, ...], BeforeValidator(as_list)] = Field(
        (Original(),), min_length=1, description="The images that are measured, such as [original, wavelet]."
    )
    families: Families = Field(
        None,
        min_length=1,
        description="Such as [shape, firstorder], or {glcm: [Contrast]} for single features. By default all.",
    )
    normalise: Annotated[Normalise | None, BeforeValidator(_switch)] = Field(
        None, description="Standardise the intensities, for images without a unit such as MRI."
    )
    resample_mm: Annotated[tuple[NonNegativeFloat, ...] | None, BeforeValidator(_per_axis)] = Field(
        None, min_length=2, max_length=3, description="The new voxel size: one number, or x, y, z. 0 keeps an axis."
    )
    interpolator: Interpolator = Field("bspline", description="How intensities are resampled.")
    round_resampled: bool | None = Field(
        None, description="IBSI only: round resampled intensities, as for CT. By default if the image holds integers."
    )
    pad_voxels: NonNegativeInt = Field(5, description="The margin kept around the region when resampling or cropping.")
    crop_first: bool = Field(False, description="Let filters see only the region and that margin.")
    resegment: Resegment | None = Field(None, description="Leave voxels out of the region by their intensity.")
    minimum_dimensions: Literal[1, 2, 3] = Field(2, description="Refuse a region that extends along fewer axes.")
    minimum_voxels: int = Field(3, ge=2, description="Refuse a region with fewer voxels.")
    label: PositiveInt | None = Field(None, description="The region's value in a mask with several.")
    label_channel: NonNegativeInt | None = Field(None, description="The layer of a mask with several, from 0.")
    aggregations: tuple[Literal["2D", "2.5D", "3D"], ...] | None = Field(
        None, min_length=1, description="IBSI only: texture by slice, over merged slices, or in the volume."
    )
    ivh_bin_width: PositiveFloat | None = Field(None, description="IBSI only: for the intensity-volume histogram.")
    ivh_bin_count: PositiveInt | None = Field(None, description="IBSI only: the same, as a number of levels.")
    maps: VoxelMaps = Field(VoxelMaps(), description="For voxel maps.")

    @model_validator(mode="wrap")
    @classmethod
    def _from_parameter_file(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not is_parameter_file(data):
            return validate(data)
        try:
            return cls.parse(translate(data))
        except InputError as error:
            raise ValueError(in_their_words(error.problem)) from None

    @model_validator(mode="after")
    def _fits_convention(self) -> Self:
        if self.convention == "ibsi":
            return self
        overrides = [TextureSettings(**chosen.override) for chosen in self.filters if chosen.override]
        for section in (self, *self.filters, *overrides):
            if isinstance(section, IbsiFilter):
                raise ValueError(f"The filter '{section.filter}' needs 'convention: ibsi'.")
            fields = type(section).model_fields
            for key in section.model_fields_set:
                if (fields[key].description or "").startswith("IBSI") and getattr(section, key) != fields[key].default:
                    raise ValueError(f"The key '{key}' needs 'convention: ibsi'.")
        return self

    @model_validator(mode="after")
    def _known_features(self) -> Self:
        listed = [entry for part in (self, *self.filters) for entry in (part.families or {}).items()]
        for family, names in listed:
            if family not in FAMILIES or not FAMILIES[family].names(self.convention):
                known = [key for key in FAMILIES if FAMILIES[key].names(self.convention)]
                remedy = "It belongs to the other convention." if family in FAMILIES else nearest_match(family, known)
                raise ValueError(f"There is no feature family '{family}'. {remedy}")
            for name in names:
                if name not in (offered := FAMILIES[family].names(self.convention)) and name not in REMOVED[family]:
                    raise ValueError(f"The family '{family}' has no feature '{name}'. {nearest_match(name, offered)}")
        return self

    @classmethod
    def parse(cls, data: Any) -> Self:
        """Remembers recent settings, since validating them takes a tenth of the time for a small region."""
        try:
            text = json.dumps(data)
        except (TypeError, ValueError):
            return super().parse(data)
        return cast(Self, cls._parse_json(text))

    @classmethod
    @lru_cache(maxsize=32)
    def _parse_json(cls, text: str) -> "FeatureSettings":
        return super().parse(json.loads(text))

    def for_filter(self, chosen: Filter) -> Self:
        return self.model_copy(update=chosen.override | {"families": chosen.families or self.families})


ANY_UNIT = FeatureSettings(bin_count=32, filters=(Original(), Wavelet()))
"""Valid whatever the intensities mean, since the grey levels adapt to each region."""
