"""Cells to the paths that they mean."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

Listing = dict[str, list[Path]]
_MOST_PIECES = 15


def resolve_paths(cells: Iterable[str], folder: Path) -> tuple[Path | None, ...]:
    """None for a blank cell. A sheet made on Windows or macOS may differ from the disk in letter case or accents."""
    listed = cache(_listing)
    paths = (_as_written(cell, folder) for cell in cells)
    return tuple(path and (_respelt(path, listed) or path) for path in paths)


def resolve_path_lists(cells: Sequence[str], folder: Path) -> tuple[tuple[Path, ...], ...]:
    """A cell may name several files, with & or ; between them. A file that has such a mark in its name comes first."""
    listed = cache(_listing)

    def found(text: str) -> Path | None:
        path = _as_written(text, folder)
        return path and _respelt(path, listed)

    def paths_in(cell: str) -> Iterator[Path]:
        # Names stand at the even places, and the marks between them.
        pieces = re.split("([&;])", cell)
        while pieces:
            longest_first = range(min(len(pieces), _MOST_PIECES), 0, -2)
            end = next((end for end in longest_first if found("".join(pieces[:end]))), 1)
            text = "".join(pieces[:end])
            if path := found(text) or _as_written(text, folder):
                yield path
            pieces = pieces[end + 1 :]

    return tuple(tuple(dict.fromkeys(paths_in(cell))) for cell in cells)


def _as_written(cell: str, folder: Path) -> Path | None:
    text = cell.strip('"“”„ \t')
    if len(text) > 1 and text[0] in "'‘" and text[-1] in "'’":
        text = text[1:-1].strip()
    # pathlib would raise on a name such as ~scan.
    return folder / os.path.expanduser(text.replace("\\", "/").replace("\0", "")) if text else None  # noqa: PTH111


def _respelt(path: Path, listed: Callable[[Path], Listing]) -> Path | None:
    if os.path.exists(path):  # noqa: PTH110  (pathlib raises on a name that is too long)
        return path
    if path.parent == path or len(path.parts) > 100 or (parent := _respelt(path.parent, listed)) is None:
        return None
    matches = listed(parent).get(_plain(path.name), [])
    if parent / path.name in matches:
        return parent / path.name
    return matches[0] if len(matches) == 1 else None


def _listing(folder: Path) -> Listing:
    listing: Listing = {}
    try:
        for entry in folder.iterdir():
            listing.setdefault(_plain(entry.name), []).append(entry)
    except (OSError, ValueError):
        return {}
    return listing


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\xa0", " ").casefold()
