"""Regions that are placed for the user: where a lesion later appeared, and controls."""

from pydantic import Field

from hepatomics.study.settings import Names, Settings

LEAST_MATCH_QUALITY = 0.12


class FollowUp(Settings):
    """The sheet has one row a patient. Its image is the earlier scan, in which all regions are measured."""

    liver: str = Field("liver", description="The column with the liver's mask on the earlier scan.")
    liver_label: int | str | None = Field(None, description="The liver's label or name, if that mask has several.")
    image: str = Field("followup", description="The column with the later scan.")
    series_column: str | None = Field(None, description="The column that chooses the later scan's DICOM series.")
    lesions: str = Field(
        "new_lesions",
        description="The column with the new lesions' mask on the later scan. Empty for a patient who had none.",
    )
    lesion_label: int | str | None = Field(None, description="The lesions' label or name, if that mask has others.")
    interval: str = Field("interval_days", description="The column with the days between the two scans.")
    treated: Names = Field(
        (), description="Columns with masks of treated areas and known lesions on the earlier scan. Cells may be empty."
    )
    vessels: str | None = Field(
        None, description="The column with the vessels' mask on the earlier scan. Without one they are detected."
    )
    interval_under_days: float | None = Field(
        300, gt=0, description="Leave out a patient whose new lesions were seen this long after the earlier scan."
    )
    thickest_slice_mm: float | None = Field(3, gt=0, description="Leave out a patient with thicker slices.")
    most_lesions: int = Field(3, ge=1, description="Use this many lesions of a patient at most, the largest first.")
    least_match_quality: float = Field(
        LEAST_MATCH_QUALITY, ge=0, le=1, description="Leave out a patient whose scans match less well, from 0 to 1."
    )
    controls_per_lesion: int = Field(1, ge=1, le=10, description="Controls in the same liver for each lesion.")
    controls_without_lesion: int = Field(1, ge=0, le=10, description="Controls in a patient who had no new lesion.")
    clearance_mm: float = Field(
        10, ge=0, le=25, description="How far regions stay from treated areas, and controls from all other regions."
    )

    @property
    def file_columns(self) -> list[str]:
        """The sheet's columns of paths, beside that of the earlier scan."""
        return list(filter(None, (self.liver, self.image, self.lesions, *self.treated, self.vessels)))

    @property
    def columns(self) -> list[str]:
        """These take the place of the mask and the outcome, which the study makes itself."""
        return [*self.file_columns, *filter(None, (self.series_column, self.interval))]
