"""The recipe phlf-swe, from a sheet of simulated patients to a model that scores a new one."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from PIL import Image as Picture
from typer.testing import CliRunner

from hepatomics import learning, load_model
from hepatomics.assembly.assemble import assemble, usable_cases
from hepatomics.assembly.feature_table import extract_features
from hepatomics.assembly.planning import plan_study
from hepatomics.cli import app
from hepatomics.cohort import write_table
from hepatomics.commands.check import check_study
from hepatomics.commands.run import run_study
from hepatomics.elastography import Scale, decode
from hepatomics.errors import InputError
from hepatomics.learning.validation import resampling
from hepatomics.phantoms.screens_cohort import simulate_patient
from hepatomics.readers import read_screens, source_files
from hepatomics.runtime.session import RunOptions, open_session
from hepatomics.study.loading import load_study

EXAMPLE = Path(__file__).parents[2] / "examples" / "phlf-swe-comparisons.yaml"
QUICK = {
    "validation": {"folds": 3, "inner_folds": 2, "bootstrap": 0, "interval_samples": 100},
    "models": {
        "radiomics": {"trees": 20},
        "ALBI": False,
        "Child-Pugh": False,
        "clinical": {"variables": ["inr", "remnant_ratio"], "screen_p": None, "stepwise": "none"},
    },
    "clinical": dict.fromkeys(("sex", "alt", "ast", "ggt", "afp", "cirrhosis", "child_pugh", "csph", "albi"), False),
}


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("swe")
    rows = [row for number in range(40) for row in simulate_patient(folder, number)]
    # So few patients show the demo's modest effect only by luck, so here stiffness all but decides the outcome.
    for number, row in enumerate(rows):
        frame = read_screens(source_files(folder / row["image"])[0], frame=0)
        stiff = np.nanmean(decode(frame, Scale.up_to(40)).values()) > 10
        row["phlf_grade"] = "BC"[number % 2] if stiff != (number % 13 == 5) else "A"
    write_table(rows, folder / "cohort.csv")
    return folder


@pytest.fixture(scope="module")
def options(folder):
    return RunOptions(jobs=1, cache=folder / "cache")


@pytest.fixture(scope="module")
def results(folder, options):
    study = load_study({"recipe": "phlf-swe", "cohort": str(folder / "cohort.csv"), **QUICK})
    run_study(study, folder / "results", options)
    return folder / "results"


def sheet_of(folder, *changes):
    """The first patient's row, once for each set of changes. None removes a column."""
    rows = [table(folder / "cohort.csv")[0] | change for change in changes]
    write_table([{key: cell for key, cell in row.items() if cell is not None} for row in rows], folder / "new.csv")
    return folder / "new.csv"


def predict(results, sheet, model="combined"):
    arguments = ["predict", results / "models" / f"{model}.zip", sheet, "--jobs", 1, "--cache", sheet.parent / "cache"]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return {row["patient"]: float(row["probability"]) for row in csv.DictReader(result.stdout.splitlines())}


def test_each_frame_is_a_case_of_372_features(results):
    rows = table(results / "features.csv")
    assert len(rows[0]) == 2 + 372
    assert [row["case"] for row in rows[:4]] == ["P001 frame 1", "P001 frame 2", "P001 frame 3", "P002 frame 1"]
    assert len({row["patch64_original_firstorder_Mean"] for row in rows}) == len(rows)
    assert np.isfinite([[float(cell) for cell in list(row.values())[2:]] for row in rows]).all()


def test_failing_frames_and_patients_are_listed_by_run_and_by_check(results, folder, options):
    expected = {f"{patient} frame 4": "of the box" for patient in ("P008", "P023", "P038")}
    expected |= {f"P032 frame {number}": "IQR" for number in (1, 2, 3)}
    excluded = {row["case"]: row["reason"] for row in table(results / "excluded.csv")}
    assert excluded.keys() == expected.keys()
    assert all(words in excluded[case] for case, words in expected.items())
    checked = check_study(load_study(results / "study.yaml"), options)
    assert {one.case: one.reason for one in checked.case_problems} == excluded


def test_the_report_has_the_quality_and_no_word_from_the_screens(results):
    page = (results / "report.html").read_text(encoding="utf-8")
    assert "not checked against the scanner" in page and "SIMULATED P0" not in page
    assert len(table(results / "tables" / "elastography-by-patient.csv")) == 39
    examined = json.loads((results / "results.json").read_text(encoding="utf-8"))["examinations"]
    assert len(examined) == 39 and examined["P008"]["frames"] == 3


def test_the_quality_tables_hold_the_examinations(results):
    examined = json.loads((results / "results.json").read_text(encoding="utf-8"))["examinations"]
    rows = {row["Patient"]: row for row in table(results / "tables" / "elastography-by-patient.csv")}
    overview = {row["For each patient"]: row for row in table(results / "tables" / "elastography.csv")}
    for title, key, scale, precision in [
        ("Frames", "frames", 1, 0.01),
        ("Median stiffness (kPa)", "median_kpa", 1, 0.051),
        ("IQR/median", "iqr_to_median", 100, 0.51),
        ("Box filled", "fill", 100, 0.51),
        ("At the top of the scale", "saturated", 100, 0.051),
        ("Frames with a drawn Q-box", "q_box_drawn", 100, 0.51),
    ]:
        values = [scale * examination[key] for examination in examined.values()]
        assert [float(rows[patient][title].rstrip("%")) for patient in examined] == pytest.approx(values, abs=precision)
        shown = re.findall(r"[\d.]+", f"{overview[title]['Median (IQR)']} {overview[title]['Range']}")
        assert list(map(float, shown)) == pytest.approx(np.percentile(values, (50, 25, 75, 0, 100)), abs=precision)


def test_a_patients_score_is_the_median_of_their_frames(results):
    frames = [row for row in table(results / "features.csv") if row["patient"] == "P040"]
    columns = {name: np.array([float(row[name]) for row in frames]) for name in list(frames[0])[2:]}
    scores = load_model(results / "models" / "radiomics.zip").predict(columns)
    rows = [
        row for row in table(results / "predictions.csv") if (row["patient"], row["model"]) == ("P040", "radiomics")
    ]
    assert [(row["set"], float(row["probability"])) for row in rows] == [("test", pytest.approx(np.median(scores)))]


def test_predict_gives_the_runs_score_from_a_clip_from_pictures_and_from_typed_volumes(results, folder):
    (folder / "pictures").mkdir()
    (folder / "pictures" / "notes.txt").write_text("no screen", encoding="utf-8")
    for number, frame in enumerate(pydicom.dcmread(folder / "frames" / "P001.dcm").pixel_array):
        Picture.fromarray(frame).save(folder / "pictures" / f"{number}.png")
    volumes = {
        column: round(sitk.GetArrayFromImage(sitk.ReadImage(str(folder / f"masks/P001-{name}.nrrd"))).sum() * 0.125)
        for column, name in (("total_volume", "liver"), ("resected_volume", "resected"))
    }
    sheet = sheet_of(
        folder,
        {"patient": "clip"},
        {"patient": "pictures", "image": "pictures", **volumes},
        {"patient": "one frame", "image": "pictures/0.png"},
        {"patient": "no scale", "max_kpa": ""},
        {"patient": "no mask", "total_volume": "missing.nii.gz"},
    )
    (expected,) = (
        float(row["probability"])
        for row in table(results / "predictions.csv")
        if (row["patient"], row["model"], row["set"]) == ("P001", "combined", "train")
    )
    assert predict(results, sheet) == pytest.approx({"clip": expected, "pictures": expected})
    with pytest.raises(InputError, match="max_kpa"):
        predict(results, sheet_of(folder, {"max_kpa": None}))


def test_predict_refuses_laboratory_values_that_only_the_first_row_gives(results, folder):
    blank = dict.fromkeys(load_model(results / "models" / "combined.zip").columns, "")
    first, *others = ({"patient": "new", "image": f"frames/P002/{number}.dcm"} for number in (1, 2, 3))
    with pytest.raises(InputError, match="Only some of the rows of 'new'"):
        predict(results, sheet_of(folder, first, *(row | blank for row in others)))


def assembled(study, options, folder):
    with open_session(options) as session:
        plan = plan_study(study, session, folder)
        plan.require_sound()
        return plan.study, assemble(plan, session)[1]


def measured(study, options, folder):
    with open_session(options) as session:
        return usable_cases(plan_study(study, session, folder), session, extract_features)


def test_no_patients_frames_cross_a_set_or_a_fold(results, folder, options, monkeypatch):
    study, dataset = assembled(load_study(results / "study.yaml"), options, folder)
    sets = set(zip(dataset.patients, learning.assign_sets(dataset, study), strict=True))
    assert len(sets) == 39
    assert {patient for patient, name in sets if name == "test"} >= {f"P{number:03}" for number in range(33, 41)}

    places, fold_sample = set(), resampling.fold_sample

    def watched(material, folds, repeat, fold):
        places.update(zip(material.patients.tolist(), map(tuple, folds.T.tolist()), strict=True))
        return fold_sample(material, folds, repeat, fold)

    monkeypatch.setattr(resampling, "fold_sample", watched)
    learning.train(dataset, study)
    assert len(places) == sum(name == "train" for _, name in sets)
    assert len({fold for _, folds in places for fold in folds}) == 3


def test_the_comparisons_measure_six_images_of_each_frame(folder, options):
    shutil.copy(EXAMPLE, folder)
    study = load_study(folder / EXAMPLE.name, {"cohort": {"sheet": str(sheet_of(folder, {}))}})
    usable = measured(study, options, folder)
    means = {name: usable.features[f"{name}_patch128_original_firstorder_Mean"] for name in study.images}
    assert len(usable.features) == 6 * 372
    assert means["distance"] == pytest.approx(means["hue"], abs=0.1)
    assert (means["blue"] > means["red"]).all()


def test_a_long_clip_is_thinned_and_the_scale_comes_from_its_column(folder, options):
    screens = {"max_frames": 2, "quality": {"min_frames": 2}}
    sheet = sheet_of(folder, {"patient": "A"}, {"patient": "A", "max_kpa": 80})
    screens["quality"]["max_iqr_to_median"] = None
    study = load_study({"recipe": "phlf-swe", "cohort": str(sheet), "images": {"swe": {"elastography": screens}}})
    usable = measured(study, options, folder)
    assert [case[-7:] for case in usable.cohort.cases] == ["frame 1", "frame 3"] * 2
    means = usable.features["patch128_original_firstorder_Mean"]
    assert means[2:] == pytest.approx(2 * means[:2])
