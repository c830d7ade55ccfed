"""cohort.csv: a row for each patient, with the chosen examination's scans. What the user changed in it stays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from hepatomics.causes import Cause
from hepatomics.cohort.imported import WHY_NO_SCAN
from hepatomics.errors import InputError
from hepatomics.pacs.folder import COHORT, ImportFolder
from hepatomics.pacs.harmless import SETTINGS
from hepatomics.pacs.inventory import SCANNED
from hepatomics.pacs.records import Cells, CohortEntry, ImportState
from hepatomics.pacs.selection import Holdings
from hepatomics.pacs.series_table import ListedScan
from hepatomics.pacs.sheets import read_own
from hepatomics.pacs.vocabulary import Phase

TIME_ORDER = "time_order"
SHARED_ROLES = ("liver", "vessel", "treated")
_NAMED = [phase for phase in Phase if phase not in (Phase.OTHER, Phase.UNSURE)]
_SETTING_COLUMNS = {f"{modality.lower()}_{name}" for modality in SCANNED for name in SETTINGS}


@dataclass(frozen=True)
class CohortTable:
    """`generated` are the rows without the user's edits, by case."""

    columns: list[str]
    rows: list[Cells]
    generated: dict[str, Cells]


def column_of(modality: str, *parts: str) -> str:
    """
    >>> column_of("CT", Phase.EARLY_ARTERIAL, "mask")
    'ct_early_arterial_mask'
    """
    return "_".join([modality, *parts]).lower().replace(" ", "_")


@cache
def own_columns() -> frozenset[str]:
    of_scans = (name for modality in SCANNED for name in _scan_columns(modality))
    return frozenset(["patient", "case", TIME_ORDER, WHY_NO_SCAN, *of_scans])


def cohort_table(folder: ImportFolder, state: ImportState, scans: Sequence[ListedScan], held: Holdings) -> CohortTable:
    current = read_own(folder.path / COHORT, ("patient", "case"))
    by_case = {row["case"]: row for row in reversed(current)}
    phases = {one: {scan.phase for scan in scans if scan.record.modality == one} for one in SCANNED}
    phases = {modality: found for modality, found in phases.items() if found}
    rows = []
    generated = {}
    for entry in state.entries:
        edits = _edits(by_case.get(entry.case, {}), state)
        cells = {"patient": entry.patient, "case": entry.case, TIME_ORDER: ""} | entry.cells
        exams = []
        for modality, found in phases.items():
            column = column_of(modality, "exam")
            cells[column] = next((exam for exam in entry.candidates if held.scans(exam, modality)), "")
            if exam := edits.get(column, cells[column]):
                _check_exam(exam, entry, modality, folder)
                cells |= _exam_cells(entry, exam, modality, found, held)
                exams.append(exam)
        cells[TIME_ORDER] = str(min((state.times[exam].order for exam in exams if exam in state.times), default=""))
        cells[WHY_NO_SCAN] = "" if exams else entry.why_no_scan or f"{Cause.NO_SCANS}: all were set aside"
        generated[entry.case] = cells
        was_deleted = bool(current) and entry.case in state.written and entry.case not in by_case
        if not was_deleted:
            rows.append(cells | edits)
    for row in current:
        is_ours = by_case[row["case"]] is row and (row["case"] in generated or not _edits(row, state))
        if not is_ours:
            rows.append(row)
    used = {name for cells in generated.values() for name in cells}
    kept = dict.fromkeys(name for entry in state.entries for name in entry.cells)
    of_scans = [name for modality in phases for name in _scan_columns(modality) if name in used]
    return CohortTable(["patient", "case", TIME_ORDER, *kept, WHY_NO_SCAN, *of_scans], rows, generated)


def _edits(row: Cells, state: ImportState) -> Cells:
    """A spreadsheet turns a setting such as 2.5 into a date, so those are always ours."""
    versions = [table[row["case"]] for table in (state.written, state.pending) if row.get("case") in table]
    known = own_columns().union(*versions)
    return {
        name: cell
        for name, cell in row.items()
        if name not in _SETTING_COLUMNS
        and (name not in known or not any(_is_same(cell, one.get(name, "")) for one in versions))
    }


def _is_same(cell: str, written: str) -> bool:
    try:
        return cell == written or float(cell) == float(written)
    except ValueError:
        return False


def _check_exam(exam: str, entry: CohortEntry, modality: str, folder: ImportFolder) -> None:
    if not exam.startswith(f"{entry.patient}_"):
        problem = f"The {modality} examination of {entry.case}, {exam!r:.30}, is not one of that patient's."
        remedy = "Copy its code from the column 'exam' of series.csv."
        raise InputError(problem, remedy, Cause.NO_EXAMINATION, folder.path / COHORT)


def _exam_cells(entry: CohortEntry, exam: str, modality: str, phases: set[Phase], held: Holdings) -> Cells:
    """A phase is missing if another patient has it."""
    chosen = {phase: held.scan_of(exam, modality, phase) for phase in _NAMED if phase in phases}
    cells = {"missing": "; ".join(phase for phase, scan in chosen.items() if scan is None)}
    if exam in entry.days:
        cells["days_before"] = str(entry.days[exam])
    for phase, scan in chosen.items():
        cells[phase] = scan.record.file if scan else ""
        if scan and (mask := held.mask_of([scan], "lesion")):
            cells[f"{phase}_mask"] = mask
    scans = held.scans(exam, modality)
    scans = sorted(scans, key=lambda scan: (scan.phase is not Phase.PORTAL, scan.phase is not Phase.ARTERIAL))
    cells |= {f"{role}_mask": mask for role in SHARED_ROLES if (mask := held.mask_of(scans, role))}
    if scans:
        cells |= {name: value for name, value in scans[0].record.settings.items() if name in SETTINGS}
    return {column_of(modality, name): cell for name, cell in cells.items()}


def _scan_columns(modality: str) -> Iterator[str]:
    names = ["exam", "days_before", "missing", *(f"{phase}{end}" for phase in _NAMED for end in ("", "_mask"))]
    names += [*(f"{role}_mask" for role in SHARED_ROLES), *SETTINGS]
    return (column_of(modality, name) for name in names)
