"""What `check` passes, `run` accepts; and what `run` refuses, `check` names too."""

import os

import numpy as np
import pytest
import SimpleITK as sitk
from support.cohorts import save, tiny_rows
from support.commands import read_rows, write_rows
from support.random_studies import Dice, draw_study, image_sheet, table_sheet
from support.runs import entries

import hepatomics
from hepatomics import InputError

DRAWS = int(os.environ.get("STUDY_DRAWS", "12"))
QUICK = {"validation": {"folds": 2, "repeats": 1, "bootstrap": 0, "interval_samples": 100}}
COMBAT = {"selection": {"harmonise": "combat"}}


@pytest.fixture(autouse=True)
def without_report(monkeypatch):
    monkeypatch.setattr("hepatomics.commands.run.publish_report", lambda *parts: None)


def refusal_of_both(study, folder):
    """The problem that stops both, or None. They must also leave out the same cases."""
    checked = hepatomics.check(study, jobs=1)
    try:
        results = hepatomics.run(study, folder / "out", jobs=1)
    except InputError as error:
        assert checked.problems[0].cause == error.cause
        return error.problem
    assert not checked.problems
    assert {one.case for one in checked.case_problems} == {one.case for one in results.flow.exclusions}
    return None


@pytest.mark.parametrize(
    ("cohort", "changes", "said"),
    [
        ({"centre": "hospital"}, {**COMBAT, "split": {"external": "C"}}, "ComBat cannot harmonise the centre 'C'"),
        ({}, COMBAT, "ComBat needs each case's centre"),
        ({}, {"selection": ["agreement", "lasso"]}, "second reading"),
        ({}, {"models": {"a": {"features": "wavelet*"}}}, "no feature matches 'wavelet*'"),
        ({}, {"models": {"a": {"comparator": "size"}}}, "no images"),
        ({}, {"models": {"a": {"variables": "age"}}}, "no clinical variable"),
        ({"limits": {"age": {"at_least": 75}}}, {}, "The training set has"),
    ],
)
def test_a_table_that_cannot_be_trained_on(tmp_path, cohort, changes, said):
    sheet = table_sheet(tmp_path / "table.csv", 0)
    study = {**QUICK, "cohort": {"sheet": str(sheet), "columns": "f*", **cohort}, **changes}
    assert said in refusal_of_both(study, tmp_path)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"models": {"a": {"features": "*_shape2D_*"}}}, "no feature matches"),
        ({"features": {"bin_width": 1e-4}}, "grey levels"),
        ({"selection": [{"step": "agreement"}], "images": {"a": {"second_mask": "second"}}}, "second reading"),
        ({"cohort": {"centre": "hospital"}, **COMBAT}, "The centre 'B' has 4 training patients"),
    ],
)
def test_images_that_cannot_be_trained_on(tmp_path, changes, said):
    rows = tiny_rows(tmp_path, 14)
    for number, row in enumerate(rows):
        row["hospital"] = "AB"[number >= 9]
        row["second"] = row["mask"] if number < 3 else "missing.nrrd"
    rows[-1]["mask"] = "missing.nrrd"
    cohort = {"sheet": str(write_rows(tmp_path / "cohort.csv", rows)), **changes.get("cohort", {})}
    assert said in refusal_of_both({**QUICK, **changes, "cohort": cohort}, tmp_path)


def test_a_patient_whom_only_the_features_give_away(tmp_path):
    rows = []
    for row in tiny_rows(tmp_path, 30):
        voxels = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / row["image"]))
        for lesion in range(3):
            name = f"{len(rows)}.nrrd"
            save(voxels + np.random.default_rng(len(rows)).normal(0, 1, voxels.shape) * lesion, tmp_path / name)
            rows.append({"image": name, "mask": row["mask"], "outcome": row["outcome"]})
    for number, row in enumerate(rows):
        (tmp_path / f"m{number}.nrrd").write_bytes((tmp_path / row["mask"]).read_bytes())
        row["mask"] = f"m{number}.nrrd"
    sheet = write_rows(tmp_path / "cohort.csv", Dice(0).shuffled(rows))
    assert "same patient" in refusal_of_both({**QUICK, "cohort": str(sheet)}, tmp_path)


def test_a_check_extracts_only_once_nothing_else_is_wrong(tmp_path):
    rows = tiny_rows(tmp_path, 10)
    broken = write_rows(tmp_path / "broken.csv", [*rows[1:], {**rows[0], "mask": "missing.nrrd"}])
    assert not hepatomics.check(broken, jobs=1, cache=tmp_path / "cache").is_clean
    assert entries(tmp_path / "cache") == 0
    assert hepatomics.check(write_rows(tmp_path / "cohort.csv", rows), jobs=1, cache=tmp_path / "cache").is_clean
    assert entries(tmp_path / "cache") >= 10


def test_one_case_that_fails_only_in_the_engine(tmp_path):
    rows = tiny_rows(tmp_path, 14)
    voxels = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / rows[0]["image"]))
    save(voxels * 1e5, tmp_path / rows[0]["image"])
    study = {**QUICK, "cohort": {"sheet": str(write_rows(tmp_path / "cohort.csv", rows)), "patient": "none"}}
    study["features"] = {"bin_width": 25}
    assert [one.cause for one in hepatomics.check(study, jobs=1).case_problems] == ["too many grey levels"]
    assert refusal_of_both(study, tmp_path) is None


def test_calibration_counts_patients_and_survives_a_gap(tmp_path):
    rows = read_rows(table_sheet(tmp_path / "table.csv", 0))
    new = [row for row in rows if row["hospital"] == "C"]
    for row in rows:
        row["calibrates"] = "yes" if row in new[:5] else "no"
    new[0] |= {f"f{number}": "" for number in range(12)}
    cohort = {"sheet": str(write_rows(tmp_path / "table.csv", rows)), "columns": "f*", "centre": "hospital"}
    study = {**QUICK, **COMBAT, "cohort": cohort, "split": {"external": "C", "calibration": "calibrates"}}
    assert refusal_of_both(study, tmp_path) is None
    for number, row in enumerate(new[:5]):
        row |= {"patient": new[0]["patient"], "lesion": number}
    write_rows(tmp_path / "table.csv", rows)
    assert "1 calibration patient" in refusal_of_both(study, tmp_path)


def test_a_stale_column_stands_in_for_no_scan(tmp_path):
    rows = [{**row, "original_firstorder_Variance": 7 + number} for number, row in enumerate(tiny_rows(tmp_path, 12))]
    sheet = write_rows(tmp_path / "cohort.csv", rows)
    models = {"a": {"features": "original_firstorder_Variance", "classifier": "ridge"}}
    study = {**QUICK, "cohort": str(sheet), "models": models}
    assert "both a feature and" in refusal_of_both({**study, "clinical": ["original_firstorder_Variance"]}, tmp_path)
    assert refusal_of_both(study, tmp_path) is None
    trained = [
        float(row["probability"]) for row in read_rows(tmp_path / "out/predictions.csv") if row["set"] == "train"
    ]
    assert len(set(trained)) == 12
    for given in (sheet, tmp_path / "out/features.csv"):
        scored = hepatomics.predict(tmp_path / "out/models/a.zip", given, jobs=1)
        assert list(scored["probability"]) == pytest.approx(trained)


@pytest.mark.parametrize("number", range(DRAWS))
def test_a_random_study_on_a_cohort_that_is_barely_large_enough(tmp_path, number):
    dice = Dice(number, 7)
    patients = dice.one_of(8, 12, 16, 24)
    with_images = number % 4 == 3
    if with_images:
        sheet = image_sheet(tmp_path / "images.csv", number, patients)
    else:
        sheet = table_sheet(tmp_path / "table.csv", number, dice.one_of(1, 3), patients)
    study = draw_study(dice, images=with_images)
    study["cohort"]["sheet"] = str(sheet)
    refusal_of_both(study, tmp_path)


def test_predict_counts_calibration_in_patients_too(tmp_path):
    sheet = table_sheet(tmp_path / "table.csv", 0)
    cohort = {"sheet": str(sheet), "columns": "f*", "centre": "hospital"}
    models = {"a": {"features": "f[01]", "classifier": "ridge"}}
    hepatomics.run({**QUICK, **COMBAT, "cohort": cohort, "models": models}, tmp_path / "out", jobs=1)
    complete = [row for row in read_rows(sheet) if row["f0"] and row["f1"]][:7]
    rows = [{**row, "hospital": "new", "calibrates": int(at < 5)} for at, row in enumerate(complete)]

    def scored():
        new = write_rows(tmp_path / "new.csv", rows)
        return hepatomics.predict(tmp_path / "out/models/a.zip", new, calibration="calibrates", jobs=1)

    assert list(scored()["patient"]) == [row["patient"] for row in rows[5:]]
    rows[1] |= {"patient": rows[0]["patient"], "lesion": 2}
    with pytest.raises(InputError, match="4 calibration patients"):
        scored()
