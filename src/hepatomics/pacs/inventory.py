"""One pass over the headers of an export, which sorts its files into series."""

import hashlib
import math
import pickle
import re
import zlib
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from pydicom.dataset import Dataset

from hepatomics.errors import InputError, collecting_notes
from hepatomics.pacs.export import ExportFile, ZipMember, close_archives, list_export
from hepatomics.pacs.people import Person
from hepatomics.readers.dicom.frames import Frame, frames_of
from hepatomics.readers.dicom.headers import SEGMENTATIONS, headers_in, number, parsing, read_dataset, value_of
from hepatomics.readers.stored import decoding
from hepatomics.runtime.session import Session
from hepatomics.runtime.workers import LocalWorkers

SCANNED = ("CT", "MR")
_FILES_A_TASK = 500
_FILES_WORTH_WORKERS = 3000
_SALVAGED_BYTES = 2**16
_SERIES_UID = re.compile(rb"\x20\x00\x0e\x00.{4}([\d.]{3,64})", re.DOTALL)
_DATES = ("StudyDate", "SeriesDate", "AcquisitionDate", "ContentDate")


@dataclass(frozen=True, repr=False, order=True)
class Visit:
    """An examination, as its headers name it. `date` is DICOM's, or blank."""

    person: Person
    study_uid: str
    date: str
    accession: str


@dataclass(frozen=True, repr=False)
class Slice:
    frame: Frame
    instance_uid: str


@dataclass(repr=False)
class SeriesFiles:
    """The slices stay packed until their examination's turn, so that a large export fits into memory."""

    visit: Visit
    uid: str
    modality: str
    number: int | None
    count: int = 0
    voxels: int = 0
    checksum: int = 0
    instances: list[int] = field(default_factory=list)
    packed: list[bytes] = field(default_factory=list)
    segmentations: list[ExportFile] = field(default_factory=list)
    folders: dict[Hashable, set[str]] = field(default_factory=dict)
    """Where its files lie, with the patterns of their names."""
    has_lost_files: bool = False
    may_have_lost_files: bool = False

    def slices(self) -> list[Slice]:
        return [one for packed in self.packed for one in pickle.loads(zlib.decompress(packed))]

    def extend(self, other: "SeriesFiles") -> None:
        self.count += other.count
        self.voxels += other.voxels
        self.checksum += other.checksum
        self.instances += other.instances
        self.packed += other.packed
        self.segmentations += other.segmentations
        for folder, patterns in other.folders.items():
            self.folders.setdefault(folder, set()).update(patterns)


@dataclass(frozen=True, repr=False)
class UnreadFile:
    """`series_uids` are those that its bytes still show. One that `is_slice` is empty or starts as DICOM does."""

    folder: Hashable
    pattern: str
    series_uids: tuple[str, ...]
    is_slice: bool


@dataclass(repr=False)
class Inventory:
    series: dict[Hashable, SeriesFiles] = field(default_factory=dict)
    unread: list[UnreadFile] = field(default_factory=list)
    listed: Counter[str] = field(default_factory=Counter)
    """By series, how many images a DICOMDIR promises."""
    unopened: int = 0


def take_inventory(export: Path, session: Session) -> Inventory:
    listing = list_export(export)
    files = listing.files
    tasks = [files[start : start + _FILES_A_TASK] for start in range(0, len(files), _FILES_A_TASK)]
    whole = Inventory(unopened=listing.unopened)
    session = session if len(files) >= _FILES_WORTH_WORKERS else without_workers(session)
    for part in session.map("Reading headers", _inventory_of, tasks, local=True):
        for key, series in part.series.items():
            if whole.series.setdefault(key, series) is not series:
                whole.series[key].extend(series)
        whole.unread += part.unread
        whole.listed |= part.listed
    return whole


def without_workers(session: Session) -> Session:
    """Each worker takes a second or more to start, which little work does not win back."""
    return replace(session, workers=LocalWorkers(1))


def as_path(file: ExportFile) -> Path:
    return cast(Path, file)


def text_of(header: Dataset, keyword: str) -> str:
    return str(value_of(header, keyword) or "").strip()


def _inventory_of(files: Sequence[ExportFile]) -> Inventory:
    inventory = Inventory()
    slices: dict[Hashable, list[Slice]] = {}
    with collecting_notes():
        for file in files:
            if file.name.upper() == "DICOMDIR":
                inventory.listed |= Counter(_listed_series(file))
                continue
            try:
                header = next((header for _, header in headers_in(as_path(file))), None)
                if header is not None:
                    with parsing():
                        _enter(file, header, inventory, slices)
            except InputError:
                inventory.unread.append(_unread(file, is_dicom=True))
            else:
                if header is None:
                    inventory.unread.append(_unread(file, is_dicom=False))
    for key, own in slices.items():
        inventory.series[key].packed.append(zlib.compress(pickle.dumps(own), 1))
    close_archives()
    return inventory


def _enter(file: ExportFile, header: Dataset, inventory: Inventory, slices: dict[Hashable, list[Slice]]) -> None:
    modality = text_of(header, "Modality")
    frames = frames_of(as_path(file), header) if modality in SCANNED and "Rows" in header else []
    keywords = ("PatientID", "IssuerOfPatientID", "PatientName", "PatientBirthDate", "PatientSex")
    person = Person(*(text_of(header, keyword) for keyword in keywords))
    date = next(filter(None, (re.sub(r"\D", "", text_of(header, keyword)) for keyword in _DATES)), "")
    accession = text_of(header, "AccessionNumber")
    visit = Visit(person, text_of(header, "StudyInstanceUID") or f"{date}|{accession}", date, accession)
    uid = text_of(header, "SeriesInstanceUID")
    instance_uid = text_of(header, "SOPInstanceUID")
    series_number = number(header, "SeriesNumber")
    key = (visit, uid, modality, series_number)
    if key not in inventory.series:
        inventory.series[key] = SeriesFiles(visit, uid, modality, None if series_number is None else int(series_number))
    series = inventory.series[key]
    series.count += 1
    series.checksum += int.from_bytes(hashlib.sha256(f"{uid} {instance_uid}".encode(errors="replace")).digest()[:8])
    series.folders.setdefault(file.parent, set()).add(_pattern(file))
    if modality in SEGMENTATIONS:
        series.segmentations.append(file)
    if frames:
        series.voxels += len(frames) * math.prod(frames[0].shape)
        series.instances.append(frames[0].instance)
        slices.setdefault(key, []).extend(Slice(frame, instance_uid) for frame in frames)


def _pattern(file: ExportFile) -> str:
    """What the names of a series' files have in common."""
    return re.sub(r"[\da-f.-]{8,}\b|\d+", "#", file.name.lower())


def _unread(file: ExportFile, is_dicom: bool) -> UnreadFile:
    start = b""
    with suppress(InputError), decoding(), file.stream() if isinstance(file, ZipMember) else file.open("rb") as stream:
        start = stream.read(_SALVAGED_BYTES)
    uids = tuple(uid.decode() for uid in _SERIES_UID.findall(start))
    is_slice = is_dicom or file.name.lower().endswith((".dcm", ".ima")) or not start.strip(b"\0")
    return UnreadFile(file.parent, _pattern(file), uids, is_slice)


def _listed_series(dicomdir: ExportFile) -> Iterator[str]:
    """A series for each image. The files themselves are found by walking, as the index is often out of date."""
    uids = []
    with suppress(InputError), parsing():
        series = ""
        for record in read_dataset(as_path(dicomdir)).get("DirectoryRecordSequence", ()):
            if record.get("DirectoryRecordType") == "SERIES":
                series = text_of(record, "SeriesInstanceUID")
            elif record.get("DirectoryRecordType") == "IMAGE":
                uids.append(series)
    return iter(uids)
