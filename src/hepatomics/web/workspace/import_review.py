"""What an import holds and lacks, arranged for looking over, and the way from it into a study."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from hepatomics.causes import Cause
from hepatomics.cohort.imported import WHY_NO_SCAN
from hepatomics.errors import InputError
from hepatomics.pacs.cohort_table import DEPARTED, column_of
from hepatomics.pacs.folder import COHORT, LEFT_OUT, MASKS, ImportFolder
from hepatomics.pacs.inventory import SCANNED
from hepatomics.pacs.recipe_sheet import scans_needed
from hepatomics.pacs.records import Cells
from hepatomics.pacs.review import ProtocolGroup, ReviewedScan, protocol_groups
from hepatomics.pacs.selection import SEVERAL_MASKS
from hepatomics.pacs.sheets import read_own
from hepatomics.pacs.tables import UNLISTED
from hepatomics.pacs.vocabulary import Phase
from hepatomics.study.loading import load_study
from hepatomics.web.workspace.editing import edit_study
from hepatomics.web.workspace.imports import AppImport
from hepatomics.web.workspace.studies import StudyFolder, create_study, recipes

_EXAMPLES = 4
_OMISSIONS = (
    "Patients without scans",
    "Scans without a patient in your list",
    "Missing phases",
    "Still to choose",
    "Set aside",
)
_TO_CHOOSE = (Cause.UNSURE_PHASE, Cause.SEVERAL_SERIES)
_SCANS = {
    column_of(modality, phase): f"{phase} {'MRI' if modality == 'MR' else modality}"
    for phase in (Phase.PORTAL, Phase.ARTERIAL, *Phase)
    for modality in SCANNED
}
"""What each of the cohort's columns of scans is called, the most useful first."""


@dataclass(frozen=True)
class ShownGroup:
    group: ProtocolGroup
    protocol: int

    @property
    def title(self) -> str:
        return f"Protocol {self.protocol}: {self.group.title}"

    @property
    def tally(self) -> str:
        counts = Counter(scan.phase for scan in self.group.scans)
        return ", ".join(f"{count} {phase}" for phase, count in counts.most_common())

    @property
    def scans(self) -> list[ReviewedScan]:
        """One of each phase comes first, so that a few pictures show any disagreement."""
        ordered = sorted(self.group.scans, key=lambda scan: (scan.phase is not Phase.UNSURE, not scan.warning))
        firsts = {scan.phase: scan for scan in reversed(ordered)}
        return sorted(ordered, key=lambda scan: firsts[scan.phase] is not scan)

    @property
    def examples(self) -> list[ReviewedScan]:
        return self.scans[: max(_EXAMPLES, len({scan.phase for scan in self.group.scans}))]


@dataclass(frozen=True)
class StudyStart:
    """`ready` counts the patients who have the scans, and `masked` those who also have a lesion's mask on them."""

    recipe: str
    title: str
    scans: str
    ready: int
    masked: int
    needs_liver: bool


@dataclass(frozen=True)
class ImportReview:
    place: AppImport
    groups: list[ShownGroup]
    cohort: list[Cells]
    left_out: list[Cells]
    unwritten: list[str]
    """The patients of an export that was given up halfway."""

    @classmethod
    def of(cls, place: AppImport) -> "ImportReview | None":
        """None while scans are still to be written, since their patients would pass for patients without scans."""
        job = place.job
        folder = ImportFolder(place.confined())
        if place.is_running or not (folder.path / COHORT).exists():
            return None
        written = {exam.code for exam in folder.exams()}
        awaited = [entry for entry in folder.state().entries if not written.issuperset(entry.candidates)]
        if awaited and not (job and job.state == "done"):
            return None
        groups = protocol_groups(folder.path)
        protocols: dict[str, int] = {}
        shown = [
            ShownGroup(one, protocols.setdefault(one.code.rpartition("-")[0], len(protocols) + 1)) for one in groups
        ]
        shown.sort(key=lambda one: (not one.group.is_unsure, one.group.is_confirmed))
        cohort = read_own(folder.path / COHORT, ("patient",))
        cohort = [row for row in cohort if row.get(WHY_NO_SCAN) != DEPARTED]
        left_out = read_own(folder.path / LEFT_OUT, ("patient", "exam", "series", "reason"))
        unwritten = {entry.patient for entry in awaited if written.isdisjoint(entry.candidates)}
        return cls(place, shown, cohort, left_out, sorted(unwritten))

    @property
    def scans(self) -> list[ReviewedScan]:
        return [scan for one in self.groups for scan in one.group.scans]

    @property
    def patients(self) -> int:
        return len({scan.patient for scan in self.scans})

    @property
    def unsure(self) -> int:
        return sum(scan.phase is Phase.UNSURE for scan in self.scans)

    @property
    def without_masks(self) -> int:
        """Patients with a scan to use, and no lesion's mask on any."""
        masked = self._masked(list(_SCANS))
        return len({row["patient"] for row in self.cohort if any(map(row.get, _SCANS))} - masked)

    @property
    def with_several_masks(self) -> int:
        return len({row["patient"] for row in self.cohort if SEVERAL_MASKS in row.values()})

    def omissions(self) -> dict[str, dict[str, list[str]]]:
        """Under each heading, whom or what each reason concerns."""
        found = [defaultdict[str, list[str]](list) for _ in _OMISSIONS]
        without_scans, unlisted, missing, to_choose, set_aside = found
        for row in self.left_out:
            reason = row["reason"]
            if reason.startswith(_TO_CHOOSE):
                # This page has the controls for it.
                reason = reason.partition(";")[0]
            if reason == UNLISTED:
                unlisted["not imported"].append(row["patient"])
            elif reason.startswith(Cause.MISSING_PHASE):
                missing[reason.partition(": ")[2]].append(row["exam"] or row["patient"])
            elif not row["series"] and (reason.startswith(_TO_CHOOSE) or reason.endswith(MASKS)):
                to_choose[reason].append(row["exam"] or row["patient"])
            elif row["exam"]:
                set_aside[reason].append(f"{row['exam']} (series {row['series']})" if row["series"] else row["exam"])
            elif row["patient"]:
                without_scans[reason].append(row["patient"])
            else:
                set_aside[reason].append(f"files: {row['files']}" if row.get("files") else "")
        return dict(zip(_OMISSIONS, found, strict=True))

    def starts(self) -> list[StudyStart]:
        """The sheet alone, and each recipe that takes CT or MRI."""
        starts = [self._start("", "Just my sheet", [column]) for column in self._commonest_scan()]
        return starts + [self._start(name, recipes()[name][0], columns) for name, columns in _scans_by_recipe().items()]

    def start_study(self, recipe: str) -> StudyFolder:
        folders = self.place.folders
        if not any(start.recipe == recipe and start.ready for start in self.starts()):
            raise InputError("No patient has the scans for this study.", "Confirm their phases, or choose another.")
        if recipe:
            return create_study(folders, "", recipe, "", folders.shown(self.place.path))
        study = create_study(folders, f"Study of import {self.place.name}", "", folders.shown(self.place.path / COHORT))
        (column,) = self._commonest_scan()
        # Its name tells no phase, since the user may choose another column.
        edit_study(study.file, {("images", "scan"): {"image": column, "mask": f"{column}_mask"}}, folders)
        return study

    def _commonest_scan(self) -> list[str]:
        """Of those with the most masks. Empty if no phase is known yet."""
        counts = {column: (len(self._masked([column])), len(self._having([column]))) for column in _SCANS}
        best = max(counts, key=counts.__getitem__)
        return [best] if any(counts[best]) else []

    def _start(self, recipe: str, title: str, columns: list[str]) -> StudyStart:
        ready = self._having(columns)
        scans = ", ".join(dict.fromkeys(_SCANS[column] for column in columns))
        return StudyStart(recipe, title, scans, len(ready), len(ready & self._masked(columns)), _needs_liver(recipe))

    def _having(self, columns: list[str]) -> set[str]:
        return {row["patient"] for row in self.cohort if all(map(row.get, columns))}

    def _masked(self, columns: list[str]) -> set[str]:
        return set().union(*(self._having([f"{column}_mask"]) for column in columns))


@cache
def _needs_liver(recipe: str) -> bool:
    study = load_study({"recipe": recipe} if recipe else {})
    return bool(study.followup) or any(source.organ for source in study.images.values())


@cache
def _scans_by_recipe() -> dict[str, list[str]]:
    needed = {}
    for name in recipes():
        with suppress(InputError):
            if columns := scans_needed(load_study({"recipe": name})):
                needed[name] = columns
    return needed
