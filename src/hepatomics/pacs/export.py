"""The files of an export, also those within zips. Nothing is unpacked under a name, and nothing is changed."""

import io
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO

from hepatomics.errors import InputError
from hepatomics.readers.stored import damaged, decoding

_CLUTTER = {".ds_store", "thumbs.db", "desktop.ini", "__macosx"}
_DEEPEST_ZIP = 4
_MAX_MEMBER_BYTES = 2**31
_MAX_INNER_ZIP_BYTES = 2**35


@dataclass(frozen=True, repr=False)
class ZipMember:
    """Stands in for a path, as far as the readers use one. `position` is in the archive's list, as names may repeat."""

    archive: "ExportFile"
    position: int
    inner_path: str

    @property
    def name(self) -> str:
        return self.inner_path.rpartition("/")[2]

    @property
    def parent(self) -> tuple["ExportFile", str]:
        return self.archive, self.inner_path.rpartition("/")[0]

    def is_dir(self) -> bool:
        return False

    def stream(self, limit: int = _MAX_MEMBER_BYTES) -> IO[bytes]:
        archive = _opened(self.archive)
        entry = archive.infolist()[self.position]
        if entry.file_size > limit:
            raise damaged("It is too large to be read within a zip.")
        return archive.open(entry)

    def read_bytes(self) -> bytes:
        return _content(self)

    def open(self, mode: str = "rb") -> IO[bytes]:
        return io.BytesIO(self.read_bytes())


ExportFile = Path | ZipMember


@dataclass
class ExportListing:
    files: list[ExportFile]
    unopened: int = 0
    """Zips and folders that could not be opened."""


def list_export(folder: Path) -> ExportListing:
    """`folder` may also be one zip or one file."""
    listing = ExportListing([])
    for path in _walk(folder, listing) if folder.is_dir() else [folder]:
        _add(path, listing, depth=0)
    return listing


def close_archives() -> None:
    _opened.cache_clear()
    _content.cache_clear()


def _walk(folder: Path, listing: ExportListing) -> Iterator[Path]:
    def count_failure(_: OSError) -> None:
        listing.unopened += 1

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=count_failure, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _is_clutter(name))
        paths = (Path(parent, name) for name in sorted(names) if not _is_clutter(name))
        yield from filter(Path.is_file, paths)


def _is_clutter(name: str) -> bool:
    return name.startswith(("._", ".hepatomics")) or name.lower() in _CLUTTER


def _add(file: ExportFile, listing: ExportListing, depth: int) -> None:
    if not file.name.lower().endswith(".zip"):
        listing.files.append(file)
        return
    try:
        if depth >= _DEEPEST_ZIP:
            raise damaged()
        with decoding():
            entries = _opened(file).infolist()
    except InputError:
        listing.unopened += 1
        return
    for position, entry in enumerate(entries):
        inner_path = entry.filename.replace("\\", "/")
        if not entry.is_dir() and not any(map(_is_clutter, inner_path.split("/"))):
            _add(ZipMember(file, position, inner_path), listing, depth + 1)


@lru_cache(maxsize=8)
def _opened(file: ExportFile) -> zipfile.ZipFile:
    if isinstance(file, Path):
        return zipfile.ZipFile(file)
    # Seeking within compressed data starts anew each time. The system deletes this file even if we are killed.
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    with file.stream(_MAX_INNER_ZIP_BYTES) as stream:
        shutil.copyfileobj(stream, copy)
    return zipfile.ZipFile(copy)


@lru_cache(maxsize=1)
def _content(member: ZipMember) -> bytes:
    with member.stream() as stream:
        return stream.read()
