"""Names made to fit the room that a figure has for them."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from hepatomics.report.drawing.fonts import text_width
from hepatomics.report.drawing.sheet import TEXT_SIZE
from hepatomics.report.render.naming import printable

_BETWEEN_WORDS = "(?<=[_ /])"
_WITHIN_WORDS = "(?<=[_ /\u2e80-\u9fff-])|(?<=[a-z])(?=[A-Z])"


def wrapped(text: str, inches: float, lines: int = 3, size: float = TEXT_SIZE, bold: bool = False) -> str:
    """Break a label between its parts. One that is too long even so loses its middle, as names differ at the ends."""
    text = " ".join(printable(text).split())
    measure = partial(text_width, size=size, bold=bold)
    if measure(text) <= inches:
        return text
    for breaks in (_BETWEEN_WORDS, _WITHIN_WORDS, ""):
        rows = _filled(re.split(breaks, text), inches, measure)
        if len(rows) <= lines and max(map(measure, rows)) <= inches:
            return "\n".join(rows)
    head = "\n".join(rows[: lines - 1]) + "\n" if lines > 1 else _filled(text, inches / 2, measure)[0]
    room = inches - measure(head.rpartition("\n")[2] + "…")
    return head + "…" + _filled(text[::-1], room, measure)[0][::-1]


def _filled(parts: Iterable[str], inches: float, measure: Callable[[str], float]) -> list[str]:
    rows = [""]
    for part in parts:
        if rows[-1] and measure((rows[-1] + part).rstrip()) > inches:
            rows.append("")
        rows[-1] += part
    return [row.strip() for row in rows]
