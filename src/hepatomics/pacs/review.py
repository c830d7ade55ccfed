"""Looking over an import's phases and confirming them. Neither needs the export or the key."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.pacs.folder import ImportFolder
from hepatomics.pacs.series_table import BY_PROTOCOL, BY_USER, ListedScan, phase_named, phases_of_modality
from hepatomics.pacs.tables import ImportSummary, ImportTables
from hepatomics.pacs.vocabulary import Phase


@dataclass(frozen=True)
class ReviewedScan:
    """One that `is_single` was confirmed by itself. `version` changes with its files and its phase."""

    code: str
    patient: str
    exam: str
    phase: Phase
    is_confirmed: bool
    why: str
    warning: str
    thumbnail: Path
    proposed: Phase
    is_single: bool
    version: str


@dataclass(frozen=True)
class ProtocolGroup:
    """The scans that have one place in one protocol. Groups whose codes differ only at the end share the protocol."""

    code: str
    title: str
    modality: str
    scans: tuple[ReviewedScan, ...]

    @property
    def phase(self) -> Phase:
        """Unsure unless all agree, apart from those that were confirmed singly."""
        phases = {scan.phase for scan in self.scans if not scan.is_single} or {scan.phase for scan in self.scans}
        return phases.pop() if len(phases) == 1 else Phase.UNSURE

    @property
    def is_confirmed(self) -> bool:
        return all(scan.is_confirmed and scan.phase is not Phase.UNSURE for scan in self.scans)

    @property
    def is_unsure(self) -> bool:
        return not self.is_confirmed and Phase.UNSURE in (self.phase, *(scan.phase for scan in self.scans))

    @property
    def version(self) -> str:
        return _joined(scan.version for scan in self.scans)

    @property
    def choices(self) -> list[Phase]:
        return phases_of_modality(self.modality)


def protocol_groups(folder: Path) -> list[ProtocolGroup]:
    """The commonest protocol first, and its scans in their order."""
    place = ImportFolder(folder)
    place.require_import()
    members = defaultdict(list)
    for scan in ImportTables.read(place).scans:
        members[scan.record.protocol].append(scan)
    groups = [
        ProtocolGroup(code, _title(scans[0]), scans[0].record.modality, tuple(_reviewed(one, place) for one in scans))
        for code, scans in members.items()
    ]
    return sorted(groups, key=lambda group: (-len(group.scans), group.code.rpartition("-")[0], _place(group.code)))


def confirm_phase(
    folder: Path, phase: Phase | str, *, group: str | None = None, scans: Collection[str] = (), shown: str | None = None
) -> ImportSummary:
    """For a protocol's group, or for some scans, by their codes. A scan that was confirmed singly keeps its phase.

    `shown` is the `version` of the group or the scan that the user looked at.
    """
    place = ImportFolder(folder)
    place.require_import()
    with place.locked():
        tables = ImportTables.read(place)
        named = [scan for scan in tables.scans if scan.record.code in scans]
        members = [scan for scan in tables.scans if scan.record.protocol == group]
        if shown is not None and shown != _joined(map(_version, [*members, *named])):
            problem = "These scans have changed since you looked at them, so nothing was confirmed."
            raise InputError(problem, "Look at them again.", Cause.FILE_CHANGED)
        if len(named) < len(set(scans)) or (group and not members):
            raise InputError("The import has no such scan or protocol.", "See series.csv.", Cause.NOT_FOUND, folder)
        for scan in _settled_with_their_group(members, phase):
            scan.phase = phase_named(phase, scan.record.modality)
            scan.confirmed = BY_PROTOCOL
        for scan in named:
            scan.phase = phase_named(phase, scan.record.modality)
            scan.confirmed = BY_USER
        return tables.write()


def _settled_with_their_group(members: Sequence[ListedScan], phase: Phase | str) -> list[ListedScan]:
    """The user may overrule the group's usual proposal. A scan whose evidence differs from both is left as it is."""
    members = [scan for scan in members if scan.confirmed != BY_USER]
    if not members:
        return []
    chosen = phase_named(phase, members[0].record.modality)
    proposals = Counter[Phase](scan.record.proposed for scan in members if scan.record.proposed is not Phase.UNSURE)
    overruled = [usual for usual, count in proposals.most_common(1) if count > proposals[chosen]]
    return [scan for scan in members if scan.confirmed or scan.record.proposed in (Phase.UNSURE, chosen, *overruled)]


def _version(scan: ListedScan) -> str:
    return _digest(f"{scan.record.model_dump_json()} {scan.phase} {scan.confirmed}")


def _joined(versions: Iterable[str]) -> str:
    """One scan's version stands for itself."""
    ordered = sorted(versions)
    return ordered[0] if len(ordered) == 1 else _digest(" ".join(ordered))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _place(code: str) -> int:
    return int(code.rpartition("-")[2])


def _title(scan: ListedScan) -> str:
    record = scan.record
    parts = [f"{record.modality}, scan {_place(record.protocol)}", record.settings.get("model"), record.words]
    return ", ".join(filter(None, parts))


def _reviewed(scan: ListedScan, folder: ImportFolder) -> ReviewedScan:
    record = scan.record
    return ReviewedScan(
        code=record.code,
        patient=scan.patient,
        exam=scan.exam,
        phase=scan.phase,
        is_confirmed=bool(scan.confirmed),
        why=record.why,
        warning=record.warning,
        thumbnail=folder.thumbnail(record.code),
        proposed=record.proposed,
        is_single=scan.confirmed == BY_USER,
        version=_version(scan),
    )
