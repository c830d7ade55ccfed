"""Signs that rows which count as different patients are one patient's."""

from hepatomics.cohort.hidden.question import HIDDEN_PATIENTS, require_separate_patients

__all__ = ["HIDDEN_PATIENTS", "require_separate_patients"]
