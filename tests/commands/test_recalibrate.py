"""A saved model or a formula, updated to a hospital whose true risks are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from support.tables import simulate, study
from typer.testing import CliRunner

import hepatomics
from hepatomics import analysis, stats
from hepatomics.analysis.results import Results
from hepatomics.cli import app
from hepatomics.errors import InputError
from hepatomics.learning import train
from hepatomics.learning.recalibrating import recalibrated
from hepatomics.model import load_model, save_model
from hepatomics.report.contents import compose
from hepatomics.report.document import Paragraph

FORMULA = "intercept: -1\ncoefficients: {x: 2}\nthreshold: 0.4\nrule_out: 0.1\n"


def hospital(n, seed=0, decimals=8):
    """The true log-odds are 0.8 + 0.5 × the formula's."""
    random = np.random.default_rng(seed)
    x = random.normal(size=n).round(decimals)
    outcome = random.random(n) < expit(0.8 + 0.5 * (2 * x - 1))
    return pd.DataFrame({"patient": [f"P{row}" for row in range(n)], "x": x, "outcome": outcome.astype(int)})


def update(folder, table, formula=FORMULA, out="new.zip", **keys):
    (folder / "paper.yaml").write_text(formula, encoding="utf-8")
    table.to_csv(folder / "here.csv", index=False)
    return hepatomics.recalibrate(folder / "paper.yaml", folder / "here.csv", folder / out, jobs=1, **keys)


def is_flagged(model, table):
    results = analysis.validate(model, model.predict(table), table.outcome, patients=list(table.patient))
    return results.details[model.name].recalibrated_on_these


def trained(dataset, model, **keys):
    return train(dataset, study({"m": model}, validation={"repeats": 1, "folds": 2}, **keys)).models["m"].model


def test_the_new_file_scores_as_the_regression_on_the_old_score(tmp_path):
    table = hospital(300)
    found = update(tmp_path, table.rename(columns={"outcome": "mvi"}), slope=True, outcome="mvi")
    score = (2 * table[["x"]] - 1).to_numpy()
    expected = LogisticRegression(C=1e12, tol=1e-10).fit(score, table.outcome).predict_proba(score)[:, 1]
    scored = hepatomics.predict(tmp_path / "new.zip", tmp_path / "here.csv", explain=True, jobs=1)
    assert scored.probability.tolist() == approx(expected, abs=1e-6)
    assert (scored.base + scored["effect of x"]).tolist() == approx(logit(expected), abs=1e-5)
    model = load_model(tmp_path / "new.zip")
    assert (model.formula.intercept + model.formula.coefficients["x"] * table.x).tolist() == approx(
        logit(expected), abs=1e-5
    )
    assert scored.call.tolist() == load_model(tmp_path / "paper.yaml").call(table)
    assert np.mean((expected - table.outcome) ** 2) < model.update.brier_after < model.update.brier_before
    assert (found.observed, model.update.patients) == (approx(table.outcome.mean()), 300)


def test_by_default_only_the_intercept_moves(tmp_path):
    table = hospital(200)
    model = update(tmp_path, table).model
    assert (model.formula.coefficients["x"], model.predict(table).mean()) == approx((2, table.outcome.mean()))


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        (hospital(60), {"out": "paper.yaml"}, "never replaces"),
        (hospital(60), {"out": "new.yaml"}, r"\.zip"),
        (hospital(8), {}, "at least 5"),
        (hospital(200).assign(x=lambda table: -table.x), {"slope": True}, "does not mean a higher risk"),
        (hospital(60), {"formula": "baseline_survival: 0.8\ncoefficients: {x: 1}"}, "for what time"),
    ],
)
def test_refusals_leave_no_file(tmp_path, table, keys, message):
    with pytest.raises(InputError, match=message):
        update(tmp_path, table, **keys)
    assert {path.name for path in tmp_path.iterdir()} == {"paper.yaml", "here.csv"}


def test_the_command_and_a_report_on_the_same_patients(tmp_path):
    (paper := tmp_path / "paper.yaml").write_text(FORMULA, encoding="utf-8")
    hospital(120).to_csv(sheet := tmp_path / "here.csv", index=False)
    new = tmp_path / "new.zip"

    def command(*words):
        return CliRunner().invoke(app, [*map(str, words), "--jobs", "1"], catch_exceptions=False).stdout

    said = command("recalibrate", paper, sheet, "-o", new, "--slope")
    assert f"After the update it is {load_model(new).update.brier_after:.3f}" in said
    command("predict", new, sheet, "--report", tmp_path / "report")
    results = Results.load(tmp_path / "report" / "results.json")
    assert results.title.startswith("Not a validation")
    assert (results.worries[0].code, results.worries[0].serious) == ("recalibrated_on_these", True)
    assert Paragraph(load_model(new).update.description, "Recalibration.") in compose(results).all(Paragraph)
    with pytest.raises(InputError, match="recalibrated before"):
        command("recalibrate", new, sheet, "-o", tmp_path / "again.zip")


def test_its_patients_are_known_again_under_other_names_and_among_others(tmp_path):
    table = hospital(150)
    model = update(tmp_path, table).model
    others = hospital(150, seed=1)
    mixed = pd.concat([others[:100], table[:30]]).assign(patient=[f"Q{row}" for row in range(130)])
    assert [is_flagged(model, one) for one in (table[::-1], mixed, others)] == [True, True, False]


@pytest.mark.parametrize("decimals", [0, 1, 2])
def test_new_patients_who_share_rounded_values_are_not_taken_for_them(tmp_path, decimals):
    model = update(tmp_path, table := hospital(150, decimals=decimals)).model
    assert is_flagged(model, table[::-1])
    for seed in range(1, 40):
        other = hospital(150, seed, decimals)
        assert not model.update.seen.are_among(model.predict(other), other.outcome, other.patient)


def test_a_fixed_risk_stays_and_a_target_moves():
    new = simulate(200, 3, signal=0.6, seed=1)
    for threshold, stays in [("20%", True), ("sensitivity 90%", False)]:
        old = trained(simulate(100, 3), {"features": "*", "classifier": "logistic"}, threshold=threshold)
        model = recalibrated(old, old.score(new.table), new.outcome, None, new.patients, old.outcome, True).model
        assert (model.threshold == old.threshold, model.call(new.table) == old.call(new.table)) == (stays, not stays)


@pytest.mark.parametrize("analysis", ["survival", "binary"])
def test_each_horizon_reaches_the_new_hospitals_cumulative_incidence(tmp_path, analysis):
    outcome = {"time": "t", "horizon": [20, 8, 60], "competing": "died", "analysis": analysis}
    old = trained(
        simulate(250, 2, signal=0.6, survival=True), {"features": "*", "classifier": "logistic"}, outcome=outcome
    )
    new = simulate(700, 2, signal=0.4, seed=1, survival=True)
    end = np.random.default_rng(2).exponential(25, 700)
    event = np.where(end < new.time, 2, new.outcome) * (np.minimum(end, new.time) < 40)
    time = np.minimum(np.minimum(end, new.time), 40)
    found = recalibrated(old, old.score(new.table), event, time, new.patients, old.outcome, True)
    save_model(found.model, tmp_path / "new.zip")
    risks = load_model(tmp_path / "new.zip").predict_by_horizon(new.table)
    curve = stats.cumulative_incidence(time, event)
    assert list(risks) == [8, 20]
    assert [risk.mean() for risk in risks.values()] == approx(
        curve.incidence[curve.index([8, 20])], abs=1e-6 if analysis == "survival" else 0.01
    )
    assert found.predicted > found.observed + 0.1
    assert found.fit.apply(old.predict(new.table)) == approx(risks[20])
    if analysis == "survival":
        assert found.fit.slope.value == approx(stats.fine_gray(old.score(new.table)[:, None], time, event).coef[0])


def test_a_patient_has_no_say_in_their_cross_validated_hazard():
    data = simulate(80, 2, signal=0.5, survival=True)
    score = (data.table["age"] - 60) / 30
    row = np.flatnonzero((data.outcome == 1) & (data.time < 20))[0]
    later = np.where(np.arange(80) == row, 70, data.time)
    one, other = (stats.recalibrate_hazards(time, data.outcome, score, 20).out_of_fold for time in (data.time, later))
    assert (one[row] == other[row], (one == other).sum()) == (True, 4)


def test_a_model_that_pools_is_updated_on_patients():
    new = simulate(90, 3, rows=3, signal=0.6, seed=1)
    old = replace(trained(simulate(100, 3), {"features": "*", "classifier": "logistic"}), pooling="median")
    model = recalibrated(old, old.score(new.table), new.outcome, None, new.patients, old.outcome, False).model
    assert model.pool(model.predict(new.table), new.patients)[1].mean() == approx(new.outcome.mean())
    assert model.update.patients == 90
