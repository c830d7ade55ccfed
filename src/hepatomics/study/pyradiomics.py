"""A PyRadiomics parameter file, in our words."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

from hepatomics.errors import nearest_match
from hepatomics.study.settings import require_known

Interpolator = Literal[
    "nearest", "linear", "bspline", "gaussian", "label_gaussian", "hamming", "cosine", "welch", "lanczos", "blackman"
]
_ITK_NAMES = ["NearestNeighbor", "Linear", "BSpline", "Gaussian", "LabelGaussian"]
_ITK_NAMES += [f"{window}WindowedSinc" for window in ("Hamming", "Cosine", "Welch", "Lanczos", "Blackman")]
ITK_INTERPOLATORS = {ours: f"sitk{name}" for ours, name in zip(get_args(Interpolator), _ITK_NAMES, strict=True)}

_PARTS = ("setting", "imageType", "featureClass", "voxelSetting")
_PART_STEMS = ("setting", "imagetype", "featureclass", "voxelsetting")
_MEASURING = {
    "binWidth": "bin_width",
    "binCount": "bin_count",
    "force2D": "in_plane",
    "force2Ddimension": "slice_axis",
    "distances": "distances",
    "symmetricalGLCM": "symmetric_glcm",
    "weightingNorm": "weighting",
    "gldm_a": "dependence_tolerance",
    "voxelArrayShift": "intensity_shift",
}
_WHOLE_CASE = {
    "minimumROIDimensions": "minimum_dimensions",
    "label": "label",
    "label_channel": "label_channel",
    "resampledPixelSpacing": "resample_mm",
    "padDistance": "pad_voxels",
    "preCrop": "crop_first",
}
_NORMALISE = {"normalizeScale": "scale", "removeOutliers": "clip_sd"}
_MAPS = {"kernelRadius": "radius", "maskedKernel": "masked", "initValue": "fill"}
_RESEGMENT_MODES = {"absolute": "range", "relative": "fraction_of_maximum", "sigma": "sd_from_mean"}
_FILTERS: dict[str, tuple[str, dict[str, str]]] = {
    "Original": ("original", {}),
    "Wavelet": ("wavelet", {"wavelet": "wavelet", "level": "levels", "start_level": "start_level"}),
    "LoG": ("log", {"sigma": "sigma_mm"}),
    "Square": ("square", {}),
    "SquareRoot": ("square_root", {}),
    "Logarithm": ("logarithm", {}),
    "Exponential": ("exponential", {}),
    "Gradient": ("gradient", {"gradientUseSpacing": "per_mm"}),
    "LBP2D": ("lbp_2d", {"lbp2DRadius": "radius", "lbp2DSamples": "samples", "lbp2DMethod": "method"}),
    "LBP3D": (
        "lbp_3d",
        {"lbp3DLevels": "levels", "lbp3DIcosphereRadius": "radius", "lbp3DIcosphereSubdivision": "subdivisions"},
    ),
}
_SETTINGS = {
    *_MEASURING,
    *_WHOLE_CASE,
    *_NORMALISE,
    *(key for _, keys in _FILTERS.values() for key in keys),
    "normalize",
    "interpolator",
    "minimumROISize",
    "resegmentRange",
    "resegmentMode",
    "resegmentShape",
    # Without effect: we write no diagnostics, and image and mask always meet in patient coordinates.
    "additionalInfo",
    "geometryTolerance",
    "correctMask",
}


def is_parameter_file(data: Any) -> bool:
    if not isinstance(data, Mapping):
        return False
    # "settings" or "imageTypes" should be told the nearest of PyRadiomics' words, not of ours.
    return any(str(key).casefold().startswith(_PART_STEMS) for key in data)


def translate(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Raises `ValueError` for a key that PyRadiomics would refuse."""
    parts = _known(parameters, _PARTS, "a PyRadiomics parameter file")
    setting = _known(parts.get("setting"), _SETTINGS, "'setting'")
    ours = _measuring(setting) | _renamed(setting, _WHOLE_CASE)
    if _switched_on(setting, "normalize"):
        ours["normalise"] = _renamed(setting, _NORMALISE)
    if "interpolator" in setting:
        ours |= _interpolation(setting["interpolator"])
    if (size := setting.get("minimumROISize")) is not None:
        ours["minimum_voxels"] = size + 1 if isinstance(size, int) else size
    if setting.get("resegmentRange") is not None:
        ours["resegment"] = _resegmentation(setting)
    if image_types := _known(parts.get("imageType"), _FILTERS, "'imageType'"):
        ours["filters"] = [_filter(name, own, setting) for name, own in image_types.items()]
    if parts.get("featureClass"):
        ours["families"] = parts["featureClass"]
    if maps := _renamed(_known(parts.get("voxelSetting"), [*_MAPS, "voxelBatch"], "'voxelSetting'"), _MAPS):
        is_nan = isinstance(maps.get("fill"), float) and math.isnan(maps["fill"])
        ours["maps"] = maps | {"fill": "nan"} if is_nan else maps
    return ours


def in_their_words(message: str) -> str:
    """
    >>> in_their_words("Under 'normalise > scale': It is negative.")
    "Under 'normalizeScale': It is negative."
    """
    tables = [_MEASURING, _WHOLE_CASE, _NORMALISE, _MAPS]
    if message.startswith("Under 'filters"):
        tables = [_MEASURING, *(keys for _, keys in _FILTERS.values())]
    place = re.match(r"(Under '[^']*': )*", message)
    assert place is not None
    for word in reversed(re.findall(r"\w+", place[0])):
        if keys := [key for table in tables for key, ours in table.items() if ours == word]:
            return f"Under '{' or '.join(keys)}': {message[place.end() :]}"
    return message


def _known(given: Any, known: Iterable[str], place: str) -> Mapping[str, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise ValueError(f"Write the content of {place} as 'key: value' lines.")
    for key in given:
        if key not in known:
            raise ValueError(f"There is no key '{key}' in {place}. {nearest_match(str(key), sorted(known))}")
    return given


def _renamed(setting: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    return {names[key]: value for key, value in setting.items() if key in names and value is not None}


def _switched_on(setting: Mapping[str, Any], key: str) -> bool:
    value = setting.get(key)
    # PyRadiomics reads YAML 1.1, in which yes and no are truth values.
    word = str(value).casefold()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0", "none"):
        raise ValueError(f"'{key}' must be true or false, not {value!r}.")
    return word in ("true", "yes", "on", "1")


def _measuring(setting: Mapping[str, Any]) -> dict[str, Any]:
    ours = _renamed(setting, _MEASURING)
    if "bin_count" in ours:
        ours.pop("bin_width", None)
    if _switched_on(setting, "force2D"):
        ours["slice_pictures"] = True
    return ours


def _interpolation(name: Any) -> dict[str, Any]:
    if name is None:
        return {"resample_mm": None}
    if isinstance(name, int):
        import SimpleITK as sitk

        # The numbers are those of the installed SimpleITK, as they are for PyRadiomics.
        name = next((itk for itk in ITK_INTERPOLATORS.values() if getattr(sitk, itk) == name), name)
    for ours, itk in ITK_INTERPOLATORS.items():
        if name == itk:
            return {"interpolator": ours}
    raise ValueError(f"There is no interpolator '{name}'. {nearest_match(str(name), ITK_INTERPOLATORS.values())}")


def _resegmentation(setting: Mapping[str, Any]) -> dict[str, Any]:
    limits = setting["resegmentRange"]
    mode = str(setting.get("resegmentMode") or "absolute")
    require_known("resegmentMode", mode, _RESEGMENT_MODES)
    numbers = isinstance(limits, list | tuple) and all(isinstance(limit, int | float) for limit in limits)
    if not numbers or len(limits) not in (1, 2):
        raise ValueError(f"'resegmentRange' must be a list of one or two numbers, not {limits!r}.")
    closed = [limit if math.isfinite(limit) else None for limit in sorted(limits)]
    return {_RESEGMENT_MODES[mode]: [*closed, None][:2], "shape_too": _switched_on(setting, "resegmentShape")}


def _filter(name: str, own: Any, setting: Mapping[str, Any]) -> dict[str, Any]:
    own = _known(own, _SETTINGS, f"'imageType > {name}'")
    ours, keys = _FILTERS[name]
    merged = {**setting, **own}
    if name == "LoG" and not merged.get("sigma"):
        raise ValueError("The image type 'LoG' needs 'sigma', such as {sigma: [1.0, 3.0]}.")
    override = _measuring(own)
    # A count under 'setting' beats a filter's own width.
    if merged.get("binCount") is not None and "binCount" not in own:
        override.pop("bin_width", None)
    entry = {"filter": ours, **_renamed(merged, keys)}
    if override:
        entry["override"] = override
    return entry
