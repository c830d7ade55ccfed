"""`cache`: what the cache holds, its limit, and clearing it."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.runtime import eviction
from hepatomics.runtime.cache import Cache, cache_place
from hepatomics.wording import counted


def manage_cache(folder: Path | None, clear: bool = False, limit_gb: float | None = None) -> list[str]:
    """Lines that say what was done, and what the cache holds then."""
    folder = cache_place(folder)
    if folder.is_file():
        raise InputError("This is a file.", "Give the cache's folder.", Cause.CACHE, file=folder)
    if limit_gb is not None:
        if not 0 <= limit_gb < math.inf:
            remedy = "Give a number of gigabytes, such as 20."
            raise InputError(f"--limit-gb is {limit_gb:g}.", remedy, Cause.INVALID_SETTING)
        eviction.set_limit(Cache.open(folder).folder, limit_gb)
        eviction.evict(folder)
    cleared = list(_clear(folder)) if clear else []
    held = _amount(eviction.entry_files(folder))
    return [*cleared, f"The cache is {folder}", f"It holds {held}. Its limit is {eviction.limit_gb(folder):g} GB."]


def _clear(folder: Path) -> Iterator[str]:
    files = eviction.entry_files(folder)
    gone = eviction.delete(files)
    yield f"Deleted {_amount(gone)}."
    if refused := len(files) - len(gone):
        yield f"You may not delete the other {refused:,}. Ask their owner to."


def _amount(files: Sequence[eviction.EntryFile]) -> str:
    size = sum(file.size for file in files)
    spelt = f"{size / eviction.GB:.1f} GB" if size >= eviction.GB else f"{size / 10**6:.1f} MB"
    return f"{counted(len(files), 'entry', 'entries')} ({spelt})"
