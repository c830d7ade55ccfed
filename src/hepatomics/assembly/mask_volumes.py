"""A clinical cell that names a mask stands for the mask's volume."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from hepatomics import readers
from hepatomics.assembly.contents import Contents
from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.errors import InputError, blaming, note, value_or_error
from hepatomics.readers.formats import format_by_name
from hepatomics.readers.images import read_stored
from hepatomics.runtime.cache import Cache, key_of
from hepatomics.runtime.session import Session
from hepatomics.spatial import Image

_VOLUME_FORMATS = ("nifti", "nrrd", "meta")


def with_mask_volumes(cohort: Cohort, columns: Iterable[str], session: Session) -> tuple[Cohort, dict[int, InputError]]:
    """The cohort with whole millilitres in those cells, and by row the masks that could not be measured."""
    errors: dict[int, InputError] = {}
    for column in filter(cohort.has, columns):
        named = [format_by_name(Path(cell.strip("\"' "))) in _VOLUME_FORMATS for cell in cohort.text(column)]
        if not any(named):
            continue
        masks = {row: path for row, path in enumerate(cohort.path_lists(column)) if named[row] and path}
        paths = list(dict.fromkeys(masks.values()))
        measured = session.map(f"Measuring {column}", partial(_cached_volume, session.cache), paths)
        volumes = dict(zip(paths, measured, strict=True))
        cells = dict.fromkeys(np.flatnonzero(named).tolist(), "")
        for row, path in masks.items():
            cells[row] = "" if isinstance(volume := volumes[path], InputError) else f"{volume:.0f}"
            if isinstance(volume, InputError):
                errors.setdefault(row, volume)
        cohort = _with_cells(cohort, column, cells)
        note(f"Where column '{column}' names a mask, its volume in mL is used.", Cause.VOLUMES_FROM_MASKS)
    return cohort, errors


def _with_cells(cohort: Cohort, column: str, cells: dict[int, str]) -> Cohort:
    sheets = []
    for sheet, lines in zip(cohort.sheets, cohort.lines, strict=True):
        if (position := sheet.find(column)) is not None:
            sheet = replace(sheet, cells=sheet.cells.copy())
            for row, cell in cells.items():
                if lines[row] >= 0:
                    sheet.cells[lines[row], position] = cell
        sheets.append(sheet)
    return replace(cohort, sheets=tuple(sheets))


def _cached_volume(cache: Cache, paths: tuple[Path, ...]) -> float | InputError:
    def cached() -> float:
        with blaming(paths[0]):
            contents = Contents.of(paths)
            key = key_of(__name__, *contents.digests.values())
            return cache.value(key, lambda: contents.read(partial(_volume_ml, paths))[0])

    return value_or_error(cached)


def _volume_ml(paths: tuple[Path, ...]) -> float:
    grid = read_stored(paths[0], as_mask=True).grid
    if grid.planar:
        raise InputError("A 2D mask has no volume.", "Give the mask of the whole scan.", Cause.NO_VOLUME)
    if any(read_stored(path, as_mask=True).grid != grid for path in paths[1:]):
        problem = "The masks of this cell lie on different grids."
        raise InputError(problem, "Export each at the size of the whole scan.", Cause.MASK_DOES_NOT_FIT)
    return readers.read_liver(paths, Image(np.broadcast_to(0, grid.shape), grid)).volume_mm3 / 1000
