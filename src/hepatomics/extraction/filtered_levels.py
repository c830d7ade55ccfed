"""How many grey levels a fixed bin width leaves in each filtered image."""

from dataclasses import dataclass, replace

import numpy as np

from hepatomics.features.pipeline import filtered_images
from hepatomics.features.preprocess import prepare
from hepatomics.features.schedule import make_schedule
from hepatomics.spatial import Image, Region
from hepatomics.study.features import FeatureSettings
from hepatomics.study.filters import Filter, Original


@dataclass(frozen=True)
class FilteredSpan:
    """The range of a region's values in one image that a filter makes, and the width of its bins."""

    filter: str
    image: str
    width: float
    span: float


def has_own_width(settings: FeatureSettings, chosen: Filter) -> bool:
    """Whether the filter's images are binned by a width that the unfiltered image says nothing about."""
    width = settings.for_filter(chosen).bin_width
    return width is not None and not (isinstance(chosen, Original) and width == settings.bin_width)


def filtered_spans(image: Image, region: Region, settings: FeatureSettings) -> list[FilteredSpan]:
    prepared = prepare(image, region, settings)
    schedule = make_schedule(settings, image.grid.planar)
    spans = []
    for step in schedule.steps:
        chosen = step[0].chosen
        if has_own_width(settings, chosen):
            for name, plan, voxels in filtered_images(prepared, replace(schedule, steps=(step,))):
                span = float(np.ptp(voxels[prepared.mask].astype(np.float64)))
                spans.append(FilteredSpan(chosen.filter, name, plan.options.bins.width or 1.0, span))
    return spans
