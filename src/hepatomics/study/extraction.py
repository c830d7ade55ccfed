"""All that decides one case's features. A model carries it, so that prediction measures as training did."""

from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from hepatomics.errors import nearest_match
from hepatomics.parts import FEATURE_SOURCES
from hepatomics.study.features import FeatureSettings
from hepatomics.study.images import ImageSource, PartName, kind_of_images
from hepatomics.study.part_keys import keys_for
from hepatomics.study.regions import RegionRule
from hepatomics.study.settings import Settings

if TYPE_CHECKING:

    class SourceKeys(Settings): ...
else:
    SourceKeys = keys_for(FEATURE_SOURCES)


class Extraction(SourceKeys):
    images: dict[PartName, ImageSource] = Field(min_length=1)
    regions: dict[PartName, RegionRule] = Field(min_length=1)
    features: FeatureSettings

    @model_validator(mode="after")
    def _references_exist(self) -> Self:
        for name, source in self.images.items():
            if source.register_to is not None and source.register_to not in self.images.keys() - {name}:
                hint = nearest_match(source.register_to, self.images.keys() - {name})
                raise ValueError(f"'{name}' is to be registered to '{source.register_to}', not another image. {hint}")
            if source.register_to is not None and not self.images[source.register_to].has_mask:
                raise ValueError(f"'{name}' cannot be registered to '{source.register_to}', which has no masks.")
        screens = [source.elastography is not None for source in self.images.values()]
        if any(screens) and not screens[0]:
            raise ValueError("List the elastography first under 'images'.")
        if any(screens) and self.needs_organ:
            raise ValueError("An elastogram has no margin or organ. Its regions are patches, or the whole box.")
        prefixes = [self.prefix(image, region) for image in self.images for region in self.regions]
        if len(set(prefixes)) < len(prefixes):
            raise ValueError("Two pairs of image and region give the same column names. Rename one of them.")
        return self

    @property
    def kind(self) -> str:
        return kind_of_images(self.images)

    @property
    def needs_organ(self) -> bool:
        return any(rule.needs_organ for rule in self.regions.values())

    def prefix(self, image: str, region: str) -> str:
        """What stands before a feature's name: the image and the region, each only if there are several."""
        return (f"{image}_" if len(self.images) > 1 else "") + (f"{region}_" if len(self.regions) > 1 else "")
