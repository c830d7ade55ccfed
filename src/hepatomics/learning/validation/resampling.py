"""The units of parallel work: the final fit, a fold, some bootstrap samples, a permutation. Each has its own seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hepatomics import stats
from hepatomics.learning.training_data import TrainingData
from hepatomics.learning.validation.model_fitter import Fit, ModelFitter, Settled
from hepatomics.model.archive import Floats, Integers
from hepatomics.model.predictor import Predictor, to_probability
from hepatomics.model.table import pool
from hepatomics.stats.sample import Flags, codes_of

_FOLDS, _FINAL, _FOLD, _BOOTSTRAP, _PERMUTATION = range(1, 6)


def outer_folds(material: TrainingData) -> Integers:
    """Repeats × rows."""
    validation, target = material.validation, material.target(material.everyone)
    if isinstance(validation.folds, str):
        return np.unique(material.patients, return_inverse=True)[1][None]
    # Otherwise a fold's model would underrate just those centres whose events it lacks. ComBat needs every centre too.
    seeds = [(material.seed, _FOLDS, repeat) for repeat in range(validation.repeats)]
    return np.array([target.folds(validation.folds, seed, material.origins) for seed in seeds])


def fit_final(material: TrainingData, names: Sequence[str]) -> dict[str, Fit]:
    sample = ModelFitter(material, material.everyone, (material.seed, _FINAL))
    return {name: sample.fit(name) for name in names}


def fold_sample(material: TrainingData, folds: Integers, repeat: int, fold: int) -> ModelFitter:
    return ModelFitter(material, np.flatnonzero(folds[repeat] != fold), (material.seed, _FOLD, repeat, fold))


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One model on one fold's held-out rows."""

    probability: Floats
    """For a comparator, on a scale that the folds share."""
    for_calibration: Floats
    """Always the fold's own."""
    inputs: list[str]
    settled: dict[str, Settled]


def run_fold(
    material: TrainingData, names: Sequence[str], folds: Integers, repeat: int, fold: int
) -> dict[str, HeldOut]:
    sample, rows = fold_sample(material, folds, repeat, fold), np.flatnonzero(folds[repeat] == fold)
    everyone, results = material.target(material.everyone), {}
    for name in names:
        predictor = sample.fit(name).predictor
        scores = predictor.score(material.inputs(rows))
        if not predictor.terms:
            # One constant for all such folds. A fold's own would be lowest just where events were held out.
            scores[:] = replace(everyone, survival=everyone.survival if predictor.link == "cox" else None).null_score
        ranking = scores
        if predictor.terms and material.models[name].role == "comparator":
            ranking = _on_a_common_scale(material, name, predictor, rows, scores)
        results[name] = HeldOut(
            to_probability(ranking, predictor.link),
            to_probability(scores, predictor.link),
            [term.name for term in predictor.terms],
            sample.settled(name) if material.validation.bootstrap and repeat == 0 else {},
        )
    return results


def _on_a_common_scale(material: TrainingData, name: str, own: Predictor, rows: Integers, scores: Floats) -> Floats:
    """A fold that orders a comparator's values as the final fit does is ranked on that fit's scale.

    On scales of their own, the folds would break a sign's ties against the outcome: a fold rates a value lower when it
    holds out more events with that value. The comparator would seem worse than it is, and the new model better.
    """
    inputs = material.inputs(material.everyone)
    common = fit_final(material, [name])[name].predictor.score(inputs)
    known = ~np.isnan(material.clinical[str(material.models[name].comparator)])
    final_order = codes_of(common[known].round(10))
    # A fold that lacks the lowest values of a logarithm ties them, and still orders the column alike.
    in_that_order = own.score(inputs)[known].round(10)[np.argsort(final_order, kind="stable")]
    steps, final_steps = np.diff(in_that_order), np.diff(np.sort(final_order))
    return common[rows] if (steps >= 0).all() and not steps[final_steps == 0].any() else scores


def each_fold(folds: Integers) -> list[tuple[int, int]]:
    return [(repeat, fold) for repeat in range(len(folds)) for fold in np.unique(folds[repeat]).tolist()]


@dataclass(frozen=True, eq=False)
class Draw:
    counts: Integers
    probability: dict[str, Floats]
    unseen: dict[str, Flags]


def run_bootstrap(
    material: TrainingData,
    names: Sequence[str],
    folds: Integers,
    held_out: Sequence[Mapping[str, HeldOut]],
    numbers: range,
) -> list[Draw]:
    """`folds` and `held_out` are of one repeat. The samples borrow what each fold settled, in turn.

    To a model that borrows, only that fold's held-out rows are unseen, since the others had a say.
    """
    of_row = np.unique(material.patients, return_inverse=True)[1]
    groups = material.target(material.everyone).outcome_groups
    inputs, draws = material.inputs(material.everyone), []
    for number in numbers:
        seed = (material.seed, _BOOTSTRAP, number)
        counts = _drawn_by_outcome(groups, np.random.default_rng(seed))[of_row]
        fold = number % len(held_out)
        settled = {model: one for name in names for model, one in held_out[fold][name].settled.items()}
        sample = ModelFitter(material, np.repeat(material.everyone, counts), (*seed, 1), settled)
        probability = {name: sample.fit(name).predictor.predict(inputs) for name in names}
        had_no_say = folds == np.unique(folds)[fold]
        unseen = {name: (counts == 0) & (had_no_say | (name not in settled)) for name in names}
        draws.append(Draw(counts, probability, unseen))
    return draws


def _drawn_by_outcome(groups: Integers, random: np.random.Generator) -> Integers:
    """How often each patient is drawn. A sample with more events would leave fewer out, and overrate those it left."""
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    drawn = np.concatenate([random.choice(patients, len(patients)) for patients in members])
    return np.bincount(drawn, minlength=len(groups))


def run_permutation(material: TrainingData, names: Sequence[str], number: int) -> dict[str, float]:
    """The AUC of one cross-validation, when the outcomes have been dealt to other patients of the same centre."""
    source = _shuffled_rows(material, np.random.default_rng((material.seed, _PERMUTATION, number)))
    material = replace(
        material,
        event=material.event[source],
        time=None if material.time is None else material.time[source],
        validation=material.validation.model_copy(update={"repeats": 1, "bootstrap": 0}),
    )
    folds = outer_folds(material)
    rankings = {name: np.empty(folds.shape[1]) for name in names}
    for repeat, fold in each_fold(folds):
        for name, held_out in run_fold(material, names, folds, repeat, fold).items():
            rankings[name][folds[repeat] == fold] = held_out.probability
    aucs = {}
    for name, ranking in rankings.items():
        if material.models[name].role == "comparator":
            ranking[np.isnan(material.clinical[str(material.models[name].comparator)])] = np.nan
        first, pooled = pool(ranking, material.patients, material.validation.pool)
        target = material.target(first)
        aucs[name] = stats.auc(target.label, pooled, target.weight)
    return aucs


def _outcome_varies_within_patient(material: TrainingData) -> bool:
    _, first, of_row = np.unique(material.patients, return_index=True, return_inverse=True)
    return any(part is not None and (part != part[first][of_row]).any() for part in (material.event, material.time))


def _shuffled_rows(material: TrainingData, random: np.random.Generator) -> Integers:
    """For each row, the row whose outcome it takes. A patient's outcomes move together."""
    _, first, of_row, counts = np.unique(material.patients, return_index=True, return_inverse=True, return_counts=True)
    origin = material.origins[first]
    if not _outcome_varies_within_patient(material):
        giving = np.lexsort((random.random(len(first)), origin))
        return first[giving[np.argsort(np.argsort(origin, kind="stable"))]][of_row]
    # Patients with as many rows swap theirs, in a random order.
    alike = (counts[of_row], origin[of_row])
    receiving = np.lexsort((of_row, *alike))
    giving = np.lexsort((random.random(len(of_row)), random.random(len(first))[of_row], *alike))
    return giving[np.argsort(receiving)]
