"""series.csv and masks.csv: what was imported, with the user's corrections."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from hepatomics.causes import Cause
from hepatomics.cohort.files import cell_text
from hepatomics.errors import InputError, nearest_match
from hepatomics.pacs.folder import MASKS, SERIES, ImportFolder
from hepatomics.pacs.harmless import SETTINGS
from hepatomics.pacs.people import words_of
from hepatomics.pacs.records import Cells, ExamTime, ImportedExam, ImportedMask, ImportedScan, MaskRole
from hepatomics.pacs.sheets import read_own
from hepatomics.pacs.vocabulary import Phase

BY_USER = "yes"
BY_PROTOCOL = "protocol"
SERIES_COLUMNS = (
    *("patient", "exam", "scan", "modality", "series", "slices", "phase", "confirmed", "proposed", "why", "protocol"),
    *("file", "day", "plane", "words", "b_value", *SETTINGS, "warning"),
)
MASK_COLUMNS = ("patient", "exam", "scan", "role", "proposed", "volume_ml", "file")
_LARGEST_UNNAMED_LESION_ML = 500
_NO = ("", "no", "n", "0", "false")
_CT_PHASES = (Phase.UNENHANCED, Phase.EARLY_ARTERIAL, Phase.ARTERIAL, Phase.PORTAL, Phase.DELAYED)


@dataclass
class ListedScan:
    """`confirmed` is blank, `BY_USER` or `BY_PROTOCOL`. `added` are the cells of the user's own columns."""

    patient: str
    exam: str
    record: ImportedScan
    phase: Phase
    confirmed: str = ""
    added: Cells = field(default_factory=dict)

    def cells(self, times: Mapping[str, ExamTime]) -> Cells:
        record = self.record
        own = {name: getattr(record, name) for name in SERIES_COLUMNS if name in ImportedScan.model_fields}
        own |= {"patient": self.patient, "exam": self.exam, "scan": record.code}
        own |= {"phase": self.phase, "confirmed": self.confirmed}
        own["day"] = times[self.exam].day if self.exam in times else None
        settings = {name: record.settings.get(name, "") for name in SETTINGS}
        return {name: cell_text(value) for name, value in own.items()} | settings | self.added


def phases_of_modality(modality: str) -> list[Phase]:
    return [*_CT_PHASES, Phase.OTHER, Phase.UNSURE] if modality == "CT" else list(Phase)


def phase_named(text: str, modality: str) -> Phase:
    """
    >>> phase_named("Early_Arterial", "CT").value
    'early arterial'
    """
    phases = phases_of_modality(modality)
    for phase in phases:
        if text == phase or words_of(text) == words_of(phase):
            return phase
    raise InputError(
        f"{str(text)!r:.40} is no phase of {modality}.", nearest_match(text, phases), Cause.INVALID_SETTING
    )


def listed_scans(folder: ImportFolder, exams: Iterable[ImportedExam]) -> list[ListedScan]:
    """A phase that differs from the proposal beside it is the user's."""
    path = folder.path / SERIES
    rows = {row["scan"]: row for row in read_own(path, ("scan", "phase", "confirmed", "proposed"))}
    scans = []
    for exam in exams:
        for record in sorted(exam.scans, key=lambda scan: (len(scan.code), scan.code)):
            scan = ListedScan(exam.patient, exam.code, record, record.proposed)
            if row := rows.get(record.code):
                try:
                    _take_edits(scan, row)
                except InputError as error:
                    raise InputError(f"Scan {record.code}: {error.problem}", error.remedy, error.cause, path) from None
            scans.append(scan)
    spread_confirmations(scans)
    return scans


def _take_edits(scan: ListedScan, row: Cells) -> None:
    scan.added = {name: cell for name, cell in row.items() if name not in SERIES_COLUMNS}
    if not row["phase"]:
        return
    phase = phase_named(row["phase"], scan.record.modality)
    confirmed = row["confirmed"].casefold()
    if confirmed not in _NO or phase != row["proposed"]:
        scan.phase = phase
        scan.confirmed = BY_PROTOCOL if confirmed == BY_PROTOCOL else BY_USER


def spread_confirmations(scans: Sequence[ListedScan]) -> None:
    """To scans of the same protocol, unless their own evidence says something that the user has not yet seen."""
    models = defaultdict(list)
    for scan in scans:
        if scan.confirmed == BY_PROTOCOL:
            models[scan.record.protocol].append(scan)
    phases = {protocol: {model.phase for model in own} for protocol, own in models.items()}
    seen = {protocol: {model.record.proposed for model in own} for protocol, own in models.items()}
    for scan in scans:
        protocol = scan.record.protocol
        if not scan.confirmed and len(phases.get(protocol, ())) == 1:
            (phase,) = phases[protocol]
            if scan.record.proposed in {Phase.UNSURE, phase, *seen[protocol]}:
                scan.phase = phase
                scan.confirmed = BY_PROTOCOL


def _proposed_role(mask: ImportedMask, exam: ImportedExam) -> MaskRole:
    """An unnamed segment is the lesion only if nothing else on its scan, from whatever file, might be."""
    beside = [one for one in exam.masks if one is not mask and (one.scan == mask.scan or "" in (one.scan, mask.scan))]
    has_rival = any(one.role in ("lesion", "unsure") for one in beside)
    is_lesion = mask.is_unnamed and mask.volume_ml < _LARGEST_UNNAMED_LESION_ML and not has_rival
    return "lesion" if is_lesion else mask.role


def listed_masks(folder: ImportFolder, exams: Iterable[ImportedExam]) -> list[Cells]:
    """`scan` and `role` are the user's to change. A role that differs from the proposal beside it is theirs."""
    path = folder.path / MASKS
    edited = {row["file"]: row for row in read_own(path, ("file", "scan", "role"))}
    rows = []
    for exam in exams:
        for mask in exam.masks:
            row = {"scan": mask.scan, "role": "", "file": mask.file} | edited.get(mask.file, {})
            role = row["role"].casefold()
            proposed = _proposed_role(mask, exam)
            row["role"] = proposed if role in ("", row.get("proposed")) else role
            row |= {"patient": exam.patient, "exam": exam.code}
            row |= {"proposed": proposed, "volume_ml": cell_text(mask.volume_ml)}
            for column, allowed in {"role": get_args(MaskRole), "scan": [scan.code for scan in exam.scans]}.items():
                if row[column] and row[column] not in allowed:
                    problem = f"The {column} of {mask.file} cannot be {row[column]!r:.40}."
                    raise InputError(problem, nearest_match(row[column], allowed), Cause.INVALID_SETTING, path)
            rows.append(row)
    return rows
