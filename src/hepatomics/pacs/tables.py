"""All that an import's folder holds, as the user has left it, and the writing of its four tables."""

from collections.abc import Iterator
from dataclasses import dataclass

from hepatomics.causes import Cause
from hepatomics.cohort.files import cell_text
from hepatomics.cohort.imported import WHY_NO_SCAN
from hepatomics.pacs.cohort_table import CohortTable, cohort_table, column_of
from hepatomics.pacs.folder import COHORT, LEFT_OUT, MASKS, SERIES, ImportFolder
from hepatomics.pacs.inventory import SCANNED
from hepatomics.pacs.records import Cells, ImportedExam, ImportState
from hepatomics.pacs.selection import SEVERAL_MASKS, Holdings
from hepatomics.pacs.series_table import MASK_COLUMNS, SERIES_COLUMNS, ListedScan, listed_masks, listed_scans
from hepatomics.pacs.sheets import write_own
from hepatomics.pacs.vocabulary import Phase
from hepatomics.runtime.interrupts import uninterrupted
from hepatomics.wording import counted

UNLISTED = f"{Cause.PATIENT_NOT_MATCHED}: has scans, but is not in the sheet"
_PASSED_OVER = "nearer to the date, but passed over for an examination with more of the liver's phases"
_LEFT_OUT_COLUMNS = ("patient", "exam", "series", "files", "reason")


@dataclass(frozen=True)
class ImportSummary:
    """`unreadable` counts scans and segmentations, and `untraced` damaged files and zips whose scan is not known."""

    patients: int
    exams: int
    scans: int
    masks: int
    unsure: int
    set_aside: int
    unreadable: int
    untraced: int
    without_scans: int
    missing_phases: int
    not_in_sheet: int
    to_choose: int = 0
    passed_over: int = 0
    unsure_masks: int = 0


@dataclass
class ImportTables:
    folder: ImportFolder
    state: ImportState
    exams: list[ImportedExam]
    scans: list[ListedScan]
    masks: list[Cells]

    @classmethod
    def read(cls, folder: ImportFolder) -> "ImportTables":
        exams = folder.exams()
        return cls(folder, folder.state(), exams, listed_scans(folder, exams), listed_masks(folder, exams))

    def holdings(self) -> Holdings:
        return Holdings(self.scans, self.masks)

    def cohort(self) -> CohortTable:
        return cohort_table(self.folder, self.state, self.scans, self.holdings(), {exam.code for exam in self.exams})

    def write(self) -> ImportSummary:
        path = self.folder.path
        state = self.state
        cohort = self.cohort()
        with uninterrupted():
            write_own(path / SERIES, [scan.cells(state.times) for scan in self.scans], SERIES_COLUMNS)
            if self.masks:
                write_own(path / MASKS, self.masks, MASK_COLUMNS)
            write_own(path / LEFT_OUT, list(self._left_out(cohort)), _LEFT_OUT_COLUMNS)
            # Whenever we are killed, the next import can tell our cells from the user's.
            state.pending = cohort.generated
            self.folder.save_state(state)
            write_own(path / COHORT, cohort.rows, cohort.columns)
            state.written = cohort.generated
            state.pending = {}
            self.folder.save_state(state)
        return self._summary(cohort)

    def _left_out(self, cohort: CohortTable) -> Iterator[Cells]:
        held = self.holdings()
        for row in cohort.usable_rows:
            if row.get(WHY_NO_SCAN):
                yield {"patient": row["patient"], "reason": row[WHY_NO_SCAN]}
            for modality in SCANNED:
                code = row.get(column_of(modality, "exam"), "")
                cells = (row.get(column_of(modality, name), "") for name in ("missing", "to_choose"))
                phases = [phase for cell in cells for phase in cell.split("; ") if phase]
                for reason in held.why_lacking(code, modality, phases):
                    yield {"patient": row["patient"], "exam": code, "reason": reason}
            for column in (name for name, cell in row.items() if cell == SEVERAL_MASKS):
                yield {"patient": row["patient"], "reason": f"{column}: give that role to one mask in {MASKS}"}
        for code, patient in cohort.passed_over.items():
            yield {"patient": patient, "exam": code, "reason": _PASSED_OVER}
        yield from ({"patient": patient, "reason": UNLISTED} for patient in self.state.unlisted)
        for exam in self.exams:
            for one in exam.set_aside:
                place = {"patient": exam.patient, "exam": exam.code, "series": cell_text(one.series)}
                yield place | {"files": str(one.files), "reason": one.reason}
        if count := self.state.untraced_files:
            yield {"files": str(count), "reason": "damaged files whose scan is not known"}
        if count := self.state.unopened:
            yield {"reason": f"{counted(count, 'zip or folder', 'zips or folders')} that cannot be opened"}

    def _summary(self, cohort: CohortTable) -> ImportSummary:
        set_aside = [one for exam in self.exams for one in exam.set_aside]
        missing = [column_of(modality, "missing") for modality in SCANNED]
        several = [column_of(modality, "to_choose") for modality in SCANNED]
        rows = cohort.usable_rows
        return ImportSummary(
            patients=len({scan.patient for scan in self.scans}),
            exams=len({scan.exam for scan in self.scans}),
            scans=len(self.scans),
            masks=len(self.masks),
            unsure=sum(scan.phase is Phase.UNSURE for scan in self.scans),
            set_aside=sum(not one.is_fault for one in set_aside),
            unreadable=sum(one.is_fault for one in set_aside),
            untraced=self.state.untraced_files + self.state.unopened,
            without_scans=len({row["patient"] for row in rows if row.get(WHY_NO_SCAN)}),
            missing_phases=len({row["patient"] for row in rows if any(map(row.get, missing))}),
            not_in_sheet=len(self.state.unlisted),
            to_choose=len(
                {row["patient"] for row in rows if any(map(row.get, several)) or SEVERAL_MASKS in row.values()}
            ),
            passed_over=len(cohort.passed_over),
            unsure_masks=sum(mask["role"] == "unsure" for mask in self.masks),
        )
