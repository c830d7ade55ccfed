"""An examination's series, split into the scans that may be kept."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.pacs.inventory import SeriesFiles
from hepatomics.pacs.scan_headers import ScanHeader, header_of
from hepatomics.pacs.segmentations import SegmentationFile
from hepatomics.pacs.sorting import LEAST_SLICES
from hepatomics.readers.dicom.stacks import FrameStack, stacks_of


@dataclass(eq=False, repr=False)
class Candidate:
    stack: FrameStack
    header: ScanHeader
    instance_uids: frozenset[str]
    has_lost_files: bool
    may_have_lost_files: bool
    segmentations: list[tuple[SegmentationFile, bool]] = field(default_factory=list)
    """Each with whether it is known to be drawn on this very scan."""


def by_number(series: Sequence[SeriesFiles]) -> list[list[SeriesFiles]]:
    """The readers join the series of one number where an anonymiser has given each slice an identifier of its own."""
    groups = defaultdict(list)
    for one in sorted(series, key=lambda one: (one.number or 0, one.modality, one.uid)):
        groups[one.modality, one.number].append(one)
    return list(groups.values())


def candidates_in(group: Sequence[SeriesFiles]) -> Iterator[Candidate]:
    slices = [one for series in group for one in series.slices()]
    uids = {(one.frame.file, one.frame.index): one.instance_uid for one in slices}
    stacks = stacks_of([one.frame for one in slices])
    lost = {series.uid for series in group if series.has_lost_files}
    doubted = {series.uid for series in group if series.may_have_lost_files}
    lengths = [len(stack.frames) for stack in stacks if len(stack.frames) >= LEAST_SLICES]
    header = None
    for stack in stacks:
        own = {frame.series_uid for frame in stack.frames}
        # Of a series' phases, one that lost a slice is shorter than the others.
        is_whole = len(set(lengths)) == 2 and max(lengths) - min(lengths) == 1 and len(stack.frames) == max(lengths)
        # Bolus tracking and clips fall into hundreds of single slices.
        if header is None or len(stack.frames) >= LEAST_SLICES:
            header = header_of(stack)
        instances = frozenset(uids[frame.file, frame.index] for frame in stack.frames)
        yield Candidate(stack, header, instances, bool(own & lost) and not is_whole, bool(own & doubted))


def attach(segmentation: SegmentationFile, candidates: Sequence[Candidate]) -> None:
    """Phases share their coordinates, so only a reference tells on which of them a mask was drawn."""
    volumes = [one for one in candidates if len(one.stack.frames) >= LEAST_SLICES and one.stack.frames[0].placed]
    by_image = [one for one in volumes if one.instance_uids & segmentation.instance_uids]
    by_series = [one for one in volumes if one.stack.frames[0].series_uid in segmentation.series_uids]
    # Files that were anonymised apart refer to series that no longer exist.
    fitting = by_image or by_series or [one for one in volumes if one.header.plane == "axial"] or volumes
    if not fitting:
        raise InputError("Its scan is not in the export.", cause=Cause.SERIES_NOT_FOUND)
    is_named = bool(by_image or by_series)
    is_sure = len(fitting) == 1 and (is_named or not segmentation.series_uids)
    fitting[0].segmentations.append((segmentation, is_sure))
