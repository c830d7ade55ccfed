"""What a user reads and clicks leads to the right key, case and number. tests/released does so for finished runs."""

import re
from html import unescape

import numpy as np
import pytest
from scipy.special import expit
from support.app import fields_of, fill_in, form_answers, links_of, rows_of, submit, text_of, when_done, write_study
from support.cohorts import ball, save, tiny_rows
from support.commands import write_rows

from hepatomics.study.loading import load_study
from hepatomics.web.pages import cases

STUDY = "/studies/s"
# For each label, an answer that no other field has, and the key that it belongs under.
COLUMNS = {
    "Patient": ("who", "cohort.patient"),
    "Lesion or case": ("which", "cohort.case"),
    "Centre": ("where", "cohort.centre"),
    "Scan": ("a", "images.ct.image"),
    "Lesion mask": ("b", "images.ct.mask"),
    "Lesion's label": (2, "images.ct.label"),
    "Liver mask": ("c", "images.ct.organ"),
    "Liver's label": (5, "images.ct.organ_label"),
    "Second reader's mask": ("d", "images.ct.second_mask"),
    "DICOM series": ("portal", "images.ct.series"),
    "Pixel size": ("e", "images.ct.pixel_size_column"),
    "Outcome": ("died", "outcome.column"),
    "Follow-up time": ("months", "outcome.time"),
    "Horizon": (18, "outcome.horizon"),
    "Analysis": ("survival", "outcome.analysis"),
    "AFP (ng/mL)": ("f", "clinical.afp.column"),
}
SETTINGS = {
    "Title": ("Another", "title"),
    "Seed": (17, "seed"),
    "Share": (0.35, "split.test_share"),
    "Folds": (3, "validation.folds"),
    "A patient's rows": ("mean", "validation.pool"),
    "Repeats": (4, "validation.repeats"),
    "Bootstrap samples": (50, "validation.bootstrap"),
    "Permutations": (99, "validation.permutations"),
    "Harmonise centres": ("combat", "selection.harmonise"),
    "Margin of ‘rim’ (mm)": (7, "regions.rim.shell_mm"),
    "Margin of ‘wide’ (mm)": (9, "regions.wide.grow_mm"),
    "Number of levels": (24, "features.bin_count"),
    "first": ("svm", "models.first.classifier"),
    "second": ("forest", "models.second.classifier"),
    "AFP: unit": ("µg/L", "clinical.afp.unit"),
}
FULL_STUDY = """
cohort: {centre: where}
outcome: died
split: {test_share: 0.2}
images: {ct: {}}
regions: {rim: {shell_mm: 3}, wide: {grow_mm: 2}}
clinical: {afp: {label: AFP, unit: ng/mL}}
models: {first: {features: "*"}, second: {features: "*"}}
"""


def saved_under(study, key):
    value = study.model_dump(mode="json")
    for name in key.split("."):
        value = value[name]
    return value[0] if isinstance(value, list) else value


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "s").mkdir()
    return tmp_path / "s"


@pytest.fixture
def lesions(folder):
    write_study(folder, "title: S")
    names = ["A1", "A2", "B1", "C1", "C2"]
    write_rows(folder / "cohort.csv", [{"patient": name[0], "case": name} for name in names])
    return names


def statuses(app):
    return {case: status for case, _, status, _ in rows_of(app.get(f"{STUDY}/cases").text)[1:]}


@pytest.mark.parametrize(("page", "fields"), [("columns", COLUMNS), ("settings", SETTINGS)])
def test_each_answer_is_saved_under_its_labels_key_and_shown_there_again(app, folder, page, fields):
    columns = ("who", "which", "where", "months", "afp", *"abcdef")
    write_rows(folder / "cohort.csv", [{name: f"{name}{n}" for name in columns} | {"died": n % 2} for n in range(12)])
    write_study(folder, FULL_STUDY)
    fill_in(app, f"{STUDY}/{page}", {label: answer for label, (answer, _) in fields.items()})
    study = load_study(folder / "study.yaml")
    html = app.get(f"{STUDY}/{page}").text
    names, shown = fields_of(html), form_answers(html)
    for label, (answer, key) in fields.items():
        assert saved_under(study, key) == answer, label
        assert shown[names[label]] == [str(answer)], label


@pytest.mark.parametrize(
    ("page", "name", "choices"),
    [
        ("settings", "split.method", {"none": "alone", "random": "random", "latest": "latest", "from": "a date"}),
        ("settings", "validation.pool", {"none": "each row", "median": "median", "mean": "mean"}),
        ("settings", "selection.harmonise", {"none": "No", "combat": "ComBat"}),
        ("settings", "binning", {"bin_count": "number", "bin_width": "width"}),
        ("settings", "models.first.classifier", {"svm": "SVM", "tree": "ree", "forest": "orest", "ridge": "idge"}),
        ("columns", "outcome.analysis", {"binary": "by the horizon", "survival": "Cox"}),
    ],
)
def test_each_choice_says_what_it_saves(app, folder, page, name, choices):
    write_rows(folder / "cohort.csv", [{"patient": "A", "where": "North", "died": 1}])
    write_study(folder, FULL_STUDY)
    select = re.search(rf'(?s) name="{name}".*?</select>', app.get(f"{STUDY}/{page}").text)[0]
    options = dict(re.findall(r'<option value="(.*?)".*?>(.*?)</option>', select))
    assert [value for value, words in choices.items() if words not in options[value]] == []


def test_a_line_can_be_added_to_a_study_that_the_forms_wrote(app, tmp_path):
    write_rows(tmp_path / "sheet.csv", [{"patient": "A", "outcome": 1}])
    app.post("/new", data={"title": "S", "sheet": "sheet.csv"})
    file = tmp_path / "s/study.yaml"
    submit(app, f"{STUDY}/file", {"text": file.read_text(encoding="utf-8") + "seed: 3\n"})
    assert load_study(file).seed == 3


def test_a_cases_own_form_excludes_it_and_no_other(app, folder, lesions):
    def send(case, **answers):
        page = app.get(links_of(app.get(f"{STUDY}/cases").text)[case]).text
        assert ("All of this patient" in page) == (case != "B1" and "reason" in answers)
        app.post(unescape(re.search(r'<form method="post" action="(.*?)"', page)[1]), data=answers)
        return load_study(folder / "study.yaml").cohort.exclude

    assert send("A2", reason="Blurred") == {"A2": "Blurred"}
    assert send("C1", reason="Treated", patient="yes") == {"A2": "Blurred", "C": "Treated"}
    assert list(statuses(app).values()) == ["Not checked", "Excluded", "Not checked", "Excluded", "Excluded"]
    assert send("C2", include="yes") == {"A2": "Blurred", "C": "Treated"}
    assert send("C2", include="patient") == {"A2": "Blurred"}
    assert send("B1", reason="Cyst") == {"A2": "Blurred", "B1": "Cyst"}


def test_paging_and_finding_reach_each_case_in_order(app, lesions, monkeypatch):
    links = links_of(app.get(f"{STUDY}/case?name=B1").text)
    assert "3 of 5" in links
    assert (links["← Previous"], links["Next →"]) == (f"{STUDY}/case?name=A2", f"{STUDY}/case?name=C1")
    assert "← Previous" not in links_of(app.get(f"{STUDY}/case?name=A1").text)
    assert [row[:2] for row in rows_of(app.get(f"{STUDY}/cases?find=c").text)[1:]] == [["C1", "C"], ["C2", "C"]]
    monkeypatch.setattr(cases, "PAGE_SIZE", 2)
    address, listed = f"{STUDY}/cases", []
    while address:
        page = app.get(address).text
        listed += [row[0] for row in rows_of(page)[1:]]
        address = links_of(page).get("Further cases")
    assert listed == lesions


def test_a_case_shows_its_own_scan_from_its_largest_cross_section(app, folder):
    mask = np.zeros((12, 24, 28), np.uint8)
    mask[2:5, 4:7, 18:21] = mask[3, 3:8, 17:22] = 1
    save(mask, folder / "mask.nrrd")
    for value in (1, 2, 3):
        save(np.full(mask.shape, value, np.int16), folder / f"{value}.nrrd")
    write_rows(folder / "cohort.csv", [{"patient": f"P{n}", "image": f"{n}.nrrd", "mask": "mask.nrrd"} for n in "123"])
    write_study(folder, "title: S")
    view = app.get(re.search(r'data-viewer="(.*?)"', app.get(f"{STUDY}/case?name=P2").text)[1]).json()
    assert (view["planes"], view["plane"], view["focus"]) == (["Axial", "Coronal", "Sagittal"], 0, [11 - 3, 5, 19])
    assert np.frombuffer(app.get(f"/slices/{view['key']}/0/8").content, "<f4", 1) == 2


def test_the_latest_check_gives_each_status_until_the_study_changes(app, folder):
    rows = tiny_rows(folder, patients=14)
    rows[2]["age"] = 99
    save(ball(0), folder / "masks/P004.nrrd")
    write_rows(folder / "cohort.csv", rows)
    write_study(folder, "cohort: {limits: {age: {at_most: 90}}, exclude: {P006: Blurred}}\nfeatures: {bin_count: 8}")
    (folder / ".app/jobs/1").mkdir(parents=True)
    (folder / ".app/jobs/1/task.json").write_text('{"kind": "check"}')
    assert "Interrupted." in app.get(f"{STUDY}/cases").text

    page = when_done(app, app.post(f"{STUDY}/check"))
    expected = {row["patient"]: "Ready" for row in rows} | {"P002": "Not eligible", "P004": "Problem"}
    assert statuses(app) == expected | {"P006": "Excluded"}
    assert "11 of 14 cases are ready." in page and "Run the study" in page
    app.post(f"{STUDY}/case?name=P006", data={"include": "yes"})
    assert statuses(app) == expected | {"P006": "Not checked"}
    assert "has changed since" in app.get(f"{STUDY}/cases").text
    app.post(f"{STUDY}/case?name=P006", data={"reason": "Blurred"})
    assert "has changed since" not in app.get(f"{STUDY}/cases").text

    text = (folder / "study.yaml").read_text()
    write_study(folder, text.replace("bin_count: 8", "bin_count: 9"))
    assert "has changed since" in app.get(f"{STUDY}/cases").text
    write_study(folder, text)
    assert "has changed since" not in app.get(f"{STUDY}/cases").text
    write_rows(folder / "cohort.csv", rows[:-1])
    assert "has changed since" in app.get(f"{STUDY}/cases").text


def test_a_low_score_is_told_with_each_inputs_direction_and_size(app, tmp_path):
    (tmp_path / "formula.yaml").write_text(
        "intercept: -1\nthreshold: 0.4\nclinical: {inr: {label: INR}, age: {label: Age}}\n"
        "coefficients: {inr: {weight: 2, mean: 1}, age: {weight: -0.1, mean: 60}}"
    )
    page = when_done(app, fill_in(app, "/score?model=formula.yaml", {"INR": 1.25, "Age": 80}))
    assert f"Probability {expit(-1 + 0.5 - 2):.0%} " in text_of(page)
    assert "Below the model's threshold of 40%." in text_of(page)
    assert rows_of(page) == [
        ["Input", "Value", "lowers | raises", "Effect"],
        ["Age", "80", "", "−2.00"],
        ["INR", "1.25", "", "+0.50"],
    ]
    bars = re.findall(r'<rect class="(\w+)" x="(.*?)" y="1" width="(.*?)"', page)
    assert [(kind, float(left), float(left) + float(width)) for kind, left, width in bars] == [
        ("lowers", 2, 50),
        ("raises", 50, 62),
    ]
