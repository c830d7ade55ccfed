"""Outlining a lesion: a draft from RECIST's two diameters, and the user's corrections."""

from hepatomics.contours.contour import DrawnContour, outline_lesion

__all__ = ["DrawnContour", "outline_lesion"]
