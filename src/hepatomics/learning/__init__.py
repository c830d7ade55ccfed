"""Nested validation of a study's models, and every part of it as a scikit-learn estimator.

Names load on first use: training needs no scikit-learn, which takes seconds to import.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hepatomics.learning.dataset import Dataset
from hepatomics.learning.training import Trained, Training
from hepatomics.learning.validation.splitting import assign_sets

if TYPE_CHECKING:
    from hepatomics.learning.estimators import *  # noqa: F403
    from hepatomics.learning.trainer import require_trainable, train

__all__ = ["Dataset", "Trained", "Training", "assign_sets", "require_trainable", "train"]


def __getattr__(name: str) -> Any:
    if name in ("require_trainable", "train"):
        return getattr(import_module(f"{__name__}.trainer"), name)
    if name[:1].isupper() and name in (estimators := import_module(f"{__name__}.estimators")).__all__:
        return getattr(estimators, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *import_module(f"{__name__}.estimators").__all__]
