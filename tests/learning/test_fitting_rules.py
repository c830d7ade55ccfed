"""The rules around a fit, each on both sides of its limit."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import zscore
from support.tables import simulate, study, uneven

from hepatomics import learning, stats
from hepatomics.errors import InputError, collecting_notes
from hepatomics.learning import require_trainable, train
from hepatomics.learning.classifiers import blend
from hepatomics.learning.classifiers.classifier import Tuning
from hepatomics.learning.classifiers.fitting import fit_classifier
from hepatomics.learning.scaling import fit_scaling
from hepatomics.learning.selection.screening import _by_patient
from hepatomics.learning.solvers.likelihood import FoldLikelihoods
from hepatomics.learning.target import Target
from hepatomics.learning.trainer import _prepare
from hepatomics.learning.validation.model_fitter import ModelFitter, _standardised
from hepatomics.learning.validation.resampling import _on_a_common_scale
from hepatomics.learning.validation.sample_fitter import SampleFitter
from hepatomics.model import REGION_SIZE
from hepatomics.model.facts import MapFacts
from hepatomics.spatial.kind import ImageKind

QUICK = {"folds": 2, "repeats": 1, "inner_folds": 2}


def fitter(dataset, models, **keys):
    *_, data = _prepare(dataset, study(models, **{"validation": QUICK, **keys}))
    return ModelFitter(data, data.everyone, (0,))


def test_a_score_counts_for_at_most_three_standard_deviations():
    assert _standardised(np.array([-9.0, 0, 7, 20]), np.array([0.0, 4])).tolist() == [-3, -1, 2.5, 3]
    assert _standardised(np.array([1.0, 5]), np.array([2.0, 2])).tolist() == [0, 0]


@pytest.mark.parametrize(("classifier", "score"), [(["blend", "tree"], "a"), ("blend", ["a", "b"])])
def test_scores_from_tuning_never_serve_where_there_is_a_choice(classifier, score):
    models = {"a": {"features": "*", "classifier": classifier}, "b": {"features": "f3"}, "both": {"score": score}}
    sample = fitter(simulate(120, 5), models)
    assert sample.fit("a").tuning_scores is not None
    assert sample.fit("both").score_out_of_fold == pytest.approx(sample._out_of_fold("a"))


@pytest.mark.parametrize("step", ["correlation", "agreement", "univariable", "lasso", "elimination"])
def test_scores_from_tuning_are_not_unseen_after_a_step_that_read_the_outcome(step):
    fit = fitter(simulate(60, 5), {"a": {"features": "*"}}, selection=[step, "variance"]).fit("a")
    assert (fit.tuning_scores is not None) == (step in ("correlation", "agreement"))


def test_models_with_other_features_or_steps_share_no_selection():
    def best(count):
        return [{"step": "univariable", "p": 1, "at_most": count}]

    models = {
        "one": {"features": "f[0-2]", "selection": best(1)},
        "two": {"features": "f[0-2]", "selection": best(2)},
        "other": {"features": ["f3", "f1"], "selection": best(2)},
    }
    sample = fitter(simulate(120, 5), models)
    kept = [sample.fit(name, "logistic").predictor.features for name in models]
    assert (len(kept[0]), kept[1], kept[2]) == (1, ("f0", "f1"), ("f1", "f3"))


def test_a_model_takes_only_the_variables_that_the_other_kept():
    models = {"a": {"variables": "all", "screen_p": 0.05}, "b": {"features": "f0", "variables_of": "a"}}
    sample = fitter(simulate(300, 3), models)
    fit = sample.fit("b", "logistic")
    kept = sample.fit("a").choices.kept
    assert 0 < len(kept) < 3
    assert fit.choices.offered == ("age", "stage", "noise")
    assert [term.name for term in fit.predictor.terms] == ["f0", *kept]


def test_pooled_variables_are_screened_by_patient():
    dataset = uneven()
    patients = np.unique(dataset.patients)
    means = [dataset.table["lesion"][dataset.patients == patient].mean() for patient in patients]
    p = stats.logistic(means, [dataset.outcome[dataset.patients == patient][0] for patient in patients]).p[1]
    for limit, kept in [(p * 0.999, ()), (p * 1.001, ("lesion",))]:
        models = {"a": {"variables": "lesion", "screen_p": limit}}
        assert fitter(dataset, models, clinical=["lesion"], validation={"pool": "mean"}).fit("a").choices.kept == kept


def test_each_draw_in_a_sample_is_a_patient_with_all_their_rows():
    *_, data = _prepare(uneven(), study())
    rows = np.repeat(data.everyone, data.patients % 4)
    clusters = SampleFitter(data, rows, (0,)).target.clusters
    found = sorted(rows[clusters == cluster].tolist() for cluster in np.unique(clusters))
    own = [np.flatnonzero(data.patients == patient).tolist() for patient in range(70) for _ in range(patient % 4)]
    assert found == sorted(own)


def test_coxs_likelihood_is_divided_by_the_mean_rows_of_a_patient():
    dataset = uneven()
    patients = np.unique(dataset.patients, return_inverse=True)[1]
    target = Target(dataset.outcome, np.ones(len(patients)), patients, (dataset.time, dataset.outcome))
    age = dataset.table["age"][:, None]
    assert _by_patient(age, target).loglik == pytest.approx(stats.cox(age, *target.survival).loglik * 70 / len(age))


@pytest.mark.parametrize(
    ("name", "classifier"), [("three", "logistic"), ("four", "ridge"), ("screened", "logistic"), ("taken", "logistic")]
)
def test_three_inputs_or_chosen_ones_are_never_shrunk(name, classifier):
    dataset = replace(simulate(60, 4), outcome=1.0 * (np.arange(60) < 8))
    models = {
        "three": {"variables": ["f0", "f1", "f2"]},
        "four": {"variables": "all"},
        "screened": {"variables": "all", "screen_p": 0.9999},
        "taken": {"variables_of": "screened"},
    }
    assert fitter(dataset, models, clinical=dataset.features).fit(name).choices.classifier == classifier


@pytest.mark.parametrize("gaps", [30, 31])
def test_a_variable_is_left_out_just_when_the_note_says_so(gaps):
    dataset = simulate(60, 2)
    dataset.table["age"][:gaps] = np.nan
    fit = fitter(dataset, {"a": {"variables": ["age", "noise"]}}).fit("a")
    assert (len(fit.predictor.terms), len(fit.notes)) == ((2, 0) if gaps == 30 else (1, 1))


def test_scaling_equals_numpys_with_gaps_and_at_any_size():
    x = np.random.default_rng(0).lognormal(size=(21, 5)) * [1e-20, -1, 1e20, 1, 1]
    x[:, 3] = x[:, 3] > 2
    x[:, 4] = -7 + 1e-15 * x[:, 4]
    x[:3, 1] = x[:4, 2] = x[:5, 3] = np.nan
    usable, scaling = fit_scaling(x, np.arange(5) == 3)
    assert usable.tolist() == [0, 1, 2, 3]
    for found, of in [(scaling.mean, np.nanmean), (scaling.sd, np.nanstd), (scaling.low, np.nanmin)]:
        assert found == pytest.approx(of(x[:, :4], axis=0), rel=1e-12, abs=0)
    assert scaling.fill[1:] == pytest.approx([*np.nanmedian(x[:, 1:3], axis=0), np.nanmean(x[:, 3])])


def test_a_fold_that_parts_a_comparators_ties_keeps_its_own_scale():
    dataset = simulate(60, 2)
    dataset.table["stage"] = np.repeat(np.array(["drink", "fat", "virus"], dtype=object), [30, 27, 3])
    dataset = replace(dataset, outcome=np.repeat([1.0, 0, 1, 0, 1], [20, 10, 5, 22, 3]))
    *_, data = _prepare(dataset, study({"a": {"comparator": "stage"}}))
    rows = data.everyone
    own = ModelFitter(data, rows, (0,)).fit("a").predictor

    class Parting:
        def score(self, inputs):
            return own.score(inputs) + 0.1 * (np.arange(60) >= 57)

    scores = np.full(60, 9.0)
    assert _on_a_common_scale(data, "a", Parting(), rows, scores) is scores
    assert _on_a_common_scale(data, "a", own, rows, scores) == pytest.approx(own.score(data.inputs(rows)))


def test_only_training_patients_second_readings_count():
    dataset = simulate(40, 2, split=["train"] * 30 + ["test"] * 10, second_rows=range(26, 36))
    dataset = replace(dataset, second_reading={name: dataset.table[name][26:36] for name in dataset.features})
    with pytest.raises(InputError, match="There are 4"):
        require_trainable(dataset, study(selection=["agreement"], split="set"))


def test_an_unseen_level_is_taken_for_a_neighbour_by_its_patients():
    dataset = simulate(70, 2, split=["train"] * 65 + ["test"] * 5)
    dataset.table["stage"] = np.repeat(np.array(list("ACB"), dtype=object), [40, 25, 5])
    patients = [f"p{row // 4 if row < 40 else row}" for row in range(70)]
    clinical = {"stage": {"levels": list("ABC")}}
    plan = study({"a": {"variables": "stage"}}, split="set", validation=QUICK, clinical=clinical)
    with collecting_notes() as notes:
        train(replace(dataset, patients=patients), plan)
    assert notes[0].text == "No training patient has 'stage' B, so models take it for A."


def test_risk_maps_are_sized_by_the_training_regions_alone():
    kind = ImageKind.SCAN
    dataset = simulate(60, 2, split=["train"] * 30 + ["test"] * 30, image_kind=kind)
    dataset.table[REGION_SIZE] *= np.repeat([1e4, 1e6], 30)
    model = train(dataset, study({"a": {"features": "*"}}, split="set", validation=QUICK)).models["a"].model
    assert model.facts.map == MapFacts.of_regions(dataset.table[REGION_SIZE][:30].tolist(), kind.planar)


def test_combat_keeps_the_mean_and_spread_of_unequal_centres():
    random = np.random.default_rng(0)
    centres = random.permutation(np.repeat([0, 1, 2], [50, 20, 8]))
    x = random.normal(size=(78, 4)) * (1 + centres[:, None]) + 5 * centres[:, None]
    x[::5, 1] = np.nan
    harmonisation = learning.ComBat().fit(np.column_stack([x, centres])).harmonisation_
    means = np.array([np.nanmean(x[centres == centre], axis=0) for centre in range(3)])
    assert harmonisation.mean == pytest.approx(np.nanmean(x, axis=0))
    assert harmonisation.sd == pytest.approx(np.nanstd(x - means[centres], axis=0))


@pytest.mark.parametrize(("measured", "used"), [(0.4, 1), (1.5, 1.5), (7, 2)])
def test_the_blend_is_rescaled_by_between_one_and_two(measured, used, monkeypatch):
    monkeypatch.setattr(blend, "calibration_slope", lambda *_: measured)
    assert fitter(simulate(60, 4), {"a": {"features": "*"}}).fit("a").choices.parameters["rescaled by"] == used


def test_a_short_formula_keeps_the_heaviest_features_of_either_sign(monkeypatch):
    z = zscore(np.random.default_rng(0).normal(size=(100, 4)))
    monkeypatch.setattr(blend, "MAX_FEATURES", 2)
    monkeypatch.setattr(blend, "walk", lambda *_: [(1.0, np.array([[0.1, -3, 0.2, 2]]), None)])
    scorer, _ = blend._shorten(z, z, z @ [0.1, -3, 0.2, 2], Target(np.zeros(100), np.ones(100), np.arange(100)))
    assert np.flatnonzero(scorer.coefficients).tolist() == [1, 3]


def test_a_combined_model_lends_its_bases_choice_too():
    models = {"a": {"features": "*", "classifier": ["tree", "logistic"]}, "both": {"score": "a"}}
    sample = fitter(simulate(60, 3), models)
    assert sample.settled("both")["a"].classifier == sample.fit("a").choices.classifier


def test_the_funnel_counts_features_alone_and_the_trace_is_of_the_fitted_lasso():
    dataset = simulate(150, 20)
    dataset.table["f7"][:] = 3
    dataset.table["stage"][:20] = ""
    fit = fitter(dataset, {"a": {"features": "*", "variables": "all", "classifier": "lasso"}}).fit("a")
    names = [term.name for term in fit.predictor.terms]
    trace = fit.choices.lasso
    assert fit.choices.funnel == (("candidates", 20), ("known and varying", 19), ("lasso", len(fit.predictor.features)))
    assert trace.chosen == fit.choices.parameters["penalty"] < trace.one_se
    assert list(np.array(trace.features)[trace.coefficients[np.argmin(trace.cv_mean)] != 0]) == names
    assert fit.predictor.scaling.fill[names.index("stage=C")] == pytest.approx(
        np.mean(dataset.table["stage"][20:] == "C")
    )


@pytest.mark.parametrize("direction", [1, -1])
def test_a_published_direction_gives_way_at_a_p_of_one_in_twenty(direction):
    label = np.arange(60) % 2.0
    found = []
    for shift in np.linspace(0.4, 0.7, 10):
        z = zscore(np.repeat(np.linspace(-1.7, 1.7, 30), 2) - direction * shift * label)[:, None]
        _, scorer, _ = fit_classifier(
            "logistic", z, Target(label, np.ones(60), np.arange(60)), Tuning((0,), 2, 10, None, direction)
        )
        found.append(stats.logistic(z, label).p[1] < 0.05)
        assert np.sign(scorer.coefficients[0]) == (-direction if found[-1] else direction)
    assert set(found) == {True, False}


def test_patterns_heed_letter_case_and_all_means_the_modelled_variables():
    dataset = simulate(40, 2)
    dataset.table["F2"] = dataset.table["f[3]"] = dataset.table["noise"]
    dataset = replace(dataset, features=["f0", "f1", "F2", "f[3]"])
    clinical = {"age": None, "noise": {"modelled": False}}
    *_, data = _prepare(dataset, study({"a": {"features": ["f[3]", "f?"], "variables": "all"}}, clinical=clinical))
    assert data.names.tolist() == ["f0", "f1", "f[3]"]
    assert data.models["a"].variables == ("age",)


def test_without_a_youden_threshold_the_share_of_events_serves(monkeypatch):
    dataset = replace(simulate(40, 2), outcome=1.0 * (np.arange(40) < 12))
    monkeypatch.setattr(stats, "youden_threshold", lambda *_: np.inf)
    assert train(dataset, study({"a": {"variables": "age"}}, validation=QUICK)).models["a"].model.threshold == 0.3


def test_combat_does_not_count_a_centres_test_patients():
    dataset = simulate(50, 2, centres=["a"] * 36 + ["b"] * 14, split=["train"] * 40 + ["test"] * 10)
    with pytest.raises(InputError, match="'b' has 4 training patients"):
        require_trainable(dataset, study(selection={"harmonise": "combat"}, split="set"))


def test_a_confident_miss_costs_no_more_than_in_glmnet():
    label = np.arange(8) % 2.0
    likelihood = FoldLikelihoods(Target(label, np.ones(8), np.arange(8)), np.arange(8) // 4)
    assert likelihood.held_out_deviance(np.tile(50 - 100 * label, (3, 1)))[0] == pytest.approx(-2 * np.log(1e-5))
