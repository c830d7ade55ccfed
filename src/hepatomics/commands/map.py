"""The risk map of one liver, and what a model has to remember for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hepatomics import readers
from hepatomics.assembly.contents import Contents
from hepatomics.causes import Cause
from hepatomics.cohort import write_table
from hepatomics.commands.map_page import map_document, range_caution
from hepatomics.errors import InputError, blaming, collecting_notes, nearest_match, note, value_or_error
from hepatomics.followup.sites import EarlierScan
from hepatomics.model import CENTRE, Model, load_model
from hepatomics.model.facts import MapFacts
from hepatomics.report import write_page
from hepatomics.riskmap.hot_spots import HotSpot, hot_spots
from hepatomics.riskmap.scoring import Mapper
from hepatomics.runtime.cache import key_of
from hepatomics.runtime.files import refuse_to_overwrite, replacing
from hepatomics.runtime.monitor import Monitor
from hepatomics.runtime.session import Session
from hepatomics.spatial.itk import write_volume
from hepatomics.spatial.kind import ImageKind, other_kind

if TYPE_CHECKING:
    from hepatomics.assembly.gathering import Gathered
    from hepatomics.assembly.planning import StudyPlan
    from hepatomics.followup.patient_job import PatientJob

_MOST_LIVERS, _MOST_SLOW_LIVERS = 30, 3
_FEWEST_WINDOW_VOLUMES = 5
_SPOT_COLUMNS = (
    "rank",
    "score",
    "x_mm",
    "y_mm",
    "z_mm",
    "column",
    "row",
    "slice",
    "training_range",
    "on_vessel",
    "tissue_alone",
)


@dataclass(frozen=True)
class MapFiles:
    scores: Path
    out_of_range: Path
    hot_spots: Path
    page: Path

    @classmethod
    def beside(cls, scores: Path) -> "MapFiles":
        if scores.suffix.lower() != ".nrrd":
            problem = "A map is written as NRRD, since other formats lose the NaN that marks voxels without a score."
            raise InputError(problem, "End the file's name with .nrrd.", Cause.INVALID_SETTING, file=scores)
        endings = ("-out-of-range.nrrd", "-hot-spots.csv", "-overlays.html")
        return cls(scores, *(scores.with_name(scores.stem + ending) for ending in endings))


def map_liver(
    model_file: Path,
    image_file: Path,
    liver_file: Path,
    out: Path,
    *,
    step_mm: float | None = None,
    label: str | None = None,
    series: str | None = None,
    pixel_size_mm: float | None = None,
    treated: Sequence[Path] = (),
    values: Mapping[str, str] = {},
    monitor: Monitor | None = None,
) -> MapFiles:
    """`values` are the patient's clinical values and centre, by column name. `treated` areas are not mapped."""
    files, monitor = MapFiles.beside(out), monitor or Monitor()
    refuse_to_overwrite(vars(files).values(), [model_file, image_file, liver_file, *treated])
    if step_mm is not None and not 0 < step_mm < np.inf:
        raise InputError(f"The step is {step_mm:g} mm.", "Give a length above 0.", Cause.INVALID_SETTING)
    with collecting_notes() as notes:
        with blaming(model_file):
            mapper = Mapper.of(load_model(model_file))
        given = _checked(values, mapper.model)
        mapper.check(given)
        image = readers.read_image(image_file, series=series, pixel_size_mm=pixel_size_mm)
        with blaming(image_file):
            kind = ImageKind.of(image.grid)
            if kind != (expected := mapper.model.facts.image_kind or kind):
                raise other_kind(kind, expected, "the model's training cases")
        liver = readers.read_liver(liver_file, image, label=label)
        liver = EarlierScan(image, liver, tuple(readers.read_union(file, image) for file in treated)).untreated
        if not mapper.is_quick(image.grid.planar):
            monitor.say("This model's settings prepare each window on its own, which is slow. A longer step helps.")
        with blaming(liver_file):
            risk = mapper.map(image, liver, step_mm, given, partial(monitor.advance, "Scoring windows"))
        if liver.voxel_count < _FEWEST_WINDOW_VOLUMES * risk.windows.shape.sum():
            note("The mask is hardly larger than one window. Check that it is of the liver.", Cause.SMALL_LIVER)
        spots = hot_spots(risk, mapper, image)
        header = {"window_diameter_mm": f"{mapper.facts.window_mm:g}", "step_voxels": _xyz(risk.windows.strides)}
        with replacing(files.scores) as draft:
            write_volume(risk.on_voxels(risk.probability.astype(np.float32), np.nan), image.grid, draft, header)
        with replacing(files.out_of_range) as draft:
            write_volume(risk.on_voxels(risk.outside, False), image.grid, draft)
        with replacing(files.hot_spots) as draft:
            write_table([_row(rank, spot) for rank, spot in enumerate(spots, start=1)], draft, _SPOT_COLUMNS)
        with replacing(files.page) as draft:
            write_page(map_document(image, risk, spots, mapper, notes), draft)
    monitor.say_notes(notes)
    monitor.say(range_caution(risk))
    return files


def _checked(values: Mapping[str, str], model: Model) -> dict[str, str]:
    needed = {name.casefold(): name for name in (*model.columns, *[CENTRE] * model.needs_centre)}
    for name in values:
        if name.casefold() not in needed:
            remedy = nearest_match(name, needed.values()) if needed else "It needs the scan alone."
            raise InputError(f"The model does not use '{name}'.", remedy, Cause.INVALID_SETTING)
    given = {needed[name.casefold()]: value for name, value in values.items()}
    if model.needs_centre and CENTRE not in given:
        raise InputError(
            "The model harmonises centres.", f"Name this scan's: --value {CENTRE}=NAME.", Cause.UNKNOWN_CENTRE
        )
    if absent := [name for name in model.columns if not given.get(name)]:
        note(
            f"No value was given for {', '.join(absent)}, so the training set's typical one is used.",
            Cause.MISSING_VALUE,
        )
    return given


def _xyz(voxel: NDArray[np.intp]) -> str:
    return " ".join(map(str, voxel[::-1]))


def _row(rank: int, spot: HotSpot) -> list[object]:
    place = *spot.point_mm.round(3).tolist(), *spot.centre[::-1].tolist()
    return [
        rank,
        spot.probability,
        *place,
        spot.training_range,
        "yes" if spot.on_vessel else "no",
        spot.tissue_score if np.isfinite(spot.tissue_score) else None,
    ]


def with_map_facts(model: Model, plan: "StudyPlan", gathered: "Gathered", session: Session) -> Model:
    """Record the size of the training regions, and the model's hot spots in livers that stayed free of tumour."""
    if not gathered.facts:
        return model

    def knowing(facts: MapFacts) -> Model:
        return model.with_facts(map=facts)

    planar = gathered.facts[0].kind.planar
    facts = model.facts.map
    assert facts
    free = plan.placed.tumour_free if plan.placed else {}
    try:
        mapper = Mapper.of(knowing(facts))
    except InputError:
        return knowing(facts)
    cohort, columns = gathered.cohort, {name: name for name in model.columns}
    columns |= {CENTRE: plan.study.cohort.centre} if plan.study.cohort.centre else {}
    livers = [
        (free[patient], {name: cohort.text(column)[cohort.patients.index(patient)] for name, column in columns.items()})
        for patient in sorted(free.keys() & cohort.patients)
    ][: _MOST_LIVERS if mapper.is_quick(planar) else _MOST_SLOW_LIVERS]
    count = partial(_count_hot_spots, mapper)
    counts = session.map(f"Mapping with {model.name}", count, livers) if livers else ()
    return knowing(facts.model_copy(update={"hot_spots": sorted(count for count in counts if count is not None)}))


def _count_hot_spots(mapper: Mapper, liver: tuple["PatientJob", Mapping[str, str]]) -> int | None:
    """As `map_liver` would count them. Models with the same features share the work through the cache."""
    job, given = liver

    def count() -> int:
        contents = Contents.of(filter(None, job.paths))
        settings = [part.model_dump_json() for part in (mapper.settings, mapper.rule, mapper.facts)]
        key = key_of(__name__, job.key(contents), settings, [*mapper.names.values()])
        earlier, _ = contents.read(job.read_earlier)
        windows = mapper.windows(earlier.untreated)
        values = job.cache.value(key, partial(mapper.measure, earlier.image, windows))
        return len(hot_spots(mapper.scored(windows, values, given), mapper, earlier.image))

    with collecting_notes():
        counted = value_or_error(count)
    return None if isinstance(counted, InputError) else counted
