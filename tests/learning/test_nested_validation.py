"""The whole validation, written again plainly with pandas and scikit-learn, on a cohort without symmetries."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from support.tables import study, uneven

from hepatomics import stats
from hepatomics.learning import train
from hepatomics.learning.trainer import _prepare
from hepatomics.learning.validation import resampling, sample_fitter
from hepatomics.learning.validation.model_fitter import ModelFitter
from hepatomics.model import REGION_SIZE

HORIZON = 22
OUTCOME = {"time": "t", "horizon": HORIZON}
DATA = uneven(100)
SHEET = pd.DataFrame({**DATA.table, "patient": DATA.patients, "event": DATA.outcome, "time": DATA.time})
SHEET["size"] = np.log(SHEET[REGION_SIZE])
CLINICAL = {"age": None, "noise": None, "lesion": None}
STEPS = [{"step": "correlation", "above": 0.8, "method": "pearson"}, {"step": "univariable", "p": 1, "at_most": 3}]
MODELS = {
    "radiomics": {"features": "*", "classifier": "logistic", "selection": STEPS},
    "clinical": {"variables": ["lesion", "noise"]},
    "alone": {"comparator": "noise"},
    "size": {"comparator": "size"},
}


def known(rows):
    return stats.horizon_outcome(rows["time"], rows["event"], HORIZON)


def regression(x, label, weight, medians=None):
    """Its columns, and a function that gives the log-odds of any rows."""
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    model.fit(((x.fillna(x.median()) - x.mean()) / x.std()).to_numpy(), label, weight)

    def score(rows):
        z = (rows[x.columns].fillna(x.median() if medians is None else medians) - x.mean()) / x.std()
        return z.to_numpy() @ model.coef_[0] + model.intercept_[0]

    return list(x.columns), score


def reference(name, rows, pool="none"):
    """A row that a bootstrap sample has twice belongs to two patients."""
    label, weight = known(rows)
    rows = rows.assign(label=label, weight=weight, draw=rows.groupby(level=0).cumcount().to_numpy())
    if name == "radiomics":
        x = rows[DATA.features].fillna(rows[DATA.features].median())
        strength = x.corr().abs()
        kept = []
        for column in strength.sum().sort_values().index:
            if not (strength.loc[column, kept] > 0.8).any():
                kept.append(column)
        p = stats.univariable_p(x[kept], label, "f", weight, rows.groupby(["patient", "draw"]).ngroup())
        return regression(rows[sorted(np.array(kept)[np.argsort(p)[:3]])], label, weight)
    columns = {"clinical": ["lesion", "noise"], "alone": ["noise"], "size": ["size"]}[name]
    # New rows are imputed with the median of the training rows, also where the fit is on pooled ones.
    medians = rows[columns].median()
    if pool != "none":
        rows = rows.groupby(["patient", "draw"])[[*columns, "label", "weight"]].agg(pool)
    if name == "alone":
        rows = rows.dropna(subset="noise")
    return regression(rows[columns], rows["label"], rows["weight"], medians)


def pooled(values, rows, pool):
    return pd.Series(values).groupby(rows["patient"].to_numpy(), sort=False).agg(pool).to_numpy()


def reported(values, rows, pool, name):
    """The sheet's rows that are scored, and their values."""
    if pool != "none":
        values = pooled(values, rows, pool)
        rows = rows.drop_duplicates("patient")
    is_judged = rows["noise"].notna().to_numpy() | (name != "alone")
    return rows[is_judged], values[is_judged]


@pytest.fixture(scope="module", params=["none", "median", "mean"])
def run(request):
    validation = {"folds": 3, "repeats": 3, "bootstrap": 2, "pool": request.param}
    plan = study(MODELS, clinical=CLINICAL, outcome=OUTCOME, validation=validation, split={"test_share": 0.25})
    return train(DATA, plan), request.param


def by_row(training, values):
    """From an array of the model that scores everyone to one with a column for each training row."""
    table = pd.DataFrame(values.T, index=DATA.patients[training.models["size"].predictions["cv"].rows])
    assert (table.groupby(level=0).nunique() == 1).all(axis=None)
    return table.groupby(level=0).first().loc[DATA.patients[training.sets == "train"]].to_numpy().T


@pytest.mark.parametrize("name", MODELS)
def test_the_final_model_scores_each_set(run, name):
    training, pool = run
    _, score = reference(name, SHEET[training.sets == "train"], pool)
    for part in ("train", "test"):
        rows = SHEET[training.sets == part]
        scored, expected = reported(expit(score(rows)), rows, pool, name)
        predictions = training.models[name].predictions[part]
        assert predictions.rows.tolist() == scored.index.tolist()
        assert predictions.probability == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", MODELS)
def test_cross_validation_frequency_and_threshold(run, name):
    training, pool = run
    trained = training.models[name]
    cv = trained.predictions["cv"]
    rows = SHEET[training.sets == "train"]
    all_folds = by_row(training, training.models["size"].predictions["cv"].folds)
    final = reference(name, rows, pool)[1](rows)
    used = Counter()
    own_scale = []
    ranked = []
    for folds in all_folds:
        own, ranking = np.empty((2, len(rows)))
        for fold in range(3):
            columns, score = reference(name, rows[folds != fold], pool)
            used.update(columns)
            scores = score(rows)
            is_as_final = name == "alone" and np.corrcoef(scores, final)[0, 1] > 0
            own[folds == fold] = scores[folds == fold]
            ranking[folds == fold] = (final if is_as_final else scores)[folds == fold]
        scored, values = reported(expit(own), rows, pool, name)
        own_scale.append(values)
        ranked.append(reported(expit(ranking), rows, pool, name)[1])
    assert len({tuple(folds) for folds in all_folds}) == 3
    assert cv.rows.tolist() == scored.index.tolist()
    assert cv.by_repeat == pytest.approx(np.array(ranked), abs=1e-6)
    assert cv.probability == pytest.approx(np.mean(ranked, axis=0), abs=1e-6)
    assert cv.for_calibration == pytest.approx(np.mean(own_scale, axis=0), abs=1e-6)
    assert list(trained.frequency.values()) == [count / 9 for _, count in used.most_common()]
    assert name == "size" or trained.frequency == {column: count / 9 for column, count in used.items()}

    label, weight = known(scored)
    false_rate, sensitivity, _ = roc_curve(label, cv.probability, sample_weight=weight)
    called = cv.probability >= trained.model.threshold
    index = np.average(called, weights=weight * label) - np.average(called, weights=weight * (1 - label))
    assert index == pytest.approx((sensitivity - false_rate).max())
    assert trained.model.threshold == pytest.approx(stats.youden_threshold(label, cv.probability, weight))


@pytest.mark.parametrize("name", MODELS)
def test_a_bootstrap_sample_draws_patients_by_outcome_and_repeats_the_fit(run, name):
    training, pool = run
    rows = SHEET[training.sets == "train"]
    bootstrap = training.models[name].bootstrap
    label, weight = known(rows)
    for number, counts in enumerate(by_row(training, training.models["size"].bootstrap.counts)):
        patients = rows.assign(count=counts, group=label + 2 * (weight == 0)).drop_duplicates("patient")
        assert patients.groupby("group")["count"].mean().tolist() == [1, 1, 1]
        _, score = reference(name, rows.loc[rows.index.repeat(counts)], pool)
        assert bootstrap.probability[number] == pytest.approx(
            reported(expit(score(rows)), rows, pool, name)[1], abs=1e-6
        )
        assert bootstrap.counts[number].tolist() == reported(counts, rows, pool, name)[1].tolist()
    assert (bootstrap.unseen == (bootstrap.counts == 0)).all()
    assert (bootstrap.counts[0] != bootstrap.counts[1]).any()


def prepared(models, dataset=DATA, **validation):
    return _prepare(dataset, study(models, clinical=CLINICAL, outcome=OUTCOME, validation=validation))[2]


def standardised(scores, own):
    return np.clip((scores - own.mean()) / own.std(), -3, 3)


def out_of_fold(fit, rows, folds):
    scores = np.empty(len(rows))
    for fold in np.unique(folds):
        every = fit(rows[folds != fold])(rows)
        scores[folds == fold] = standardised(every[folds == fold], every[folds != fold])
    return scores


def weighted_auc(scores, rows, pool):
    label, weight = known(rows)
    if pool != "none":
        scores, label, weight = (pooled(part, rows, pool) for part in (scores, label, weight))
    return roc_auc_score(label.round(), scores, sample_weight=weight)


def radiomics(rows):
    return reference("radiomics", rows)[1]


def weak(rows):
    return regression(rows[["f4"]], *known(rows))[1]


def joined(fit, rows, score, pool="none"):
    """A regression on age and on a standardised score, which is put on the scale of the model of these rows."""
    base = fit(rows)
    label, weight = known(rows)
    x = rows.assign(score=base(rows).mean() + base(rows).std() * score, label=label, weight=weight)
    if pool != "none":
        x = x.groupby("patient")[["score", "age", "label", "weight"]].agg(pool)
    _, both = regression(x[["score", "age"]], x["label"].round(), x["weight"])
    return both(SHEET.assign(score=base(SHEET)))


COMBINED = {
    "radiomics": MODELS["radiomics"],
    "weak": {"features": "f4", "classifier": "logistic"},
    "both": {"score": ["weak", "radiomics"], "variables": "age"},
    "choice": {"features": "f[01]", "classifier": ["tree", "logistic"]},
}


@pytest.mark.parametrize("pool", ["none", "median"])
def test_a_combined_model_and_a_choice_learn_from_inner_folds(pool):
    data = prepared(COMBINED, inner_folds=3, pool=pool)
    chosen = np.flatnonzero(data.patients % 5 > 0)
    rows = SHEET.iloc[chosen]
    folds = data.target(chosen).folds(3, (7,))
    fitter = ModelFitter(data, chosen, (7,))
    fit = fitter.fit("both")
    scores = {"weak": out_of_fold(weak, rows, folds), "radiomics": out_of_fold(radiomics, rows, folds)}
    assert fit.choices.candidates == pytest.approx({key: weighted_auc(own, rows, pool) for key, own in scores.items()})
    assert fit.choices.score == "radiomics"
    assert fit.score_out_of_fold == pytest.approx(scores["radiomics"], abs=1e-6)
    expected = joined(radiomics, rows, scores["radiomics"], pool)
    assert fit.predictor.score(data.inputs(data.everyone)) == pytest.approx(expected, abs=1e-5)

    lent = standardised(radiomics(rows)(SHEET), radiomics(rows)(rows))
    lent[chosen] = scores["radiomics"]
    assert fitter.settled("both")["both"].standardised_score == pytest.approx(lent, abs=1e-6)

    choices = fitter.fit("choice").choices
    plain = out_of_fold(lambda part: regression(part[["f0", "f1"]], *known(part))[1], rows, folds)
    assert choices.candidates["logistic"] == pytest.approx(weighted_auc(plain, rows, pool))
    assert choices.classifier == max(choices.candidates, key=choices.candidates.get)


def test_bootstrap_samples_borrow_from_the_first_repeats_folds_in_turn():
    validation = {"folds": 3, "inner_folds": 2, "repeats": 2, "bootstrap": 12}
    models = train(DATA, study(COMBINED, clinical=CLINICAL, outcome=OUTCOME, validation=validation)).models
    folds = models["both"].predictions["cv"].folds
    for name in ("both", "choice"):
        bootstrap = models[name].bootstrap
        assert (bootstrap.unseen == (bootstrap.counts == 0) & (folds[0] == np.arange(12)[:, None] % 3)).all()
    assert len(np.unique(bootstrap.counts, axis=0)) == 12

    data = prepared(COMBINED, **validation)
    for number in (0, 4, 11):
        lent = resampling.fold_sample(data, folds, 0, number % 3).settled("both")["both"]
        drawn = np.repeat(data.everyone, bootstrap.counts[number])
        fit = {"weak": weak, "radiomics": radiomics}[lent.score]
        expected = joined(fit, SHEET.iloc[drawn], lent.standardised_score[drawn])
        assert logit(models["both"].bootstrap.probability[number]) == pytest.approx(expected, abs=1e-5)


def test_a_sample_keeps_the_classifier_that_was_settled():
    data = prepared(COMBINED, inner_folds=2)
    settled = ModelFitter(data, data.everyone, (0,)).settled("choice")["choice"]
    for classifier in ("tree", "logistic"):
        fitter = ModelFitter(data, data.everyone, (0,), {"choice": replace(settled, classifier=classifier)})
        assert fitter.fit("choice").choices.classifier == classifier


def test_a_tuned_score_is_reused_and_censored_rows_get_the_models_own():
    data = prepared({"a": {"features": "*"}, "both": {"score": "a", "variables": "age"}})
    fitter = ModelFitter(data, data.everyone, (0,))
    base = fitter.fit("a")
    own = base.predictor.score(data.inputs(data.everyone))
    is_known = known(SHEET)[1] > 0
    tuned = base.tuning_scores
    assert (np.isfinite(tuned) == is_known).all()
    expected = np.where(is_known, standardised(tuned, tuned[is_known]), standardised(own, own))
    assert fitter.fit("both").score_out_of_fold == pytest.approx(expected)


def test_a_score_that_runs_backwards_out_of_fold_is_left_out():
    data = prepared(COMBINED, inner_folds=2)
    settled = ModelFitter(data, data.everyone, (0,)).settled("both")["both"]
    backwards = replace(settled, standardised_score=-settled.standardised_score)
    fit = ModelFitter(data, data.everyone, (0,), {"both": backwards}).fit("both")
    assert [term.name for term in fit.predictor.terms] == ["age"]


def test_every_fit_has_a_seed_of_its_own_and_the_studys_settings(monkeypatch):
    tunings = []
    fit = sample_fitter.fit_classifier
    monkeypatch.setattr(sample_fitter, "fit_classifier", lambda *given: tunings.append(given[-1]) or fit(*given))
    models = {"a": {"features": "f0", "classifier": "logistic", "trees": 17}}
    validation = {"folds": 2, "repeats": 2, "inner_folds": 3, "bootstrap": 2}
    plan = study(models, outcome=OUTCOME, validation=validation, seed=41)
    train(DATA, plan)
    ModelFitter(_prepare(DATA, plan)[2], np.arange(len(SHEET)), (41, 99))._out_of_fold("a")
    assert len({tuning.seed for tuning in tunings}) == len(tunings) == 1 + 4 + 2 + 3
    assert {(each.seed[0], each.folds, each.trees, each.horizon) for each in tunings} == {(41, 3, 17, HORIZON)}


def test_the_studys_seed_moves_folds_and_samples():
    validation = {"folds": 2, "repeats": 1, "bootstrap": 1}
    plans = [study({"a": MODELS["size"]}, validation=validation, seed=seed) for seed in (1, 2)]
    first, second = (train(DATA, plan).models["a"] for plan in plans)
    assert (first.predictions["cv"].folds != second.predictions["cv"].folds).any()
    assert (first.bootstrap.counts != second.bootstrap.counts).any()


@pytest.mark.parametrize("dataset", [DATA, replace(DATA, centres=None, origins={"scanner": DATA.centres})])
def test_folds_share_out_each_outcome_of_each_centre(dataset):
    label, weight = known(SHEET)
    for folds in resampling.outer_folds(prepared(MODELS, dataset, folds=4, repeats=3)):
        patients = SHEET.assign(fold=folds, group=label + 2 * (weight == 0), centre=DATA.centres)
        patients = patients.drop_duplicates("patient")
        for strata in ([patients["group"]], [patients["group"], patients["centre"]]):
            assert np.ptp(pd.crosstab(strata, patients["fold"]).to_numpy(), axis=1).max() <= 1
    (folds,) = resampling.outer_folds(prepared(MODELS, dataset, folds="leave one patient out"))
    assert len(set(zip(folds, DATA.patients, strict=True))) == len(set(folds)) == 100


@pytest.mark.parametrize(("pool", "is_mixed"), [("none", False), ("median", False), ("none", True)])
def test_a_permutation_moves_whole_outcomes_within_centres_and_validates_again(pool, is_mixed, monkeypatch):
    dataset = replace(DATA, time=DATA.time + is_mixed * np.arange(len(SHEET)) / 1000)
    dealt = []
    outer_folds = resampling.outer_folds
    monkeypatch.setattr(resampling, "outer_folds", lambda data: dealt.append(data) or outer_folds(data))
    models = {name: MODELS[name] for name in ("clinical", "alone")}
    validation = {"folds": 2, "repeats": 2, "permutations": 2, "pool": pool}
    trained = train(dataset, study(models, clinical=CLINICAL, outcome=OUTCOME, validation=validation)).models

    def outcomes(data):
        rows = SHEET.assign(event=data.event, time=data.time, centre=DATA.centres).groupby(["centre", "patient"])
        return sorted((key[0], sorted(set(zip(own["time"], own["event"], strict=True)))) for key, own in rows)

    assert len({tuple(data.time) for data in dealt}) == 3
    for number, data in enumerate(dealt[1:]):
        assert outcomes(data) == outcomes(dealt[0])
        assert np.mean(np.abs(data.time - dataset.time) >= 1) > 0.6
        shuffled = replace(dataset, outcome=data.event, time=data.time)
        once = {**validation, "repeats": 1, "permutations": 0}
        again = train(shuffled, study(models, clinical=CLINICAL, outcome=OUTCOME, validation=once)).models
        scored = again["clinical"].predictions["cv"].rows
        label, weight = stats.horizon_outcome(data.time[scored], data.event[scored], HORIZON)
        for name in models:
            cv = again[name].predictions["cv"]
            judged = np.isin(scored, cv.rows)
            expected = roc_auc_score(label[judged], cv.probability, sample_weight=weight[judged])
            assert trained[name].null_aucs[number] == pytest.approx(expected)


def test_a_cox_model_learns_from_censored_rows_and_gives_breslows_risk():
    plan = study({"a": {"variables": "age"}}, outcome={**OUTCOME, "analysis": "survival"}, validation={"repeats": 1})
    cv = train(DATA, plan).models["a"].predictions["cv"]
    for fold in range(5):
        rows = SHEET[cv.folds[0] != fold]
        (slope,) = stats.cox(rows[["age"]], rows["time"], rows["event"]).coef
        deaths = rows["time"][(rows["event"] == 1) & (rows["time"] <= HORIZON)]
        hazard = sum(1 / np.exp(slope * rows["age"][rows["time"] >= time]).sum() for time in deaths)
        expected = 1 - np.exp(-hazard * np.exp(slope * DATA.table["age"][cv.folds[0] == fold]))
        assert cv.probability[cv.folds[0] == fold] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("analysis", ["binary", "survival"])
def test_a_model_without_inputs_gives_the_kaplan_meier_risk(analysis):
    models = {"a": {"features": "*", "selection": [{"step": "univariable", "p": 1e-30}]}}
    plan = study(models, outcome={**OUTCOME, "analysis": analysis}, validation={"folds": 2, "repeats": 1})
    trained = train(DATA, plan).models["a"]
    times = [time for time in np.unique(DATA.time) if time <= HORIZON]
    risk = 1 - np.prod([1 - DATA.outcome[DATA.time == time].sum() / (DATA.time >= time).sum() for time in times])
    for predictions in trained.predictions.values():
        assert predictions.probability == pytest.approx(risk)
