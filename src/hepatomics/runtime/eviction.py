"""What a cache holds, and keeping that within its limit. Only files that are named as entries are ever deleted."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hepatomics.runtime.files import replacing
from hepatomics.runtime.sharing import share

KEPT_DAYS = 90
DEFAULT_LIMIT_GB = 10.0
GB = 10**9
_DAY_SECONDS = 86_400
_LIMIT_FILE = "hepatomics-cache-limit-gb.txt"
_SHELF = re.compile(r"[0-9a-f]{2}")
_ENTRY = re.compile(r"(?P<draft>\.[0-9a-f]{12}-)?(?P<shelf>[0-9a-f]{2})[0-9a-f]{62}\.entry")


@dataclass(frozen=True)
class EntryFile:
    """A draft is being written, or was when its process was killed."""

    path: str
    size: int
    last_used: float
    is_draft: bool


def entry_files(folder: Path) -> list[EntryFile]:
    """Links are not followed."""
    files = []
    for shelf in _listing(folder):
        if not _SHELF.fullmatch(shelf.name) or not shelf.is_dir(follow_symlinks=False):
            continue
        for file in _listing(shelf):
            named = _ENTRY.fullmatch(file.name)
            if named and named["shelf"] == shelf.name and file.is_file(follow_symlinks=False):
                with suppress(OSError):
                    status = file.stat()
                    files.append(EntryFile(file.path, status.st_size, status.st_mtime, bool(named["draft"])))
    return files


def _listing(folder: os.PathLike[str]) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def limit_gb(folder: Path) -> float:
    """It is kept in the folder, so that all who share a cache keep to the same one."""
    with suppress(OSError, ValueError):
        if (limit := float((folder / _LIMIT_FILE).read_bytes())) >= 0:
            return limit
    return DEFAULT_LIMIT_GB


def set_limit(folder: Path, gigabytes: float) -> None:
    with replacing(folder / _LIMIT_FILE) as draft:
        draft.write_text(f"{gigabytes}\n", encoding="ascii")
        share(draft, folder)


def evict(folder: Path) -> None:
    """Delete what has long been unused, and then the least recently used until the rest is within the limit."""
    files = sorted(entry_files(folder), key=lambda file: file.last_used)
    excess = sum(file.size for file in files) - limit_gb(folder) * GB
    now = time.time()
    for file in files:
        days_unused = (now - file.last_used) / _DAY_SECONDS
        is_due = days_unused > 1 if file.is_draft else excess > 0 or days_unused > KEPT_DAYS
        if is_due and delete([file]):
            excess -= file.size


def delete(files: Iterable[EntryFile]) -> list[EntryFile]:
    """Gives those that are gone. The system may refuse a colleague's."""
    gone = []
    for file in files:
        with suppress(OSError):
            Path(file.path).unlink(missing_ok=True)
            gone.append(file)
    return gone
