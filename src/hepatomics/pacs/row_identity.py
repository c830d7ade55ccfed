"""Which row of an earlier sheet each row is, so that it keeps its case code and what the user typed beside it."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from hepatomics.cohort.sheet import Spreadsheet, folded
from hepatomics.pacs.key import fingerprint
from hepatomics.pacs.records import CohortEntry

_MARK_LETTERS = 10


def marks_of(sheet: Spreadsheet, patients: Sequence[str], secret: str) -> list[list[str]]:
    """For each row, a fingerprint of each cell. A running number tells only where a row stands, and has none."""
    running = [str(row) for row in range(1, len(patients) + 1)]
    columns = {folded(name): list(cells) for name, cells in zip(sheet.columns, sheet.cells.T, strict=True)}
    telling = {name: cells for name, cells in columns.items() if cells != running}
    return [
        sorted(fingerprint(secret, patient, name, cells[row])[:_MARK_LETTERS] for name, cells in telling.items())
        for row, patient in enumerate(patients)
    ]


def give_cases(entries: Sequence[CohortEntry], present: Sequence[CohortEntry], departed: Sequence[CohortEntry]) -> None:
    """A row that is new, or might be either of two, gets a code that no row has had."""
    earlier = _by_patient([*present, *departed])
    present_cases = {entry.case for entry in present}
    for patient, rows in _by_patient(entries).items():
        _inherit(rows, earlier[patient], present_cases)
        taken = {entry.case for entry in earlier[patient]}
        free = (code for code in _codes(patient) if code not in taken)
        for row in rows:
            row.case = row.case or next(free)


def _by_patient(entries: Sequence[CohortEntry]) -> dict[str, list[CohortEntry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.patient].append(entry)
    return groups


def _codes(patient: str) -> Iterator[str]:
    yield patient
    yield from (f"{patient}-{number}" for number in itertools.count(2))


def _inherit(rows: Sequence[CohortEntry], earlier: Sequence[CohortEntry], present: Collection[str]) -> None:
    """The likest pairs first. Rows that are equal in every cell are no rivals, since either will do."""
    levels = defaultdict(list)
    for row, old in itertools.product(rows, earlier):
        if _may_be(row, old):
            levels[row.event == old.event, len({*row.marks} & {*old.marks}), old.case in present].append((row, old))
    settled: set[int] = set()
    for level in sorted(levels, reverse=True):
        pairs = [(row, old) for row, old in levels[level] if settled.isdisjoint((id(row), id(old)))]
        suitors = defaultdict(set)
        for row, old in pairs:
            suitors[id(row)].add(tuple(old.marks))
            suitors[id(old)].add(tuple(row.marks))
        settled |= {one for one, kinds in suitors.items() if len(kinds) > 1}
        for row, old in pairs:
            if settled.isdisjoint((id(row), id(old))):
                row.case = old.case
                settled |= {id(row), id(old)}


def _may_be(row: CohortEntry, old: CohortEntry) -> bool:
    """A corrected date leaves it the same row. One that leads to other examinations is another operation."""
    if row.event == old.event or not (row.candidates and old.candidates):
        return True
    return not set(row.candidates).isdisjoint(old.candidates)
