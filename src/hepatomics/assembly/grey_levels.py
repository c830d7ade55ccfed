"""Whether a fixed bin width suits the cohort's intensities."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from hepatomics import features
from hepatomics.assembly.case_job import CaseJob
from hepatomics.causes import Cause
from hepatomics.errors import InputError, note, value_or_error
from hepatomics.extraction.case import Case
from hepatomics.extraction.measure import regions_of
from hepatomics.runtime.cache import key_of
from hepatomics.runtime.session import Session
from hepatomics.spatial import Image, Region
from hepatomics.study.extraction import Extraction

FEWEST = 8
MOST = 1000
FITTING = 32
_SAMPLE = 5

Spans = dict[str, float]


def spans_in(regions: Iterable[tuple[str, Image, Region]], extraction: Extraction, image_name: str) -> Spans:
    """The range of intensities in each region, once normalised and resampled."""
    spans = {}
    for region_name, image, region in regions:
        low, high = features.intensity_range(image, region, extraction.features)
        spans[extraction.prefix(image_name, region_name).rstrip("_") or region_name] = high - low
    return spans


def typical_levels(spans: Iterable[Mapping[str, float]], extraction: Extraction) -> dict[str, int]:
    """The grey levels of the median case, for each region. Where they do not suit, a note names a better width."""
    width = extraction.features.bin_width
    by_region = defaultdict(list)
    for case in spans:
        for name, span in case.items():
            by_region[name].append(span)
    if width is None:
        return dict.fromkeys(by_region, extraction.features.bin_count or 0)
    levels = {}
    for name, values in by_region.items():
        span = statistics.median(values)
        levels[name] = math.floor(span / width) + 1
        if span and not FEWEST <= levels[name] <= MOST:
            note(
                f"A bin width of {width:g} gives the typical region '{name}' {levels[name]:,} grey levels, too "
                f"{'few' if levels[name] < FEWEST else 'many'} for texture. A width of {span / FITTING:.2g} fits.",
                Cause.BIN_WIDTH,
            )
    return levels


def advise_on_bin_width(cases: Sequence[Case], extraction: Extraction, session: Session) -> None:
    """From a few cases, before the long work."""
    if extraction.features.bin_width is not None:
        jobs = [CaseJob(cases[row], extraction, session.cache) for row in spread(len(cases), _SAMPLE)]
        typical_levels(map(_cached_spans, jobs), extraction)


def spread(total: int, count: int) -> list[int]:
    """Up to `count` rows, evenly spaced."""
    return sorted({(2 * step + 1) * total // (2 * count) for step in range(count)}) if total else []


def _cached_spans(job: CaseJob) -> Spans:
    """Extraction reports this case's notes and errors in their turn."""

    def measure() -> Spans:
        spans: Spans = {}
        for name in job.case.scans:
            scan = job.case.read(job.extraction, name)
            spans |= spans_in(regions_of(scan, job.extraction, name), job.extraction, name)
        return spans

    def cached() -> Spans:
        contents, key = job.identify("spans")
        return job.cache.value(key_of(__name__, key), lambda: contents.read(measure)[0])

    spans = value_or_error(cached)
    return {} if isinstance(spans, InputError) else spans
