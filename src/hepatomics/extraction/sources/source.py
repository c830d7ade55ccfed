"""What a source of features provides."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

from hepatomics.code_version import code_version
from hepatomics.spatial import Image, Region
from hepatomics.study.settings import Settings


class FeatureSource(Settings):
    """Its fields are its settings in the study file. A model carries them, so prediction measures as training did."""

    @abstractmethod
    def names(self, planar: bool) -> Sequence[str]:
        """The features of one region of a 2D or a 3D image. No other source may have any of these names."""

    @abstractmethod
    def measure(self, image: Image, region: Region, only: Sequence[str] | None = None) -> Mapping[str, float]:
        """At least the features in `only`, by default all, of the image as it was read."""

    @abstractmethod
    def describe(self) -> str:
        """Sentences for the Methods."""

    def cache_key(self) -> str:
        """Changes whenever the values could. A source that reads a file, such as a network's weights, adds that."""
        return code_version(type(self).__module__) + self.model_dump_json()

    def warm_up(self) -> None:
        """Do what only a first case would pay for."""
