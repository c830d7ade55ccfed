"""Files that the browser sends. Each batch gets a folder of its own, and nothing is ever overwritten."""

import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.cohort.paths import COPY_MARK
from hepatomics.errors import InputError
from hepatomics.runtime.files import move, writing_to
from hepatomics.web.workspace.folders import Folders, not_found
from hepatomics.web.workspace.numbering import Numbering
from hepatomics.web.workspace.studies import UPLOADS

MAX_FILE_BYTES = 2 * 2**30
MIN_FREE_BYTES = 2**30
_MOST_LEVELS = 40
_MOST_NAME_BYTES = 255
_UNFINISHED = ".unfinished"
_ODD_ON_WINDOWS = re.compile(r'[\0-\x1f\\:*?"<>|]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE)


def begin(folders: Folders) -> Path:
    batch = Numbering(folders, Path(UPLOADS)).new_folder()
    with writing_to(batch):
        (batch / _UNFINISHED).touch()
        (batch / COPY_MARK).touch()
    return batch


def finish(folders: Folders, batch: int) -> None:
    folder = _unfinished(folders, batch)
    with writing_to(folder):
        (folder / _UNFINISHED).unlink()


def discard(folders: Folders, batch: int) -> None:
    folder = _unfinished(folders, batch)
    with writing_to(folder):
        shutil.rmtree(folder)


@contextmanager
def receiving(folders: Folders, batch: int, name: str, size: int) -> Iterator[Callable[[bytes], object]]:
    """Yields a function that takes the file's next bytes. `name` may have folders in it."""
    parts = name.split("/")
    folder = _unfinished(folders, batch)
    if len(parts) > _MOST_LEVELS or not all(map(_can_be_stored, parts)):
        raise InputError(f"The name {name!r:.100} cannot be stored.", "Rename the file.", Cause.AMBIGUOUS_FILE)
    path = folders.writable(folder.joinpath(*parts))
    if path.exists():
        raise InputError(f"Two files are called {name!r:.100}.", "Upload them one by one.", Cause.AMBIGUOUS_FILE)
    if shutil.disk_usage(folder).free - size < MIN_FREE_BYTES:
        remedy = "Free some space, or name the file's folder with --data, so that it need not be copied."
        raise InputError("The disk is nearly full.", remedy, Cause.OVER_A_LIMIT)
    # The file's own name may be too long to add to.
    draft = folder / f".{uuid.uuid4().hex}"
    with writing_to(path):
        try:
            with draft.open("wb") as file:
                yield file.write
            if draft.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                move(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def _unfinished(folders: Folders, batch: int) -> Path:
    folder = folders.writable(Path(UPLOADS, str(batch)))
    if not (folder / _UNFINISHED).exists():
        raise not_found("upload under way")
    return folder


def _can_be_stored(name: str) -> bool:
    """The browser runs on this computer, so a name that it could read can be written."""
    if not name or name.startswith(".") or "\0" in name:
        return False
    if os.name == "nt":
        return not _ODD_ON_WINDOWS.search(name)
    return len(name.encode(errors="replace")) <= _MOST_NAME_BYTES
