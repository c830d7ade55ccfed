"""`import`: from a PACS export and a sheet of patients to scans under study codes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.commands.api import PathLike, in_terminal
from hepatomics.errors import InputError, note
from hepatomics.pacs.damage import trace_damage
from hepatomics.pacs.enrolment import enrol, patients_of, require_own_key
from hepatomics.pacs.export import close_archives
from hepatomics.pacs.folder import COHORT, LEFT_OUT, MASKS, SERIES, ImportFolder, check_places
from hepatomics.pacs.inventory import take_inventory
from hepatomics.pacs.jobs import exam_jobs, run_jobs
from hepatomics.pacs.key import StudyKey
from hepatomics.pacs.matching import USUAL_WINDOW_DAYS, PatientList
from hepatomics.pacs.sheets import read_sheet
from hepatomics.pacs.tables import ImportSummary, ImportTables
from hepatomics.readers.formats import is_dicomdir
from hepatomics.runtime.session import RunOptions, open_session
from hepatomics.wording import counted


@dataclass(frozen=True)
class SheetOptions:
    """The user's list of patients, and the names of its columns."""

    path: Path | None = None
    match: str | None = None
    date: str | None = None
    within: int | None = None
    keep: Sequence[str] = ()

    def read(self, kept_before: Sequence[str] = ()) -> PatientList | None:
        """Unless others are named, the columns that were copied before are copied anew."""
        if self.path is None and (self.match or self.date or self.keep):
            problem = "--match, --date and --keep name columns of a sheet."
            raise InputError(problem, "Give the sheet with --sheet.", Cause.INVALID_SETTING)
        if self.within is not None and (self.within < 0 or not self.date):
            problem = "--within counts the days before the sheet's date."
            raise InputError(problem, "Give 0 or more, and name that column with --date.", Cause.INVALID_SETTING)
        if self.path is None:
            return None
        within = USUAL_WINDOW_DAYS if self.within is None else self.within
        sheet = read_sheet(self.path)
        keep = self.keep or [name for name in kept_before if sheet.find(name) is not None]
        return PatientList.of(sheet, self.match, self.date, within, keep)


def import_export(export: Path, out: Path, key_file: Path, sheet: SheetOptions, options: RunOptions) -> ImportSummary:
    export = (export.parent if is_dicomdir(export) and export.is_file() else export).resolve()
    folder = ImportFolder(out.resolve())
    check_places(export, folder, key_file.resolve(), sheet.path and sheet.path.resolve())
    with open_session(options) as session:
        patients = sheet.read(folder.state().kept)
        with folder.locked():
            key = StudyKey(key_file.resolve())
            tables = ImportTables.read(folder)
            state = tables.state
            require_own_key(state, key)
            # A slip in the user's edits is told before the long work.
            tables.cohort()

            inventory = take_inventory(export, session)
            if not inventory.series:
                remedy = "Give the folder, or the zip, that the PACS wrote."
                raise InputError("It holds no DICOM files that can be read.", remedy, Cause.NO_IMAGE, export)
            state.untraced_files = trace_damage(inventory)
            state.unopened = inventory.unopened
            entries = key.enrol(series.visit for series in inventory.series.values())
            enrol(state, key, patients)
            if patients and not patients.keep:
                note("No column of the sheet was copied. Name those that the study needs with --keep.")
            key.save()
            folder.save_state(state)

            folder.remove_drafts()
            jobs = exam_jobs(inventory, entries, patients_of(state), folder, key.secret)
            close_archives()
            run_jobs(jobs, session)
            return ImportTables.read(folder).write()


def import_scans(
    export: PathLike,
    out: PathLike,
    *,
    key: PathLike,
    sheet: PathLike | None = None,
    match: str | None = None,
    date: str | None = None,
    within: int | None = None,
    keep: str | Sequence[str] = (),
    jobs: int | None = None,
) -> ImportSummary:
    """Write an export's scans under study codes, with `series.csv` and `cohort.csv`. Who is who goes only to `key`.

    `match`, `date` and `keep` name columns of `sheet`. The examination is the last `within` some days before `date`.
    """
    columns = [keep] if isinstance(keep, str) else keep
    listed = SheetOptions(None if sheet is None else Path(sheet), match, date, within, columns)
    with in_terminal(jobs) as options:
        return import_export(Path(export), Path(out), Path(key), listed, options)


def summary_lines(summary: ImportSummary, out: Path) -> Iterator[str]:
    masks = f" and {counted(summary.masks, 'mask')}" if summary.masks else ""
    yield (
        f"{counted(summary.scans, 'scan')}{masks} from {counted(summary.exams, 'examination')} "
        f"of {counted(summary.patients, 'patient')} are listed in {out / SERIES} and {out / COHORT}."
    )
    left_out = {
        "Series set aside": summary.set_aside,
        "Scans or segmentations that cannot be read": summary.unreadable,
        "Other damaged files": summary.untraced,
        "Patients without scans": summary.without_scans,
        "Patients who lack a phase": summary.missing_phases,
        "Patients who are not in the sheet": summary.not_in_sheet,
        "Patients for whom you must choose a scan or a mask": summary.to_choose,
        "Examinations passed over for an earlier one with more liver phases": summary.passed_over,
    }
    yield from (f"{what}: {count:,}" for what, count in left_out.items() if count)
    if any(left_out.values()):
        yield f"The reasons are in {out / LEFT_OUT}."
    if summary.unsure:
        yield f"The phase of {counted(summary.unsure, 'scan')} is unsure. Fill it in in {SERIES}, and import again."
    if summary.unsure_masks:
        yield f"The role of {counted(summary.unsure_masks, 'mask')} is unsure. Fill it in in {MASKS}, and import again."
    yield f"Look over the thumbnails, then: hepatomics init RECIPE --from {out}"
