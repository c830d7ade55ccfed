"""Input files known by their content, so that the cache follows a case that is moved or renamed."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from hepatomics.causes import Cause
from hepatomics.errors import InputError, Note, collecting_notes
from hepatomics.readers import source_files
from hepatomics.runtime.files import digest

Value = TypeVar("Value")


@dataclass(frozen=True)
class Contents:
    """The digests of some inputs, and a way to tell that they were not touched since."""

    digests: Mapping[Path, str]
    stamps: Mapping[Path, list[tuple[Path, int, int]]]

    @classmethod
    def of(cls, paths: Iterable[Path]) -> "Contents":
        stamps = {}
        digests = {}
        for path in paths:
            try:
                stamps[path] = _stamps(path)
                files = [(_name_within(path, file), digest(file)) for file, *_ in stamps[path]]
            except OSError as error:
                remedy = "Check that you may read it."
                raise InputError(f"{error.strerror}.", remedy, Cause.UNREADABLE_FILE, file=path) from None
            digests[path] = hashlib.sha256(json.dumps(files).encode()).hexdigest()
        return cls(digests, stamps)

    def read(self, work: Callable[[], Value]) -> tuple[Value, list[Note]]:
        """What `work` makes of the files, and its notes. Both may be stored under the digests."""
        with collecting_notes() as notes:
            value = work()
        for path, stamps in self.stamps.items():
            if _stamps(path) != stamps:
                raise InputError("The file changed while it was read.", "Run again.", Cause.FILE_CHANGED, file=path)
        return value, notes


def _name_within(path: Path, file: Path) -> str:
    """In a folder of masks, the names of the files and folders say which organ is which."""
    return file.relative_to(path).as_posix() if path.is_dir() else ""


def _stamps(path: Path) -> list[tuple[Path, int, int]]:
    return [(file, (status := file.stat()).st_size, status.st_mtime_ns) for file in source_files(path)]
