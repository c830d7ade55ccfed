"""What a missing column may be called in the sheet, judged by what the columns hold and by their names."""

import difflib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from hepatomics.cohort.categories import key
from hepatomics.cohort.numbers import is_missing, is_numeric
from hepatomics.errors import nearest_match
from hepatomics.wording import abridged

_FILE = re.compile(
    r"(?i).*\.(nii|gz|nrrd|nhdr|mh[ad]|dcm|png|jpe?g|tiff?|bmp)\W*|(?!\S*\d/\d)(?=.*[a-z]{3})(\S+[/\\]\S{2,}|\W?(\w:)?[/\\].+)"
)
_MASK = re.compile(r"(?i)mask|seg|label|roi|voi|contour|gt\b")
_DATE = re.compile(r"\d{1,4}[-./ ]\w{1,9}[-./ ]\d{1,4}.*")
_SHOWN = 8
SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Content:
    """`fits` is asked of a column's name and its filled cells."""

    words: str
    fits: Callable[[str, Sequence[str]], bool]


def is_file(cell: str) -> bool:
    return bool(_FILE.fullmatch(cell[-300:]))


def _holds_files(_: str, cells: Sequence[str]) -> bool:
    # A few words such as HBV/HCV come back row after row, and paths do not.
    return sum(map(is_file, set(cells))) > len(cells) / 5


def _holds_masks(name: str, cells: Sequence[str]) -> bool:
    return _holds_files(name, cells) and bool(_MASK.search(name) or all(map(_MASK.search, cells)))


FILES = Content("files", _holds_files)
MASKS = Content("masks", _holds_masks)
SCANS = Content("scans", lambda name, cells: _holds_files(name, cells) and not _holds_masks(name, cells))
NUMBERS = Content("numbers", lambda _, cells: is_numeric(cells))
DATES = Content("dates", lambda _, cells: all(map(_DATE.fullmatch, cells)))
CLASSES = Content("a few categories", lambda _, cells: 1 < len(set(map(key, cells))) <= 4)
VALUES = Content("", lambda name, cells: not _holds_files(name, cells))
IDENTIFIERS = Content(
    "identifiers",
    lambda name, cells: (
        not _holds_files(name, cells)
        and len(set(cells)) > len(cells) / 5
        and not any(re.fullmatch(r"-?\d*[.,]\d+(e.*)?", cell) for cell in cells)
    ),
)


def holding(content: Content, columns: Mapping[str, Sequence[str]]) -> list[str]:
    filled = {name: [cell for cell in cells if not is_missing(cell)] for name, cells in columns.items()}
    return [name for name, cells in filled.items() if cells and content.fits(name, cells)]


def hint(wanted: str, content: Content | None, columns: Mapping[str, Sequence[str]]) -> str:
    """
    >>> hint("image", FILES, {"Age": ["61"], "Image_filename": ["a.png"], "Mask_filename": ["b.png"]})
    "Did you mean 'Image_filename'?"
    >>> hint("age", VALUES, {"image": ["a.png"], "years": ["61"]})
    'Choose from: years.'
    """
    if content is None:
        return nearest_match(wanted, columns)
    narrower = MASKS if _MASK.search(wanted) else SCANS
    fitting = (holding(narrower, columns) if content is FILES else []) or holding(content, columns)
    # A column may be empty, or hold folders with plain names, and still be the one that is meant.
    by_folded = {name.casefold(): name for name in columns}
    if slips := difflib.get_close_matches(wanted.casefold(), by_folded, n=1, cutoff=0.8):
        return f"Did you mean '{by_folded[slips[0]]}'?"
    longer = [name for name in fitting if wanted.casefold() in re.split(r"[\W_]+", name.casefold())]
    if len(longer) == 1 or (len(fitting) == 1 and content.words):
        return f"Did you mean '{(longer or fitting)[0]}'?"
    if not fitting:
        return f"No column seems to hold {content.words}." if content.words else "Add it to the sheet."
    spelt_alike = nearest_match(wanted, fitting)
    if spelt_alike.endswith("?") or not content.words:
        return spelt_alike
    return f"These columns hold {content.words}: {abridged(fitting, _SHOWN)}."
