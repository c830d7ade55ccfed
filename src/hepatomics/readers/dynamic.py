"""The user's choice among the volumes of a 4D file, such as the phases of a dynamic scan."""

import re

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.wording import listed

_MAX_LISTED = 6
_CHOICE = re.compile(r"(?:(?:phase|volume|time|echo|frame) *[= ]? *)?(\d{1,6})(?:\.0)?")


def chosen_volume(count: int, series: str | None) -> int:
    """Users count from 1, and the result from 0. A file of one volume needs no choice.

    >>> chosen_volume(4, "phase=2"), chosen_volume(4, "4"), chosen_volume(1, "portal")
    (1, 3, 0)
    """
    if count == 1:
        return 0
    choice = (series or "").strip(" '\"")
    found = _CHOICE.fullmatch(choice.lower())
    if found and 1 <= int(found[1]) <= count:
        return int(found[1]) - 1
    names = listed(f"'phase={number}'" for number in range(1, min(count, _MAX_LISTED) + 1))
    if count > _MAX_LISTED:
        names = f"'phase=1' to 'phase={count}'"
    problem = f"The file holds {count} volumes, such as phases or echoes: {names}."
    remedy = "Choose one by writing the quoted text in the sheet's `series` column."
    if choice:
        raise InputError(f"No volume answers to {choice!r:.60}. {problem}", remedy, Cause.SERIES_NOT_FOUND)
    raise InputError(problem, remedy, Cause.SEVERAL_VOLUMES)
