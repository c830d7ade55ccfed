"""The SEG and RTSTRUCT files of an export: the scan that each was drawn on, and what its segments outline."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pydicom.dataset import Dataset

from hepatomics.pacs.export import ExportFile
from hepatomics.pacs.inventory import as_path, text_of
from hepatomics.pacs.people import words_of
from hepatomics.pacs.records import MaskRole
from hepatomics.readers.dicom.headers import parsing, read_dataset
from hepatomics.readers.placing import place
from hepatomics.readers.plausibility import check_drawn
from hepatomics.spatial import Image, Region

# The first that fits counts, so that "liver tumour" is a lesion and "portal vein tumour" is not.
_ROLES: dict[MaskRole, str] = {
    "treated": r"ablat\w*|treated|rfa|mwa|cavity",
    "other": r"ptv\d*|ctv\d*|itv\d*|margin|peritum\w*|remnant|aorta|cyst\w*|thromb\w*|spleen|kidney\w*|lung\w*|heart"
    r"|stomach|bowel|duodenum|pancreas|gall\w*|cord|body|external|skin|bone\w*|couch",
    "vessel": r"vessel\w*|veins?|vena|portal|hepatic|ivc|arter(y|ies)|gefa\w+|\w*血管\w*|\w*静脉\w*",
    "lesion": r"tumou?r\w*|tumeur\w*|lesi\w+|lasion\w*|mass[ae]?\d*|hcc\d*|gtv\w*|nodul\w+|metasta\w+|neoplasm"
    r"|carcinoma|\w*[瘤癌灶]\w*",
    "liver": r"liver|leber|foie|higado|fegato|figado|lever|肝\w?",
}
_LARGEST_UNNAMED_LESION_ML = 500
_IMAGE_LISTS = ("SourceImageSequence", "ContourImageSequence")
_REFERENCES = ("ReferencedSeriesSequence", "ReferencedFrameOfReferenceSequence")


@dataclass(frozen=True, repr=False)
class SegmentationFile:
    """With the series and the images that it says it was drawn on."""

    file: ExportFile
    uid: str
    series_uids: frozenset[str]
    instance_uids: frozenset[str]


def references_of(file: ExportFile) -> SegmentationFile:
    with parsing():
        header = read_dataset(as_path(file))
        named = Dataset({header[keyword].tag: header[keyword] for keyword in _REFERENCES if keyword in header})
        series = _values(named, "SeriesInstanceUID")
        # The list above may name every image of a series with several phases. Frames and contours name their own.
        drawn = [*header.get("PerFrameFunctionalGroupsSequence", ())]
        drawn += [one for item in header.get("ROIContourSequence", ()) for one in item.get("ContourSequence", ())]
        sources = [item for one in drawn for item in (*one.get("DerivationImageSequence", ()), one)]
        images = [image for one in sources for name in _IMAGE_LISTS for image in one.get(name, ())]
        instances = frozenset(text_of(image, "ReferencedSOPInstanceUID") for image in images)
        instances = instances or _values(named, "ReferencedSOPInstanceUID")
        return SegmentationFile(file, text_of(header, "SOPInstanceUID"), series, instances - {""})


def _values(header: Dataset, keyword: str) -> frozenset[str]:
    return frozenset(str(element.value) for element in header.iterall() if element.keyword == keyword)


def role_of(name: str) -> MaskRole:
    """
    >>> [role_of(name) for name in ("Liver_Tumor 2", "Portal vein", "Leber", "Abdominal aorta", "Segment_1")]
    ['lesion', 'vessel', 'liver', 'other', 'unsure']
    """
    words = words_of(name)
    roles = [role for role, pattern in _ROLES.items() if any(re.fullmatch(pattern, word) for word in words)]
    if roles[:2] == ["vessel", "lesion"]:
        # "Hepatic" and "portal" may as well say where the lesion is, or in which phase it was drawn.
        return "unsure" if {"vein", "vena", "vessel"} & set(words) else "lesion"
    return roles[0] if roles else "unsure"


def regions_of(segmentation: SegmentationFile, image: Image) -> Iterator[tuple[MaskRole, Region]]:
    """Each lesion by itself, and all vessels as one, as studies take them."""
    from hepatomics.readers.dicom.segmentations import dicom_segments

    by_role: dict[MaskRole, list[Region]] = defaultdict(list)
    for segment in dicom_segments(as_path(segmentation.file), image):
        role = role_of(segment.name)
        drawn = segment.draw()
        region, outside = place(drawn, image.grid, placed=segment.placed, shares_grid=False)
        # Once on the scan's grid, a lesion that was cut off would no longer show it.
        if drawn.voxel_count and outside and role in ("lesion", "unsure"):
            check_drawn(region, outside)
        if region.voxel_count:
            by_role[role].append(region)
    unnamed = by_role.get("unsure", [])
    if "lesion" not in by_role and len(unnamed) == 1 and unnamed[0].volume_mm3 < 1000 * _LARGEST_UNNAMED_LESION_ML:
        by_role["lesion"] = by_role.pop("unsure")
    for role, regions in by_role.items():
        if role in ("vessel", "treated") and len(regions) > 1:
            union = regions[0].mask_in()
            for region in regions[1:]:
                union[region.box] |= region.mask
            regions = [Region.from_mask(union, image.grid)]
        yield from ((role, region) for region in regions)
