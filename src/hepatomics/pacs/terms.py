"""Finding listed terms in free text, as people and scanners type it.

Terms are parted by commas or lines. A term matches a whole word, whatever its case and accents, and a `*` lets
the word go on. A space in a term may be missing from the text, and a `/` stands for "/", "+", "&", "and" or a space.
Where terms overlap, the longest wins, so that "late arterial" is not also "late".
"""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Generic, TypeVar

Meaning = TypeVar("Meaning")

LETTER = "[a-zа-я]"
_SIGNS = {
    r"\([\d/]+\) ?- ?\([\d/]+\)": " subtraction ",  # GE's name for one series less another
    r"(?<![a-z+])(c|iv|km|ce) ?\(?\+(?![a-z])|\+ ?(c|iv|km|ce)(?![a-z/+])": " contrast ",
    r"(?<![a-z/-])(c|iv|km|ce)\(?-(?![a-z\d]| a\b)|(?<![^ _(])-c(?![a-z/-])": " unenhanced ",
    r"(?<![a-z])t-(?=[12](?!\d))": "t",
    r"(?<=\d)[-~:](?=\d)": "/",
    r"(?<=[tr]2) ?\*": " star ",
    r"(?<=\d),(?=\d(?!\d))": ".",
    r"[/+&,\\、]|(?<![a-z])(and|und|et|y|e|en(?= (?:uit|zonder|met))|ve)(?![a-z\d])": "/",
    r"(?<!\d)\.|\.(?!\d)|[^\w./#]|_": " ",
    rf"(?<={LETTER})(?=[^\x00-ԯ])|(?<=[^\x00-ԯ])(?={LETTER})": " ",
    r" +": " ",
    r" ?/ ?": "/",
}


def normalised(text: str) -> str:
    """Lower case without accents, with one space between words, and signs such as "C+" written out."""
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    text = _folded(text)
    for sign, replacement in _SIGNS.items():
        text = re.sub(sign, replacement, text)
    return text.strip(" /")


class TermFinder(Generic[Meaning]):
    def __init__(self, lists: Mapping[Meaning, str]) -> None:
        self._lists = lists

    def meanings(self, text: str) -> set[Meaning]:
        """The meanings of the terms in normalised text."""
        # Compiling every term would take longer than reading an export's descriptions.
        likely = [(_pattern(term), meaning) for start, term, meaning in self._terms if start in text]
        found = [(match.span(), meaning) for pattern, meaning in likely for match in pattern.finditer(text)]
        taken: set[int] = set()
        meanings = set()
        for span, meaning in sorted(found, key=lambda each: each[0][0] - each[0][1]):
            if taken.isdisjoint(range(*span)):
                taken.update(range(*span))
                meanings.add(meaning)
        return meanings

    @cached_property
    def _terms(self) -> list[tuple[str, str, Meaning]]:
        """Each with the letters that it starts with."""
        return [
            (re.split(r"\W", _folded(term.strip(" *")))[0], term.strip(), meaning)
            for meaning, terms in self._lists.items()
            for term in re.split(r"[,\n]", terms.strip())
        ]


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFD", text.casefold().replace("ı", "i"))
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))


@cache
def _pattern(term: str) -> re.Pattern[str]:
    core = _folded(term.strip("*")).replace(" ", " ?").replace("/", "[ /]?").replace("*", f"{LETTER}*")
    start = "" if term.startswith("*") else f"(?<!{LETTER})"
    if term.endswith("*"):
        # A phrase takes its last word whole, or "late art*" would be no longer than "arterial".
        return re.compile(start + core + (f"{LETTER}*" if " " in term or "/" in term else ""))
    end = r"(?!\d)" if term[-1].isdigit() else ""
    return re.compile(f"{start}{core}{end}(?!{LETTER})")
