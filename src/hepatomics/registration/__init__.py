"""Two scans of one liver brought into line: rigidly, then deformably, whatever their contrast."""

from hepatomics.registration.match import Match, register
from hepatomics.registration.phases import require_one_patient

__all__ = ["Match", "register", "require_one_patient"]
