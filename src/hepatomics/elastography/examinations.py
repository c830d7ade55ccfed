"""Each patient's elastography frames, taken together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from statistics import fmean
from typing import TYPE_CHECKING

from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.errors import InputError, note
from hepatomics.extraction.case import Case
from hepatomics.study.elastography import Elastography
from hepatomics.study.extraction import Extraction

if TYPE_CHECKING:
    from hepatomics.elastography.quality import PatientQuality

Facts = Mapping[str, float]


def with_the_sheets_scale(settings: Elastography, cohort: Cohort) -> Elastography:
    """New patients may be scanned on another scale than the model's, which their sheet then states."""
    if settings.scale_columns and all(map(cohort.has, settings.scale_columns)):
        return settings
    for keys in (("max_kpa",), ("min_speed", "max_speed")):
        if all(map(cohort.has, keys)):
            unset = dict.fromkeys(("max_kpa", "min_speed", "max_speed"))
            return settings.model_copy(update={**unset, **{key: key for key in keys}})
    if not settings.scale_columns:
        scale = "{:g} to {:g} ".format(*settings.scale) + ("m/s" if settings.max_kpa is None else "kPa")
        note(f"The frames are read on the model's scale, {scale}. For another, add a column max_kpa.", Cause.SCALE)
    return settings


def _by_patient(patients: Iterable[str], facts: Iterable[Facts]) -> dict[str, list[Facts]]:
    frames = defaultdict(list)
    for patient, one in zip(patients, facts, strict=False):
        if "q_box_kpa" in one:
            frames[patient].append(one)
    return frames


def examinations(patients: Iterable[str], facts: Iterable[Facts]) -> dict[str, dict[str, float]]:
    """By patient, a summary of their frames. It is empty for a study without elastography."""
    summaries = {}
    for patient, frames in _by_patient(patients, facts).items():
        means = {name: fmean(frame[name] for frame in frames) for name in ("fill", "saturated", "q_box_drawn")}
        summaries[patient] = asdict(_quality(frames)) | means
    return summaries


def _quality(frames: Sequence[Facts]) -> "PatientQuality":
    from hepatomics.elastography.quality import PatientQuality

    return PatientQuality.of([frame["q_box_kpa"] for frame in frames])


def failed_examinations(
    cases: Sequence[Case], good_frames: Mapping[int, Facts], extraction: Extraction
) -> dict[int, InputError]:
    """By row, the good frames of patients who have too few of them, or whose frames disagree."""
    settings = next((source.elastography for source in extraction.images.values() if source.elastography), None)
    if settings is None:
        return {}
    failed = {}
    for patient, frames in _by_patient((cases[row].patient for row in good_frames), good_frames.values()).items():
        try:
            _quality(frames).check(settings.quality)
        except InputError as error:
            failed[patient] = error.with_traceback(None)
    rows = [row for row in good_frames if cases[row].patient in failed]
    return {row: replace(failed[cases[row].patient], case=cases[row].name) for row in rows}
