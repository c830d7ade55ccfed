"""What was computed before, found again by content. Entries are written whole, so runs can share one cache."""

import hashlib
import json
import os
import time
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_cache_path

from hepatomics.code_version import code_version
from hepatomics.errors import InputError
from hepatomics.runtime.entries import as_entry, from_entry
from hepatomics.runtime.files import replacing, writing_to

KEPT_DAYS = 90
_SUFFIX = ".entry"
# All that reading raises on an entry that is absent, or that a power cut damaged: its checksums then fail.
_UNUSABLE = (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile)

Value = TypeVar("Value")


def key_of(module: str, *parts: object) -> str:
    """For what the code in `module` computes from `parts`. An edit to code that it does not import keeps the key."""
    return hashlib.sha256(json.dumps([_libraries(), code_version(module), parts]).encode()).hexdigest()


@cache
def _libraries() -> list[str]:
    return [metadata.version(name) for name in ("numpy", "scipy", "simpleitk")]


@dataclass(frozen=True)
class Cache:
    folder: Path

    @classmethod
    def open(cls, folder: Path | None = None) -> "Cache":
        """In `folder`, else in HEPATOMICS_CACHE, else among the user's caches. Entries long unused are deleted."""
        folder = Path(folder or os.environ.get("HEPATOMICS_CACHE") or user_cache_path("hepatomics")).absolute()
        with writing_to(folder):
            # It holds patients' features and small pictures.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        oldest = time.time() - KEPT_DAYS * 86_400
        for path in folder.glob(f"??/*{'[0-9a-f]' * 64}{_SUFFIX}"):
            with suppress(OSError):
                if path.stat().st_mtime < oldest:
                    path.unlink()
        return cls(folder)

    def load_or_compute(
        self, keys: Mapping[str, str], compute: Callable[[list[str]], Mapping[str, Value]]
    ) -> dict[str, Value]:
        """By name, the value for each key. `compute` gets the names that the cache lacks, so they can share work."""
        values = {}
        for name, key in keys.items():
            with suppress(*_UNUSABLE):
                values[name] = self._load(key)
        if missing := [name for name in keys if name not in values]:
            computed = compute(missing)
            for name in missing:
                values[name] = computed[name]
                self._save(keys[name], computed[name])
        return values

    def value(self, key: str, compute: Callable[[], Value]) -> Value:
        return self.load_or_compute({key: key}, lambda _: {key: compute()})[key]

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}{_SUFFIX}"

    def _load(self, key: str) -> Any:
        value = from_entry(self._path(key).read_bytes())
        os.utime(self._path(key))
        return value

    def _save(self, key: str, value: object) -> None:
        content = as_entry(value)
        try:
            with replacing(self._path(key)) as draft:
                draft.write_bytes(content)
        except InputError:
            # Windows cannot replace the entry while another process, which computed the same, has it open.
            if not self._path(key).is_file():
                raise
