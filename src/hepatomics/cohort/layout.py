"""Where a sheet's header is, and what its columns are called."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence

from hepatomics.cohort.numbers import is_missing, match_number
from hepatomics.study.units import is_unit

Row = tuple[int, list[str]]

_USUAL_NAMES = {"patient", "id", "image", "mask", "outcome"}
_ROWS_LOOKED_AT = 50
_MOST_HEADER_ROWS = 3


def filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def header_rows(rows: Sequence[Row]) -> tuple[list[list[str]], int]:
    """The header's rows from the top, all of one width, and the index of the first row of the body.

    Merged cells are told by their blanks or repeats alone, so that a workbook and its CSV read alike.
    """
    width = max(len(cells) for _, cells in rows[:_ROWS_LOOKED_AT])
    top = [cells + [""] * (width - len(cells)) for _, cells in rows[:_ROWS_LOOKED_AT]]
    last = main = _main_header_row(top)
    while last - main + 1 < _MOST_HEADER_ROWS and _continues_header(top, last):
        last += 1
    first = max(last + 1 - _MOST_HEADER_ROWS, 0)
    own_width = max(len(cells) for _, cells in rows[main : last + 1])
    header = [cells[:own_width] for cells in top[first : last + 1]]
    if last and last + 2 < len(top) and filled(top[last - 1]) > 1 and _names_the_index(top[last], top[last + 1]):
        header[-1] = [name or below for name, below in zip(header[-1], top[last + 1], strict=False)]
        last += 1
    return header, last + 1


def _main_header_row(top: list[list[str]]) -> int:
    """Titles, and headings that span several columns, fill far fewer cells than the header below them."""
    counts = list(map(filled, top))
    usual = max(Counter(counts).items(), key=lambda entry: (entry[0] > 1, entry[1], entry[0]))[0]
    full = next(index for index, count in enumerate(counts) if count >= usual)
    if not _USUAL_NAMES.isdisjoint(map(str.casefold, top[full])):
        return full
    for index in range(full):
        is_nearly_full = counts[index] > max(1, usual * 0.6)
        shares_the_names = counts[index] > 1 and _continues_header(top, index)
        if (is_nearly_full or shares_the_names) and not top[index][0].startswith("#"):
            return index
    return full


def _spanned(upper: list[str], lower: list[str]) -> set[int]:
    """The columns that share a heading with a neighbour, where both have a name below it."""
    headings = _spread(upper)
    named = [not is_missing(cell) for cell in lower]
    return {
        column
        for right in range(1, len(upper))
        if headings[right] and headings[right] == headings[right - 1] and named[right] and named[right - 1]
        for column in (right - 1, right)
    }


def _has_tall_cells(upper: list[str], lower: list[str]) -> bool:
    """Whether each name in `upper` either heads several names in `lower`, or stands for both rows."""
    spanned = _spanned(upper, lower)
    tall = [column for column, name in enumerate(upper) if name and column not in spanned]
    are_names = all(cell.isdecimal() or not _is_number(cell) for cell in lower)
    return bool(spanned and tall) and are_names and all(lower[column] in ("", upper[column]) for column in tall)


def _continues_header(top: list[list[str]], index: int) -> bool:
    """Whether the row below `index` holds names too, and no patient."""
    if index + 2 >= len(top):
        return False
    upper, lower, *body = top[index:]
    if _has_tall_cells(upper, lower) or _are_units(upper, lower):
        return True
    if any(map(_is_number, lower)):
        return False
    over_numbers = (column for column in _spanned(upper, lower) if _holds_numbers([cells[column] for cells in body]))
    return len(list(itertools.islice(over_numbers, 2))) == 2


def _are_units(upper: list[str], lower: list[str]) -> bool:
    return not _unit_below(upper[0], lower[0]) and all(
        is_unit(unit) for name, cell in zip(upper, lower, strict=True) if (unit := _unit_below(name, cell))
    )


def _unit_below(name: str, cell: str) -> str:
    return "" if cell == name or is_missing(cell) else cell.strip("()[]")


def _names_the_index(header: list[str], below: list[str]) -> bool:
    """Under two rows of column names, pandas writes the index's name in a row of its own."""
    return not header[0] and not any(name and cell for name, cell in zip(header, below, strict=True))


def _is_number(cell: str) -> bool:
    return bool((match := match_number(cell)) and not match["unit"])


def _holds_numbers(cells: list[str]) -> bool:
    given = [cell for cell in cells if not is_missing(cell)]
    return bool(given) and all(map(_is_number, given))


def _spread(headings: list[str]) -> list[str]:
    spread = list(headings)
    for column in range(1, len(spread)):
        spread[column] = spread[column] or spread[column - 1]
    return spread


def column_names(header: Sequence[list[str]], key: Callable[[str], str]) -> list[str]:
    """A column takes its lowest name, and the headings above if others have that name too. Names compare by `key`.

    >>> column_names([["", "Patient", "Arterial", "", "Portal"], ["", "", "mean", "sd", "mean"]], str.casefold)
    ['unnamed_1', 'Patient', 'Arterial_mean', 'sd', 'Portal_mean']
    """
    *above, names = [[" ".join(cell.split()) for cell in cells] for cells in header]
    if above and _are_units(above[-1], names):
        pairs = zip(above.pop(), names, strict=True)
        names = [f"{name} ({unit})" if (unit := _unit_below(name, cell)) else name for name, cell in pairs]
    own = list(names)
    for headings in reversed(above):
        if filled(headings) > 1:
            taken = set(map(key, own))
            names = [
                name or ("" if key(upper) in taken else upper) for name, upper in zip(names, headings, strict=True)
            ]
        names = _told_apart(names, _spread(headings), key)
    taken = set(map(key, names))
    for position in [position for position, name in enumerate(names) if not name]:
        names[position] = f"unnamed_{position + 1}"
        while key(names[position]) in taken:
            names[position] += "_"
    return names


def _told_apart(names: list[str], headings: list[str], key: Callable[[str], str]) -> list[str]:
    headings_of: dict[str, set[str]] = {}
    for name, heading in zip(names, headings, strict=True):
        headings_of.setdefault(key(name), set()).add(heading)
    return [
        f"{heading}_{name}" if name and heading not in ("", name) and len(headings_of[key(name)]) > 1 else name
        for name, heading in zip(names, headings, strict=True)
    ]
