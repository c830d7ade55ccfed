"""Keeping a study from the files that it may not open, at the cost of their own cases only."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from hepatomics.assembly.tables import RowErrors
from hepatomics.cohort import Cohort
from hepatomics.errors import InputError, value_or_error
from hepatomics.readers.formats import format_by_name


def withholding(
    cohort: Cohort, files: Iterable[str], clinical: Iterable[str], require_readable: Callable[[Path], None]
) -> tuple[Cohort, RowErrors]:
    """A cell in a `clinical` column is a path only if it looks like a mask's."""
    files = set(files)
    refusal = cache(lambda path: value_or_error(partial(require_readable, path)))
    errors: RowErrors = {}
    withheld = set()
    for column in filter(cohort.has, sorted({*files, *clinical})):
        for row, path in enumerate(cohort.paths(column)):
            if path and (column in files or format_by_name(path)) and isinstance(error := refusal(path), InputError):
                errors.setdefault(row, error)
                withheld.add(path)
    return replace(cohort, withheld=cohort.withheld | withheld), errors
