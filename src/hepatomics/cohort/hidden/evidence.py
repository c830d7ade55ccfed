"""What in a sheet suggests that several rows are one patient's."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hepatomics.cohort.hidden.groups import FEWEST_GROUPS, SMALL, Groups, Rows, coded
from hepatomics.cohort.hidden.stems import are_dates, are_patients, cuts
from hepatomics.cohort.hidden.twins import is_graded, near_twins, ranked
from hepatomics.cohort.identifiers import is_identifier, names_patients
from hepatomics.cohort.numbers import is_missing, match_number
from hepatomics.cohort.origins import names_an_origin

_MOST_WITNESSES = 60
_MOST_ROWS_A_PATIENT = 100
_SAMPLE = 30


@dataclass(frozen=True)
class RepeatEvidence:
    """`column` is given where it may be the patient column as it stands."""

    text: str
    column: str | None = None


@dataclass(frozen=True, eq=False)
class Search:
    """`columns` are the cells to look through, and `rows` their numbers in the sheet.

    `modelled` names those that are features, and `features` holds the values of some features.
    """

    columns: Mapping[str, Sequence[str]]
    rows: Sequence[int]
    identifiers: Collection[str]
    centre: str | None
    modelled: Collection[str]
    features: Mapping[str, NDArray[np.float64]]
    outcome: Rows | None

    def evidence(self) -> Iterator[RepeatEvidence]:
        """The most useful first: a column to choose, then names to cut, then signs that offer no remedy."""
        repeating = [name for name, cells in self.columns.items() if self._may_group(name, cells)]
        labels = [name for name in repeating if _are_labels(self.columns[name])]
        labels.sort(key=lambda name: (not names_patients(name), not is_identifier(name), "diagnostics_" in name))
        yield from filter(None, map(self._in_labels, labels))
        yield from filter(None, map(self._in_merged_cells, self.columns))
        yield from filter(None, map(self._in_stems, self.columns))
        yield from filter(None, (self._in_values(name) for name in repeating if name not in labels))
        if twins := near_twins(self._ranks, self.outcome):
            earlier, later = sorted(self.rows[row] for row in twins.closest)
            yield RepeatEvidence(
                f"{twins.share:.0%} of the rows have a near twin in their features (rows {earlier} and {later})"
            )

    @cached_property
    def _centres(self) -> set[str]:
        named = {name for name in self.columns if name not in self.modelled and names_an_origin(name)}
        return {name for name in self.columns if name == self.centre or (name in named and not names_patients(name))}

    @cached_property
    def _graded(self) -> list[str]:
        return [name for name, values in self.features.items() if is_graded(values)]

    @cached_property
    def _ranks(self) -> NDArray[np.float64]:
        return ranked(np.array([self.features[name] for name in self._graded]).reshape(-1, len(self.rows)).T)

    @cached_property
    def _witnesses(self) -> dict[str, Rows]:
        """Columns that may hold a patient's own values, such as the age or the scan's pixel size."""
        unused = (name for name in self.columns if name not in self.modelled)
        repeating = [name for name in unused if 1 < len(set(self.columns[name])) < len(self.rows)]
        return {name: coded(self.columns[name]) for name in repeating[:_MOST_WITNESSES]}

    def _may_group(self, name: str, cells: Sequence[str]) -> bool:
        if name in self._centres:
            return False
        return FEWEST_GROUPS <= len(set(cells)) <= len(cells) - 2

    def _in_labels(self, name: str) -> RepeatEvidence | None:
        cells = self.columns[name]
        groups = Groups(coded(cells))
        if names_patients(name) and len(groups.repeated) > 1:
            return RepeatEvidence(self._repeats(name, groups), name)
        if not groups.are_many:
            return None
        reason = self._likeness(groups, name)
        if not reason and groups.mean_size <= SMALL:
            reason = self._adjacency(groups, name) or self._shared_value(groups, name)
        return RepeatEvidence(f"{self._repeats(name, groups)}, and such rows {reason}", name) if reason else None

    def _in_values(self, name: str) -> RepeatEvidence | None:
        """A date, or a measurement that is typed on each of a patient's rows."""
        cells = self.columns[name]
        values = len(set(cells))
        if self.outcome is None or len(cells) - values < 2 * FEWEST_GROUPS:
            return None
        # A quick refusal, as a wide table has hundreds of such columns.
        if len(set(zip(cells, self.outcome.tolist(), strict=True))) - values > (len(cells) - values) / 10:
            return None
        groups = Groups(coded(cells))
        if groups.are_many and self._share_outcome(groups):
            return RepeatEvidence(f"{self._repeats(name, groups)}, and such rows share their outcome")
        return None

    def _in_merged_cells(self, name: str) -> RepeatEvidence | None:
        """A CSV file has the value of merged cells in their first row only."""
        cells = self.columns[name]
        if name in self.modelled or not cells[0] or "" not in cells:
            return None
        filled = [cell for cell in cells if cell]
        if len(set(filled)) < 0.9 * len(filled) or not _are_labels(filled):
            return None
        groups = Groups(np.cumsum(list(map(bool, cells))) - 1)
        if groups.are_many and self._likeness(groups, name):
            earlier, later = (self.rows[row] for row in groups.example)
            return RepeatEvidence(
                f"Column '{name}' is blank in rows that resemble the one above, as {later} does {earlier}"
            )
        return None

    def _in_stems(self, name: str) -> RepeatEvidence | None:
        cells = self.columns[name]
        if name in self.modelled or not (name in self.identifiers or is_identifier(name) or _are_codes(cells)):
            return None
        if len(set(cells)) < 0.9 * len(cells) or (are_dates(cells) and not _are_codes(cells)):
            return None
        for stems, ends in cuts(cells):
            by_stem = Groups(coded(stems))
            if are_patients(by_stem, stems, ends) and not self._are_centres(by_stem):
                return self._parts(name, by_stem, stems)
            for parts in (stems, ends):
                groups = by_stem if parts is stems else Groups(coded(parts))
                if groups.are_many and not self._are_centres(groups) and self._likeness(groups, name):
                    return self._parts(name, groups, parts)
        return None

    def _are_centres(self, groups: Groups) -> bool:
        centres = (self.columns[name] for name in self._centres)
        codes = groups.codes.tolist()
        return any(len(set(zip(codes, cells, strict=True))) == len(set(cells)) == len(set(codes)) for cells in centres)

    def _likeness(self, groups: Groups, name: str) -> str:
        if groups.mean_size <= _MOST_ROWS_A_PATIENT and self._share_outcome(groups):
            return "share their outcome"
        others = [feature != name for feature in self._graded]
        # Larger groups that are merely alike may be scanners.
        if groups.mean_size <= SMALL and any(others):
            ranks = self._ranks if all(others) else self._ranks[:, others]
            return "are alike in their features" if groups.are_alike(ranks) else ""
        return ""

    def _share_outcome(self, groups: Groups) -> bool:
        return self.outcome is not None and groups.share(self.outcome)

    def _adjacency(self, groups: Groups, name: str) -> str:
        """Sorting puts equal ages side by side too."""
        if groups.are_adjacent and (not groups.are_sorted or is_identifier(name) or _are_codes(self.columns[name])):
            return "follow each other"
        return ""

    def _shared_value(self, groups: Groups, name: str) -> str:
        if name in self.modelled or not (_are_codes(self.columns[name]) or match_number(self._example(groups, name))):
            # Words, such as a diagnosis, settle other columns by their meaning.
            return ""
        for other, codes in self._witnesses.items():
            if groups.are_counted_by(codes):
                return f"are numbered by '{other}'"
            if groups.share(codes) and not groups.determine(codes):
                return f"agree in '{other}'"
        return ""

    def _example(self, groups: Groups, name: str) -> str:
        return self.columns[name][groups.example[0]]

    def _repeats(self, name: str, groups: Groups) -> str:
        earlier, later = groups.example
        return (
            f"Column '{name}' has {len(groups.sizes):,} values in {len(self.rows):,} rows "
            f"({self.columns[name][earlier]!r:.60} is in rows {self.rows[earlier]} and {self.rows[later]})"
        )

    def _parts(self, name: str, groups: Groups, parts: Sequence[str]) -> RepeatEvidence:
        earlier, later = groups.example
        cells = self.columns[name]
        return RepeatEvidence(
            f"The {len(self.rows):,} names in column '{name}' fall into {len(groups.sizes):,} small groups: "
            f"{cells[earlier]!r:.100} and {cells[later]!r:.100} share {parts[earlier]!r:.100}"
        )


def _sample(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells[:: len(cells) // _SAMPLE + 1] if not is_missing(cell)]


def _are_labels(cells: Sequence[str]) -> bool:
    """Text or whole numbers, as identifiers are. PyRadiomics' lists of spacings are neither."""
    if re.fullmatch(r"[\[(].*|-?\d+\.\d*[1-9]", cells[0]):
        return False
    numbers = filter(None, map(match_number, _sample(cells)))
    return all(number["digits"].removesuffix(".0").isdecimal() for number in numbers) and not are_dates(cells)


def _are_codes(cells: Sequence[str]) -> bool:
    """Such as P01, 12_1 or a file's name, but not 35 mm."""
    if re.fullmatch(r"[-\d.]+", cells[0]):
        return False
    sample = _sample(cells)
    codes = [cell for cell in sample if re.search(r"\d", cell) and re.search(r"[^\W\d]", cell)]
    return sum(not match_number(cell) for cell in codes) > 0.9 * len(sample)
