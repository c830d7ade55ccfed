"""Which features depend on which of the keys under `features`."""

from hepatomics.study.catalogue import FAMILIES, IBSI_FAMILIES, PYRADIOMICS_FAMILIES
from hepatomics.study.features import FeatureSettings
from hepatomics.study.filters import BinaryPattern2D, Filter, Gabor, Original, PointFilter

_SHAPE = {"shape", "shape2D"}
_TEXTURE = {"glcm", "glrlm", "glszm", "gldzm", "ngtdm", "gldm"}
_DIRECTIONAL_TEXTURE = {"directional glcm", "directional glrlm"}
_DISCRETISED = {*_TEXTURE, *_DIRECTIONAL_TEXTURE, "histogram", "Entropy", "Uniformity"}

# For each key, the families and single features that read it.
_READERS = {
    "bin_width": _DISCRETISED,
    "bin_count": _DISCRETISED,
    "bin_start": _DISCRETISED,
    "distances": {"glcm", "gldm", "ngtdm"},
    "symmetric_glcm": {"glcm", "directional glcm"},
    "weighting": {"glcm", "glrlm"},
    "dependence_tolerance": {"gldm"},
    "intensity_shift": {"Energy", "TotalEnergy", "RootMeanSquared", "stat_energy", "stat_rms"},
    "offsets": _DIRECTIONAL_TEXTURE,
    "quantiles": {"Quantile"},
    "aggregations": _TEXTURE,
    "ivh_bin_width": {"ivh"},
    "ivh_bin_count": {"ivh"},
}
_SLICE_KEYS = ("in_plane", "slice_axis", "slice_pictures")
KEYS = (*_READERS, *_SLICE_KEYS)


def is_read(key: str, settings: FeatureSettings) -> bool:
    """Whether the study's own value reaches a feature. A filter's `override` hides it from that filter."""
    if key in ("in_plane", "slice_axis") and settings.in_plane and "shape2D" in _measured(settings):
        return True
    return any(is_read_on(chosen, key, settings) for chosen in settings.filters if key not in chosen.override)


def is_read_on(chosen: Filter, key: str, settings: FeatureSettings) -> bool:
    own = settings.for_filter(chosen)
    if key in _SLICE_KEYS:
        return _reads_slices(chosen, key, own)
    if key == "bin_start" and own.bin_count:
        return False
    if key == "ivh_bin_width" and (own.ivh_bin_count or not isinstance(chosen, Original)):
        return False
    return not _READERS[key].isdisjoint(_measured(own))


def _reads_slices(chosen: Filter, key: str, own: FeatureSettings) -> bool:
    works_by_slice = isinstance(chosen, BinaryPattern2D) or (isinstance(chosen, Gabor) and not chosen.three_planes)
    if key == "slice_axis" and works_by_slice:
        return True
    if key != "in_plane" and not own.in_plane:
        return False
    has_texture = not _measured(own).isdisjoint(_TEXTURE | _DIRECTIONAL_TEXTURE)
    return has_texture or not isinstance(chosen, Original | PointFilter)


def measures_only_shape(settings: FeatureSettings) -> bool:
    parts = [settings, *map(settings.for_filter, settings.filters)]
    return all(part.families and part.families.keys() <= _SHAPE for part in parts)


def _measured(settings: FeatureSettings) -> set[str]:
    """Families and single features, named as in `_READERS`."""
    standard = IBSI_FAMILIES if settings.convention == "ibsi" else PYRADIOMICS_FAMILIES
    measured = set()
    for family, listed in (settings.families or dict.fromkeys(standard, ())).items():
        names = set(listed or FAMILIES[family].defaults(settings.convention))
        measured |= {family, *names}
        if family == "directional":
            matrices = [key for key in ("glcm", "glrlm") if not names.isdisjoint(FAMILIES[key].names("pyradiomics"))]
            measured |= {f"directional {key}" for key in matrices}
    return measured
