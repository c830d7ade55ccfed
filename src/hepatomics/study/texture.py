"""How one image, filtered or not, is turned into numbers."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from hepatomics.study.settings import Settings


class TextureSettings(Settings):
    """The feature settings that a single filter may override."""

    bin_width: PositiveFloat | None = Field(25.0, description="The width of a grey level, in the image's unit.")
    bin_count: PositiveInt | None = Field(None, description="The number of grey levels, in place of a width.")
    bin_start: float | None = Field(
        None,
        description="IBSI only: where the first grey level starts. "
        "By default at the lower end of the resegmentation range, or else at the region's minimum.",
    )
    in_plane: bool = Field(False, description="Find neighbours within each slice only, for thick slices.")
    slice_axis: Literal[0, 1, 2] = Field(0, description="The axis across the slices: 0 is z, 1 is y, 2 is x.")
    slice_pictures: bool = Field(
        False, description="With 'in_plane', treat a 2D picture's rows as slices, as PyRadiomics' force2D does."
    )
    distances: tuple[PositiveInt, ...] = Field(
        (1,), min_length=1, description="How many voxels apart two neighbours are."
    )
    symmetric_glcm: bool = Field(True, description="Count each pair of neighbours in both directions.")
    weighting: Literal["euclidean", "manhattan", "infinity", "no_weighting"] | None = Field(
        None, description="Merge the directions of GLCM and GLRLM, weighted by this measure of their length."
    )
    dependence_tolerance: NonNegativeInt = Field(
        0, description="By how many grey levels a neighbour may differ and still count as alike."
    )
    intensity_shift: float = Field(0.0, description="Added to intensities for energy and root mean square.")
    offsets: tuple[PositiveInt, ...] | None = Field(
        None, min_length=1, description="For the family 'directional': the offsets in pixels. By default 1 to 9."
    )
    quantiles: tuple[Annotated[float, Field(ge=0, le=1)], ...] | None = Field(
        None, min_length=1, description="For the family 'directional': other quantiles than its own, from 0 to 1."
    )

    @model_validator(mode="before")
    @classmethod
    def _count_replaces_default_width(cls, data: Any) -> Any:
        if isinstance(data, Mapping) and data.get("bin_count") is not None:
            return {"bin_width": None, **data}
        return data

    @model_validator(mode="after")
    def _one_way_to_bin(self) -> Self:
        if (self.bin_width is None) == (self.bin_count is None):
            raise ValueError("Give either 'bin_width' or 'bin_count', and set the other to null.")
        return self
