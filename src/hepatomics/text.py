"""Text files, in the encodings that editors and spreadsheets save."""

from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.errors import InputError

_STRICT = ["utf_8", "gb2312"]
_ENCODINGS = [*_STRICT, "utf_16", "cp1252", "gb18030"]


def decode(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # A file of names and numbers looks chaotic to the library, so no share of odd characters rules an encoding out.
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=10.0, preemptive_behaviour=False)
    # Its ranking is weak for the same reason, and bytes are hardly ever valid UTF-8 or GB2312 by chance.
    best = min(matches, key=lambda match: [name not in match.could_be_from_charset for name in _STRICT], default=None)
    if best is None:
        raise InputError("This is not a text file.", "Save it as text in UTF-8.", Cause.UNREADABLE_FILE)
    return str(best)


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{error.strerror}.", "Check the path.", Cause.MISSING_FILE, file=path) from None
    if len(content) > max_bytes:
        raise InputError(
            f"The file is larger than {max_bytes:,} bytes.", "Check that it is the right one.", Cause.OVER_A_LIMIT
        )
    return decode(content)
