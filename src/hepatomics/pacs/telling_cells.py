"""Dates and reference numbers that only their cells give away, told from measurements."""

import datetime
import re
from collections.abc import Sequence

_MEASUREMENT = re.compile(
    r"\b(afp|pivka\w*|dcp|cea|vol|volume\w*|volumen|area|size|count|plt|platelets?|wbc|dna|rna|load|titre|titer|ferritin"
    r"|dose|cost\w*|income|voxels?|pixels?|mm[23]?|cm[23]|ml|ul|ng|iu|mau|copies)\b|体积|體積|甲胎蛋白|血小板|费用"
)
_SPECIMEN = re.compile(r"\b(path|patho\w*|histo\w*|specimen|biopsy|block|slide|sample)\b|病理|标本|標本")
_NUMBER = re.compile(r"(\d+)([.,]\d+)?")
_SPREADSHEET_DAY_ZERO = datetime.date(1899, 12, 30)
_FIRST_SERIAL = 10_000
_DAY = r"(0?[1-9]|[12]\d|3[01])"
_YEAR_LAST = re.compile(rf"({_DAY}(0[1-9]|1[0-2])|(0?[1-9]|1[0-2])[0-3]\d)(19|20)\d\d")
_MOST = 0.8
_TOO_MANY_FOR_CHANCE = 8
_STUDY_DAYS = 15 * 365
_REFERENCE = re.compile(
    r"[^\W\d_][-_/#.]?\d([-_/. ]?\d){3}|^[a-z]{1,2} \d([-/]?\d){3}|\d\d[-_/]?[a-z]{1,3}[-_]?\d{3}"
    r"|\d\d[-_/]\d{3}|\d{4}[-_/]\d\d|\d{5}",
    re.IGNORECASE,
)
_UNIT = r" ?([x×*] ?10\^?\d\d?)? ?([^\W\d_]{2,6}|[^\W\d_]{0,6}/[^\W\d_]{1,3}|[mc]m[23²³])?"
_QUANTITY = r"[<>≤≥=+ -]*\d[\d.,' ]*(e[+-]?\d\d?)?"
_RANGE = r"[\d.]+ ?[-–] ?\d*(00|50|99)"
_BLOOD_PRESSURE = r"[12]\d\d/1\d\d"
_ORDINARY = re.compile(f"({_QUANTITY}|{_RANGE}|{_BLOOD_PRESSURE}){_UNIT}", re.IGNORECASE)


def are_dates_as_numbers(heading: str, cells: Sequence[str]) -> bool:
    """As a spreadsheet counts days, or without separators. A measurement may fall among those, but most do not."""
    numbers = [int(found[1]) for cell in cells if (found := _NUMBER.fullmatch(cell[:30])) and int(found[1]) > 1]
    next_year = (datetime.date.today() - _SPREADSHEET_DAY_ZERO).days + 366
    dates = [one for one in numbers if _FIRST_SERIAL <= one <= next_year or _YEAR_LAST.fullmatch(str(one))]
    is_rounded = sum(one % 1000 == 0 for one in dates) > len(dates) / 2
    if not dates or len(dates) < _MOST * len(numbers) or is_rounded:
        return False
    if _MEASUREMENT.search(heading):
        return len(dates) >= _TOO_MANY_FOR_CHANCE and max(dates) - min(dates) < _STUDY_DAYS
    return True


def is_reference(text: str) -> bool:
    """
    >>> [is_reference(text) for text in ("S21-1234", "1234/21", "T1bN0M0", "400-1000", "44000 ng/mL")]
    [True, True, False, False, False]
    """
    return bool(_REFERENCE.search(text)) and not _ORDINARY.fullmatch(text[:100])


def are_specimen_numbers(heading: str, cells: Sequence[str]) -> bool:
    is_named = _SPECIMEN.search(heading) and not _MEASUREMENT.search(heading)
    return bool(is_named) and any(re.search(r"(?<![\d.,])\d{4}", cell) for cell in cells)


def are_long_numbers(heading: str, cells: Sequence[str]) -> bool:
    """A viral load is long too, but varies in length or is rounded."""
    if len(cells) < (_TOO_MANY_FOR_CHANCE if _MEASUREMENT.search(heading) else 2):
        return False
    is_long = all(cell.isdecimal() and len(cell) >= 6 and len(cell) == len(cells[0]) for cell in cells)
    return is_long and sum(cell.endswith("00") for cell in cells) < len(cells) / 2
