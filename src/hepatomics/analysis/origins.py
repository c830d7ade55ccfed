"""Where the rows come from. Features can recognise a hospital or a scanner, so verdicts are reached within them."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from hepatomics import stats
from hepatomics.analysis.results.cohort import Confounder
from hepatomics.analysis.scored import Cases
from hepatomics.stats.sample import Floats, Ints, codes_of, floats

Columns = Mapping[str, Sequence[str]]
CENTRE = "centre"
SCANNER = "scanner"
_HEADERS_OF_A_SCANNER = ("manufacturer", "model", "field_strength_t")
_ALPHA = 0.05
_MOST_VALUES = 8
_MOST_LEVELS = 30


def scanners(headers: Columns) -> dict[str, list[str]]:
    """The scans' own scanner, if there are several."""
    parts = zip(*(headers[name] for name in _HEADERS_OF_A_SCANNER if name in headers), strict=True)
    labels = [" ".join(filter(None, part)) for part in parts]
    return {SCANNER: labels} if len(set(labels)) > 1 else {}


def codes(cells: Sequence[str], patients: Ints) -> Ints:
    """A patient whose cell is blank is compared with nobody, unless the column only marks one centre."""
    labels = np.asarray(cells, dtype=str)
    found = codes_of(labels)
    blank = labels == ""
    if len(set(cells)) > 2:
        found[blank] = len(labels) + patients[blank]
    return codes_of(found)


def is_mostly_known(cells: Sequence[str]) -> bool:
    """One value among blanks marks one centre, however few rows have it."""
    return 2 * list(cells).count("") <= len(cells) or len(set(cells)) == 2


def as_groups(settings: Columns) -> dict[str, Sequence[str]]:
    """A scan setting with many different numbers is cut at their median."""
    grouped = dict(settings)
    for name, cells in settings.items():
        if len(set(cells)) > _MOST_VALUES and (values := as_numbers(cells)) is not None:
            middle = np.nanmedian(values)
            grouped[name] = [_side(value, middle) for value in values]
    return grouped


def _side(value: float, middle: float) -> str:
    return "" if np.isnan(value) else f"{'over' if value > middle else 'at most'} {middle:.3g}"


def as_numbers(cells: Sequence[str]) -> Floats | None:
    try:
        return floats([float(cell or "nan") for cell in cells])
    except ValueError:
        return None


def followed(tests: Sequence[Confounder], settings: Collection[str]) -> list[Confounder]:
    """Those that the outcome follows, with Bonferroni's correction over the scan settings."""
    tested = sum(test.name in settings for test in tests)
    return [test for test in tests if test.p is not None and test.p * (tested if test.name in settings else 1) < _ALPHA]


def confounders(cases: Cases, columns: Columns) -> Iterator[Confounder]:
    """Whether the outcome follows each column: by the log-rank test, or Gray's, where there are follow-up times."""
    for name, cells in columns.items():
        labels = np.asarray(cells, dtype=str)[cases.rows]
        part = cases.take(labels != "")
        levels, level_of = np.unique(labels[labels != ""], return_inverse=True)
        if 1 < len(levels) <= _MOST_LEVELS:
            test = _by_counts if part.time is None else _by_time
            yield test(name, levels.tolist(), level_of, part)


def _by_counts(name: str, levels: list[str], level_of: Ints, cases: Cases) -> Confounder:
    cell_of = 2 * level_of + cases.y.astype(np.intp)
    every = np.bincount(cell_of, minlength=2 * len(levels)).reshape(-1, 2)
    once = np.bincount(cell_of[cases.first_of_each(cell_of)], minlength=every.size).reshape(-1, 2)
    sizes = every.sum(axis=1)
    events = every[:, 1]
    p = stats.compare_counts(once)[1]
    return Confounder(name=name, levels=levels, cases=sizes.tolist(), events=events.tolist(), p=p)


def _by_time(name: str, levels: list[str], level_of: Ints, cases: Cases) -> Confounder:
    once = cases.first_of_each(level_of)
    test = cases.take(once).equal_incidence(level_of[once])
    return Confounder(
        name=name,
        levels=levels,
        cases=np.bincount(level_of[once]).tolist(),
        events=test.observed.round().astype(int).tolist(),
        expected=test.expected.tolist(),
        p=test.p,
    )
