"""The tests behind a baseline table. SciPy's `stats` is slow to import, so each function that needs it does so."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from hepatomics.stats.estimate import Significance
from hepatomics.stats.ranks import midranks
from hepatomics.stats.sample import Floats, Ints, finite, floats, ratio
from hepatomics.stats.univariable import two_samples

_MOST_TABLES = 200_000
_RANDOM_TABLES = 20_000


def shapiro(values: ArrayLike) -> Significance:
    from scipy import stats

    known = finite(values)
    if len(known) < 3 or np.ptp(known) == 0:
        return Significance()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Above 5,000 values it warns that p is approximate.
        found = stats.shapiro((known - known.mean()) / known.std())
    return Significance(float(found.statistic), p=float(found.pvalue))


def kruskal(samples: Sequence[ArrayLike]) -> Significance:
    parts = [part for part in map(finite, samples) if len(part)]
    if len(parts) < 2:
        return Significance()
    ranks = midranks(np.concatenate(parts)[:, None])[:, 0]
    between, within = _sums_of_squares(np.split(ranks, np.cumsum([len(part) for part in parts[:-1]])))
    return Significance.chi_square((len(ranks) - 1) * ratio(between, between + within), len(parts) - 1)


def compare_numbers(samples: Sequence[ArrayLike]) -> tuple[str, float, bool]:
    """The name and p-value of a fitting test, and whether every group passed Shapiro and Wilk's test of normality."""
    parts = [part for part in map(finite, samples) if len(part)]
    normal = bool(parts) and all(shapiro(part).p >= 0.05 for part in parts)
    if len(parts) < 2:
        return "", np.nan, normal
    if len(parts) == 2:
        p = two_samples(parts[0], parts[1], "welch" if normal else "mann-whitney").p
        return "Welch's t" if normal else "Mann-Whitney", p, normal
    if not normal:
        return "Kruskal-Wallis", kruskal(parts).p, normal
    between, within = _sums_of_squares(parts)
    df = len(parts) - 1, sum(map(len, parts)) - len(parts)
    return "ANOVA", float(special.fdtrc(*df, between / df[0] / (within / df[1]))), normal


def chi_square(counts: ArrayLike) -> Significance:
    """Pearson's test. As in R, Yates' correction applies to 2 × 2 tables only."""
    table = _without_empty(counts)
    if min(table.shape) < 2:
        return Significance()
    expected = _expected(table)
    excess = np.abs(table - expected)
    if table.shape == (2, 2):
        excess = np.maximum(excess - 0.5, 0)
    return Significance.chi_square((excess**2 / expected).sum(), (table.shape[0] - 1) * (table.shape[1] - 1))


def fisher_p(counts: ArrayLike) -> float:
    """Fisher's exact test of a table of any size. Where tables are too many to list, 20,000 seeded random ones.

    >>> round(fisher_p([[3, 1], [1, 3]]), 4)
    0.4857
    """
    table = _without_empty(counts)
    if min(table.shape) < 2:
        return np.nan
    table = table if table.shape[0] >= table.shape[1] else table.T
    # Given its margins, a table's probability falls as the sum of its cells' log factorials rises.
    rarity = special.gammaln(table + 1).sum() - 1e-7
    if (every := _rarities(np.sort(table.sum(axis=1)), np.sort(table.sum(axis=0)))) is not None:
        chance = np.exp(every.min() - every)
        return float(chance[every >= rarity].sum() / chance.sum())
    from scipy import stats

    drawn = stats.random_table(table.sum(axis=1), table.sum(axis=0), seed=0)
    rarer = sum(
        (special.gammaln(drawn.rvs(1000) + 1).sum(axis=(1, 2)) >= rarity).sum() for _ in range(_RANDOM_TABLES // 1000)
    )
    return float((1 + rarer) / (1 + _RANDOM_TABLES))


def compare_counts(counts: ArrayLike) -> tuple[str, float]:
    """The name and p-value of a fitting test: Fisher's when a cell expects fewer than 5."""
    table = _without_empty(counts)
    if min(table.shape) < 2:
        return "", np.nan
    return ("Fisher's exact", fisher_p(table)) if _expected(table).min() < 5 else ("chi-square", chi_square(table).p)


def _rarities(rows: Ints, columns: Ints) -> Floats | None:
    """Fill every table with these margins, cell by cell; the last row and column follow from the others."""
    room = columns[None].copy()
    rarity = np.zeros(1)
    for total in rows[:-1]:
        left = np.full(len(room), total)
        for j in range(len(columns)):
            least = np.maximum(left - room[:, j + 1 :].sum(axis=1), 0)
            choices = np.minimum(left, room[:, j]) - least + 1
            if choices.sum() > _MOST_TABLES:
                return None
            parent = np.repeat(np.arange(len(room)), choices)
            cell = least[parent] + np.arange(len(parent)) - (choices.cumsum() - choices)[parent]
            room = room[parent]
            left = left[parent] - cell
            rarity = rarity[parent] + special.gammaln(cell + 1)
            room[:, j] -= cell
    return floats(rarity + special.gammaln(room + 1).sum(axis=1))


def _sums_of_squares(parts: Sequence[Floats]) -> tuple[float, float]:
    mean = np.concatenate(parts).mean()
    return sum(len(part) * (part.mean() - mean) ** 2 for part in parts), sum(len(part) * part.var() for part in parts)


def _without_empty(counts: ArrayLike) -> Ints:
    table = np.asarray(counts, dtype=np.intp)
    return table[table.any(axis=1)][:, table.any(axis=0)]


def _expected(table: Ints) -> Floats:
    return floats(np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum())
