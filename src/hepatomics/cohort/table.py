"""The cohort: one row a case."""

import fnmatch
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hepatomics.causes import Cause
from hepatomics.cohort.categories import Positive, categories, parse_outcome, yes_or_no
from hepatomics.cohort.dates import parse_dates
from hepatomics.cohort.identifiers import is_identifier, numbers_rows
from hepatomics.cohort.numbers import CellError, is_numeric, parse_numbers, plain_numbers
from hepatomics.cohort.paths import resolve_paths
from hepatomics.cohort.scales import on_one_scale
from hepatomics.cohort.sheet import Spreadsheet, unknown_column
from hepatomics.errors import InputError, blaming, note

# How the whole sheet tells its patients: by a column whose repeats group rows; by a patient column whose values
# nearly all differ; not at all, so that each row is assumed to be another; or by the user's word.
Identity = Literal["grouped", "named", "assumed", "confirmed"]


@dataclass(frozen=True, eq=False)
class SheetColumn:
    """`values` are numbers or, if there are `levels`, positions among those. NaN is missing."""

    values: NDArray[np.float64]
    levels: tuple[str, ...] = ()

    @property
    def labels(self) -> tuple[str, ...]:
        """A categorical variable's level for each case, or blank."""
        return tuple("" if np.isnan(value) else self.levels[int(value)] for value in self.values)


@dataclass(frozen=True, eq=False)
class Cohort:
    """`sheets` are the cohort sheet and any clinical sheet; `lines[s, i]` is case i's line in sheet s, or -1.

    A column is always interpreted as a whole, so a subset reads each cell as the full cohort does.
    """

    sheets: tuple[Spreadsheet, ...]
    lines: NDArray[np.intp]
    patients: tuple[str, ...]
    cases: tuple[str, ...]
    patient_column: str | None
    case_column: str | None
    identity: Identity

    def __len__(self) -> int:
        return len(self.cases)

    @property
    def knows_patients(self) -> bool:
        """Whether a patient column says whose each row is. Row numbers and a plain `id` of each row do not."""
        return self.identity in ("grouped", "named")

    @property
    def path(self) -> Path:
        return self.sheets[0].path

    @property
    def rows(self) -> tuple[int, ...]:
        """The numbers that a spreadsheet shows beside the cases."""
        return tuple(self.sheets[0].rows[line] for line in self.lines[0])

    @property
    def columns(self) -> tuple[str, ...]:
        first, *others = self.sheets
        return (*first.columns, *(name for sheet in others for name in sheet.columns if first.find(name) is None))

    def has(self, name: str) -> bool:
        return any(sheet.find(name) is not None for sheet in self.sheets)

    def column(self, name: str) -> str:
        """The sheet's own spelling of a name given in any letter case."""
        sheet, position, _ = self._locate(name)
        return sheet.columns[position]

    def spelling(self, name: str | None) -> str | None:
        """Like `column`, but a name that the sheet lacks stays as it is."""
        return self.column(name) if name and self.has(name) else name

    def matching(self, patterns: str | Iterable[str]) -> list[str]:
        """The columns that any glob pattern matches, in the sheet's order. Identifiers match only by their own name."""
        globs = [pattern.casefold() for pattern in ([patterns] if isinstance(patterns, str) else patterns)]
        exact = set(globs)
        wild = [glob for glob in globs if set(glob) & set("*?[")]
        matched = {name for name in self.columns if any(fnmatch.fnmatchcase(name.casefold(), glob) for glob in wild)}
        identifiers = [
            name
            for sheet in self.sheets
            for name, cells in zip(sheet.columns, sheet.cells.T, strict=True)
            if name in matched and name.casefold() not in exact and (is_identifier(name) or numbers_rows(cells))
        ]
        if spare := [name for name in identifiers if name not in (self.patient_column, self.case_column)]:
            note(f"Columns that name or number rows are not features: {', '.join(spare[:5])}.", Cause.NOT_FEATURES)
        matched.difference_update(identifiers)
        return [name for name in self.columns if name in matched or name.casefold() in exact]

    def subset(self, which: ArrayLike) -> "Cohort":
        """The cases at some indices, or where a boolean array is true. They keep their names."""
        chosen = np.asarray(which)
        indices = np.arange(len(self))[chosen if chosen.size else []]
        patients, cases = (tuple(names[index] for index in indices) for names in (self.patients, self.cases))
        return replace(self, lines=self.lines[:, indices], patients=patients, cases=cases)

    def text(self, name: str) -> tuple[str, ...]:
        sheet, position, lines = self._locate(name)
        return tuple(np.append(sheet.cells[:, position], "")[lines])

    def categories(self, name: str) -> tuple[str, ...]:
        """Like `text`, but `Train` and `train` are one value and `n/a` is blank."""
        return categories(self.text(name))

    def paths(self, name: str) -> tuple[Path | None, ...]:
        """Absolute, counted from the sheet's folder; None where blank. The file need not exist."""
        sheet = self._locate(name)[0]
        return resolve_paths(self.text(name), sheet.path.absolute().parent)

    def numbers(self, name: str) -> NDArray[np.float64]:
        """NaN where missing."""
        sheet, position, lines = self._locate(name)
        return np.append(_numbers(sheet, position), np.nan)[lines]

    def matrix(self, names: Sequence[str]) -> NDArray[np.float64]:
        """The numbers of many columns, shaped (case, column)."""
        sheet = self.sheets[0]
        if len(self.sheets) == 1 and not sheet.may_group_by_points:
            block = sheet.cells.take(self.lines[0], axis=0).take([sheet.position(name) for name in names], axis=1)
            if (plain := plain_numbers(block)) is not None:
                return plain
        values = np.empty((len(self), len(names)))
        for index, name in enumerate(names):
            values[:, index] = self.numbers(name)
        return values

    def variable(self, name: str) -> SheetColumn:
        """Numbers if the column is meant as numbers, and otherwise categories. Yes is 1 and no is 0 either way."""
        sheet, position, lines = self._locate(name)
        cells = sheet.cells[:, position].tolist()
        if (truth := yes_or_no(cells)) is not None:
            return SheetColumn(np.append(truth, np.nan)[lines], () if is_numeric(cells) else ("no", "yes"))
        if is_numeric(cells):
            values = _numbers(sheet, position)
            with _naming_cell(sheet, position):
                values = on_one_scale(values, cells, sheet.columns[position])
            return SheetColumn(np.append(values, np.nan)[lines])
        labels = self.categories(name)
        codes = {level: code for code, level in enumerate(sorted(set(labels) - {""}, key=str.casefold))}
        return SheetColumn(np.array([codes.get(label, np.nan) for label in labels], np.float64), tuple(codes))

    def outcome(self, name: str, positive: Positive | None = None) -> NDArray[np.float64]:
        """1 or 0, and NaN where the cell is blank. With `positive`, every other value is 0."""
        sheet, position, lines = self._locate(name)
        with _naming_cell(sheet, position) as cells:
            return np.append(parse_outcome(cells, sheet.columns[position], positive), np.nan)[lines]

    def dates(self, name: str) -> NDArray[np.datetime64]:
        """Days; NaT where missing."""
        sheet, position, lines = self._locate(name)
        with _naming_cell(sheet, position) as cells:
            return np.append(parse_dates(cells), np.datetime64("NaT", "D"))[lines]

    def _locate(self, name: str) -> tuple[Spreadsheet, int, NDArray[np.intp]]:
        found = [
            (sheet, position, lines)
            for sheet, lines in zip(self.sheets, self.lines, strict=True)
            if (position := sheet.find(name)) is not None
        ]
        if not found:
            raise unknown_column(name, self.columns, self.path)
        if len(found) > 1:
            own, other = (np.append(sheet.cells[:, position], "")[lines] for sheet, position, lines in found)
            if not any(own):
                return found[1]
            if (differing := np.flatnonzero((own != other) & (other != ""))).size:
                raise InputError(
                    f"Both sheets have a column '{name}', and they disagree in row {self.rows[differing[0]]}.",
                    "Keep the column in one sheet only.",
                    Cause.REPEATED_COLUMN,
                    file=self.path,
                )
        return found[0]


def _numbers(sheet: Spreadsheet, position: int) -> NDArray[np.float64]:
    if not sheet.may_group_by_points and (values := plain_numbers(sheet.cells[:, position])) is not None:
        return values
    with _naming_cell(sheet, position) as cells:
        return parse_numbers(cells, sheet.columns[position], lambda: sheet.decimal_marks)


@contextmanager
def _naming_cell(sheet: Spreadsheet, position: int) -> Iterator[list[str]]:
    cells = sheet.cells[:, position].tolist()
    with blaming(sheet.path):
        try:
            yield cells
        except CellError as error:
            place = f"Row {sheet.rows[error.index]}, column '{sheet.columns[position]}'"
            raise InputError(
                f"{place}: {cells[error.index]!r:.60} {error.problem}.", error.remedy, Cause.UNREADABLE_CELL
            ) from None
