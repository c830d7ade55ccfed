"""Files that the browser sends. Each batch gets a folder of its own, and nothing is ever overwritten."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.runtime.files import replacing
from hepatomics.web.workspace.folders import Folders, not_found
from hepatomics.web.workspace.studies import UPLOADS

MAX_FILE_BYTES = 2 * 2**30
MIN_FREE_BYTES = 2**30
_MOST_LEVELS = 12
_NAME = re.compile(r'(?!\.|(con|prn|aux|nul|com\d|lpt\d)(\.|$))[^\0-\x1f\\/:*?"<>|]{1,200}(?<![. ])', re.IGNORECASE)


@contextmanager
def receiving(folders: Folders, batch: int, name: str, size: int) -> Iterator[Callable[[bytes], object]]:
    """Yields a function that takes the file's next bytes. `name` may have folders in it."""
    parts = name.split("/")
    folder = folders.writable(Path(UPLOADS, str(batch)))
    if not folder.is_dir():
        raise not_found("upload")
    if len(parts) > _MOST_LEVELS or not all(map(_NAME.fullmatch, parts)):
        raise InputError(f"The name {name!r:.100} cannot be stored.", "Rename the file.", Cause.CANNOT_WRITE)
    path = folders.writable(folder.joinpath(*parts))
    if path.exists():
        raise InputError(f"Two files are called {name!r:.100}.", "Upload them one by one.", Cause.CANNOT_WRITE)
    if shutil.disk_usage(folder).free - size < MIN_FREE_BYTES:
        remedy = "Free some space, or name the file's folder with --data, so that it need not be copied."
        raise InputError("The disk is nearly full.", remedy, Cause.OVER_A_LIMIT)
    with replacing(path) as draft, draft.open("wb") as file:
        yield file.write
