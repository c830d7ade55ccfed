"""Which of an examination's scans and masks stand for a phase."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from hepatomics.pacs.records import Cells
from hepatomics.pacs.series_table import ListedScan
from hepatomics.pacs.vocabulary import Phase

# A blank would pass for "there is none".
SEVERAL_MASKS = "choose in masks.csv"


class Holdings:
    """The imported scans and masks, by examination."""

    def __init__(self, scans: Iterable[ListedScan], masks: Iterable[Cells]) -> None:
        self._scans: dict[tuple[str, str], list[ListedScan]] = defaultdict(list)
        self._masks: dict[tuple[str, str], list[str]] = defaultdict(list)
        for scan in scans:
            if scan.phase is not Phase.OTHER:
                self._scans[scan.exam, scan.record.modality].append(scan)
        for mask in masks:
            self._masks[mask["scan"], mask["role"]].append(mask["file"])

    def scans(self, exam: str, modality: str) -> list[ListedScan]:
        return self._scans.get((exam, modality), [])

    def scan_of(self, exam: str, modality: str, phase: Phase) -> ListedScan | None:
        """None also if several are equally good."""
        fitting = [scan for scan in self.scans(exam, modality) if scan.phase is phase]
        best = max(map(self._rank, fitting), default=None)
        chosen = [scan for scan in fitting if self._rank(scan) == best]
        return chosen[0] if len(chosen) == 1 else None

    def is_in_doubt(self, exam: str, modality: str, phase: Phase) -> bool:
        return any(scan.phase in (phase, Phase.UNSURE) for scan in self.scans(exam, modality))

    def mask_of(self, scans: Sequence[ListedScan], role: str) -> str:
        """From the first of the scans that has one."""
        files = next(filter(None, (self._masks.get((scan.record.code, role)) for scan in scans)), [""])
        return files[0] if len(files) == 1 else SEVERAL_MASKS

    def _rank(self, scan: ListedScan) -> tuple[float, ...]:
        record = scan.record
        has_lesion = (record.code, "lesion") in self._masks
        return bool(scan.confirmed), has_lesion, record.plane == "axial", record.b_value or 0
