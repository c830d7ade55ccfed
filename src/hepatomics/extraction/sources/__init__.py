"""Where features come from: the engine, and each entry of `FEATURE_SOURCES` that a study switches on."""

from hepatomics.extraction.sources.engine import Engine
from hepatomics.extraction.sources.source import FeatureSource
from hepatomics.parts import FEATURE_SOURCES
from hepatomics.study.extraction import Extraction
from hepatomics.study.part_keys import parts_in

__all__ = ["FeatureSource", "sources_of"]


def sources_of(extraction: Extraction) -> list[FeatureSource]:
    engine = Engine.model_construct(settings=extraction.features)
    return [engine, *parts_in(extraction, FEATURE_SOURCES).values()]
