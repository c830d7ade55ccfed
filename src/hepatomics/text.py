"""Text files, in the encodings that editors and spreadsheets save."""

import codecs
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.errors import InputError

# Bytes are hardly ever valid UTF-8 by chance, and UTF-16 starts with its mark.
_UNICODE = {"utf_8": -200.0, "utf_16": -100.0}
# Added to the library's measure of odd characters, since a few words fit several encodings. The two narrow sets
# seldom fit by chance, though they fit each other's text. benchmarks/sheet_encodings.py measures the result.
_HANDICAPS = {"gb2312": 0, "euc_kr": 0.064, "cp1252": 0.15, "gb18030": 0.15, "cp950": 0.15, "cp932": 0.17, "cp949": 0.3}
# Excel writes these wider sets under the narrower names.
_WIDER = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "shift_jis": "cp932", "euc_kr": "cp949"}
_USUAL = "utf-8, cp1252 (Western European), gbk or big5 (Chinese), cp932 (Japanese) or cp949 (Korean)"


def decode(content: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the encoding that was taken. `encoding` is for a file that is not in Unicode."""
    from charset_normalizer import from_bytes

    handicaps = (_HANDICAPS if encoding is None else {_codec(encoding): 0.0}) | _UNICODE
    # A file of names and numbers looks chaotic to the library, so no share of odd characters rules an encoding out.
    matches = from_bytes(content, cp_isolation=list(handicaps), threshold=10.0, preemptive_behaviour=False)
    readings = [(match, name) for match in matches for name in match.could_be_from_charset]
    if not readings and encoding is not None:
        problem = f"The file is not in the encoding '{encoding}'."
        raise InputError(problem, f"Leave 'encoding' out, or give the right one: {_USUAL}.", Cause.ENCODING)
    if not readings:
        raise InputError("This is not a text file.", "Save it as text in UTF-8.", Cause.UNREADABLE_FILE)
    match, taken = min(readings, key=lambda reading: reading[0].chaos + handicaps.get(reading[1], 0))
    return str(match), _WIDER.get(taken, taken)


def _codec(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding '{encoding}'.", f"Give one such as {_USUAL}.", Cause.ENCODING) from None
    name = codecs.lookup(encoding).name.replace("-", "_").removesuffix("_sig")
    return _WIDER.get(name, name)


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
    return decode(content)[0]
