"""The note that lets a user see whether a sheet's encoding was taken rightly."""

import re
from collections.abc import Sequence

from hepatomics.causes import Cause
from hepatomics.cohort.layout import Row, header_rows
from hepatomics.errors import note

_LANGUAGES = {
    "cp1252": "Western European",
    "gb18030": "simplified Chinese, GBK",
    "cp950": "traditional Chinese, Big5",
    "cp932": "Japanese",
    "cp949": "Korean",
}
_ROWS_LOOKED_AT = 500
_MOST_CATEGORIES = 6
_ROWS_FOR_A_CATEGORY = 5
_NAMES_PEOPLE = re.compile(r"name|nom|pa[ctz]ient|subject|(?<![a-z])id\b|case|reader|doctor|surgeon", re.IGNORECASE)


def note_encoding(rows: Sequence[Row], encoding: str, file_name: str) -> None:
    if encoding.startswith("utf") or not (example := _example(rows)):
        return
    named = f"{encoding} ({_LANGUAGES[encoding]})" if encoding in _LANGUAGES else encoding
    note(
        f"'{file_name}' was read as {named}, in which {example}. "
        "If that is wrong, save it as CSV UTF-8, or give 'encoding' under 'cohort'.",
        Cause.ENCODING,
    )


def _example(rows: Sequence[Row]) -> str | None:
    """Notes reach the report, so of a cell that may name a person only one character is shown."""
    if not rows:
        return None
    header, start = header_rows(rows)
    if names := [name for name in header[-1] if not name.isascii()]:
        return f"a column is called '{max(names, key=len):.30}'"
    body = [cells for _, cells in rows[start : start + _ROWS_LOOKED_AT]]
    most = min(_MOST_CATEGORIES, len(body) // _ROWS_FOR_A_CATEGORY)
    for position, name in list(enumerate(header[-1]))[1:]:
        values = {cell for cells in body for cell in cells[position : position + 1]}
        words = sorted(value for value in values if not value.isascii() and not re.search(r"[/\\]", value))
        if words and len(values) <= most and not _NAMES_PEOPLE.search(name):
            return f"the column '{name:.30}' holds '{words[0]:.30}'"
    for number, cells in rows:
        if found := re.search(r"[^\0-\x7f]", "".join(cells)):
            return f"row {number} has the character '{found[0]}'"
    return None
