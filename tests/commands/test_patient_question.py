"""Which commands ask about a patient's undeclared rows, and how the answer reaches them."""

import numpy as np
import pytest
from PIL import Image
from support.commands import hepatomics, read_rows, write_rows
from support.hidden_patients import several_rows_each

import hepatomics as package

ASKED = "Do some rows belong to the same patient?"
FEATURES = ("--columns", "f*", "--jobs", 1)


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    rows = several_rows_each(11, "subject", spread=0.1)[1]
    rows = [row | {"score": 1 / (1 + np.exp(row["f0"]))} for row in rows]
    return write_rows(tmp_path_factory.mktemp("hidden") / "sheet.csv", rows)


@pytest.fixture(scope="module")
def model(sheet):
    hepatomics("run", sheet, *FEATURES, "--patient", "none", "-o", sheet.parent / "results")
    return sheet.parent / "results/models/radiomics.zip"


def test_run_and_check_ask_alike(sheet, tmp_path):
    assert ASKED in hepatomics("run", sheet, *FEATURES, "-o", tmp_path / "out", status=2).err
    assert ASKED in hepatomics("check", sheet, *FEATURES, "-o", tmp_path / "check.html", status=2).out
    hepatomics("check", sheet, *FEATURES, "--patient", "subject", "-o", tmp_path / "check.html")


def test_the_answer_in_python_and_in_a_study_file(sheet, tmp_path):
    assert [one.cause for one in package.check(sheet, cohort={"columns": "f*"}, jobs=1).problems] == ["hidden patients"]
    assert package.check(sheet, cohort={"columns": "f*"}, patient="none", jobs=1).is_clean
    (tmp_path / "study.yaml").write_text(f"cohort: {{sheet: '{sheet}', columns: f*, patient: none}}", encoding="utf-8")
    assert package.check(tmp_path / "study.yaml", jobs=1).is_clean


def test_rows_that_are_left_out_are_no_evidence(tmp_path):
    rows = [row | {"n": int(row["ID"][-1])} for row in several_rows_each(11, "P01_1")[1]]
    cohort = {"columns": "f*", "limits": {"n": {"at_most": 1}}}
    assert package.check(write_rows(tmp_path / "sheet.csv", rows), cohort=cohort, jobs=1).is_clean


def test_evaluate_asks(sheet, tmp_path):
    command = ("evaluate", sheet, "--scores", "score", "--jobs", 1, "-o", tmp_path / "out")
    assert ASKED in hepatomics(*command, status=2).err
    hepatomics(*command, "--patient", "subject")


def test_predict_asks_only_for_a_report_and_forgets_the_training_sheets_answer(model, sheet, tmp_path):
    assert len(hepatomics("predict", model, sheet, "--jobs", 1).rows) == len(read_rows(sheet))
    command = ("predict", model, sheet, "--jobs", 1, "--report", tmp_path / "out")
    assert ASKED in hepatomics(*command, status=2).err
    hepatomics(*command, "--patient", "none")


def test_twins_that_show_only_once_measured(tmp_path):
    rng, rows = np.random.default_rng(0), []
    for patient in range(20):
        texture = rng.normal(rng.uniform(80, 170), rng.uniform(10, 40), (32, 32))
        mask = np.zeros((32, 32), np.uint8)
        mask[2 : rng.integers(14, 30), 2 : rng.integers(14, 30)] = 255
        for _ in range(2):
            image, outline = f"{len(rows)}.png", f"m{len(rows)}.png"
            noisy = texture + rng.normal(0, 0.5, texture.shape)
            Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(tmp_path / image)
            Image.fromarray(mask).save(tmp_path / outline)
            rows.append({"image": image, "mask": outline, "outcome": patient % 2})
    sheet = write_rows(tmp_path / "sheet.csv", rows)
    assert "near twin" in hepatomics("run", sheet, "--jobs", 1, "-o", tmp_path / "out", status=2).err
    assert len(hepatomics("extract", sheet, "--jobs", 1).rows) == 40


def test_one_identifier_typed_twice_does_not_make_lesions_patients(tmp_path):
    names = [f"P{patient:02d}_{lesion}" for patient in range(60) for lesion in (1, 2, 3)]
    names[1] = names[0]
    rows = [f"{name},{row // 3 % 2},{row * 7 % 31}" for row, name in enumerate(names)]
    (sheet := tmp_path / "cohort.csv").write_text("\n".join(["ID,outcome,f1", *rows]), encoding="utf-8")
    (problem,) = package.check(sheet, cohort={"columns": "f1"}, jobs=1).problems
    assert problem.cause == "hidden patients"
