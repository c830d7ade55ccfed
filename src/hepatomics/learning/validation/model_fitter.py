"""Fitting a study's models on one set of rows: all of training, a fold, or a bootstrap sample.

Whatever has to be chosen is chosen on inner samples of these same rows, so validation covers every choice.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hepatomics import stats
from hepatomics.learning.classifiers.fitting import Tuning, fit_classifier
from hepatomics.learning.encoding import Encoding, encode
from hepatomics.learning.scaling import donors, fit_scaling, for_new_rows
from hepatomics.learning.selection.screening import choose_variables
from hepatomics.learning.selection.selecting import Selected, Selector
from hepatomics.learning.target import Seed, Target
from hepatomics.learning.training import Choices
from hepatomics.learning.training_data import SIZE_TERM, TrainingData
from hepatomics.model import CENTRE, Term
from hepatomics.model.archive import Floats, Integers
from hepatomics.model.predictor import Predictor
from hepatomics.model.scorers import Linear
from hepatomics.model.table import pool
from hepatomics.study.models import SIZE, Classifier, ModelSettings
from hepatomics.study.selection import Elimination, Lasso, Univariable

_EVENTS_FOR_AN_INPUT = 5
_FARTHEST_SD = 3
_SUPERVISED = (Univariable, Lasso, Elimination)


@dataclass(frozen=True, eq=False)
class Fit:
    predictor: Predictor
    choices: Choices
    score_out_of_fold: Floats | None = None
    """For a model that builds on another: that one's standardised score for each row, from fits without it."""
    notes: tuple[str, ...] = ()
    tuning_scores: Floats | None = None
    """Its own out-of-fold scores, where its tuning gave them."""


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
        draws = np.bincount(rows)[rows].astype(np.float64)
        self._target = replace(data.target(rows), draws=draws)
        self._selector = Selector(data, rows, self._target, seed)
        self._fits: dict[tuple[str, Classifier | None], Fit] = {}
        self._chosen: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {}
        self._encodings: dict[tuple[str, bool], Encoding] = {}

    def fit(self, name: str, classifier: Classifier | None = None) -> Fit:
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

    def encoding(self, variable: str, alone: bool = False) -> Encoding:
        if (variable, alone) not in self._encodings:
            data = self._data
            values = data.clinical[variable][self._rows]
            ordered = variable in data.ordered
            found = encode(data.variables[variable], values, self._target, ordered=ordered, alone=alone)
            self._encodings[variable, alone] = found
        return self._encodings[variable, alone]

    @cached_property
    def _inner(self) -> list[tuple["ModelFitter", NDArray[np.bool_]]]:
        folds = self._target.folds(self._data.validation.inner_folds, self._seed)
        samples = []
        for fold in np.unique(folds).tolist() if folds.any() else ():
            inner = ModelFitter(self._data, self._rows[folds != fold], (*self._seed, fold + 1))
            samples.append((inner, folds == fold))
        return samples

    def _out_of_fold(self, name: str, classifier: Classifier | None = None) -> Floats:
        scores = np.zeros(len(self._rows))
        inputs = self._data.inputs(self._rows)
        for inner, held_out in self._inner:
            every = inner.fit(name, classifier).predictor.score(inputs)
            scores[held_out] = _standardised(every[held_out], every[~held_out])
        return scores

    def _auc(self, scores: Floats) -> float:
        first, pooled = pool(scores, self._target.patients, self._data.validation.pool)
        return float(np.nan_to_num(stats.auc(self._target.label[first], pooled, self._target.weight[first]), nan=0.5))

    def _fit_best(self, name: str) -> Fit:
        options = self._data.models[name].classifiers
        if name in self._settled and len(options) > 1:
            options = tuple(option for option in options if option == self._settled[name].classifier)
        if len(options) == 1:
            return self.fit(name, options[0])
        aucs = {option: self._auc(self._out_of_fold(name, option)) for option in options}
        best = self.fit(name, max(aucs, key=aucs.__getitem__))
        candidates = best.choices.candidates | {str(option): auc for option, auc in aucs.items()}
        return replace(best, choices=replace(best.choices, candidates=candidates))

    def _fit(self, name: str, classifier: Classifier) -> Fit:
        model = self._data.models[name]
        choices = self._variables(model.variables_of or name, classifier)
        if model.comparator == SIZE:
            return self._fit_terms(name, classifier, choices, [SIZE_TERM])
        encodings = [self.encoding(variable, alone=bool(model.comparator)) for variable in choices.kept]
        fit = self._fit_terms(name, classifier, choices, [term for one in encodings for term in one.terms])
        return replace(fit, notes=(*(text for one in encodings for text in one.notes), *fit.notes))

    def _fit_terms(self, name: str, classifier: Classifier, choices: Choices, terms: list[Term]) -> Fit:
        model = self._data.models[name]
        data = self._data
        x = data.inputs(self._rows).values(tuple(terms))
        if model.selection:
            selected = self._selector.select(model.features, model.selection)
            features = [Term(feature, "feature") for feature in data.names[selected.columns]]
            values = data.features.take(self._rows, axis=0).take(selected.columns, axis=1)
            if selected.harmonisation:
                values = selected.harmonisation.apply(values, data[CENTRE][self._rows].astype(str))
            choices = replace(choices, funnel=selected.funnel, lasso=selected.lasso)
            return self._classify(model, classifier, choices, features + terms, np.hstack([values, x]), selected)
        if not model.score:
            return self._classify(model, classifier, choices, terms, x)
        best, score, aucs = self._best_score(name)
        choices = replace(choices, score=best, candidates=aucs)
        base = self.fit(best).predictor
        term = Term(f"{best} score", "score")
        own = base.score(data.inputs(self._rows))
        joined = np.column_stack([own.mean() + own.std() * score, x])
        fit = self._classify(model, classifier, choices, [term, *terms], joined)
        scorer = fit.predictor.scorer
        is_used = term in fit.predictor.terms
        if base.terms and is_used and not (isinstance(scorer, Linear) and scorer.coefficients[0] < 0):
            return replace(fit, predictor=replace(fit.predictor, base=base), score_out_of_fold=score)
        fit = self._classify(model, classifier, choices, terms, x)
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

    def _variables(self, name: str, classifier: Classifier) -> Choices:
        model = self._data.models[name]
        offered = (str(model.comparator),) if model.role == "comparator" else tuple(model.variables)
        if not model.screen_p and model.stepwise == "none":
            return Choices(classifier, offered=offered, screened=offered, kept=offered)
        if name not in self._chosen:
            terms = tuple(term for variable in offered for term in self.encoding(variable).terms)
            x, target = self._by_patient(by_row := self._data.inputs(self._rows).values(terms))
            usable, scaling = fit_scaling(x, _yes_or_no(terms, by_row))
            given = x[:, usable]
            filled = scaling.standardise(x[:, usable])
            self._chosen[name] = choose_variables(model, [terms[place] for place in usable], given, filled, target)
        return Choices(classifier, offered=offered, screened=self._chosen[name][0], kept=self._chosen[name][1])

    def _by_patient(self, x: Floats) -> tuple[Floats, Target]:
        """When rows are pooled, what is not a feature is learnt from one row for each draw of a patient."""
        if self._data.validation.pool == "none":
            return x, self._target
        first, pooled = pool(x.T, self._target.patients, self._data.validation.pool)
        places = np.repeat(np.arange(len(first)), np.bincount(self._rows)[self._rows[first]])
        return np.ascontiguousarray(pooled.T[places]), self._target.take(first[places])

    def _classify(
        self,
        model: ModelSettings,
        classifier: Classifier,
        choices: Choices,
        terms: list[Term],
        by_row: Floats,
        selected: Selected | None = None,
    ) -> Fit:
        x, target = (by_row, self._target) if selected else self._by_patient(by_row)
        if model.role == "comparator" and len(has_it := np.flatnonzero(~np.isnan(x).any(axis=1))):
            x = x[has_it]
            target = target.take(has_it)
        usable, scaling = fit_scaling(x, levels := _yes_or_no(terms, by_row))
        z = scaling.standardise(x.take(usable, axis=1))
        features = len(selected.columns) if selected else 0
        if selected:
            z[:, usable < features] = selected.z.take(usable[usable < features], axis=1)
        data = self._data
        direction = self._data.directions.get(model.comparator, 0)
        tuning = Tuning(self._seed, data.validation.inner_folds, model.trees, data.outcome.horizon, direction)
        if model.selection and any(isinstance(step, _SUPERVISED) for step in model.selection.steps):
            tuning = replace(tuning, preselected=True)
        notes = list(_unusable(terms[features:], x[:, features:]))
        if self._needs_shrinking(model, z.shape[1], target):
            classifier = "ridge"
            choices = replace(choices, classifier="ridge")
            notes.append(f"There are too few events for plain regression on {z.shape[1]} inputs, so ridge was used.")
        used, fitted = fit_classifier(classifier, z, target, tuning)
        if fitted.path:
            choices = replace(choices, lasso=fitted.path.trace([terms[i].name for i in usable], fitted.path.best))
        places = usable[used]
        own = places[places < features]
        kept = tuple(terms[place] for place in places)
        scaling = for_new_rows(scaling, used, by_row[:, places], levels[places])
        harmonisation = None
        if selected and model.selection:
            if model.selection.missing == "neighbours":
                scaling = replace(scaling, neighbours=donors(x[:, own], scaling, model.selection.neighbours))
            if selected.harmonisation and len(own):
                harmonisation = selected.harmonisation.only(own)
            if len(own) < features:
                choices = replace(choices, funnel=(*choices.funnel, (classifier, len(own))))
        return Fit(
            Predictor(kept, scaling, fitted.scorer, fitted.link, harmonisation),
            replace(choices, parameters=fitted.parameters, firth=fitted.firth),
            notes=(*notes, *([fitted.remark] if fitted.remark else [])),
            tuning_scores=fitted.out_of_fold,
        )

    def _needs_shrinking(self, model: ModelSettings, inputs: int, target: Target) -> bool:
        """Only where the study asks for neither a classifier nor a choice among the variables."""
        source = self._data.models[model.variables_of] if model.variables_of else model
        if model.classifier or model.features or model.comparator or source.screen_p or source.stepwise != "none":
            return False
        known = target.weight > 0
        sides = [target.survival[1] > 0] if target.survival else [known & (target.label == label) for label in (0, 1)]
        return inputs > max(3, min(len(np.unique(target.patients[side])) for side in sides) / _EVENTS_FOR_AN_INPUT)


def _standardised(scores: Floats, training: Floats) -> Floats:
    """In SDs of a fit's own training scores, since one fit may be ten times as bold as the next."""
    if training.std() <= 1e-12:
        return np.zeros(len(scores))
    standardised: Floats = (scores - training.mean()) / training.std()
    return standardised.clip(-_FARTHEST_SD, _FARTHEST_SD)


def _yes_or_no(terms: Sequence[Term], x: Floats) -> NDArray[np.bool_]:
    """Clinical terms of 0 and 1. Told by these rows, since a test patient's 2 makes the variable a number."""
    marked = np.array([term.kind == "variable" for term in terms], dtype=bool)
    marked[marked] = (np.isin(x[:, marked], (0, 1)) | np.isnan(x[:, marked])).all(axis=0)
    return marked


def _unusable(terms: Sequence[Term], x: Floats) -> Iterator[str]:
    sparse = (term for term, values in zip(terms, x.T, strict=True) if 2 * np.isnan(values).sum() > len(values))
    for name in dict.fromkeys(term.variable or term.name for term in sparse):
        yield f"'{name}' is missing in over half of the training rows, and was left out."
