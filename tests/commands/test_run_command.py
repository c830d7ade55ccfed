import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support.cohorts import ball, save, tiny_rows
from support.commands import hepatomics, read_rows, write_rows

import hepatomics as package

BAD = {"P000": "no such file", "P001": "empty", "P002": "blank", "P004": "same image as patient P003"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A run on 60 patients, of whom four are at fault and 16 are held out."""
    folder = tmp_path_factory.mktemp("study")
    rows = tiny_rows(folder, 60)
    for number, row in enumerate(rows):
        row["set"] = "train" if number < 44 else "later"
    rows[0]["image"], rows[2]["outcome"], rows[4]["image"] = "scans/gone.nrrd", "", rows[3]["image"]
    save(ball(0), folder / rows[1]["mask"])
    sheet = write_rows(folder / "cohort.csv", rows)
    ended = hepatomics("run", sheet, "--split", "set", "--clinical", "age", "-o", folder / "out", "--jobs", 1)
    return folder, ended


def predictions(folder, model, set_name):
    table = pd.read_csv(folder / "predictions.csv")
    return table[(table.model == model) & (table.set == set_name)].set_index("case")


def test_the_results_have_their_public_shape(study):
    out = study[0] / "out"
    results = json.loads((out / "results.json").read_text(encoding="utf-8"))
    assert list(results["models"]) == ["radiomics", "size", "clinical", "combined"]
    assert list(read_rows(out / "predictions.csv")[0]) == ["patient", "case", "set", "model", "outcome", "probability"]
    for name, sets in results["models"].items():
        assert (out / "models" / f"{name}.zip").is_file()
        assert {set_name: one["n"] for set_name, one in sets.items()} == {"train": 40, "cv": 40, "later": 16}
        for set_name, one in sets.items():
            scored = predictions(out, name, set_name)
            assert one["auc"] == pytest.approx(roc_auc_score(scored.outcome, scored.probability), abs=1e-12)
            assert {"auc_ci", "brier", "calibration_slope", "hosmer_lemeshow_p", "unreliability_p"} < one.keys()
    assert results["models"]["radiomics"]["cv"]["auc"] > 0.8
    assert ("radiomics", "size", "cv") in {(one["a"], one["b"], one["set"]) for one in results["comparisons"]}
    assert str(out / "report.html") in study[1].out


def test_bad_cases_are_listed_and_announced_before_training(study):
    folder, ended = study
    excluded = {row["case"]: row["reason"] for row in read_rows(folder / "out" / "excluded.csv")}
    assert excluded.keys() == BAD.keys()
    assert all(words in excluded[case] for case, words in BAD.items())
    assert "4 of 60 cases are left out" in ended.err
    assert str(folder) not in "".join(excluded.values())


@pytest.mark.parametrize("model", ["radiomics", "size", "clinical", "combined"])
def test_predict_gives_the_runs_own_probabilities(study, model):
    folder = study[0]
    expected = pd.concat([predictions(folder / "out", model, name) for name in ("train", "later")]).probability
    ended = hepatomics("predict", folder / "out" / "models" / f"{model}.zip", folder / "cohort.csv", "--jobs", 1)
    assert list(ended.rows[0]) == ["patient", "case", "probability"]
    found = pd.Series({row["case"]: float(row["probability"]) for row in ended.rows})
    assert np.abs(found[expected.index] - expected).max() < 1e-9


def test_a_model_scores_a_table_and_refuses_a_case_that_lacks_a_feature(study, tmp_path):
    out = study[0] / "out"
    file, table = out / "models" / "radiomics.zip", pd.read_csv(out / "features.csv")
    model, expected = package.load_model(file), predictions(out, "radiomics", "train").probability
    assert np.abs(model.predict(table)[:40] - expected.to_numpy()).max() < 1e-9

    table.loc[0, model.features[0]], table.loc[1, model.features[0]] = np.nan, 1e12
    table.to_csv(tmp_path / "new.csv", index=False)
    ended = hepatomics("predict", file, tmp_path / "new.csv", "--explain")
    assert f"Not scored: case {table.case[0]}" in ended.err and "Outside the training range" in ended.err
    assert model.features[0] in ended.rows[0]["outside_training_range"]
    row = ended.rows[5]
    score = float(row["base"]) + sum(float(value) for name, value in row.items() if name.startswith("effect of"))
    assert 1 / (1 + np.exp(-score)) == pytest.approx(float(row["probability"]))

    table.drop(columns=model.features[0]).to_csv(tmp_path / "new.csv", index=False)
    assert model.features[0] in hepatomics("predict", file, tmp_path / "new.csv", status=2).err


def test_a_model_file_names_no_patient_and_no_folder(study):
    with zipfile.ZipFile(study[0] / "out" / "models" / "combined.zip") as archive:
        content = b"".join(archive.read(name) for name in archive.namelist())
    assert b"P010" not in content and study[0].name.encode() not in content


def test_the_filled_in_study_gives_the_same_numbers_on_two_processes_and_a_new_cache(study, tmp_path):
    out = study[0] / "out"
    package.run(out / "study.yaml", tmp_path / "again", jobs=2, cache=tmp_path / "cache")
    for name in ("features.csv", "predictions.csv", "excluded.csv"):
        assert (tmp_path / "again" / name).read_bytes() == (out / name).read_bytes()


def test_a_changed_model_extracts_nothing(study, tmp_path, monkeypatch):
    monkeypatch.setattr("hepatomics.features.compute_features", lambda *_: pytest.fail("extracted again"))
    models = {"radiomics": {"classifier": "ridge"}, "clinical": False, "combined": False}
    results = package.run(study[0] / "out" / "study.yaml", tmp_path, jobs=1, models=models)
    assert list(results.models) == ["radiomics", "size"]


def test_a_saved_model_is_validated_on_a_new_cohort(study, tmp_path):
    folder = study[0]
    sheet = write_rows(folder / "later.csv", [row for row in read_rows(folder / "cohort.csv") if row["set"] == "later"])
    model = folder / "out" / "models" / "radiomics.zip"
    hepatomics("predict", model, sheet, "--report", tmp_path / "check", "--jobs", 1)
    (found,) = json.loads((tmp_path / "check" / "results.json").read_bytes())["models"]["radiomics"].values()
    expected = json.loads((folder / "out" / "results.json").read_bytes())["models"]["radiomics"]["later"]
    assert (found["auc"], found["threshold"]) == pytest.approx((expected["auc"], expected["threshold"]))
    assert "holds a study's results" in hepatomics("predict", model, sheet, "--report", folder / "out", status=2).err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--outcome", "outcom"], "Did you mean 'outcome'"),
        (["--clinical", "agee"], "Did you mean 'age'"),
        (["--clinical", "outcome"], "cannot also predict"),
        (["--columns", "nothing*"], "No column matches"),
        (["--columns", "outcome"], "never the patient, the outcome"),
        (["--split", "age"], "train"),
        (["--params", "none.yaml"], "none.yaml"),
        (["--jobs", 0], "--jobs"),
    ],
)
def test_a_fault_gives_one_message_and_leaves_nothing_behind(study, tmp_path, options, words):
    ended = hepatomics("run", study[0] / "cohort.csv", "-o", tmp_path / "out", *options, status=2)
    assert words in ended.err and ended.err.count("Error:") == 1
    assert not (tmp_path / "out").exists()


def test_check_finds_every_problem_in_one_pass(study, tmp_path):
    page = tmp_path / "check.html"
    options = ["--clinical", "agee,sexx", "--jobs", 1, "-o", page]
    ended = hepatomics("check", study[0] / "cohort.csv", *options, status=2)
    assert "'agee'" in ended.out and "'sexx'" in ended.out
    assert all(f"{case}: " in ended.out and words in ended.out for case, words in BAD.items())
    assert "slice spacing (mm): 2.5" in ended.out and "time to extract" in ended.out
    assert page.read_text(encoding="utf-8").count("<img") >= 58


@pytest.mark.parametrize(("width", "verdict"), [(500, "too few"), (0.1, "too many")])
def test_check_names_a_bin_width_that_fits(study, tmp_path, width, verdict):
    sheet = write_rows(study[0] / "few.csv", read_rows(study[0] / "cohort.csv")[10:30])
    params = tmp_path / "params.yaml"

    def advice(width):
        params.write_text(f"setting: {{binWidth: {width}}}", encoding="utf-8")
        return hepatomics("check", sheet, "--params", params, "--jobs", 1, "-o", tmp_path / "check.html").err

    assert verdict in (said := advice(width))
    assert "grey levels" not in advice(said.split("A width of ")[1].split()[0])


def test_evaluate_compares_each_score_with_the_later_ones(data, tmp_path):
    sheet, expected = (
        data / "stats" / "scores.csv",
        json.loads((data / "stats" / "expected.json").read_bytes())["scores"],
    )
    hepatomics(
        "evaluate", sheet, "--outcome", "outcome", "--scores", "model_a,model_b,model_c", "-o", tmp_path, "--jobs", 1
    )
    results = json.loads((tmp_path / "results.json").read_bytes())
    for name, sets in results["models"].items():
        assert sets["all"]["auc_ci"] == pytest.approx([expected["auc"][name][end] for end in ("ci_low", "ci_high")])
    assert len(results["comparisons"]) == 3
    for one in results["comparisons"]:
        pair = f"{one['a'][-1]}_vs_{one['b'][-1]}"
        assert one["delong_p"] == pytest.approx(expected["delong_paired"][pair]["p"])
        assert one["nri"] == pytest.approx(expected["nri_idi"][pair]["nri"])


def test_predict_joins_a_second_sheet_and_names_it_as_the_remedy(study):
    folder = study[0]
    model, rows = folder / "out/models/clinical.zip", read_rows(folder / "cohort.csv")[5:9]
    names = write_rows(folder / "names.csv", [{"patient": row["patient"]} for row in rows])
    ages = write_rows(folder / "ages.csv", [{"patient": row["patient"], "age": row["age"]} for row in reversed(rows)])
    assert "--clinical-sheet" in hepatomics("predict", model, names, status=2).err
    scored = hepatomics("predict", model, names, "--clinical-sheet", ages).rows
    expected = predictions(folder / "out", "clinical", "train").probability[[row["patient"] for row in rows]]
    assert [float(row["probability"]) for row in scored] == pytest.approx(list(expected), abs=1e-9)


def test_the_size_model_scores_the_table_of_features(study):
    out = study[0] / "out"
    table, expected = pd.read_csv(out / "features.csv", index_col="case"), predictions(out, "size", "train").probability
    in_python = package.load_model(out / "models/size.zip").predict(table.loc[expected.index])
    by_command = {
        row["case"]: row["probability"]
        for row in hepatomics("predict", out / "models/size.zip", out / "features.csv").rows
    }
    assert in_python == pytest.approx(list(expected), abs=1e-9)
    assert [float(by_command[case]) for case in expected.index] == pytest.approx(list(expected), abs=1e-9)
