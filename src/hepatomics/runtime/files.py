"""Writing so that a file is either whole or not there."""

import errno
import hashlib
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.errors import InputError

_WAITS_SECONDS = (0.01, 0.03, 0.1, 0.3, 0.6)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing_to(place: Path) -> Iterator[None]:
    """Turn the system's refusal to write into a message."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            remedy = "Free some space, and the same command goes on from where it stopped."
        else:
            remedy = "Close the file if another program has it open, or choose a place where you may write."
        problem = f"Writing failed: {error.strerror or error}."
        raise InputError(problem, remedy, Cause.CANNOT_WRITE, file=place) from None


def move(source: Path, target: Path) -> None:
    """Windows refuses while either is open, and virus scanners open each new file for a moment."""
    for seconds in _WAITS_SECONDS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


def draft_of(path: Path) -> Path:
    return path.parent / f".{uuid.uuid4().hex[:12]}-{path.name}"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a file to write, which takes `path`'s place once it is complete."""
    draft = draft_of(path)
    with writing_to(path):
        if path.is_dir():
            raise InputError("This is a folder.", "Give the name of a file.", Cause.CANNOT_WRITE, file=path)
        if path.exists() and not path.is_file():
            yield path  # A pipe or a device cannot be replaced.
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            move(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    existing = {_identity(path): path for path in outputs if path.is_file()}
    if not existing:
        return
    for path in inputs:
        if path.is_file() and _identity(path) in existing:
            raise InputError(
                "This input would be overwritten by the results.",
                "Choose another place for them with -o.",
                Cause.CANNOT_WRITE,
                file=path,
            )


def _identity(path: Path) -> tuple[int, int] | Path:
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()
