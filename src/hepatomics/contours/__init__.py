"""Outlining a lesion: a draft from RECIST's two diameters, and the user's corrections."""

from hepatomics.contours.contour import Contour, outline_lesion

__all__ = ["Contour", "outline_lesion"]
