"""Feature selection on one set of rows. Models that begin with the same steps share their results."""

from dataclasses import dataclass, replace

import numpy as np

from hepatomics.learning.combat import fit_combat
from hepatomics.learning.scaling import fit_scaling
from hepatomics.learning.selection.steps import agreeing, apply_step
from hepatomics.learning.target import Seed, Target
from hepatomics.learning.training import LassoTrace
from hepatomics.learning.training_data import TrainingData
from hepatomics.model import CENTRE
from hepatomics.model.archive import Floats, Integers
from hepatomics.model.preparation import Harmonisation, Neighbours
from hepatomics.study.selection import Agreement, Selection


@dataclass(frozen=True, eq=False)
class Selected:
    columns: Integers
    """Of the training data's features."""
    z: Floats
    """Their harmonised, standardised and filled values."""
    harmonisation: Harmonisation | None
    funnel: tuple[tuple[str, int], ...]
    lasso: LassoTrace | None = None

    def narrowed(self, step: str, kept: Integers) -> "Selected":
        funnel = (*self.funnel, (step, len(kept)))
        if len(kept) == len(self.columns):
            return replace(self, funnel=funnel)
        harmonisation = self.harmonisation and self.harmonisation.only(kept)
        return Selected(self.columns[kept], self.z.take(kept, axis=1), harmonisation, funnel, self.lasso)


class Selector:
    def __init__(self, data: TrainingData, rows: Integers, target: Target, seed: Seed) -> None:
        self._data = data
        self._rows = rows
        self._target = target
        self._seed = seed
        self._done: dict[tuple[tuple[str, ...], Selection], Selected] = {}

    def select(self, patterns: tuple[str, ...], selection: Selection) -> Selected:
        key = patterns, selection
        if key not in self._done:
            self._done[key] = self._last_step(*key) if selection.steps else self._prepare(*key)
        return self._done[key]

    def _prepare(self, patterns: tuple[str, ...], selection: Selection) -> Selected:
        columns = self._data.columns[patterns]
        harmonisation = None
        x = self._data.features.take(self._rows, axis=0).take(columns, axis=1)
        funnel = [("candidates", len(columns))]
        if selection.harmonise == "combat":
            usable = fit_scaling(x)[0]
            everyone = self._data[CENTRE].astype(str)
            x = x[:, usable]
            columns = columns[usable]
            centres = everyone[self._rows]
            harmonisation = fit_combat(x, centres, np.unique(everyone).tolist(), selection.reference_centre)
            x = harmonisation.apply(x, centres)
        usable, scaling = fit_scaling(x)
        x = x if len(usable) == len(columns) else x.take(usable, axis=1)
        if selection.missing == "neighbours":
            scaling = replace(scaling, neighbours=Neighbours((x - scaling.mean) / scaling.sd, selection.neighbours))
        if len(usable) < funnel[0][1]:
            funnel.append(("known and varying", len(usable)))
        harmonisation = harmonisation and harmonisation.only(usable)
        return Selected(columns[usable], scaling.standardise(x), harmonisation, tuple(funnel))

    def _last_step(self, patterns: tuple[str, ...], selection: Selection) -> Selected:
        *earlier, step = selection.steps
        before = self.select(patterns, selection.model_copy(update={"steps": tuple(earlier)}))
        data = self._data
        if isinstance(step, Agreement):
            rows = np.unique(self._rows[data.second_place[self._rows] >= 0])
            first = data.features[rows]
            second = data.second[data.second_place[rows]]
            kept = agreeing(step, first.take(before.columns, axis=1), second.take(before.columns, axis=1))
            return before.narrowed(step.step, kept)
        result = apply_step(step, before.z, self._target, self._seed)
        if result.path:
            before = replace(before, lasso=result.path.trace(data.names[before.columns], result.chosen))
        return before.narrowed(step.step, result.columns)
