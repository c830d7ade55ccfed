"""The results of a study's own training."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from hepatomics import clinical, stats
from hepatomics.analysis import circumstances, focus
from hepatomics.analysis.added_value import Baseline, added_value, by_patient, covariates
from hepatomics.analysis.baseline import baseline_tables, ratio_table
from hepatomics.analysis.choice import auc_after_choice
from hepatomics.analysis.common import Context, Located, assemble, located
from hepatomics.analysis.details import Inspector
from hepatomics.analysis.findings import Questions
from hepatomics.analysis.performance import over_folds, performance
from hepatomics.analysis.results import Results
from hepatomics.analysis.results.cohort import OutcomeRecord, RatioTable, SetSize
from hepatomics.analysis.results.performance import AddedValue, Optimism, Performance
from hepatomics.analysis.sample_size import sample_size
from hepatomics.analysis.scored import CV_WIDENING, Cases, Scored
from hepatomics.analysis.sizes import size_columns
from hepatomics.cohort.origins import names_a_hospital
from hepatomics.errors import Note
from hepatomics.learning.dataset import Dataset
from hepatomics.learning.training import Bootstrap, Trained, Training
from hepatomics.learning.validation.splitting import CALIBRATION, TEST, TRAIN
from hepatomics.stats.sample import Floats, floats
from hepatomics.study.models import default_comparisons
from hepatomics.study.schema import Study

_CORRECTED_POINTS = 30
_CALLED_EXTERNAL = r"((test|validation)[\W_]*)?external.*"


def analyse(
    dataset: Dataset,
    training: Training,
    study: Study,
    *,
    exclusions: Iterable[Any] = (),
    notes: Iterable[Note] = (),
    subgroups: Mapping[str, Sequence[str]] | None = None,
    acquisition: Sequence[Mapping[str, str]] = (),
    outcome: OutcomeRecord | None = None,
) -> Results:
    """Each subgroup column, and `acquisition` (header fields), has an entry for each row of the dataset.

    `outcome` names the two groups of a study that made its own outcome.
    """
    context = Context(
        list(dataset.patients),
        dataset.centres,
        subgroups or {},
        acquisition,
        exclusions,
        notes,
        dataset.origins,
        dataset.knows_patients,
    )
    names = [TRAIN, *(name for name in dict.fromkeys(training.sets.tolist()) if name not in (TRAIN, CALIBRATION))]
    everyone = Cases.of(dataset.outcome, dataset.patients, dataset.time, study.outcome.horizon)
    cohort = located(everyone, context, np.isin(training.sets, names))
    sets = {name: cohort.cases.take(training.sets == name) for name in names}
    sizes = _set_sizes(sets, dataset)
    outcome = outcome or circumstances.describe_outcome(study.outcome)

    scores = {name: _scored(one, cohort.cases) for name, one in training.models.items()}
    models = {name: _performance(trained, scores[name], study) for name, trained in training.models.items()}
    built_on = {name: trained.choices.score for name, trained in training.models.items()}
    questions = focus.questions(
        focus.Lineup(study.models, models, built_on), study.comparisons, bool(_lesion_sizes(dataset))
    )
    for name in (name for name, rivals in questions.signals.items() if rivals > 1):
        role = training.models[name].role
        rivals = [scores[other]["cv"] for other, one in training.models.items() if one.role == role]
        area = auc_after_choice(rivals, study.seed)
        models[name]["cv"] = Performance(**{**dict(models[name]["cv"]), "auc_after_choice": area})
    primary = next(iter(questions.signals))
    in_depth = {*questions.signals, built_on[primary]}
    inspector = Inspector(dataset, sets["train"], study.validation.interval_samples, study.seed)
    details = {
        name: inspector.details(trained, models[name]["cv"], name in in_depth)
        for name, trained in training.models.items()
    }

    headline = focus.headline_set(sizes, models[primary])
    survival, deciding = study.outcome.analysis == "survival", _deciding_sets(headline, study)
    added: list[AddedValue] = []
    for model, with_clinical in dict.fromkeys(
        (one.score, one.with_clinical) for one in questions.contests if one.score
    ):
        baseline = _baseline(with_clinical, cohort, dataset, training, study)
        added += added_value(model, scores[model], baseline, survival, deciding)

    values = clinical.derive(training.variables, dataset.table)
    gaps = {name: np.isnan(column).sum() for name, column in values.items()}
    gaps |= {name: np.sum(~np.isfinite(floats(dataset.table[name]))) for name in dataset.features}
    pairs = list(study.comparisons or default_comparisons(study.models))
    if base := built_on[primary]:
        pairs.append((primary, base))
    risks = {name: scores[name] for name in _with_risk_scores(training, questions, dataset.patients)}
    return assemble(
        cohort,
        scores,
        pairs,
        questions,
        task="run",
        title=study.title,
        simulated=study.simulated,
        outcome=outcome,
        headline_set=headline,
        models=models,
        details=details,
        sets=sizes,
        added_value=added,
        baseline=list(baseline_tables(cohort.cases, sets, training.variables, values, outcome, risks)),
        **_ratios(sets["train"], values, training, study, primary),
        missing={name: count for name, count in gaps.items() if count},
        second_readings=int(np.isin(dataset.second_rows, sets["train"].rows).sum()),
        feature_count=len(dataset.features),
        sample_size=sample_size(primary, training, study, scores[primary]["cv"]),
        bootstrap_samples=study.validation.interval_samples,
        software=circumstances.software(*_packages(study)),
        study=_without_folders(study),
    )


def _lesion_sizes(dataset: Dataset) -> dict[str, Floats]:
    sizes = {}
    for name in size_columns(map(str, dataset.table.keys())):
        if np.asarray(dataset.table[name]).dtype.kind in "iuf":
            size = floats(dataset.table[name])
            known = np.isfinite(size)
            if len(np.unique(size[known])) > 1 and known.mean() >= 0.5:
                sizes[name] = np.where(known, size, np.nan)
    return sizes


def _baseline(with_clinical: bool, cohort: Located, dataset: Dataset, training: Training, study: Study) -> Baseline:
    """With every variable that a model may take, since a combined model can have more than its rival."""
    models = (one for one in training.models.values() if with_clinical and one.role != "comparator")
    offered = {name for one in models for name in one.choices.offered}
    variables, sizes = [one for one in training.variables if one.name in offered], _lesion_sizes(dataset)
    columns = floats([*covariates(variables, dataset.table), *sizes.values()]).reshape(-1, len(cohort.cases)).T
    if study.validation.pool != "none":
        columns = by_patient(columns, cohort.cases.patients)
    return Baseline(with_clinical, columns, list(sizes), cohort.factors)


def _deciding_sets(headline: str, study: Study) -> list[str]:
    """A random test set has patients like those of cross-validation, so the two count together."""
    is_random = study.split.test_share and not study.split.date
    return ["cv", headline] if is_random and headline == TEST else [headline]


def _ratios(
    train: Cases, values: Mapping[str, Floats], training: Training, study: Study, primary: str
) -> dict[str, RatioTable]:
    if not training.variables:
        return {}
    adjusting = next((name for name, one in training.models.items() if one.role == "clinical"), primary)
    terms = {term.variable: term for term in training.models[adjusting].model.terms if term.variable}
    survival = study.outcome.analysis == "survival"
    tables = {"ratios": ratio_table(train, training.variables, values, survival, adjusting, terms)}
    if logged := {name: term.of_variable(values[name]) for name, term in terms.items() if term.floor}:
        variables = [v.model_copy(update={"log": True}) if v.name in logged else v for v in training.variables]
        tables["ratios_as_modelled"] = ratio_table(train, variables, {**values, **logged}, survival, adjusting, terms)
    return tables


def _packages(study: Study) -> list[str]:
    """Those beyond NumPy and SciPy that did part of the work."""
    is_compiled = any(model.features or set(model.classifiers) != {"logistic"} for model in study.models.values())
    packages = ["Numba"] if is_compiled or study.images else []
    if study.images:
        packages.append("SimpleITK")
        if any(one.filter == "wavelet" for one in study.features.filters):
            packages.append("PyWavelets")
    return packages


def _with_risk_scores(training: Training, questions: Questions, patients: Sequence[str]) -> list[str]:
    """The radiomics models that the answer speaks of, where baseline tables can count their scores by patient."""
    named = dict.fromkeys(
        [*questions.signals, *(name for one in questions.contests for name in (one.model, one.against) if name)]
    )
    one_row_each = len(set(patients)) == len(patients)
    return [name for name in named if training.models[name].role == "radiomics" and one_row_each]


def _set_sizes(sets: Mapping[str, Cases], dataset: Dataset) -> dict[str, SetSize]:
    hospitals = (cells for name, cells in dataset.origins.items() if names_a_hospital(name))
    centres = next(hospitals, None) if dataset.centres is None else dataset.centres

    def is_external(name: str) -> bool:
        if centres is None:
            return bool(re.fullmatch(_CALLED_EXTERNAL, name.casefold()))
        labels = np.asarray(centres)
        own = labels[sets[name].rows]
        return bool((own != "").all()) and not np.isin(own, labels[sets["train"].rows]).any()

    tests = {
        name: circumstances.set_size(cases, "test", is_external(name))
        for name, cases in sets.items()
        if name != "train"
    }
    return {role: circumstances.set_size(sets["train"], role) for role in ("train", "cv")} | tests


def _scored(trained: Trained, cohort: Cases) -> dict[str, Scored]:
    cv = trained.predictions["cv"]
    assert cv.folds is not None
    # The median has not seen the outcomes, as Youden's cut has, so the log-rank test of `cv` stays valid.
    cut = float(np.median(cv.probability))
    scores = {
        name: Scored(cohort.take(one.rows), one.probability, trained.model.threshold, cut)
        for name, one in trained.predictions.items()
    }
    # One column ranks the rows alike whoever trains.
    is_one_column = trained.role in ("size", "comparator") and len(trained.model.terms) == 1
    widening = 1.0 if is_one_column else CV_WIDENING
    out_of_fold = replace(scores["cv"], probability=cv.for_calibration, widening=widening)
    return scores | {"cv": replace(out_of_fold, chose_threshold=True).with_folds(cv.folds[0])}


def _performance(trained: Trained, scores: Mapping[str, Scored], study: Study) -> dict[str, Performance]:
    samples, cv = study.validation.interval_samples, trained.predictions["cv"]
    found = {name: performance(one, 0 if name == "train" else samples, study.seed) for name, one in scores.items()}
    if cv.by_repeat is not None and cv.folds is not None:
        found["cv"] = found["cv"].model_copy(update=over_folds(scores["cv"], cv.by_repeat, cv.folds))
    if trained.bootstrap:
        found["train"] = _corrected(found["train"], scores["train"], trained.bootstrap)
    return found


def _corrected(apparent: Performance, scored: Scored, bootstrap: Bootstrap) -> Performance:
    if (curve := apparent.calibration) is None:
        return apparent
    at, cases = np.linspace(curve.predicted[0], curve.predicted[-1], _CORRECTED_POINTS), scored.cases
    refitted = np.where(bootstrap.unseen, bootstrap.probability, np.nan)
    found = stats.out_of_bag(cases.y, scored.score, bootstrap.counts, refitted, at, cases.weights)
    corrected = np.clip(curve.observed - np.interp(curve.predicted, at, found.curve_optimism), 0, 1)
    figures = Optimism.model_validate(found).model_copy(update={"method": "out-of-bag"})
    curve = type(curve)(**{**dict(curve), "corrected": corrected.tolist()})
    return apparent.model_copy(update={"corrected": figures, "calibration": curve})


def _without_folders(study: Study) -> dict[str, Any]:
    """Results are passed on, and folders name people and hospitals."""
    content = study.model_dump(mode="json")
    for key in ("sheet", "clinical_sheet"):
        content["cohort"][key] = content["cohort"][key] and PurePath(content["cohort"][key]).name
    return content
