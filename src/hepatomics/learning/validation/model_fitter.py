"""Fitting a study's models on one set of rows: all of training, a fold, or a bootstrap sample.

Whatever has to be chosen is chosen on inner samples of these same rows, so validation covers every choice.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hepatomics import stats
from hepatomics.learning.target import Seed
from hepatomics.learning.training import Choices
from hepatomics.learning.training_data import SIZE_TERM, TrainingData
from hepatomics.learning.validation.sample_fitter import Fit, SampleFitter
from hepatomics.model import Term
from hepatomics.model.archive import Floats, Integers
from hepatomics.model.scorers import Linear
from hepatomics.model.table import pool
from hepatomics.study.models import SIZE

_FARTHEST_SD = 3


@dataclass(frozen=True, eq=False)
class Settled:
    """What only inner samples can give a model, as one fold of the cross-validation found it."""

    classifier: str
    score: str | None
    standardised_score: Floats | None
    """For every row of the training data, from fits without that row and without the fold's held-out rows."""


class ModelFitter:
    """A bootstrap sample has no inner samples, and takes what they would give as `settled`. All else is repeated."""

    def __init__(
        self, data: TrainingData, rows: Integers, seed: Seed, settled: Mapping[str, Settled] | None = None
    ) -> None:
        self._data = data
        self._rows = rows
        self._seed = seed
        self._settled = settled or {}
        self._sample = SampleFitter(data, rows, seed)
        self._fits: dict[tuple[str, str | None], Fit] = {}

    def fit(self, name: str, classifier: str | None = None) -> Fit:
        if (name, classifier) not in self._fits:
            self._fits[name, classifier] = self._fit(name, classifier) if classifier else self._fit_best(name)
        return self._fits[name, classifier]

    def settled(self, name: str) -> dict[str, Settled]:
        """For the model and the one whose score it takes, as far as they needed inner samples."""
        fit = self.fit(name)
        data = self._data
        base = fit.choices.score
        if base is None:
            has_choice = len(data.models[name].classifiers) > 1
            return {name: Settled(fit.choices.classifier, None, None)} if has_choice else {}
        every = self.fit(base).predictor.score(data.inputs(data.everyone))
        scores = _standardised(every, every[self._rows])
        scores[self._rows] = fit.score_out_of_fold
        return {name: Settled(fit.choices.classifier, base, scores)} | self.settled(base)

    @cached_property
    def _inner(self) -> list[tuple["ModelFitter", NDArray[np.bool_]]]:
        folds = self._sample.target.folds(self._data.validation.inner_folds, self._seed)
        if not folds.any():
            return []
        samples = []
        for fold in np.unique(folds).tolist():
            inner = ModelFitter(self._data, self._rows[folds != fold], (*self._seed, fold + 1))
            samples.append((inner, folds == fold))
        return samples

    def _out_of_fold(self, name: str, classifier: str | None = None) -> Floats:
        scores = np.zeros(len(self._rows))
        inputs = self._data.inputs(self._rows)
        for inner, held_out in self._inner:
            every = inner.fit(name, classifier).predictor.score(inputs)
            scores[held_out] = _standardised(every[held_out], every[~held_out])
        return scores

    def _auc(self, scores: Floats) -> float:
        first, pooled = pool(scores, self._sample.target.patients, self._data.validation.pool)
        return float(
            np.nan_to_num(
                stats.auc(self._sample.target.label[first], pooled, self._sample.target.weight[first]), nan=0.5
            )
        )

    def _fit_best(self, name: str) -> Fit:
        options = self._data.models[name].classifiers
        if name in self._settled and len(options) > 1:
            options = tuple(option for option in options if option == self._settled[name].classifier)
        if len(options) == 1:
            return self.fit(name, options[0])
        aucs = {option: self._auc(self._out_of_fold(name, option)) for option in options}
        best = self.fit(name, max(aucs, key=aucs.__getitem__))
        candidates = best.choices.candidates | aucs
        return replace(best, choices=replace(best.choices, candidates=candidates))

    def _fit(self, name: str, classifier: str) -> Fit:
        model = self._data.models[name]
        choices = self._sample.choose_variables(model.variables_of or name, classifier)
        encodings = [self._sample.encoding(variable, alone=bool(model.comparator)) for variable in choices.kept]
        terms = [SIZE_TERM] if model.comparator == SIZE else [term for found in encodings for term in found.terms]
        x = self._data.inputs(self._rows).values(tuple(terms))
        fit = self._fit_on_score(name, choices, terms, x) if model.score else self._sample.fit(model, choices, terms, x)
        notes = [text for encoding in encodings for text in encoding.notes]
        return replace(fit, notes=(*notes, *fit.notes))

    def _fit_on_score(self, name: str, choices: Choices, terms: list[Term], x: Floats) -> Fit:
        model = self._data.models[name]
        best, score, aucs = self._best_score(name)
        choices = replace(choices, score=best, candidates=aucs)
        base = self.fit(best).predictor
        term = Term(f"{best} score", "score")
        apparent = base.score(self._data.inputs(self._rows))
        joined = np.column_stack([apparent.mean() + apparent.std() * score, x])
        fit = self._sample.fit(model, choices, [term, *terms], joined)
        scorer = fit.predictor.scorer
        is_used = base.terms and term in fit.predictor.terms
        if is_used and not (isinstance(scorer, Linear) and scorer.coefficients[0] < 0):
            return replace(fit, predictor=replace(fit.predictor, base=base), score_out_of_fold=score)
        fit = self._sample.fit(model, choices, terms, x)
        notes = (*fit.notes, f"The score of '{best}' did not help out of fold, and was left out.")
        return replace(fit, notes=notes, score_out_of_fold=score)

    def _best_score(self, name: str) -> tuple[str, Floats, dict[str, float]]:
        """The model to build on, its out-of-fold scores, and the candidates' AUCs if there was a choice."""
        if (settled := self._settled.get(name)) and settled.standardised_score is not None:
            return str(settled.score), settled.standardised_score[self._rows], {}
        options = self._data.models[name].score
        if len(options) == 1 and (tuned := self._tuning_scores(options[0])) is not None:
            return options[0], tuned, {}
        scores = {option: self._out_of_fold(option) for option in options}
        aucs = {option: self._auc(score) for option, score in scores.items()}
        best = max(aucs, key=aucs.__getitem__)
        return best, scores[best], aucs if len(aucs) > 1 else {}

    def _tuning_scores(self, name: str) -> Floats | None:
        """They save five inner fits. They flatter a little, so they never choose between models."""
        fit = self.fit(name)
        if fit.tuning_scores is None or len(self._data.models[name].classifiers) > 1:
            return None
        own = fit.predictor.score(self._data.inputs(self._rows))
        unseen = np.isnan(fit.tuning_scores)
        scores = _standardised(own, own)
        scores[~unseen] = _standardised(fit.tuning_scores[~unseen], fit.tuning_scores[~unseen])
        return scores


def _standardised(scores: Floats, training: Floats) -> Floats:
    """In SDs of a fit's own training scores, since one fit may be ten times as bold as the next."""
    if training.std() <= 1e-12:
        return np.zeros(len(scores))
    standardised: Floats = (scores - training.mean()) / training.std()
    return standardised.clip(-_FARTHEST_SD, _FARTHEST_SD)
