"""Steps that were fitted in the fold, as a model stores and applies them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from hepatomics.model.archive import Floats, Integers, StoredPart, require
from hepatomics.parts import FOLD_STEPS

Centres = NDArray[np.str_]


@dataclass(frozen=True, eq=False)
class FeatureColumns:
    """Rows × names, with NaN where a value is missing. `centres` has each row's, if a step needs them."""

    names: tuple[str, ...]
    values: Floats
    centres: Centres

    def take(self, names: Sequence[str]) -> Floats:
        return self.values if tuple(names) == self.names else self.values.take(_places(names, self.names), axis=1)

    def only(self, names: Sequence[str]) -> "FeatureColumns":
        return FeatureColumns(tuple(names), self.take(names), self.centres)


class Transform(ABC):
    """What a step learnt, as a frozen dataclass of plain values, `Floats` and `Integers`."""

    holds_training_rows: ClassVar[bool] = True
    needs_centre: ClassVar[bool] = False

    @abstractmethod
    def apply(self, x: Floats, centres: Centres) -> Floats:
        """From rows × inputs to rows × outputs. NaN is missing in both, and no row may affect another."""

    @abstractmethod
    def check(self, inputs: int, outputs: int) -> None:
        """Refuse arrays from a file that do not fit together."""

    def only(self, columns: Integers) -> Self | None:
        """If each output comes from the input in its place alone: the transform of just these columns."""
        return None


@dataclass(frozen=True, eq=False)
class FittedStep:
    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    transform: Annotated[Transform, StoredPart(FOLD_STEPS, "transform")]

    def apply(self, features: FeatureColumns) -> FeatureColumns:
        replaced = {*self.inputs, *self.outputs}
        others = [name for name in features.names if name not in replaced]
        made = self.transform.apply(features.take(self.inputs), features.centres)
        return FeatureColumns((*others, *self.outputs), np.hstack([features.take(others), made]), features.centres)

    def check(self) -> None:
        require(self.inputs and self.outputs, "a step has no features")
        self.transform.check(len(self.inputs), len(self.outputs))


def apply_steps(steps: Sequence[FittedStep], features: FeatureColumns) -> FeatureColumns:
    for step in steps:
        features = step.apply(features)
    return features


def measured_for(steps: Sequence[FittedStep], names: Sequence[str]) -> tuple[str, ...]:
    """The measured features from which the steps give these columns."""
    for step in reversed(steps):
        made = set(step.outputs)
        names = list(dict.fromkeys([*step.inputs, *(name for name in names if name not in made)]))
    return tuple(names)


def steps_for(steps: Sequence[FittedStep], names: Sequence[str]) -> tuple[FittedStep, ...]:
    """No more of the steps than these columns need, so that no more is measured in a new patient."""
    kept: list[FittedStep] = []
    for step in reversed(steps):
        made = set(step.outputs)
        wanted = tuple(name for name in measured_for(kept, names) if name in made)
        if not wanted:
            continue
        columns = _places(wanted, step.outputs)
        if narrowed := step.transform.only(columns):
            inputs = tuple(step.inputs[column] for column in columns)
            step = replace(step, inputs=inputs, outputs=wanted, transform=narrowed)
        kept.insert(0, step)
    return tuple(kept)


def _places(names: Sequence[str], among: Sequence[str]) -> Integers:
    place = {name: index for index, name in enumerate(among)}
    return np.array([place[name] for name in names], dtype=np.int64)
