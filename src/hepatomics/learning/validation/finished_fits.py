"""Fits that have finished while the rest of the validation has not, so that a cancelled run goes on from them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from hepatomics.learning.training_data import TrainingData
from hepatomics.runtime.cache import Cache, key_of

Task = Callable[[TrainingData], Any]


@dataclass
class FinishedFits:
    """`models` are the cache's keys for the models that are being validated together."""

    cache: Cache
    models: Sequence[str]
    _keys: dict[str, str] = field(default_factory=dict)

    def load(self, names: Iterable[str]) -> dict[str, Any]:
        """The results of those tasks that have finished."""
        keys = {name: key_of(__name__, self.models, name) for name in names}
        self._keys |= keys
        return self.cache.load(keys)

    def keeping(self, name: str, task: Task) -> Task:
        """The worker itself keeps the result, since it may finish long before those ahead of it."""
        return partial(_do_and_keep, self.cache, self._keys[name], task)

    def discard_if_superseded(self) -> None:
        if all(map(self.cache.has, self.models)):
            self.cache.discard(self._keys.values())


def _do_and_keep(cache: Cache, key: str, task: Task, data: TrainingData) -> Any:
    result = task(data)
    cache.save(key, result)
    return result
