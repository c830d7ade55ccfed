"""Whether two headers speak of one patient."""

import re
import unicodedata
from dataclasses import dataclass

_PLACEHOLDER = re.compile(r"0*|anon(ym(ous|i[sz]ed|e)?)?|unknown|none|null|na|removed|patient|xx+")


@dataclass(frozen=True, repr=False, order=True)
class Person:
    """As one header has it. `number` is the hospital number, and `issuer` the hospital that gave it."""

    number: str = ""
    issuer: str = ""
    name: str = ""
    birth_date: str = ""
    sex: str = ""

    @property
    def handle(self) -> str:
        """Equal for all who may be this patient. Blank if the header does not say who it is."""
        if not _is_placeholder(self.number):
            return loose_number(self.number)
        return "" if _is_placeholder(self.name) else f"{' '.join(sorted(words_of(self.name)))}|{self.birth_date}"

    def has_name_of(self, other: "Person") -> bool:
        return bool(self.name) and sorted(words_of(self.name)) == sorted(words_of(other.name))

    def may_be(self, other: "Person") -> bool:
        """For two with one handle. A name's spelling alone never parts them, and a name alone never joins them."""
        if _differ(self.issuer, other.issuer):
            return False
        is_other_body = _differ(self.birth_date, other.birth_date) or {self.sex, other.sex} == {"M", "F"}
        if _differ(self.number, other.number):
            return self.has_name_of(other) and not is_other_body
        return self.has_name_of(other) or not is_other_body


def loose_number(number: str) -> str:
    """Without what a spreadsheet or a typist changes.

    >>> [loose_number(number) for number in ("000123", "123.0", " ab 123", "１２３")]
    ['123', '123', 'ab123', '123']
    """
    return exact_number(number).lstrip("0")


def exact_number(number: str) -> str:
    text = "".join(unicodedata.normalize("NFKC", number).casefold().split()).lstrip("'")
    return re.sub(r"^(\d+)\.0$", r"\1", text)


def words_of(text: str) -> list[str]:
    """In lower case and without accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters)))


def _is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch("".join(words_of(text))))


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and one.casefold() != other.casefold()
