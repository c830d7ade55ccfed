"""The scoring page gives what `predict` gives for the same inputs, and says what it doubts in the form's own words."""

import re

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image as Picture
from starlette.testclient import TestClient
from support.app import fill_in, form_answers, links_of, main_text, rows_of, submit
from support.cohorts import ball, save
from support.commands import hepatomics, write_rows
from support.screens import simulate

from hepatomics.followup.kind import RegionCases
from hepatomics.model import load_model, save_model
from hepatomics.model.facts import MapFacts
from hepatomics.study.liver_scores import GRADES
from hepatomics.study.schema import Study
from hepatomics.web.app import create_app
from hepatomics.web.workspace.folders import Folders

pytestmark = pytest.mark.usefixtures("jobs_at_once")

TWO_PHASES = """
intercept: -1
extraction:
  images: {arterial: {image: ap%s}, portal: {image: pv%s}}
  regions: {tumour: {}}
  features: {bin_width: 25}
coefficients: {arterial_original_firstorder_Mean: 0.02, portal_original_firstorder_Mean: -0.01}
"""
CLINICAL = """
intercept: -1
clinical:
  afp: {label: AFP, unit: ng/mL, cuts: [12.2, 100]}
  inr: {label: INR}
  grade: {levels: ["2", "3"], coding: {1: 2, 2: 3}}
coefficients:
  afp=>12.2 to 100: {weight: 0.7, low: 0, high: 1, if_missing: 0}
  afp=>100: {weight: 1.9, low: 0, high: 1, if_missing: 0}
  inr: {weight: 0.4, low: 0.8, high: 2, if_missing: 1}
  grade=3: {weight: 0.3, low: 0, high: 1, if_missing: 0}
"""
CHILD_PUGH = """
intercept: -2
clinical:
  cp: {score: child_pugh, using: {bilirubin: {unit: mg/dL}, albumin: {unit: g/dL}}}
coefficients: {cp: {weight: 0.6, mean: 5, if_missing: 6}}
"""
MAPPABLE = """
intercept: -1
extraction: {images: {ct: {}}, regions: {tumour: {}}, features: {bin_width: 25}}
clinical: {afp: {label: AFP, cuts: [20]}}
coefficients: {original_firstorder_Mean: 0.01, afp=>20: {weight: 1, if_missing: 0}}
"""
NOT_THE_USERS = re.compile(r"patient\.csv|column|sheet|\b[Rr]ow\b|\bcell|study file|--\w|`|series of|label in|case ")


def shown(reply):
    assert "<data" in reply.text, main_text(reply.text)
    return float(re.search(r'<data value="(.*?)"', reply.text)[1])


def predicted(model, row):
    (scored,) = hepatomics("predict", model, write_rows(model.parent / "one.csv", [row]), "--jobs", 1).rows
    return float(scored["probability"])


def problem_in(reply):
    problem = main_text('<main id="main">' + re.search(r'(?s)role="alert".*?>(.*?)</p>', reply.text)[1])
    assert not NOT_THE_USERS.search(problem), problem
    return problem


@pytest.fixture
def model(tmp_path):
    def model(text, **facts):
        (path := tmp_path / "model.yaml").write_text(text)
        if facts:
            save_model(load_model(path).with_facts(**facts), path := tmp_path / "model.zip")
        return path

    return model


@pytest.fixture
def scans(tmp_path):
    noise = np.random.default_rng(0).integers(0, 40, ball(1).shape)
    for name, voxels in {"ap": noise + 150 * ball(5), "pv": noise + 60}.items():
        save(voxels.astype(np.int16), tmp_path / f"{name}.nrrd")
    save(ball(6), tmp_path / "mask.nrrd")
    save(ball(13), tmp_path / "liver.nrrd")


def test_two_phases_are_picked_from_a_real_export_as_it_is(model, data, tmp_path):
    export = data / "pacs-export/HCC_005"
    exam = next(export.glob("04-30-1999*"))
    reader = sitk.ImageSeriesReader()
    volumes = {}
    for phase, number in {"arterial": 5, "portal": 103}.items():
        reader.SetFileNames(reader.GetGDCMSeriesFileNames(str(next(exam.glob(f"{number}.*")))))
        volumes[phase] = reader.Execute()
    box = np.zeros(volumes["portal"].GetSize()[::-1], np.uint8)
    box[50:56, 110:126, 60:76] = 1
    mask = sitk.GetImageFromArray(box)
    mask.CopyInformation(volumes["portal"])
    sitk.WriteImage(mask, tmp_path / "mask.nrrd", useCompression=True)

    folders = Folders.open(tmp_path, [data / "pacs-export"])
    app = TestClient(create_app(folders, "token", 8765, workers=1), base_url="http://127.0.0.1:8765")
    listed = app.get("/series", params={"path": str(export), "token": "token"}).json()
    assert len(listed) == 6
    values = {choice["text"].split(" · ")[0]: choice["value"] for choice in listed if exam.name in choice["text"]}
    model(TWO_PHASES % ("", ""))
    answers = {"ap": str(export), "pv": str(export), "mask": "mask.nrrd", "series of arterial": values["Series 5"]}
    assert re.search(
        r"Scan ‘portal’: .*HCC_005: It holds several series.*Pick one under ‘Series’",
        problem_in(submit(app, "/score?model=model.yaml", answers)),
    )
    reply = submit(app, "/score?model=model.yaml", answers | {"series of portal": values["Series 103"]})
    arterial, portal = (
        sitk.GetArrayFromImage(volume)[
            sitk.GetArrayFromImage(sitk.Resample(mask, volume, sitk.Transform(), sitk.sitkNearestNeighbor)) > 0
        ].mean()
        for volume in volumes.values()
    )
    assert abs(arterial - portal) > 10
    assert shown(reply) == pytest.approx(1 / (1 + np.exp(1 - 0.02 * arterial + 0.01 * portal)), abs=1e-9)
    row = {"patient": "A", "ap": exam, "pv": exam, "mask": "mask.nrrd", "a": 5, "p": 103}
    assert shown(reply) == predicted(model(TWO_PHASES % (", series_column: a", ", series_column: p")), row)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        (
            {"pv": "gone.nrrd"},
            r"gone.nrrd, under ‘Scan \(portal\)’: There is no such file or folder. Choose it again.$",
        ),
        ({"pv": "far.nrrd"}, r"Scan ‘portal’: mask.nrrd, under ‘Lesion mask’: "),
        ({"ap": "far.nrrd"}, r"Scan ‘arterial’: mask.nrrd, under ‘Lesion mask’: "),
        ({"mask": "two.nrrd"}, r"two.nrrd, .* under ‘Lesion's label’.$"),
    ],
)
def test_a_problem_names_its_phase_and_its_file(app, model, scans, tmp_path, changes, problem):
    far = sitk.ReadImage(tmp_path / "pv.nrrd")
    far.SetOrigin((500, 0, 0))
    sitk.WriteImage(far, tmp_path / "far.nrrd")
    save(ball(6) + ball(3), tmp_path / "two.nrrd")
    model(TWO_PHASES % ("", ""))
    answers = {"ap": "ap.nrrd", "pv": "pv.nrrd", "mask": "mask.nrrd"} | changes
    assert re.search(problem, problem_in(submit(app, "/score?model=model.yaml", answers)))


def test_one_scan_for_two_phases_is_pointed_out_and_each_mask_has_its_own_label(app, model, scans, tmp_path):
    save(ball(8) + ball(4), tmp_path / "two.nrrd")
    model(TWO_PHASES % (", mask: m", ", mask: n"))
    answers = {"ap": "ap.nrrd", "pv": "ap.nrrd", "m": "two.nrrd", "n": "two.nrrd"}
    reply = submit(app, "/score?model=model.yaml", answers | {"label in m": "2", "label in n": "1"})
    assert "The same scan was given for ‘arterial’ and ‘portal’." in reply.text
    as_trained = model(TWO_PHASES % (", mask: m, label: 2", ", mask: n, label: 1"))
    assert shown(reply) == predicted(as_trained, {"patient": "A", **answers})


@pytest.mark.parametrize(
    ("afp", "read"),
    [
        ("12,5", "12.5"),
        ("１２．１", "12.1"),
        ("1 210", "1210"),
        ("n/a", "not given"),
        ("99 ng/mL", "99"),
    ],
)
def test_typed_values_are_read_as_a_sheets_are(app, model, afp, read):
    path = model(CLINICAL)
    assert 'type="number"' not in app.get("/score?model=model.yaml").text
    reply = fill_in(app, "/score?model=model.yaml", {"AFP (ng/mL)": afp, "INR": "1,1", "grade": "1"})
    assert shown(reply) == predicted(path, {"patient": "A", "afp": afp, "inr": "1,1", "grade": 1})
    assert f"What was entered AFP (ng/mL) {read} INR 1.1 grade 2" in main_text(reply.text)
    assert ["grade", "2"] in [row[:2] for row in rows_of(reply.text)]
    assert form_answers(app.get(f"{reply.url}/again").text)["afp"] == [afp]


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ({"afp": "1,234"}, "‘AFP (ng/mL)’: '1,234' is ambiguous"),
        ({"inr": "high"}, "‘INR’: 'high' is not a number. Write it like"),
        ({"afp": "12 IU/mL"}, "‘AFP (ng/mL)’ has 'IU/mL' after its number."),
        ({"patient": "Total"}, "under ‘Patient’ cannot serve as a name"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_fields_name(app, model, tmp_path, typed, problem):
    model(CLINICAL)
    reply = submit(app, "/score?model=model.yaml", typed, 400)
    assert problem in problem_in(reply)
    assert all(form_answers(reply.text)[name] == [text] for name, text in typed.items())
    assert not (tmp_path / "scored").exists()


@pytest.mark.parametrize("blank", ["bilirubin", "inr", "ascites", "encephalopathy"])
def test_a_blank_part_of_a_score_reaches_the_model_as_it_does_from_a_sheet(app, model, blank):
    row = {"patient": "A", "bilirubin": "4,2", "albumin": "2.5", "inr": "2.4", "ascites": GRADES["ascites"][2][0]}
    row |= {"encephalopathy": GRADES["encephalopathy"][0][0], blank: ""}
    expected = predicted(model(CHILD_PUGH), row)
    reply = submit(app, "/score?model=model.yaml", row)
    assert shown(reply) == expected
    assert f"{blank} not given" in main_text(reply.text).casefold().replace(" (mg/dl)", "")


@pytest.mark.parametrize(("afp", "is_outside"), [("2", True), ("3", False), ("900", False), ("5000000", True)])
def test_a_number_behind_cuts_is_held_to_its_training_range(app, model, tmp_path, afp, is_outside):
    training = {"afp": [3, 50, np.nan, 900], "inr": [1] * 4, "grade": ["1", "2"] * 2}
    save_model(load_model(model(CLINICAL)).noting_untrained_levels(training), tmp_path / "model.zip")
    text = main_text(submit(app, "/score?model=model.zip", {"afp": afp, "inr": "1"}).text)
    assert ("Check the units and the masks: AFP (ng/mL)." in text) == is_outside


def test_an_impossible_value_is_refused_by_its_fields_name_for_a_score_and_for_a_map(app, model, scans):
    model(MAPPABLE, map=MapFacts(window_mm=8))
    for mask in ("mask", "liver for the map"):
        reply = submit(app, "/score?model=model.zip", {"image": "ap.nrrd", mask: "liver.nrrd", "afp": "-500"})
        assert "‘AFP’ holds -500, but" in problem_in(reply)


def test_without_a_range_a_negative_number_behind_cuts_is_doubted(app, model):
    model(CLINICAL.replace("afp", "marker").replace("AFP, unit: ng/mL", "Marker"))
    for value in (-500, 0):
        text = submit(app, "/score?model=model.yaml", {"marker": value}).text
        assert ("‘Marker’ is negative" in text) == (value < 0)


def test_a_risk_map_reads_typed_values_and_warns_of_those_out_of_range(app, model, scans, tmp_path):
    path = model(MAPPABLE, map=MapFacts(window_mm=8), cut_ranges={"afp": (2, 900)})
    maps = []
    for afp in ("12,5", "5000000"):
        answers = {"image": "ap.nrrd", "liver for the map": "liver.nrrd", "afp": afp}
        reply = submit(app, "/score?model=model.zip", answers)
        assert ("‘AFP’ lies outside the training range" in reply.text) == (afp == "5000000"), main_text(reply.text)
        maps.append(sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / reply.url.path[1:] / "risk.nrrd")))
    files = (tmp_path / name for name in ("ap.nrrd", "liver.nrrd"))
    hepatomics("map", path, *files, "-o", tmp_path / "map.nrrd", "--value", "afp=12.5")
    np.testing.assert_array_equal(maps[0], sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "map.nrrd")))
    assert np.nanmin(maps[1] - maps[0]) > 0


@pytest.mark.parametrize(("inr", "is_beyond"), [("0.55", True), ("2", False), ("7", True)])
def test_a_value_beyond_its_axis_of_the_nomogram_is_said(app, model, inr, is_beyond):
    model(CLINICAL)
    text = submit(app, "/score?model=model.yaml", {"inr": inr}).text
    assert ("beyond the end of the axis for INR." in text) == is_beyond


def test_a_case_control_score_is_not_called_a_probability(app, model, tmp_path):
    trained = load_model(model(CLINICAL.replace("weight: 0.4", "weight: 2") + "threshold: 0.4"))
    save_model(RegionCases(None).finish_model(trained, Study(), None, None), path := tmp_path / "model.zip")
    reply = submit(app, "/score?model=model.zip", {"inr": "9"})
    text = main_text(reply.text)
    assert "Score 1.000 on a scale from 0 to 1. It is not this patient's risk" in text and "threshold of 0.400" in text
    assert "probability" not in text.casefold() and "%" not in text
    assert shown(reply) == predicted(path, {"patient": "A", "afp": "", "inr": 9, "grade": ""})
    assert rows_of(app.get("/score").text)[-1][2] == "Score 1.000"
    assert "Probability" not in app.get(f"{reply.url}/files/nomogram.svg").text


def test_elastography_frames_are_pooled_as_by_predict(app, model, tmp_path):
    (tmp_path / "frames").mkdir()
    for number, level in enumerate((0.3, 0.36, 0.31)):
        Picture.fromarray(simulate(number, levels=(level, level))[0].pixels).save(tmp_path / f"frames/{number}.png")
    path = model(
        "intercept: -2\npool: mean\ncoefficients: {original_firstorder_Mean: 0.1}\nextraction:\n"
        "  {images: {swe: {elastography: {max_kpa: 40}}}, regions: {box: {}}, features: {bin_width: 1}}"
    )
    reply = submit(app, "/score?model=model.yaml", {"image": "frames", "max_kpa": "42,5"})
    assert shown(reply) == predicted(path, {"patient": "A", "image": "frames", "max_kpa": 42.5})
    assert "From 3 frames" in reply.text and app.get(f"{reply.url}/view").json()["unit"] == "kPa"


def test_a_result_keeps_its_model_when_the_file_changes_or_goes(app, model, scans, tmp_path):
    path = model(TWO_PHASES % ("", ""))
    reply = submit(app, "/score?model=model.yaml", {"ap": "ap.nrrd", "pv": "pv.nrrd", "mask": "mask.nrrd"})
    assert "The model is from the file model.yaml." in main_text(reply.text)
    path.unlink()
    assert app.get(f"{reply.url}/view").json()["titles"] == ["arterial", "portal"]
    assert "Another patient" not in links_of(app.get(reply.url).text)
