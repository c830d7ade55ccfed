"""The names that an import gives to scans."""

from enum import StrEnum


class Phase(StrEnum):
    """A contrast phase or an MRI sequence. In MRI, the contrast phases are those of the T1-weighted series."""

    UNENHANCED = "unenhanced"
    EARLY_ARTERIAL = "early arterial"
    ARTERIAL = "arterial"
    PORTAL = "portal"
    DELAYED = "delayed"
    TRANSITIONAL = "transitional"
    HEPATOBILIARY = "hepatobiliary"
    T2 = "T2"
    DIFFUSION = "diffusion"
    ADC = "ADC"
    IN_PHASE = "in phase"
    OPPOSED_PHASE = "opposed phase"
    OTHER = "other"
    UNSURE = "unsure"
