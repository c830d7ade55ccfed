"""Those who may write to a cache's folder may use its entries, whatever the umask of the one who made them."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

_OWNER = 0o700
_GROUP_READS_AND_WRITES = 0o060
_ALL_READ_AND_WRITE = 0o066


def share(path: Path, folder: Path) -> None:
    """Give a new file or folder the group and the rights of the cache's `folder`. Windows does so by itself."""
    if sys.platform == "win32":
        return
    rights = folder.stat()
    if not rights.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        return
    with suppress(OSError):
        os.chown(path, -1, rights.st_gid, follow_symlinks=False)
    own = path.lstat()
    # Some network drives have no rights to change.
    with suppress(OSError):
        if stat.S_ISDIR(own.st_mode):
            path.chmod(stat.S_IMODE(rights.st_mode) | _OWNER)
        elif stat.S_ISREG(own.st_mode):
            path.chmod(stat.S_IMODE(own.st_mode) | _granted(rights, own.st_gid))


def _granted(folder: os.stat_result, group: int) -> int:
    if folder.st_mode & stat.S_IWOTH:
        # With the sticky bit it is a public place such as /tmp, which nobody chose to share.
        return 0 if folder.st_mode & stat.S_ISVTX else _ALL_READ_AND_WRITE
    return _GROUP_READS_AND_WRITES if group == folder.st_gid else 0
