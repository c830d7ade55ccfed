"""The engine's features: shape, intensity and texture, as PyRadiomics or the IBSI define them."""

from collections.abc import Sequence

from hepatomics import features
from hepatomics.extraction.sources.engine_methods import describe
from hepatomics.extraction.sources.source import FeatureSource
from hepatomics.spatial import Image, Region
from hepatomics.study.features import FeatureSettings


class Engine(FeatureSource):
    settings: FeatureSettings

    def names(self, planar: bool) -> list[str]:
        return features.feature_names(self.settings, planar)

    def measure(self, image: Image, region: Region, only: Sequence[str] | None = None) -> dict[str, float]:
        return features.compute_features(image, region, self.settings, only)

    def describe(self) -> str:
        return " ".join(describe(self.settings))

    def warm_up(self) -> None:
        features.warm_up(self.settings)
