"""A linear model's inputs as the axes of a nomogram."""

from collections.abc import Mapping

import numpy as np
from scipy.special import logit

from hepatomics import stats
from hepatomics.analysis.results.models import NomogramAxis, NomogramRecord, Tick
from hepatomics.model import Model
from hepatomics.model.model import at_each_level
from hepatomics.stats.sample import Floats, floats

MOST_AXES = 10
_RISKS = floats([0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])


def nomogram(model: Model, inputs: Mapping[str, Floats], labels: Mapping[str, str]) -> NomogramRecord | None:
    """`inputs` are the training rows' values of each term, which the axes cover."""
    formula = model.formula
    variables = {variable.name: variable for variable in model.variables}
    if formula is None or not 0 < len({term.variable or term.name for term in model.terms}) <= MOST_AXES:
        return None
    # For each axis: its title, its ticks' values and labels, and what each tick adds to the score.
    axes: dict[str, tuple[str, Floats, tuple[str, ...], Floats]] = {}
    for term in model.terms:
        variable = variables.get(term.variable or "")
        if variable and variable.levels:
            codes = floats(range(len(variable.levels)))
            own = [one for one in model.terms if one.variable == variable.name]
            effects = floats(sum(formula.coefficients[one.name] * at_each_level(one, variable) for one in own))
            untrained = model.untrained_levels(variable)
            names = tuple(level + " (not in training)" * (level in untrained) for level in variable.levels)
            axes[variable.name] = variable.title, codes, names, effects
            continue
        low = inputs[term.name].min()
        high = inputs[term.name].max()
        logged = model.is_logged(term)
        ticks = _log_ticks(np.exp(low), np.exp(high)) if logged else stats.round_ticks(low, high, 7)
        if not logged and high - low < 7 and not (inputs[term.name] % 1).any():
            ticks = np.arange(low, high + 1)
        if term.floor:
            ticks = np.unique(np.maximum(ticks, term.floor))
        title = variable.title if variable else "Size" if logged else labels[term.name]
        effects = formula.coefficients[term.name] * (np.log(ticks) if logged else ticks)
        axes[term.name] = title, ticks, tuple(map(_spelt, ticks)), effects

    scale = stats.nomogram(formula.intercept, {name: axis[3] for name, axis in axes.items()})
    if not np.isfinite(scale.points_per_unit):
        return None
    most = sum(points.max() for points in scale.points.values())
    totals = scale.total_points(logit(_RISKS) if formula.link == "logistic" else np.log(-np.log1p(-_RISKS)))
    return NomogramRecord(
        axes=[
            NomogramAxis(label=title, ticks=_ticks(values, words, scale.points[name]))
            for name, (title, values, words, _) in axes.items()
        ],
        total_points=most,
        risk=[tick for tick in _ticks(_RISKS, tuple(f"{r:g}" for r in _RISKS), totals) if 0 <= tick.points <= most],
    )


def _spelt(tick: float) -> str:
    """
    >>> _spelt(0.00005), _spelt(-0.30000000000000004), _spelt(2e-9)
    ('0.00005', '−0.3', '2e−09')
    """
    return (f"{tick:.12f}".rstrip("0") if 1e-6 <= abs(tick) < 1e-4 else f"{tick:.10g}").replace("-", "−")


def _ticks(values: Floats, labels: tuple[str, ...], points: Floats) -> list[Tick]:
    return [
        Tick(value=value, label=label, points=at, is_merged=np.count_nonzero(points == at) > 1)
        for value, label, at in zip(values, labels, points, strict=True)
    ]


def _log_ticks(low: float, high: float) -> Floats:
    """
    >>> _log_ticks(3, 150).tolist()
    [2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0]
    """
    if high < 4 * low and (even := stats.round_ticks(low, high))[0] > 0:
        return even
    powers = np.arange(np.floor(np.log10(low)) - 1, np.ceil(np.log10(high)) + 2)
    ticks = np.outer(10**powers, (1, 2, 5) if high < 1000 * low else (1,)).ravel()
    return floats(ticks[np.searchsorted(ticks, low * (1 + 1e-9)) - 1 : np.searchsorted(ticks, high * (1 - 1e-9)) + 1])
