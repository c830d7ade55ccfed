"""One examination to its scans, masks and proposed phases. It is the unit of work and of resuming."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from hepatomics.causes import Cause
from hepatomics.errors import InputError, collecting_notes
from hepatomics.pacs import sorting
from hepatomics.pacs.candidates import Candidate, attach, by_number, candidates_in
from hepatomics.pacs.ct_phases import propose_ct_phases
from hepatomics.pacs.exam_writer import ExamWriter
from hepatomics.pacs.export import close_archives
from hepatomics.pacs.folder import ImportFolder
from hepatomics.pacs.harmless import shown_number
from hepatomics.pacs.inventory import SeriesFiles
from hepatomics.pacs.key import fingerprint
from hepatomics.pacs.mr_phases import propose_mr_phases
from hepatomics.pacs.people import words_of
from hepatomics.pacs.records import ImportedExam, SetAside
from hepatomics.pacs.segmentations import SegmentationFile
from hepatomics.readers.stored import damaged

_PROPOSERS = {"CT": propose_ct_phases, "MR": propose_mr_phases}


@dataclass(repr=False)
class ExamJob:
    patient: str
    code: str
    folder: ImportFolder
    secret: str
    series: list[SeriesFiles] = field(default_factory=list)
    segmentations: list[tuple[SeriesFiles, SegmentationFile | None]] = field(default_factory=list)
    """None stands for a file that cannot be read."""

    @property
    def source(self) -> str:
        parts = [*self.series, *(series for series, _ in self.segmentations)]
        marks = sorted((one.checksum, one.count, one.has_lost_files, one.may_have_lost_files) for one in parts)
        return fingerprint(self.secret, marks)

    def is_done(self) -> bool:
        """One with a fault is tried again, since the file may have been copied anew."""
        exam = self.folder.exam(self.code)
        if exam is None or exam.source != self.source or any(one.is_fault for one in exam.set_aside):
            return False
        files = [*(scan.file for scan in exam.scans), *(mask.file for mask in exam.masks)]
        return all((self.folder.path / file).is_file() for file in files)

    def run(self) -> None:
        exam = self.folder.exam(self.code) or ImportedExam(patient=self.patient, code=self.code)
        parts = [*self.series, *(series for series, _ in self.segmentations)]
        seen = {self._anchor(series.modality, series.number) for series in parts}
        exam.set_aside = [one for one in exam.set_aside if one.anchor not in seen]
        writer = ExamWriter(exam, self.folder, self.secret, self._private_words())
        with collecting_notes():
            candidates = list(self._candidates(exam))
            self._attach_segmentations(exam, candidates)
            for candidate in self._best_first(exam, candidates, writer):
                self._write(exam, candidate, writer)
        close_archives()
        self._propose(writer)
        exam.source = self.source
        self.folder.save_exam(exam)

    def _candidates(self, exam: ImportedExam) -> Iterator[Candidate]:
        for group in by_number(self.series):
            first = group[0]
            files = sum(series.count for series in group)
            if not any(series.packed for series in group):
                self._set_aside(exam, first.modality, first.number, files, sorting.reason_of_modality(first.modality))
                continue
            with self._listing_faults(exam, first.modality, first.number, files):
                yield from candidates_in(group)

    def _attach_segmentations(self, exam: ImportedExam, candidates: Sequence[Candidate]) -> None:
        for series, segmentation in self.segmentations:
            with self._listing_faults(exam, series.modality, series.number, 1, "a segmentation"):
                if segmentation is None:
                    raise damaged()
                attach(segmentation, candidates)

    def _best_first(self, exam: ImportedExam, candidates: Sequence[Candidate], writer: ExamWriter) -> list[Candidate]:
        wanted = []
        for one in candidates:
            has_mask = any(is_sure for _, is_sure in one.segmentations)
            if reason := sorting.reason_to_set_aside(one.stack, one.header, has_mask):
                self._set_aside(exam, *self._place(one), reason)
                self._lose_masks(exam, one)
            else:
                wanted.append(one)
        wanted.sort(key=lambda one: sorting.preference(one.stack, one.header))
        wanted.sort(key=lambda one: (writer.earlier(one) is None, not one.segmentations))
        writer.reserve_codes(sorted(wanted, key=lambda one: one.header.order))
        return wanted

    def _write(self, exam: ImportedExam, candidate: Candidate, writer: ExamWriter) -> None:
        image = None
        with self._listing_faults(exam, *self._place(candidate)):
            if candidate.has_lost_files:
                raise damaged()
            image = writer.write_scan(candidate)
            if image is None:
                self._set_aside(exam, *self._place(candidate), "a duplicate reconstruction")
        if image is None:
            self._lose_masks(exam, candidate)
            return
        for segmentation, is_sure in candidate.segmentations:
            with self._listing_faults(exam, *self._place(candidate)[:2], 1, "a segmentation"):
                writer.write_masks(candidate, image, segmentation, is_sure)

    def _lose_masks(self, exam: ImportedExam, candidate: Candidate) -> None:
        if count := len(candidate.segmentations):
            self._set_aside(exam, *self._place(candidate)[:2], count, "a segmentation of a scan that was set aside")

    def _propose(self, writer: ExamWriter) -> None:
        for modality, propose in _PROPOSERS.items():
            kept = [one for one in writer.kept if one.scan.modality == modality]
            kept.sort(key=lambda one: one.evidence.header.order)
            outline = [one.outline for one in kept]
            for place, (one, proposal) in enumerate(zip(kept, propose([one.evidence for one in kept]), strict=True)):
                # A later export may hold only a part of the examination, and so less evidence.
                if not one.scan.protocol or len(writer.kept) == len(writer.exam.scans):
                    one.scan.proposed = proposal.phase
                    one.scan.why = proposal.why
                    one.scan.protocol = f"{modality}-{fingerprint(self.secret, outline)[:6]}-{place + 1}"

    @contextmanager
    def _listing_faults(
        self, exam: ImportedExam, modality: str, number: int | None, files: int, what: str = "a scan"
    ) -> Iterator[None]:
        """Only the cause is kept, since a reader's message may name a file."""
        try:
            yield
        except InputError as error:
            if error.cause is Cause.CANNOT_WRITE:
                raise
            self._set_aside(exam, modality, number, files, f"{what} that cannot be read ({error.cause})", is_fault=True)

    def _set_aside(
        self, exam: ImportedExam, modality: str, number: int | None, files: int, reason: str, is_fault: bool = False
    ) -> None:
        anchor = self._anchor(modality, number)
        if same := next((one for one in exam.set_aside if (one.anchor, one.reason) == (anchor, reason)), None):
            same.files += files
            return
        shown = shown_number(number, self._private_words())
        exam.set_aside.append(SetAside(anchor=anchor, series=shown, files=files, reason=reason, is_fault=is_fault))

    def _place(self, candidate: Candidate) -> tuple[str, int | None, int]:
        first = candidate.stack.frames[0]
        number = candidate.header.series if "series" in first.traits else None
        return first.modality, number, len({frame.file for frame in candidate.stack.frames})

    def _anchor(self, modality: str, number: int | None) -> str:
        return fingerprint(self.secret, self.code, modality, number)

    def _private_words(self) -> frozenset[str]:
        visits = {series.visit for series in self.series}
        texts = (f"{visit.person.name} {visit.person.number} {visit.accession} {visit.date[:4]}" for visit in visits)
        return frozenset(words_of(" ".join(texts)))
