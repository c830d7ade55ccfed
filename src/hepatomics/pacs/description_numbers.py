"""The delays and the place in a dynamic series that a normalised description gives."""

import re

from hepatomics.pacs.terms import LETTER

_SECONDS_IN = {
    1: "s|sec|secs|second[a-z]*|sek[a-z]*|seg|segundos|sg|sn|saniye|с$|сек[а-я]*|秒|초",
    60: "min|mins|minut[a-z]*|mn|dk|dak|dakika|мин[а-я]*|分|분",
    3600: "hr|hrs|hours?|час[а-я]*|小时|小時|時間|시간",
}
_UNIT = "|".join(_SECONDS_IN.values())
_NUMBER = r"(?<![\d.])\d{1,4}(?:\.\d+)?"
_DELAY = re.compile(rf"((?:{_NUMBER}/)*{_NUMBER}) ?({_UNIT})(?!{LETTER}|/c\b|(?<=s)\d)")
# Reconstruction kernels such as B40s, rotation times and the units of diffusion look like delays.
_NO_DELAY = re.compile(r"(?<![a-z])(?:[bcdhiqstu]|[bhqu][rfvl])\d\ds|\d+ ?s/?mm|(?<!\d)0\.\d+ ?s|\bt[12](?=[ /])")
_PLACE = rf"(\d{{1,2}})(?![\d.]| ?(?:mm|cm|cc|ml|d|x|t|ph|phases?|{_UNIT})(?!{LETTER}))"
_ORDINALS = (
    re.compile(rf"(?<!{LETTER})(?<!\d )(?<!\d)(?:ph|phase|fase|faz|фаза|dyn|dynamic|din|post ?#) ?#?{_PLACE}"),
    re.compile(r"(?<![\d.])(\d)(?:st|nd|rd|th)(?![a-z])"),
    re.compile(r"第 ?(\d) ?[期相]"),
    re.compile(r"(\d)相目"),
)


def delays_in(text: str) -> set[float]:
    """In seconds."""
    delays: set[float] = set()
    for numbers, unit in _DELAY.findall(_NO_DELAY.sub(" ", text)):
        seconds = next(seconds for seconds, units in _SECONDS_IN.items() if re.fullmatch(units, unit))
        delays.update(float(number) * seconds for number in numbers.split("/"))
    return delays


def ordinal_in(text: str) -> int | None:
    places = {int(place) for pattern in _ORDINALS for place in pattern.findall(text)}
    return places.pop() if len(places) == 1 else None
