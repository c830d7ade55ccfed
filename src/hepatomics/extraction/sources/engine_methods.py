"""Sentences on how the engine's features were computed."""

from collections.abc import Iterator

from hepatomics.study.catalogue.directional import OFFSETS
from hepatomics.study.feature_keys import is_read
from hepatomics.study.features import FeatureSettings, Resegment
from hepatomics.study.filters import Filter, LaplacianOfGaussian, Wavelet
from hepatomics.study.texture import TextureSettings
from hepatomics.wording import counted, listed

FILTERS = {
    "original": "the original image",
    "square_root": "the square root",
    "lbp_2d": "2D local binary patterns",
    "lbp_3d": "3D local binary patterns",
    "mean": "a mean filter",
    "laws": "Laws’ kernels",
    "gabor": "a Gabor filter",
    "simoncelli": "a Simoncelli wavelet",
}
FAMILIES = {"firstorder": "first order", "shape2D": "2D shape"}
INTERPOLATORS = {"bspline": "B-spline", "nearest": "nearest-neighbour"}


def describe(settings: FeatureSettings) -> Iterator[str]:
    yield from preprocessing(settings)
    yield from _families(settings)
    if settings.in_plane:
        yield "Texture was measured within slices."
    if settings.distances != (1,):
        yield f"Neighbours were {listed(map(str, settings.distances))} voxels apart."


def _families(settings: FeatureSettings) -> Iterator[str]:
    chosen = settings.families or {}
    names = [_family(name, some=bool(chosen[name])) for name in chosen if name != "directional"]
    yield f"Features were computed on {listed(dict.fromkeys(map(_filter, settings.filters)))}."
    if names or not chosen:
        standard = "PyRadiomics’" if settings.convention == "pyradiomics" else "the IBSI’s"
        yield f"We took {listed(names) or 'shape, first-order and texture'} features by {standard} definitions."
    if "directional" in chosen:
        offsets = listed(map(str, settings.offsets or OFFSETS))
        yield (
            "We took histogram statistics, and co-occurrence and run-length features at 0°, 45°, 90° and 135° with "
            f"their mean and SD over those directions, at offsets of {offsets} pixels."
        )


def _family(name: str, some: bool) -> str:
    title = FAMILIES.get(name, name.upper() if name.startswith(("gl", "ng")) else name)
    return f"{title} (some)" if some else title


def preprocessing(settings: FeatureSettings) -> Iterator[str]:
    if rule := settings.normalise:
        cut = f", and cut off at {rule.clip_sd:g} standard deviations" if rule.clip_sd else ""
        yield f"Each image was standardised to a mean of 0 and a standard deviation of {rule.scale:g}{cut}."
    if settings.resample_mm and any(settings.resample_mm):
        size = " × ".join(f"{side:g}" if side else "unchanged" for side in settings.resample_mm)
        method = INTERPOLATORS.get(settings.interpolator, settings.interpolator)
        yield f"Images were resampled to {size} mm by {method} interpolation."
    else:
        yield "Features were computed without resampling."
    if settings.resegment:
        yield from _resegmentation(settings.resegment)
    if is_read("bin_width", settings):
        yield f"Intensities were {_binning(settings)}."


def _resegmentation(rule: Resegment) -> Iterator[str]:
    kinds = {"": rule.range, " times the maximum": rule.fraction_of_maximum, " SD from the mean": rule.sd_from_mean}
    for unit, limits in kinds.items():
        ends = [
            f"{word} {end:g}" for word, end in zip(("below", "above"), limits or (), strict=False) if end is not None
        ]
        if ends:
            yield f"Voxels {listed(ends, 'or')}{unit} were left out (resegmentation)."


def _binning(settings: TextureSettings) -> str:
    if settings.bin_count:
        return f"discretised into a fixed number of {settings.bin_count} grey levels"
    return f"discretised with a fixed bin width of {settings.bin_width:g}"


def _filter(chosen: Filter) -> str:
    text = FILTERS.get(chosen.filter, f"the {chosen.filter}")
    if isinstance(chosen, Wavelet):
        text = f"wavelet bands ({chosen.wavelet}, {counted(chosen.levels, 'level')})"
    elif isinstance(chosen, LaplacianOfGaussian):
        text = f"the Laplacian of a Gaussian (σ = {listed(f'{sigma:g}' for sigma in chosen.sigma_mm)} mm)"
    own = [
        f"{key.replace('_', ' ')} {listed(map(str, value)) if isinstance(value, tuple | list) else value}"
        for key, value in chosen.override.items()
        if value is not None
    ]
    return f"{text} with {listed(own)}" if own else text
