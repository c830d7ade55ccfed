"""Files to images and regions: volume files, pictures, DICOM and segmentations."""

from hepatomics.readers.formats import source_files
from hepatomics.readers.images import count_screens, read_image, read_screens
from hepatomics.readers.lesions import largest_lesion, separate_lesions
from hepatomics.readers.masks import read_liver, read_region, read_union

__all__ = [
    "count_screens",
    "largest_lesion",
    "read_image",
    "read_liver",
    "read_region",
    "read_screens",
    "read_union",
    "separate_lesions",
    "source_files",
]
