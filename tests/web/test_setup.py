"""Guesses, previews, and the settings that take more than one key or change others with them."""

import pytest
from support.app import fields_of, fill_in, form_answers, rows_of, submit, text_of, write_study
from support.commands import write_rows

from hepatomics.cohort import read_cohort
from hepatomics.study.loading import load_study
from hepatomics.web.workspace.guesses import Guesser, column_facts

STUDY = "/studies/s"


def facts_of(tmp_path, columns):
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return column_facts(read_cohort(write_rows(tmp_path / "facts.csv", rows)))


@pytest.fixture
def saved(tmp_path):
    """Writes a study if given one, and reads it back."""
    rows = [
        {"patient": f"P{n}", "image": f"{n}.nii", "mask": f"m{n}.nii", "vein": f"v{n % 2}.nii", "outcome": n % 2}
        | {"centre": "NS"[n % 2], "set": "ab"[n % 2], "grade": "ABC"[n % 3], "same": "x", "date": f"2020-01-{n + 10}"}
        | {"age": 40 + n, "years": 60 + n, "tbil": 9 + n, "alb": 30 + n}
        for n in range(12)
    ]
    (tmp_path / "s").mkdir()
    write_rows(tmp_path / "s/cohort.csv", rows)

    def saved(text=None):
        if text:
            write_study(tmp_path / "s", text)
        return load_study(tmp_path / "s/study.yaml")

    return saved


def test_a_columns_preview_counts_its_values_and_blanks(tmp_path):
    columns = {"few": [*"baaaaab", "", "", ""], "eight": [*"abcdefghhh"], "nine": [*"abcdefghii"]}
    columns |= {"flag": [*"0111111110"], "scan": [f"{n}.nii" for n in range(10)], "mixed": ["a.nii", *"bcdefghij"]}
    facts = facts_of(tmp_path, columns)
    assert (facts["few"].preview, facts["few"].levels) == ("a (5), b (2) · 3 blank", ("a", "b"))
    assert (len(facts["eight"].levels), facts["nine"].levels, facts["nine"].preview) == (8, (), "a, b, c, …")
    assert [name for name, column in facts.items() if column.is_yes_or_no] == ["flag"]
    assert {name: column.preview for name, column in facts.items() if column.has_paths} == {"scan": "0.nii, …"}


def test_each_column_is_guessed_for_what_it_means_and_only_once(tmp_path):
    meant = {"patient": "Subject ID", "outcome": "Status", "centre": "Site", "sex": "Gender", "platelets": "PLT"}
    meant |= {"bilirubin": "TBIL", "albumin": "ALB (g/L)", "creatinine": "Cr", "date": "Scan date", "afp": "AFP [U]"}
    meant |= {"cirrhosis": "cirhosis", "ast": None, "age": None}
    files = {"ap_image": "arterial_scan", "mask": "Tumour seg", "liver": "liver_mask", "pv_image": None}
    columns = {name: ["1", "2"] for name in (*meant.values(), "alt", "Age") if name}
    columns |= {name: ["a.nii", "b.nii"] for name in files.values() if name}
    guesser = Guesser(facts_of(tmp_path, columns), ["AGE"])
    assert {name: guesser.value(name) for name in meant} == meant
    assert {name: guesser.file(name) for name in files} == files
    assert guesser.value("sex") is guesser.file("mask") is None


def test_between_several_columns_nothing_is_guessed(tmp_path):
    facts = facts_of(tmp_path, {"mvi": "01", "vetc": "10", "always": "11"})
    assert Guesser(facts, []).value("outcome") is Guesser(facts, []).only_yes_or_no() is None
    assert Guesser(facts, ["mvi"]).only_yes_or_no() == "vetc"


def test_the_sheet_is_previewed_and_a_guess_is_called_one(app, saved):
    saved("outcome: outcome\nimages: {ct: {}}\nclinical: [bilirubin, inr]")
    page = app.get(f"{STUDY}/columns").text
    assert [row[:2] for row in rows_of(page)] == [["patient", "image"], *([f"P{n}", f"{n}.nii"] for n in range(4))]
    assert "12 rows and 14 columns." in text_of(page)
    assert (page.count("our guess"), page.count("no column ‘"), page.count("no column ‘inr’")) == (1, 1, 1)
    answers = form_answers(page)
    assert (answers["sheet"], answers["clinical_sheet"]) == (["s/cohort.csv"], [""])
    assert answers["cohort.centre"] == [""]


def ticks(page, name):
    return [rest.partition('"')[0] for rest in page.split(f'name="{name}" value="')[1:]]


def test_only_columns_without_a_role_are_offered(app, saved):
    saved("outcome: outcome\nimages: {ct: {leave_out: [same]}}\nclinical: [age]\nsplit: {column: set, train: a}")
    assert ticks(app.get(f"{STUDY}/settings").text, "cohort.subgroups") == ["centre", "grade"]
    page = app.get(f"{STUDY}/columns").text
    assert ticks(page, "more variables") == ["centre", "grade", "date", "years", "tbil", "alb"]
    assert ticks(page, "images.ct.leave_out") == ["vein", "same"]
    submit(app, f"{STUDY}/columns", {"images.ct.leave_out": ["vein"]})
    submit(app, f"{STUDY}/settings", {"cohort.subgroups": ["grade"]})
    assert (saved().images["ct"].leave_out, saved().cohort.subgroups) == (("vein",), ("grade",))


@pytest.mark.parametrize(
    ("split", "shown"),
    [
        ("{}", {"method": "none"}),
        ("{test_share: 0.25}", {"method": "random", "test_share": "0.25"}),
        ("{test_share: 0.25, date: DATE}", {"method": "latest", "date": "date", "column": ""}),
        ("{test_from: 2020-01-15, date: date}", {"method": "from", "test_from": "2020-01-15"}),
        ("{column: set, train: a}", {"method": "column", "column": "set", "train": "a", "date": ""}),
    ],
)
def test_the_form_opens_at_the_saved_split(app, saved, split, shown):
    saved(f"split: {split}")
    answers = form_answers(app.get(f"{STUDY}/settings").text)
    assert {key: answers[f"split.{key}"][0] for key in shown} == shown


def test_external_centres_outlast_other_changes_and_go_with_the_centre(app, saved):
    saved("outcome: outcome\ncohort: {centre: centre}\nsplit: {external: [S], calibration: same}")
    submit(app, f"{STUDY}/settings", {"split.method": "random", "split.test_share": 0.2})
    assert (saved().split.external, saved().split.calibration) == (("S",), "same")
    fill_in(app, f"{STUDY}/settings", {"External centres": "all but the largest"})
    assert saved().split.external == "all but the largest"
    assert form_answers(app.get(f"{STUDY}/settings").text)["split.others"] == ["all but the largest"]
    fill_in(app, f"{STUDY}/settings", {"External centres": "none"})
    assert saved().split.external == ()
    saved("outcome: outcome\ncohort: {centre: centre}\nsplit: {external: [S], test_share: 0.2}")
    assert "no centre is held out any more" in fill_in(app, f"{STUDY}/columns", {"Centre": ""}).text
    assert (saved().split.external, saved().split.test_share) == ((), 0.2)
    assert not {"External centres", "Harmonise centres"} & fields_of(app.get(f"{STUDY}/settings").text).keys()


def test_features_and_cuts_are_saved_and_shown_again(app, saved):
    saved("images: {ct: {}}\nclinical: {age: {label: Age, cuts: [50]}}")
    typed = {"Grey levels": "bin_width", "Width of a level": "12.5", "Resample (mm)": "1.5", "Normalise": "yes"}
    typed |= {"Age: cut at": "45.125 60", "Folds": "leave one patient out", "Repeats": "1"}
    filters = saved().extraction_of(saved().images).features.filters
    fill_in(app, f"{STUDY}/settings", typed)
    features = saved().features
    assert (features.bin_width, features.resample_mm, features.normalise.scale) == (12.5, (1.5,) * 3, 100)
    assert (features.filters, saved().clinical.root["age"].cuts) == (filters, (45.125, 60))
    page = app.get(f"{STUDY}/settings").text
    assert {label: form_answers(page)[fields_of(page)[label]][0] for label in typed} == typed
    fill_in(app, f"{STUDY}/settings", {"Age: cut at": ""})
    assert saved().clinical.root["age"].cuts == ()


def test_what_a_field_cannot_hold_is_left_to_the_study_file(app, saved):
    features = "{bin_count: 8, resample_mm: [1, 1, 3], filters: [{filter: log, sigma_mm: [2]}]}"
    saved(f"images: {{ct: {{}}}}\nfeatures: {features}\nmodels: {{both: {{features: '*', classifier: [svm, ridge]}}}}")
    page = app.get(f"{STUDY}/settings").text
    assert not {"Resample (mm)", "both", "Margin (mm)"} & fields_of(page).keys()
    assert not ticks(page, "features.filters")
    assert "Set in the study file , and left alone here: filters, resample_mm." in text_of(page)
    assert "left alone here: features, classifier." in text_of(page)


def test_an_inclusion_criterion_follows_its_variable(app, saved):
    saved("outcome: outcome\nclinical: {age: {label: Age}}\ncohort: {limits: {age: {at_least: 18, at_most: 90}}}")
    limit = saved().cohort.limits["age"]
    fill_in(app, f"{STUDY}/columns", {"Age": "years"})
    assert saved().cohort.limits == {"years": limit}
    said = text_of(submit(app, f"{STUDY}/columns", {"fewer variables": "age"}).text)
    assert "Taken out of the study: Age." in said
    assert saved().cohort.limits == {"years": limit} and not saved().clinical.variables


def test_a_scores_input_keeps_its_unit_in_another_column(app, saved):
    using = "{bilirubin: {unit: mg/dL}, albumin: {unit: g/L}}"
    saved(f"outcome: outcome\nclinical: {{albi: {{score: albi, using: {using}}}}}")
    submit(app, f"{STUDY}/columns")
    sources = saved().clinical.variables[0].sources
    assert {name: (source.column, source.unit) for name, source in sources.items()} == {
        "bilirubin": ("tbil", "mg/dL"),
        "albumin": ("alb", "g/L"),
    }


def test_the_events_values_are_ticked_and_do_not_pass_to_another_outcome(app, saved):
    saved("outcome: {column: grade, positive: [b, C]}")
    assert form_answers(app.get(f"{STUDY}/columns").text)["positive values.grade"] == ["B", "C"]
    assert fill_in(app, f"{STUDY}/columns", {"Outcome": "outcome"}).url.path == f"{STUDY}/settings"
    assert (saved().outcome.column, saved().outcome.positive) == ("outcome", ())


def test_a_new_study_takes_a_free_name_and_its_sheet_moves_with_the_folder(app, saved, tmp_path):
    def create(title):
        return app.post("/new", data={"title": title, "sheet": "s/cohort.csv"}).url.path.split("/")[2]

    assert [create(title) for title in ("My Study!", "my study", "Runs", "")] == [
        "my-study",
        "my-study-2",
        "runs-2",
        "cohort",
    ]
    assert "../s/cohort.csv" in (tmp_path / "my-study/study.yaml").read_text()
    assert load_study(tmp_path / "my-study/study.yaml").title == "My Study!"
    typed = {"recipe": ["vetc-ct"], "title": ["T"], "sheet": ["absent.csv"], "patients": ["scans"]}
    page = app.post("/new", data=typed).text
    assert {name: form_answers(page)[name] for name in ("title", "sheet", "patients")} == {
        name: typed[name] for name in ("title", "sheet", "patients")
    }
    assert page.count('" checked>') == page.count('value="vetc-ct" checked>') == 1


def test_the_file_dialog_lists_folders_first_and_counts_the_rest(app, tmp_path, monkeypatch):
    (tmp_path / "d/z").mkdir(parents=True)
    for name in ("P10", "p2", "P3", "other", ".p1"):
        (tmp_path / "d" / name).touch()
    monkeypatch.setattr("hepatomics.web.pages.files.MOST_LISTED", 3)
    listed = app.get("/folder?path=d").json()
    assert ([entry["path"] for entry in listed["entries"]], listed["more"]) == (["d/z", "d/other", "d/p2"], 2)
    assert [entry["name"] for entry in app.get("/folder?path=d&find=p").json()["entries"]] == ["p2", "P3", "P10"]
    assert app.get("/folder?path=d/z").json()["parent"] == "d"
