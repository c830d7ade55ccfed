"""Identifiers and file names that begin alike, such as P01_1 and P01_2."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from hepatomics.cohort.hidden.groups import SMALL, Groups

_PIECE = re.compile(r"[\W_]*(?:\d+|[^\W\d_]+)")
_MOST_CUTS = 12
_MONTH = r"(0?[1-9]|1[0-2])"
_DAY = r"([0-2]?\d|3[01])"
_DATE = re.compile(
    rf"(?<!\d)((19|20)\d\d\D?{_MONTH}(\D?{_DAY})?|{_DAY}[./-]{_DAY}[./-](19|20)?\d\d|\d\d?[ -][a-z]{{3}}[ -]\d+)"
    r"([ T]\d\d?:[\d:.]+)?$",
    re.IGNORECASE,
)


def are_dates(cells: Sequence[str]) -> bool:
    sample = [cell for cell in cells[:: len(cells) // 100 + 1] if cell]
    return sum(bool(_DATE.search(cell)) for cell in sample) > 0.9 * len(sample)


def cuts(cells: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
    """The cells' beginnings and ends, for each place between letters, digits and separators at which they differ.

    >>> list(cuts(["P01_1", "P01_2", "P02_1"]))
    [(['P01', 'P01', 'P02'], ['_1', '_2', '_1'])]
    """
    pieces = [_PIECE.findall(cell[:300]) for cell in cells]
    counts = {1, len(set(cells))}
    for place in range(1, max(map(len, pieces))):
        stems = ["".join(parts[:place]) for parts in pieces]
        if (count := len(set(stems))) not in counts:
            counts.add(count)
            yield stems, ["".join(parts[place:]) for parts in pieces]
        if len(counts) > _MOST_CUTS:
            return


def are_patients(groups: Groups, stems: Sequence[str], ends: Sequence[str]) -> bool:
    """Whether the names alone say so. A stem may also be a hospital or a day, followed by a patient's number."""
    if not groups.are_many or groups.mean_size > SMALL or groups.mean_size**2 > len(stems) or are_dates(stems):
        return False
    in_groups = [row for row, code in enumerate(groups.codes.tolist()) if code >= 0 and groups.sizes[code] > 1]
    first_pieces = {(stems[row], "".join(_PIECE.findall(ends[row])[:1])) for row in in_groups}
    commonest, count = Counter(piece for _, piece in first_pieces).most_common(1)[0]
    if count > 0.7 * len(groups.repeated):
        # Nobody numbers a patient's lesions from 001.
        return not re.fullmatch(r"\D*\d{3,}", commonest) or groups.mean_size <= SMALL / 2
    is_set_apart = all(stems[row][-1].isdecimal() and not ends[row][:1].isalnum() for row in in_groups)
    return is_set_apart and groups.mean_size <= SMALL / 2 and len(in_groups) > len(stems) / 5
