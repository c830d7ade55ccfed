"""Which features depend on which of the keys under `features`."""

from hepatomics.study.catalogue import FAMILIES, IBSI_FAMILIES, PYRADIOMICS_FAMILIES
from hepatomics.study.features import FeatureSettings
from hepatomics.study.filters import BinaryPattern2D, Filter, Gabor, Original

_SHAPE = {"shape", "shape2D"}
_TEXTURE = {"glcm", "glrlm", "glszm", "gldzm", "ngtdm", "gldm"}
_DIRECTIONAL_TEXTURE = {"directional glcm", "directional glrlm"}
_DISCRETISED = {*_TEXTURE, *_DIRECTIONAL_TEXTURE, "histogram", "Entropy", "Uniformity"}

# For each key, the families and single features that read it.
READERS = {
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
SLICE_KEYS = ("slice_axis", "slice_pictures")


def is_read(key: str, settings: FeatureSettings) -> bool:
    """Whether the study's own value reaches a feature. A filter's `override` hides it from that filter."""
    if key == "slice_axis" and settings.in_plane:
        return True
    return any(is_read_on(chosen, key, settings) for chosen in settings.filters if key not in chosen.override)


def is_read_on(chosen: Filter, key: str, settings: FeatureSettings) -> bool:
    own = settings.for_filter(chosen)
    if key in SLICE_KEYS:
        works_by_slice = isinstance(chosen, BinaryPattern2D) or (isinstance(chosen, Gabor) and not chosen.three_planes)
        return own.in_plane or (key == "slice_axis" and works_by_slice)
    if key == "bin_start" and own.bin_count:
        return False
    if key == "ivh_bin_width" and (own.ivh_bin_count or not isinstance(chosen, Original)):
        return False
    return not READERS[key].isdisjoint(_measured(own))


def measures_only_shape(settings: FeatureSettings) -> bool:
    parts = [settings, *map(settings.for_filter, settings.filters)]
    return all(part.families and part.families.keys() <= _SHAPE for part in parts)


def _measured(settings: FeatureSettings) -> set[str]:
    """Families and single features, named as in `READERS`."""
    standard = IBSI_FAMILIES if settings.convention == "ibsi" else PYRADIOMICS_FAMILIES
    measured = set()
    for family, listed in (settings.families or dict.fromkeys(standard, ())).items():
        names = set(listed or FAMILIES[family].defaults(settings.convention))
        measured |= {family, *names}
        if family == "directional":
            matrices = [key for key in ("glcm", "glrlm") if not names.isdisjoint(FAMILIES[key].names("pyradiomics"))]
            measured |= {f"directional {key}" for key in matrices}
    return measured
