"""One patient's score and its reasons, against formulas worked out by hand."""

import math
import re

import numpy as np
import pytest
from scipy.special import expit
from support.app import form_answers, submit, when_done

from hepatomics.model import load_model
from hepatomics.web.workspace.reasons import drivers, on_nomogram

FORMULA = """
intercept: -1
threshold: 0.4
clinical:
  inr: {label: INR}
  afp: {label: AFP, log: true}
  grade: {levels: ["01", "02", "03"]}
coefficients:
  inr: {weight: 0.8, mean: 1.1, sd: 0.2, low: 0.8, high: 1.6}
  ln(afp): {weight: 0.3, mean: 3, low: 0, high: 9, if_missing: 2}
  grade=02: {weight: -0.5, low: 0, high: 1}
  grade=03: {weight: 1.5, low: 0, high: 1}
"""


def log_odds(inr, afp, grade):
    return -1 + 0.8 * (inr - 1.1) / 0.2 + 0.3 * (math.log(afp) - 3) + {"01": 0, "02": -0.5, "03": 1.5}[grade]


@pytest.fixture
def formula(tmp_path):
    (tmp_path / "formula.yaml").write_text(FORMULA)
    return tmp_path / "formula.yaml"


def test_typed_values_give_the_formulas_probability_and_its_doubts(app, formula, tmp_path):
    typed = {"patient": "=A1, <b>", "inr": "1.725", "afp": "", "grade": "02"}
    page = when_done(app, reply := submit(app, "/score?model=formula.yaml", typed))
    shown = float(re.search(r'<data value="(.*?)"', page)[1])
    assert shown == pytest.approx(expit(log_odds(1.725, math.exp(2), "02")), abs=1e-12)
    assert "Check the units and the masks: INR." in page
    assert "imputed from the training patients: AFP." in page
    assert "7.39 (imputed)" in page
    assert "For research only." in page and "=A1, &lt;b&gt;" in page
    assert form_answers(app.get(f"{reply.url}/again").text) == {name: [text] for name, text in typed.items()}
    submit(app, f"{reply.url}/delete")
    assert not any((tmp_path / "scored").iterdir())


def test_the_reasons_add_up_and_the_nomogram_reads_the_same_score(formula):
    model, random = load_model(formula), np.random.default_rng(0)
    patients = [(random.uniform(0.5, 2), math.exp(random.uniform(0, 9)), f"0{1 + n % 3}") for n in range(12)]
    tables = [{"inr": [inr], "afp": [afp], "grade": [grade]} for inr, afp, grade in patients]
    truth = np.array([log_odds(*patient) for patient in patients])
    for table, expected in zip(tables, truth, strict=True):
        found = {driver.label: driver for driver in drivers(model, table)}
        assert -1 + sum(driver.effect for driver in found.values()) == pytest.approx(expected)
        assert found["grade"].value == table["grade"][0]
    totals = np.array([sum(on_nomogram(model, table)[1]) for table in tables])
    line = np.polyfit(totals, truth, 1)
    np.testing.assert_allclose(np.polyval(line, totals), truth, atol=1e-9)
    for tick in on_nomogram(model, tables[0])[0].risk:
        assert expit(np.polyval(line, tick.points)) == pytest.approx(tick.value)


def test_a_file_that_is_no_model_is_explained(app, tmp_path):
    (tmp_path / "model.zip").write_text("not a model")
    reply = app.get("/score?model=model.zip")
    assert reply.status_code == 400 and 'role="alert"' in reply.text and "model.zip: " in reply.text
