"""Signs that rows which count as different patients are one patient's."""

from hepatomics.cohort.hidden.question import require_separate_patients

__all__ = ["require_separate_patients"]
