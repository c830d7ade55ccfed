"""The app's validation and evaluation give the results of the commands."""

import json

import numpy as np
import pytest
from support.app import fill_in, form_answers, links_of, main_text, rows_of, submit
from support.commands import hepatomics, write_rows

pytestmark = pytest.mark.usefixtures("jobs_at_once")
VALIDATE = "/validations/new?model=formula.yaml&sheet=new.csv"
EVALUATE = "/validations/new?sheet=new.csv"


@pytest.fixture(autouse=True)
def rows(tmp_path):
    random = np.random.default_rng(3)
    rows = []
    for number in range(40):
        event = number % 2
        values = {"inr": round(random.normal(1.2 + 0.2 * event, 0.2), 2), "reader": round(random.random(), 2)}
        rows.append({"code": f"P{number:03d}", "grade": ["low", "high"][event], **values})
    write_rows(tmp_path / "new.csv", rows)
    (tmp_path / "formula.yaml").write_text("intercept: -3\nclinical: {inr: {label: INR}}\ncoefficients: {inr: 2}")
    return rows


def assert_as_by_command(app, reply, tmp_path):
    expected = json.loads((tmp_path / "command/results.json").read_text(encoding="utf-8"))
    links = links_of(reply.text)
    assert "results.json" in links, main_text(reply.text)
    assert app.get(links["results.json"]).json()["models"] == expected["models"]
    assert expected["findings"][0]["text"] in main_text(reply.text)
    assert "AUC" in app.get(links["Open the report"]).text
    assert app.get(links["Download all files"]).content.startswith(b"PK")
    assert rows_of(app.get("/validations").text)[1][2:] == ["new.csv", "Finished", expected["findings"][0]["text"]]


def test_a_saved_model_is_validated_as_by_predict(app, tmp_path):
    reply = submit(app, VALIDATE, {"outcome": "grade", "positive.grade": "high", "patient": "code"})
    options = ["--outcome", "grade", "--positive", "high", "--patient", "code", "--jobs", 1]
    hepatomics("predict", tmp_path / "formula.yaml", tmp_path / "new.csv", "--report", tmp_path / "command", *options)
    assert_as_by_command(app, reply, tmp_path)
    assert "The model is from the file formula.yaml." in main_text(reply.text)
    again = form_answers(app.get(f"{reply.url}/again").text)
    assert (again["outcome"], again["positive.grade"], again["patient"]) == (["grade"], ["high"], ["code"])
    submit(app, f"{reply.url}/delete")
    assert app.get(reply.url).status_code == 404 and (tmp_path / "formula.yaml").exists()
    assert fill_in(app, VALIDATE, {"Outcome": "grade"}).url.path == "/validations/2"


def test_a_sheets_scores_are_evaluated_as_by_evaluate(app, tmp_path):
    answers = {"outcome": "grade", "positive.grade": "high", "patient": "none", "scores": ["inr", "reader"]}
    reply = submit(app, EVALUATE, answers)
    options = ["--outcome", "grade", "--positive", "high", "--patient", "none", "--jobs", 1]
    hepatomics("evaluate", tmp_path / "new.csv", "-o", tmp_path / "command", "--scores", "inr,reader", *options)
    assert_as_by_command(app, reply, tmp_path)


def test_competing_events_are_ticked_and_count_as_by_evaluate(app, rows, tmp_path):
    ends = [{"status": ("well", "recurred", "died")[n % 3], "months": 3 + 7 * n % 41} for n in range(len(rows))]
    write_rows(tmp_path / "new.csv", [row | end for row, end in zip(rows, ends, strict=True)])
    answers = {"outcome": "status", "positive.status": "recurred", "scores": "reader", "time": "months", "horizon": 24}
    reply = submit(app, EVALUATE, answers | {"competing.status": "died"})
    options = "--outcome status --positive recurred --competing died --time months --horizon 24 --scores reader"
    hepatomics("evaluate", tmp_path / "new.csv", "-o", tmp_path / "command", *options.split(), "--jobs", 1)
    assert_as_by_command(app, reply, tmp_path)
    assert "under ‘Event’, ‘Competing events’ or ‘Censored’" in submit(app, EVALUATE, answers).text


def test_problems_are_told_in_the_forms_words(app, rows, tmp_path):
    assert "‘Scores’ is empty." in submit(app, EVALUATE, {"outcome": "grade"}, 400).text
    answers = {"outcome": "grade", "scores": "reader", "time": "inr"}
    assert "go together" in submit(app, EVALUATE, answers, 400).text
    assert "not a time above 0" in submit(app, EVALUATE, answers | {"horizon": "soon"}, 400).text
    assert "Tick the values that mean the event" in submit(app, VALIDATE, {"outcome": "grade"}).text
    write_rows(tmp_path / "new.csv", [{"code": row["code"], "grade": row["grade"]} for row in rows])
    assert ["inr not in the sheet", "INR"] in rows_of(app.get(VALIDATE).text)
    text = main_text(submit(app, VALIDATE, {"outcome": "grade", "positive.grade": "high"}).text)
    assert "There is no column 'inr'" in text and "--" not in text
    assert app.get("/validations/new?sheet=gone.csv").status_code == 400
    assert app.get("/validations/new?model=new.csv").status_code == 400


def test_a_validation_keeps_to_the_folders(app, rows, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    write_rows(outside / "new.csv", rows)
    assert "outside the folders" in app.get("/validations/new", params={"sheet": outside / "new.csv"}).text
    write_rows(tmp_path / "new.csv", [rows[0] | {"inr": outside / "mask.nrrd"}, *rows[1:]])
    assert "outside the folders" in submit(app, VALIDATE, {"outcome": "grade", "positive.grade": "high"}).text


def test_a_recalibrated_model_is_the_commands_and_scores_with_its_call(app, tmp_path):
    formula = tmp_path / "formula.yaml"
    formula.write_text(formula.read_text() + "\nrule_out: 0.2\nthreshold: 0.6")
    answers = {"outcome": "grade", "positive.grade": "high", "patient": "code", "recalibrate": "slope"}
    page = submit(app, VALIDATE, answers).text
    options = ["--outcome", "grade", "--positive", "high", "--patient", "code", "--slope"]
    said = hepatomics("recalibrate", formula, tmp_path / "new.csv", "-o", tmp_path / "new.zip", *options).out
    assert all(line in main_text(page) for line in said.splitlines()[:-1])
    expected = hepatomics("predict", tmp_path / "new.zip", write_rows(tmp_path / "one.csv", [{"inr": 1.3}])).rows[0]
    scored = fill_in(app, links_of(page)["Score a patient with it"], {"INR": "1.3"}).text
    assert f'value="{expected["probability"]}"' in scored
    assert expected["call"] == "grey zone" and "threshold: grey zone" in main_text(scored)


def test_scores_are_evaluated_at_a_typed_threshold(app, tmp_path):
    answers = {"outcome": "grade", "positive.grade": "high", "patient": "none", "scores": "reader"}
    reply = submit(app, EVALUATE, answers | {"threshold": "20%, 70%"})
    options = ["--outcome", "grade", "--positive", "high", "--patient", "none", "--threshold", "20%, 70%"]
    hepatomics("evaluate", tmp_path / "new.csv", "-o", tmp_path / "command", "--scores", "reader", *options)
    assert_as_by_command(app, reply, tmp_path)
