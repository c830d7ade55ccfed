"""The columns of the user's sheet that may be copied. Dates become intervals, and what names a person is refused."""

import datetime
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hepatomics.causes import Cause
from hepatomics.cohort.dates import parse_dates
from hepatomics.cohort.identifiers import is_identifier
from hepatomics.cohort.numbers import CellError, is_missing, match_number
from hepatomics.cohort.sheet import Spreadsheet, folded
from hepatomics.errors import InputError, note
from hepatomics.pacs.cohort_table import own_columns
from hepatomics.pacs.inventory import Visit
from hepatomics.pacs.people import loose_number, words_of
from hepatomics.pacs.sheets import cells_of, position_of, with_decimal_points
from hepatomics.pacs.telling_cells import are_dates_as_numbers, are_long_numbers, are_specimen_numbers, is_reference

Days = list[datetime.date | None]

_PERSONAL = re.compile(
    r"\b((first|last|sur|given|family|full|patient|pt|vor|nach) ?name|nom|prenom|nombre|apellidos?|cognome|initials"
    r"|address|adresse|street|post ?code|zip|(tele)?phone|mobile|e ?mail|ssn|accession|mrn|passport|insurance)\b"
    r"|^name$|姓名|氏名|电话|電話|地址|住所|身份证|이름|성명"
)
_DATE_HEADING = re.compile(r"\b(date|datum|fecha|dob|birthday|birthdate|born)\b|日期|年月日|날짜")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_LIKE = re.compile(
    r"(?<![\d.])(\d{1,4}([-/])\d\d?\2\d{1,4}|\d\d?\. ?\d\d?\. ?(\d\d){1,2}|(19|20)\d\d\.\d\d?\.\d\d?)(?!\d)"
    r"|\b(19|20)\d\d ?[-/年] ?\d|\b\d\d?/(19|20)\d\d\b|(?<!\d)(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(?!\d)"
    rf"|\b{_MONTH}[-. ]*(\d\d?[a-z]*,? )?\d{{2,4}}\b|\d[-. ]*{_MONTH}[-. ,]*\d\d",
    re.IGNORECASE,
)
_CONTACT = re.compile(r"\S@\S+\.\w|\d+(\.\d+){5}|\d{3}[- ]\d{2,4}[- ]\d{4}")
_MOST_WORDS = 6
_FEWEST_ROWS = 8


@dataclass(frozen=True)
class KeptColumn:
    """It has either `cells` or `days`."""

    name: str
    cells: Sequence[str] = ()
    days: Sequence[datetime.date | None] = ()


def days_of(sheet: Spreadsheet, column: str) -> Days:
    """The message does not quote the cell, which is a patient's date."""
    try:
        return list(parse_dates(cells_of(sheet, column)).tolist())
    except CellError as error:
        problem = f"Row {sheet.rows[error.index]}, column '{column}': the cell {error.problem}."
        raise InputError(problem, error.remedy, Cause.UNREADABLE_CELL, sheet.path) from None


def kept_column(sheet: Spreadsheet, column: str) -> KeptColumn:
    """As far as the sheet alone can tell, so that a refusal comes before the long work."""
    filled = [cell for cell in cells_of(sheet, column) if not is_missing(cell)]
    name = sheet.columns[position_of(sheet, column)]
    heading = " ".join(words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
    if is_identifier(name) or _PERSONAL.search(heading):
        raise _refused(sheet, name, "its heading says that it identifies patients")
    if folded(name) in own_columns():
        problem = f"The import writes a column '{name}' of its own."
        raise InputError(problem, "Rename yours.", Cause.REPEATED_COLUMN, sheet.path)
    # A spreadsheet may save a date as the number of its day.
    has_serials = _DATE_HEADING.search(heading) and any(re.search(r"\d{4}", cell) for cell in filled)
    if has_serials or any(map(_DATE_LIKE.search, filled)):
        return KeptColumn(f"{name}_days", days=days_of(sheet, column))
    if are_specimen_numbers(heading, filled):
        raise _refused(sheet, name, "it holds the numbers of specimens")
    if are_dates_as_numbers(heading, filled):
        days = days_of(sheet, column)
        note(f"The numbers in '{name}' are taken for dates. If they are measurements, add their unit to the heading.")
        return KeptColumn(f"{name}_days", days=days)
    texts = [cell for cell in filled if not match_number(cell)]
    if any(len(cell.split()) > _MOST_WORDS or _CONTACT.search(cell) for cell in texts) or any(
        map(is_reference, filled)
    ):
        raise _refused(sheet, name, "it holds free text or reference numbers")
    if len(texts) >= _FEWEST_ROWS and len(set(texts)) > 0.8 * len(filled):
        raise _refused(sheet, name, "nearly every row has another text, as with names")
    if are_long_numbers(heading, filled):
        raise _refused(sheet, name, "it holds long numbers of one length, as reference numbers are")
    return KeptColumn(name, with_decimal_points(sheet, column))


def refuse_if_personal(sheet: Spreadsheet, column: KeptColumn, visits: Sequence[Collection[Visit]]) -> None:
    """Whether it repeats the headers' names or numbers. `visits` are those of each row's patient."""
    if not column.cells:
        return
    names = [{word for visit in own for word in _name_words(visit.person.name)} for own in visits]
    words = [set(words_of(cell)) for cell in column.cells]
    # A word that also stands beside other patients is a category, as "White" or "Child" may be.
    categories = {word for own, name in zip(words, names, strict=True) for word in own - name}
    everyone = {frozenset(name) for name in names if len(name) > 1}
    for row, own in enumerate(visits):
        numbers = {loose_number(text) for visit in own for text in (visit.person.number, visit.accession)}
        cell_numbers = {loose_number(text) for text in (column.cells[row], *words[row])}
        has_number = any(len(number) >= 4 for number in numbers & cell_numbers)
        if has_number or (words[row] & names[row]) - categories or frozenset(words[row]) in everyone:
            raise _refused(sheet, column.name, f"row {sheet.rows[row]} holds a patient's name or number")


def _name_words(name: str) -> set[str]:
    """Chinese, Japanese and Korean names are short, and are typed without a space."""
    words = words_of(name)
    return {word for word in words if len(word) > 2} | {"".join(words_of(form)) for form in name.split("=") if form}


def _refused(sheet: Spreadsheet, name: str, why: str) -> InputError:
    remedy = "Leave it out of --keep, or replace its cells with categories or numbers."
    return InputError(f"The column '{name}' is not copied, because {why}.", remedy, Cause.INVALID_COLUMN, sheet.path)
