"""Units of measurement, as study files and the headers of columns state them."""

import re
import unicodedata
from collections.abc import Mapping

_COUNT = {
    **dict.fromkeys(("10^9/L", "10e9/L", "10^3/µL", "10e3/µL", "10^3/mm3", "1000/µL", "K/µL", "/nL", "Gpt/L"), 1000),
    **dict.fromkeys(("10^4/µL", "10^4/mm3", "万/µL"), 10_000),
    **dict.fromkeys(("/µL", "/mm3", "cells/µL", "10^6/L"), 1),
}
_TIME = {
    **dict.fromkeys(("years", "year", "yrs", "yr", "y", "Jahre", "ans", "años", "岁", "歲", "歳", "세", "年"), 365.25),
    **dict.fromkeys(("months", "month", "mo", "Monate", "mois", "meses", "月", "개월"), 365.25 / 12),
    **dict.fromkeys(("weeks", "week"), 7),
    **dict.fromkeys(("days", "day", "d", "Tage", "jours", "días", "天", "日"), 1),
}
# For each dimension, the sizes of its units relative to each other.
_DIMENSIONS: dict[str, Mapping[str, float]] = {
    "mass concentration": {
        "g/dL": 1e10,
        "g/L": 1e9,
        "mg/mL": 1e9,
        "mg/dL": 1e7,
        "mg/L": 1e6,
        "µg/mL": 1e6,
        "µg/dL": 1e4,
        "µg/L": 1e3,
        "ng/mL": 1e3,
        "ng/dL": 10,
        "ng/L": 1,
        "pg/mL": 1,
    },
    "molar concentration": {"mmol/L": 1e9, "µmol/L": 1e6, "nmol/L": 1e3, "pmol/L": 1},
    "activity": {"U/L": 1, "IU/L": 1, "UI/L": 1, "U/mL": 1e3, "IU/mL": 1e3, "kU/L": 1e3, "kIU/L": 1e3, "µkat/L": 60},
    "count": _COUNT,
    "time": _TIME,
    "length": {"m": 1000, "cm": 10, "mm": 1},
    "area": {"m2": 1e6, "cm2": 100, "mm2": 1},
    "volume": {"L": 1e6, "mL": 1000, "cm3": 1000, "cc": 1000, "mm3": 1},
    "weight": {"kg": 1000, "g": 1, "lb": 453.59237, "lbs": 453.59237},
    "seconds": {"s": 1, "sec": 1, "seconds": 1, "秒": 1},
    "share": {"%": 1},
    "pressure": {"kPa": 1},
    "speed": {"m/s": 1},
    "body mass index": {"kg/m2": 1},
}
_IN_BRACKETS = re.compile(r"(.*\S)\s*[(\[]([^()\[\]]+)[)\]]")
_BEFORE_A_SUFFIX = re.compile(r"(?<=\S)(?:,\s*|\s+|_)(?:in[ _])?")


def spelling(unit: str) -> str:
    """
    >>> spelling("× 10⁹/L") == spelling("10^9/l"), spelling("µmol/L")
    (True, 'umol/l')
    """
    return re.sub(r"[\s^*×]|^x", "", unicodedata.normalize("NFKC", unit).casefold()).replace("μ", "u")


_UNITS = {spelling(unit): (name, size) for name, sizes in _DIMENSIONS.items() for unit, size in sizes.items()}
# As in the header `albumin_gdl`.
_UNITS |= {unit.replace("/", ""): known for unit, known in _UNITS.items() if re.fullmatch(r"[a-z]*(g|mol)/\w+", unit)}


def is_unit(text: str) -> bool:
    return spelling(text) in _UNITS


def name_and_unit(header: str) -> tuple[str, str | None]:
    """
    >>> [name_and_unit(header) for header in ("Albumin (g/dL)", "tbil_umol_l", "Stage (BCLC)", "lobe_l")]
    [('Albumin', 'g/dL'), ('tbil', 'umol/l'), ('Stage (BCLC)', None), ('lobe_l', None)]
    """
    text = header.replace("（", "(").replace("）", ")")
    if (found := _IN_BRACKETS.fullmatch(text)) and is_unit(found[2]):
        return found[1], found[2].strip()
    for gap in _BEFORE_A_SUFFIX.finditer(text):
        suffix = text[gap.end() :].replace("_", "/")
        if len(suffix) > 1 and is_unit(suffix):
            return text[: gap.start()], suffix
    return header, None


def conversion(source: str, target: str, equivalents: Mapping[str, float] = {}) -> float | None:
    """What turns a number in `source` into one in `target`, if anything does.

    `equivalents` are equal amounts of one substance, which lead from its mass to its moles.

    >>> conversion("g/dL", "g/L"), conversion("mg/dL", "µmol/L")
    (10.0, None)
    >>> conversion("mg/L", "µmol/L", {"mg/dL": 1, "µmol/L": 20})
    2.0
    """
    if (direct := _within_a_dimension(source, target)) is not None:
        return direct
    for first, amount in equivalents.items():
        for second, equal_amount in equivalents.items():
            if (there := _within_a_dimension(source, first)) and (back := _within_a_dimension(second, target)):
                return there * equal_amount / amount * back
    return None


def _within_a_dimension(source: str, target: str) -> float | None:
    spellings = [spelling(source), spelling(target)]
    if spellings[0] == spellings[1]:
        return 1.0
    if not all(unit in _UNITS for unit in spellings):
        return None
    if any(_UNITS[unit][0] == "count" for unit in spellings):
        # For blood cells, G/L is giga per litre.
        spellings = ["109/l" if unit == "g/l" else unit for unit in spellings]
    (dimension, size), (other_dimension, other_size) = (_UNITS[unit] for unit in spellings)
    return size / other_size if dimension == other_dimension else None
