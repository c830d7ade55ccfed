"""The filters that a study can ask for."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    field_validator,
    model_validator,
)

from hepatomics.errors import InputError
from hepatomics.study.settings import Settings, as_list, require_known
from hepatomics.study.texture import TextureSettings

Boundary = Literal["mirror", "nearest", "periodic", "zero"]
Pooling = Literal["max", "mean"]
# An int stays an int, because PyRadiomics spells 1 and 1.0 differently in a column's name.
_Sigma = Annotated[int, Field(gt=0, le=1000)] | Annotated[float, Field(gt=0, le=1000)]


def _by_family(value: Any) -> Any:
    value = as_list(value)
    if isinstance(value, list | tuple) and all(isinstance(name, str) for name in value):
        return dict.fromkeys(value, ())
    return {key: as_list(names or ()) for key, names in value.items()} if isinstance(value, Mapping) else value


Families = Annotated[dict[str, tuple[str, ...]] | None, BeforeValidator(_by_family)]


class BaseFilter(Settings):
    tag: str | None = Field(
        None, pattern="^[A-Za-z0-9-]+$", description="Added to the columns' names, to tell two like filters apart."
    )
    families: Families = Field(None, min_length=1, description="Other families than the study's, for this filter.")
    override: dict[str, Any] = Field({}, description="Settings for this filter alone, such as its own 'bin_width'.")

    @field_validator("override")
    @classmethod
    def _checked(cls, override: dict[str, Any]) -> dict[str, Any]:
        try:
            measuring = TextureSettings.parse(override)
        except InputError as error:
            raise ValueError(error.problem) from None
        keys = {*override, "bin_width", "bin_count"} if {"bin_width", "bin_count"} & set(override) else set(override)
        return {key: getattr(measuring, key) for key in sorted(keys)}


class Original(BaseFilter):
    filter: Literal["original"] = Field("original", description="The image as it is.")


class PointFilter(BaseFilter):
    filter: Literal["square", "square_root", "logarithm", "exponential"] = Field(
        description="A function of each intensity, scaled to the image's range."
    )


class Gradient(BaseFilter):
    filter: Literal["gradient"] = Field("gradient", description="How steeply the intensity changes.")
    per_mm: bool = Field(True, description="Change per millimetre, and not per voxel.")


class Wavelet(BaseFilter):
    filter: Literal["wavelet"] = Field("wavelet", description="The coarse (L) and fine (H) parts along each axis.")
    wavelet: str = Field("coif1", description="Any discrete wavelet of PyWavelets.")
    levels: int = Field(1, ge=1, le=8, description="How many levels are measured.")
    start_level: int = Field(0, ge=0, le=8, description="How many levels are skipped first.")
    boundary: Boundary = Field("mirror", description="IBSI only: what lies beyond the image.")
    rotations: Pooling | None = Field(None, description="IBSI only: pool over all right-angle rotations.")

    @field_validator("wavelet")
    @classmethod
    def _known(cls, wavelet: str) -> str:
        import pywt

        require_known("discrete wavelet", wavelet, pywt.wavelist(kind="discrete"))
        return wavelet


class LaplacianOfGaussian(BaseFilter):
    filter: Literal["log"] = Field("log", description="The Laplacian of a Gaussian, which brings out blobs and edges.")
    sigma_mm: Annotated[tuple[_Sigma, ...], BeforeValidator(as_list)] = Field(
        min_length=1, description="The widths of the Gaussian; each gives one image."
    )
    cutoff_sigmas: float = Field(4.0, gt=0, le=20, description="IBSI only: how far the filter reaches.")
    boundary: Boundary = Field("mirror", description="IBSI only: what lies beyond the image.")
    riesz: tuple[NonNegativeInt, ...] | None = Field(None, description="IBSI only: Riesz orders along x, y and z.")


class BinaryPattern2D(BaseFilter):
    filter: Literal["lbp_2d"] = Field("lbp_2d", description="Local binary patterns within each slice.")
    radius: float = Field(1.0, gt=0, le=64, description="The circle's radius in pixels.")
    samples: int = Field(8, ge=1, le=31, description="The number of points on the circle.")
    method: Literal["default", "ror", "uniform", "var"] = Field("uniform", description="As in scikit-image.")


class BinaryPattern3D(BaseFilter):
    filter: Literal["lbp_3d"] = Field("lbp_3d", description="Local binary patterns on a sphere.")
    levels: int = Field(2, ge=1, le=12, description="How many degrees of spherical harmonics are measured.")
    radius: float = Field(1.0, gt=0, le=32, description="The sphere's radius in voxels.")
    subdivisions: int = Field(1, ge=0, le=4, description="0 gives 12 points on the sphere, 1 gives 42, 2 gives 162.")


class _PaddedFilter(BaseFilter):
    boundary: Boundary = Field("mirror", description="What lies beyond the image.")


class Mean(_PaddedFilter):
    filter: Literal["mean"] = Field("mean", description="The mean of a cube or square around each voxel.")
    width: int = Field(ge=1, le=255, description="The cube's side in voxels, an odd number.")

    @model_validator(mode="after")
    def _odd(self) -> Self:
        if self.width % 2 == 0:
            raise ValueError(f"The width of a mean filter must be odd, not {self.width}.")
        return self


class Laws(_PaddedFilter):
    filter: Literal["laws"] = Field("laws", description="Laws' level, edge, spot, wave and ripple kernels.")
    kernels: str = Field(pattern="^([LES][35]|[WR]5){2,3}$", description="Along x, y and z, such as L5E5E5.")
    rotations: Pooling | None = Field(None, description="Pool over all right-angle rotations.")
    energy_distance: int | None = Field(None, ge=0, le=127, description="Average the magnitude over this many voxels.")


class Gabor(_PaddedFilter):
    filter: Literal["gabor"] = Field("gabor", description="The strength of a wave within a Gaussian window.")
    sigma_mm: PositiveFloat = Field(description="The width of the window.")
    wavelength_mm: PositiveFloat = Field(description="The length of the wave.")
    aspect: PositiveFloat = Field(1.0, description="The window's length along the wave over its length across.")
    angle_degrees: float = Field(0.0, description="The direction of the wave.")
    angle_step_degrees: float | None = Field(None, ge=1, description="Average over directions this far apart.")
    three_planes: bool = Field(False, description="Average over the axial, coronal and sagittal planes.")


class Simoncelli(BaseFilter):
    filter: Literal["simoncelli"] = Field("simoncelli", description="A wavelet that favours no direction.")
    level: int = Field(1, ge=1, le=8, description="1 is the finest band.")
    riesz: tuple[NonNegativeInt, ...] | None = Field(None, description="Riesz orders along x, y and z.")


_PyRadiomicsFilter = Original | PointFilter | Gradient | Wavelet | LaplacianOfGaussian | BinaryPattern2D
IbsiFilter = Mean | Laws | Gabor | Simoncelli
Filter = _PyRadiomicsFilter | BinaryPattern3D | IbsiFilter
FILTER_NAMES = [name for kind in get_args(Filter) for name in get_args(kind.model_fields["filter"].annotation)]


def _spelt_out(entry: Any) -> Any:
    entry = {"filter": entry} if isinstance(entry, str) else entry
    if isinstance(entry, Mapping):
        if "filter" not in entry:
            raise ValueError("Write a filter as its name, or with its settings as in {filter: log, sigma_mm: [1, 3]}.")
        require_known("filter", entry["filter"], FILTER_NAMES)
    return entry


FilterEntry = Annotated[Filter, Field(discriminator="filter"), BeforeValidator(_spelt_out)]
