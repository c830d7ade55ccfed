"""Sentences on selection, the models and their validation."""

from collections.abc import Iterator
from typing import assert_never

from hepatomics.analysis.results import Results
from hepatomics.analysis.results.models import ModelDetails
from hepatomics.causes import Cause
from hepatomics.learning.classifiers.classifier import Classifier, classifier_named
from hepatomics.report import words
from hepatomics.report.words import listed
from hepatomics.study import selection as steps
from hepatomics.study.models import ModelSettings
from hepatomics.study.schema import Study

TESTS = {
    "anova": "an F-test",
    "welch": "Welch’s test",
    "mann-whitney": "the Mann-Whitney test",
    "logistic": "logistic regression",
}
CORRECTIONS = {
    "none": "",
    "bonferroni": " after Bonferroni correction",
    "fdr": " after false discovery rate correction",
}


def selections(study: Study) -> dict[steps.Selection, list[str]]:
    """Each selection in use, with its models."""
    used: dict[steps.Selection, list[str]] = {}
    for name, model in study.models.items():
        if model.features:
            used.setdefault(model.selection or study.selection, []).append(name)
    return used


def selection(results: Results, study: Study) -> Iterator[str]:
    used = selections(study)
    for rank, (rule, names) in enumerate(sorted(used.items(), key=lambda entry: -len(entry[1]))):
        if rank:
            yield f"For {listed(f'‘{name}’' for name in names)} alone, the steps were these."
        yield from (step.describe() for step in rule.fold_steps.values())
        yield "Features that were constant, or missing in most cases, were dropped."
        yield "The rest were standardised (z-score)."
        if rule.missing == "median":
            yield "Missing feature values were imputed with the training median."
        else:
            yield f"Missing feature values were imputed from the {rule.neighbours} nearest training cases."
        for index, step in enumerate(rule.steps):
            yield f"{'We then' if index % 2 == 0 else 'Next we'} {describe_step(step, results, study)}."
    if results.second_readings:
        yield f"Agreement was judged on {words.counted(results.second_readings, 'case')} of the training set."


def describe_step(step: steps.AnyStep, results: Results, study: Study) -> str:
    match step:
        case steps.Agreement():
            second = "between two readers"
            if not study.cohort.second_reading and not any(source.second_mask for source in study.images.values()):
                second = "between the masks and perturbed copies of them"
            elif any(group.cause == Cause.PERTURBED for group in results.notes):
                second = "between two readings, with perturbed masks where there was no second reader’s"
            shift = f" and no shift between the readings (p ≥ {step.shift_p:g})" if step.shift_p else ""
            return f"kept features with an ICC({step.form}) of at least {step.icc:g} {second}{shift}"
        case steps.Variance():
            return f"dropped features that had one value in at least {step.same_in * 100:g}% of cases"
        case steps.Correlation():
            return (
                f"dropped, of each pair with an absolute {step.method.capitalize()} correlation above {step.above:g}, "
                "the feature that correlated more with all others"
            )
        case steps.Univariable():
            test = _score_test(study) if study.outcome.analysis == "survival" else TESTS[step.test]
            most = f", at most the best {step.at_most}" if step.at_most else ""
            size = results.sets["train"]
            if study.outcome.analysis != "survival" and (study.outcome.time or size.cases > size.patients):
                test += " (as a robust score test where cases were weighted or clustered)"
            return f"kept features with p < {step.p:g} by {test}{CORRECTIONS[step.correction]}{most}"
        case steps.Lasso():
            kind = "the lasso" if step.mix == 1 else f"an elastic net (mixing {step.mix:g})"
            rule = "best penalty" if step.rule == "best" else "strongest penalty within one standard error of the best"
            return f"kept the features chosen by {kind}, at the {rule} in {step.folds}-fold cross-validation"
        case steps.Elimination():
            judge = f"{step.folds}-fold cross-validation" if step.by == "logistic" else "out-of-bag patients"
            by = f"{_link(study)} regression" if step.by == "logistic" else "a random forest"
            kept = f"keeping the set of at most {step.at_most} that did best in {judge}"
            return f"ran recursive feature elimination with {by}, {kept}"
    assert_never(step)


def models(results: Results, study: Study) -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for name, model in study.models.items():
        details = results.details[name]
        kinds = [kind.description.format(link=_link(study), trees=model.trees) for kind in _classifiers(model, details)]
        kind = kinds[0] if len(kinds) == 1 else f"the best in inner cross-validation of {listed(kinds)}"
        alike.setdefault(_inputs(model, details, study), []).append(f"{kind} (‘{name}’)")
    for inputs, fitted in alike.items():
        yield f"To {inputs} we fitted {listed(fitted)}."
    for name, model in study.models.items():
        if len(model.score) > 1 or model.selects_variables:
            held = listed(term.label for term in results.details[name].terms)
            yield f"In the end ‘{name}’ held {held or 'no input'}."
        if model.selects_variables:
            yield f"They were chosen by {listed(_rules_for_variables(model), 'and then by')}."
    if any(model.score for model in study.models.values()):
        yield f"A score is a model’s {'linear predictor' if _link(study) != 'logistic' else 'probability as log-odds'}."
    yield from dict.fromkeys(kind.methods for kind in _all_classifiers(results, study) if kind.methods)
    if logged := _chosen_logarithms(results, study):
        yield f"The scale of skewed variables was chosen in each fold; the final models took the logarithm of {logged}."
    if any(model.variables for model in study.models.values()):
        yield "Any missing clinical value was imputed with the training median, or for a category its share."
    yield "Classes were neither resampled nor reweighted."
    # A fit that had to depart from the settings says so in a note.
    yield from (text for group in results.notes if group.cause == Cause.TRAINING for text in group.examples)
    if firth := [f"‘{name}’" for name, details in results.details.items() if details.firth]:
        yield f"Because of separation, {listed(firth)} had Firth’s correction."


def _chosen_logarithms(results: Results, study: Study) -> str:
    terms = {term.name for details in results.details.values() for term in details.terms}
    return listed(v.title for v in study.clinical.variables if not v.log and f"ln({v.name})" in terms)


def _link(study: Study) -> str:
    return words.hazard_model(bool(study.outcome.competing)) if study.outcome.analysis == "survival" else "logistic"


def _score_test(study: Study) -> str:
    return "the score test of a Fine-Gray model" if study.outcome.competing else "Cox’s score test"


def _rules_for_variables(model: ModelSettings) -> Iterator[str]:
    if model.screen_p:
        yield f"a univariable p < {model.screen_p:g}"
    if model.stepwise != "none":
        rule = f"at p < {model.stepwise_p:g}" if model.stepwise_p else "by AIC"
        yield f"{model.stepwise.replace('both', 'two-way')} stepwise selection {rule}"


def _classifiers(model: ModelSettings, details: ModelDetails) -> list[Classifier]:
    """With few events, a model that names no classifier is given ridge regression."""
    is_shrunk = not model.classifier and details.algorithm.startswith("ridge")
    return [classifier_named(name) for name in (("ridge",) if is_shrunk else model.classifiers)]


def _all_classifiers(results: Results, study: Study) -> list[Classifier]:
    return [kind for name, model in study.models.items() for kind in _classifiers(model, results.details[name])]


def _inputs(model: ModelSettings, details: ModelDetails, study: Study) -> str:
    titles = {variable.name: variable.title for variable in study.clinical.variables}
    if model.role == "size":
        return "the logarithm of the lesion’s size (its volume in mm³, or its area in a flat picture)"
    parts = [f"{titles.get(model.comparator, model.comparator)} alone"] if model.comparator else []
    if model.features == ("*",):
        parts.append("the features")
    elif model.features:
        count = f"{details.funnel[0].kept:,} " if details.funnel else ""
        parts.append(f"the {count}features whose names match {listed(model.features, 'or')}")
    if model.score:
        best = f"the best of {len(model.score)} models in inner cross-validation"
        parts.append(f"the out-of-fold score of {best if model.score[1:] else f'‘{model.score[0]}’'}")
    if model.variables:
        named = () if isinstance(model.variables, str) else model.variables
        parts.append(listed(titles.get(name, name) for name in named) or "the clinical variables")
    if model.variables_of:
        parts.append(f"the variables that ‘{model.variables_of}’ kept")
    return listed(parts)


def folds(results: Results, study: Study) -> str:
    rule = study.validation
    if rule.is_by_centre:
        return "leave-one-centre-out cross-validation"
    if isinstance(rule.folds, str):
        return f"leave-one-{'row' if results.by_patient is False else 'patient'}-out cross-validation"
    repeats = f", repeated {rule.repeats} times" if rule.repeats > 1 else ""
    return f"{rule.folds}-fold cross-validation{repeats}"


def validation(results: Results, study: Study) -> Iterator[str]:
    rule = study.validation
    yield f"Performance in the training set was estimated by {folds(results, study)}."
    if not isinstance(rule.folds, str):
        strata = "outcome and centre" if study.cohort.centre and results.sets["cv"].centres > 1 else "outcome"
        yield f"Folds were stratified by {strata}{', and never split a patient' if results.by_patient else ''}."
    if results.models[results.primary_model]["cv"].repeats:
        yield "Each case’s out-of-fold probabilities were averaged over the repeats."
    yield (
        "All that is learnt from patients (imputation, standardisation, selection and hyperparameter tuning) "
        "was repeated within each fold."
    )
    # Results without `by_patient` are those of 0.1.0, which judged a comparator on all cases.
    if results.by_patient is not None and any(model.role == "comparator" for model in study.models.values()):
        yield "A comparator was judged on the cases that had it, ranked by its values in the direction of each fold."
    has_choice = any(model.score or len(model.classifiers) > 1 for model in study.models.values())
    if has_choice or any(kind.uses_inner_folds for kind in _all_classifiers(results, study)):
        yield f"Tuning, and any choice among models, used nested cross-validation with {rule.inner_folds} inner folds."
    if rule.is_by_centre:
        yield (
            "Each centre was scored by models built on the other centres (internal-external cross-validation). "
            "With three training centres or more, the folds that tuned and chose also kept centres whole, and so were "
            "no more than the centres, wherever that left enough patients of each outcome."
        )
    if any(size.role == "test" for size in results.sets.values()):
        yield "The final models were fitted to the whole training set, and applied unchanged to the test patients."
    if rule.pool != "none":
        yield f"A patient’s score was the {rule.pool} over their cases."
    if corrected := [found.corrected for found in words.scored_in(results, "train").values() if found.corrected]:
        how = "scored on its out-of-bag patients" if corrected[0].method == "out-of-bag" else "giving the optimism"
        yield f"Corrected figures came from {corrected[0].samples:,} bootstrap refits with selection, each {how}."
    if rule.permutations:
        within = ", within centres" if results.sets["cv"].centres > 1 else ""
        shuffles = f"{rule.permutations:,} shuffles of the outcomes{within}"
        yield f"A permutation test repeated the cross-validation on {shuffles}."
