"""What the results say is inside a model, worked out again from the model and the data."""

import re

import numpy as np
import pytest
from scipy.stats import mannwhitneyu, spearmanr
from sklearn.metrics import roc_auc_score
from support.tables import simulate, study

from hepatomics.analysis.trained import analyse
from hepatomics.learning import train

MODELS = {
    "radiomics": {"features": "*", "classifier": "lasso"},
    "clinical": {"variables": ["age", "stage"]},
    "combined": {"score": "radiomics", "variables_of": "clinical"},
}
TRAINING = 100


@pytest.fixture(scope="module", params=["binary", "survival"])
def found(request):
    survival = request.param == "survival"
    dataset = simulate(130, 6, survival=survival, split=["train"] * TRAINING + ["later"] * 30)
    outcome = {"time": "months", "horizon": 24, "analysis": "survival"} if survival else {}
    validation = {"folds": 3, "repeats": 2, "permutations": 4, "interval_samples": 100}
    plan = study(MODELS, outcome=outcome, split="set", validation=validation)
    training = train(dataset, plan)
    table = {name: values[:TRAINING] for name, values in dataset.table.items()}
    return table, dataset.outcome[:TRAINING] > 0, training.models, analyse(dataset, training, plan)


def test_the_printed_formula_gives_the_models_probability(found):
    table, _, trained, results = found
    score, risk = results.details["radiomics"].formula.text.replace("×", "*").split("\nprobability = ")
    expression = re.sub(r"\[(\w+)\]", r"\1", " ".join(score.split()[2:]))
    probability = eval(risk, {"exp": np.exp, "score": eval(expression, dict(table))})
    assert probability == pytest.approx(trained["radiomics"].model.predict(table), abs=1e-5)


def test_the_terms_are_the_models_heaviest_first(found):
    table, _, trained, results = found
    details = results.details["radiomics"]
    raw = trained["radiomics"].model.formula.coefficients
    for_each_sd = {name: value * table[name].std() for name, value in raw.items()}
    assert [term.name for term in details.terms] == sorted(raw, key=lambda name: -abs(for_each_sd[name]))
    for term in details.terms:
        share = abs(for_each_sd[term.name]) / np.abs(list(for_each_sd.values())).sum()
        expected = raw[term.name], for_each_sd[term.name], share, trained["radiomics"].frequency.get(term.name, 0)
        assert (term.coefficient, term.standardised, term.weight_share, term.chosen_share) == pytest.approx(expected)
    assert details.algorithm == f"lasso {'Cox' if results.outcome.horizon else 'logistic'} regression"
    assert [(step.step, step.kept) for step in details.funnel][-1][1] == len(raw)
    assert not any(details.without_images for details in results.details.values())


def test_the_lasso_path_marks_its_penalties(found):
    details = found[-1].details["radiomics"]
    path = details.lasso
    best = int(np.argmin(path.cv_mean))
    assert path.one_se > path.best == path.chosen == path.penalties[best] == details.parameters["penalty"]
    assert path.nonzero[best] == len(details.terms)
    assert [path.coefficients[term.name][best] for term in details.terms] == [
        term.standardised for term in details.terms
    ]


def test_correlations_and_single_features_are_of_the_training_rows(found):
    table, event, _, results = found
    details = results.details["radiomics"]
    columns = np.column_stack([table[name] for name in details.correlations.names])
    assert np.array(details.correlations.matrix) == pytest.approx(spearmanr(columns).statistic)
    if results.outcome.horizon:
        return
    assert {feature.higher_in_events for feature in details.features} == {True, False}
    for feature in details.features:
        values = table[feature.name]
        auc = roc_auc_score(event, values)
        positive = values >= feature.threshold if auc > 0.5 else values <= feature.threshold
        assert (feature.auc, feature.higher_in_events) == (pytest.approx(max(auc, 1 - auc)), auc > 0.5)
        assert (feature.median_events, feature.median_nonevents) == (
            np.median(values[event]),
            np.median(values[~event]),
        )
        assert feature.p == pytest.approx(mannwhitneyu(values[event], values[~event]).pvalue)
        assert feature.sensitivity == pytest.approx(positive[event].mean())
        assert feature.specificity == pytest.approx(1 - positive[~event].mean())


def test_shap_values_are_each_inputs_part_of_the_score(found):
    table, event, trained, results = found
    model = trained["radiomics"].model
    shap = results.details["radiomics"].shap
    for feature in shap.features:
        values = table[feature.name]
        expected = model.formula.coefficients[feature.name] * (values - values.mean())
        assert feature.values == pytest.approx(values)
        assert feature.shap == pytest.approx(expected)
        assert feature.mean_absolute == pytest.approx(np.abs(expected).mean())
    for case in shap.cases:
        assert case.probability == pytest.approx(model.predict(table)[case.row])
        assert case.outcome == ("with the event" in case.title)
        assert case.outcome == event[case.row] or results.outcome.horizon


def test_the_nomograms_points_lead_to_the_models_probability(found):
    _, _, trained, results = found
    chart = results.details["clinical"].nomogram
    ages, stages = (axis.ticks for axis in chart.axes)
    linked = (lambda p: np.log(-np.log1p(-p))) if results.outcome.horizon else (lambda p: np.log(p / (1 - p)))
    line = np.polyfit([tick.points for tick in chart.risk], [linked(tick.value) for tick in chart.risk], 1)
    for age, stage in zip(ages, stages, strict=False):
        probability = trained["clinical"].model.predict({"age": [age.value], "stage": [stage.label]})[0]
        assert np.polyval(line, age.points + stage.points) == pytest.approx(linked(probability))


def test_the_permutation_test_sets_one_cross_validation_against_the_shuffles(found):
    _, _, trained, results = found
    permutation = results.details["radiomics"].permutation
    assert permutation.auc == results.models["radiomics"]["cv"].repeats.mean
    assert permutation.null_aucs == pytest.approx(trained["radiomics"].null_aucs)
    assert permutation.p == pytest.approx(1 / 5)


def test_cross_validation_averages_its_repeats_and_gives_youdens_threshold(found):
    _, event, trained, results = found
    cv = trained["radiomics"].predictions["cv"]
    assert cv.probability == pytest.approx((cv.by_repeat[0] + cv.by_repeat[1]) / 2)
    assert (cv.folds[0] != cv.folds[1]).any()
    if results.outcome.horizon:
        return

    def youden(threshold):
        positive = cv.probability >= threshold
        return positive[event].mean() - positive[~event].mean()

    assert youden(trained["radiomics"].model.threshold) == pytest.approx(max(map(youden, cv.probability)))
