"""The forms show what the study file says: variables and their models, criteria, centres, patterns; and the editor."""

import re

import pytest
from support.app import form_answers, submit, text_of, write_study
from support.commands import write_rows
from support.forms import STUDY, alerts_of, choose_sheets, open_tab, remarks_on

from hepatomics.study.loading import load_study, recipe_text

COLUMNS = f"{STUDY}/columns"
STAGES = ["0", "A", "B, early", ""]
MRI = {name: f"{name}.nii" for name in ("ap_image", "ap_mask", "hbp_image", "hbp_mask")}


@pytest.fixture
def saved(tmp_path):
    """Writes a study and its sheet's further columns if given any, and reads the study back."""

    def saved(text=None, count=12, **columns):
        if text:
            write_study(tmp_path / "s", text)
            columns = {"patient": lambda n: f"P{n}", "mvi": lambda n: n % 2, **columns}
            rows = [{name: cell(n) if callable(cell) else cell for name, cell in columns.items()} for n in range(count)]
            write_rows(tmp_path / "s/cohort.csv", rows)
        return load_study(tmp_path / "s/study.yaml")

    return saved


def meaning(study):
    variables = {variable.name: variable for variable in study.clinical.variables}
    return variables, study.models, set(study.comparisons), study.cohort.limits


@pytest.mark.parametrize(("recipe", "is_copy"), [("mvi-mri", True), ("phlf-swe", False), ("new-hcc-ct", True)])
def test_what_is_taken_out_can_be_put_back(app, saved, recipe, is_copy):
    whole = saved(recipe_text(recipe) if is_copy else f"recipe: {recipe}", max_kpa=40)
    names = list(whole.clinical.root)
    submit(app, COLUMNS, {"fewer variables": names})
    assert not saved().clinical.variables and saved().models.keys() < whole.models.keys()
    assert "Models added to the study" in submit(app, COLUMNS, {"variables again": names}).text
    assert meaning(saved()) == meaning(whole)


def test_a_score_outlasts_the_variable_that_gave_its_unit_and_comes_back_without_it(app, saved):
    albi = meaning(saved("recipe: phlf-swe", max_kpa=40))[0]["albi"]
    submit(app, COLUMNS, {"fewer variables": "albumin"})
    assert meaning(saved())[0]["albi"] == albi
    submit(app, COLUMNS, {"fewer variables": "albi"})
    submit(app, COLUMNS, {"variables again": "albi"})
    assert meaning(saved())[0]["albi"] == albi and "ALBI" in saved().models


@pytest.mark.parametrize(
    ("text", "models"),
    [
        ("recipe: mvi-mri", "clinical, ap_clinical, hbp_clinical and ap_hbp_clinical"),
        ("recipe: recurrence-ct", "clinical and combined"),
        ("outcome: mvi\ncohort: {columns: f}", "clinical and combined"),
        ("outcome: mvi\nclinical: [f]\nmodels: {mine: {variables: [f]}}", "mine"),
    ],
)
def test_a_variable_that_is_ticked_later_joins_models_and_the_page_says_which(app, saved, text, models):
    before = saved(text, f=float, bmi=float)
    said = f"Models that take bmi: {models}."
    assert said in remarks_on(app, "columns", "more variables", {"more variables": "bmi"})
    assert said in submit(app, COLUMNS, {"more variables": "bmi"}).text
    after = saved()
    assert before.models.keys() <= after.models.keys()
    if before.models:
        variables = after.models[re.split(",| ", models)[0]].variables
        assert variables == "all" or "bmi" in variables


def test_a_list_of_variables_still_replaces_the_recipes(app, saved):
    saved("recipe: mvi-mri\nclinical: [age]", age=float, bmi=float, inr=float)
    for name in ("bmi", "inr"):
        submit(app, COLUMNS, {"more variables": name})
    assert list(saved().clinical.root) == ["age", "bmi", "inr"] and saved().clinical.root["age"].unit is None


def test_a_guess_that_was_declined_does_not_slip_in_later(app, saved):
    saved("recipe: mvi-mri", TBIL=float)
    assert form_answers(app.get(COLUMNS).text)["clinical.bilirubin.column"] == ["TBIL"]
    submit(app, COLUMNS, {"clinical.bilirubin.column": "bilirubin"})
    submit(app, COLUMNS)
    assert "TBIL" not in saved().clinical.columns


@pytest.mark.parametrize("livers", [["Liver seg", "Liver seg"], ["arterial liver", "hbp liver"]])
def test_a_liver_mask_is_guessed_for_every_phase(app, saved, livers):
    saved("recipe: mvi-mri", **MRI, **dict.fromkeys(livers, "liver.nii"))
    submit(app, COLUMNS)
    assert [source.organ for source in saved().images.values()] == livers


def test_a_size_in_millimetres_is_seen_at_once(app, saved):
    saved("recipe: mvi-mri", size=lambda n: 20 + n)
    assert "The sheet has no column ‘tumour_size_cm’" in app.get(COLUMNS).text
    chosen = {"clinical.tumour_size_cm.column": "size"}
    said = "‘size’ leaves out 12 of 12 cases. Its values run from 20 to 31."
    assert remarks_on(app, "columns", "cohort.limits", chosen) == said
    submit(app, COLUMNS, chosen)
    assert said in app.get(COLUMNS).text


@pytest.mark.parametrize("own", ["{}", "{limits: {tumour_size_cm: false}}"])
def test_a_criterion_takes_no_limit_from_the_recipe_that_the_page_does_not_show(app, saved, own):
    saved(f"recipe: mvi-mri\ncohort: {own}", tumour_size_cm=float)
    submit(app, COLUMNS, {"cohort.limits": ["tumour_size_cm", "2", "", ""]})
    assert saved().cohort.limits["tumour_size_cm"].model_dump(exclude_defaults=True) == {"at_least": 2}


def test_criteria_are_added_changed_and_removed(app, saved):
    saved("outcome: mvi\ncohort: {limits: {bclc: [B, C]}}", tumour_size_cm=float, bclc=lambda n: STAGES[n % 4])
    for cells, limits, said in (
        (["bclc", "", "", "0, A"], {"bclc": {"one_of": ("0", "A")}}, "6 of 12 cases, 3 of them for a blank"),
        (["tumour_size_cm", "2.5", "", ""], {"tumour_size_cm": {"at_least": 2.5}}, "leaves out 3 of 12"),
        (["tumour_size_cm", "", "0", ""], {"tumour_size_cm": {"at_most": 0}}, "leaves out 11 of 12"),
        (["bclc", "", "", "B, early;"], {"bclc": {"one_of": ("B, early",)}}, "leaves out 9 of 12"),
        ([""], {}, ""),
    ):
        submit(app, COLUMNS, {"cohort.limits": cells})
        assert saved().cohort.model_dump(exclude_defaults=True).get("limits", {}) == limits
        page = app.get(COLUMNS).text
        assert said in page and form_answers(page)["cohort.limits"][: len(cells)] == cells


@pytest.mark.parametrize(
    "cells", [["agee", "1", "", ""], ["age", "", "", ""], ["age", "9", "3", ""], ["", "1", "", ""]]
)
def test_a_criterion_that_makes_no_sense_is_refused_and_stays_in_its_fields(app, saved, cells):
    saved("outcome: mvi", age=float)
    assert form_answers(submit(app, COLUMNS, {"cohort.limits": cells}, 400).text)["cohort.limits"][:4] == cells
    assert not saved().cohort.limits


def test_named_external_centres_are_shown_and_chosen(app, saved):
    saved("cohort: {centre: site}\nsplit: {external: [B, Z]}", site=lambda n: "ABC"[n % 3])
    page = app.get(f"{STUDY}/settings").text
    assert sorted(form_answers(page)["split.external"]) == ["B", "Z"]
    assert "None: cross-validation alone" not in page and "B (4 rows)" in page and "Z (not in the sheet)" in page
    submit(app, f"{STUDY}/settings", {"split.external": ["A", "C"]})
    assert saved().split.external == ("A", "C")


def test_any_of_thousands_of_columns_can_be_chosen_from_a_page_that_lists_them_once(app, saved):
    many = {f"f{number}": number for number in range(1500)}
    saved("outcome: mvi\nimages: {ct: {}}", 4, **many, last=lambda n: "abc"[n % 3])
    page = app.get(COLUMNS).text
    assert page.count('<option value="f1400"') == 1
    submit(app, COLUMNS, {"outcome.column": "last", "positive values.last": "b", "more variables": ["f1400", ""]})
    assert (saved().outcome.column, saved().outcome.positive, saved().clinical.columns) == ("last", ("b",), ("f1400",))


def test_patterns_show_what_they_match_and_what_is_no_feature(app, saved):
    features = {"ap_glcm_Idm": float, "pv_glcm_Idm": float, "pv_shape_Flatness": float}
    saved("outcome: mvi", **features, death=lambda n: n % 2, survival_time=lambda n: 99 - n)
    said = remarks_on(app, "columns", "cohort.columns", {"cohort.columns": "*"})
    assert "5 columns will be used" in said and "Not named like features: death, survival_time." in said
    as_outcome = {"cohort.columns": "*", "outcome.column": "death"}
    assert "Not named like features: mvi, survival_time." in remarks_on(app, "columns", "cohort.columns", as_outcome)
    submit(app, COLUMNS, {"cohort.columns": ["ap_*, pv_glcm*", "death", ""]})
    assert saved().cohort.columns == ("ap_*", "pv_glcm*", "death")
    page = app.get(COLUMNS).text
    assert "3 columns will be used" in page and "Not named like" not in page


@pytest.mark.parametrize(
    ("fault", "line"),
    [
        ("sed: 7", 3),
        ("seed: 1\nseed: 2", 4),
        ("seed: 1\n\tsplit: a", 4),
        ("validation:\n  repeats: 2\n  folds: 1", 5),
        ("selection:\n  - variance\n  - {step: correlation, abov: 0.9}", 5),
        ("models:\n  a: {features: '*'}\n  b:\n    score: c", 5),
    ],
)
def test_the_editor_goes_to_the_faulty_line_and_keeps_the_text(app, saved, fault, line):
    saved("title: T")
    page = submit(app, f"{STUDY}/file", {"text": f"# c\r\ntitle: sed\r\n{fault}"}, 400).text
    assert f'data-faulty-line="{line}"' in page and "data-unsaved" in page and "title: sed" in page


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("clinical: [agee]", "Line 2 There is no column 'agee'. Did you mean 'age'?"),
        ("split: {date: dat, test_share: 0.2}", "Line 2 There is no column 'dat'."),
        ("cohort: {columns: 'g_*'}", "Line 2 No column matches 'g_*'."),
        ("cohort: {centre: site}\nsplit: {external: Gent}", "Line 3 There is no centre 'Gent'. Did you mean 'Ghent'?"),
        ("cohort: {sheet: other.csv}", "There is no such file."),
    ],
)
def test_the_editor_says_what_the_sheet_has_against_the_file(app, saved, line, said):
    saved("title: T", age=float, site="Ghent")
    page = text_of(submit(app, f"{STUDY}/file", {"text": f"outcome: mvi\n{line}"}).text)
    assert "Saved, but" in page and said in page


def test_a_sound_file_is_just_saved_and_no_scan_is_sought(app, saved):
    saved("title: T", **MRI, liver_mask="absent.nii", tumour_size_cm=3)
    page = submit(app, f"{STUDY}/file", {"text": "recipe: mvi-mri"}).text
    assert "<strong>Saved.</strong>" in page and "without values in the sheet are left out" in page


@pytest.fixture
def files(saved, tmp_path):
    def files(**sheets):
        saved("outcome: mvi")
        for name, lines in sheets.items():
            (tmp_path / f"{name}.csv").write_text(lines.replace(" ", "\n"), encoding="utf-8")

    return files


def test_a_file_for_each_centre_and_the_question_about_identifiers(app, saved, files, tmp_path):
    files(a="patient,mvi 1,0 2,1", b="patient,mvi 1,1 3,0", la="patient,alt 1,30 9,31", lb="patient,alt 1,40 3,41")
    page = choose_sheets(app, {"sheet": "a.csv", "own centre": "Ghent", "stacked": ["b.csv", "Leuven"]})
    assert 'data-go-to="identifiers"' in page and "`" not in alerts_of(page)
    page = choose_sheets(app, {"identifiers": "by centre", "join": ["la.csv", "Ghent", "lb.csv", "Leuven"]})
    assert not alerts_of(page) and "4 rows" in page
    assert "In la.csv + lb.csv, and not in the cohort: Ghent 9" in text_of(page)
    assert "In the cohort, and not in la.csv + lb.csv: Ghent 2" in text_of(page)
    text = (tmp_path / "s/study.yaml").read_text()
    assert "Leuven: ../b.csv" in text and saved().cohort.centre == "centre"
    for page in ("sheets", "columns", "settings"):
        assert open_tab(app, page)({}).status_code == 200
    assert (tmp_path / "s/study.yaml").read_text() == text


def test_each_fault_leads_to_the_field_that_mends_it(app, saved, files, tmp_path):
    rows = [f"{patient}_1,{phase},{size}" for size, patient in enumerate("AB") for phase in ("ap", "pv")]
    files(a="patient,mvi A,0 B,1", f=" ".join(["code,phase,x_glcm_Idm", *rows]), r="patient,phase,x_glcm_Idm A,ap,1")
    (tmp_path / "pictures").mkdir()
    steps = [
        ({"sheet": "f.csv", "join": ["a.csv", ""], "root": "picture"}, "root"),
        ({"root": "pictures"}, "cohort.patient"),
        ({"rename": ["code", "patient"]}, "patient_pattern"),
        ({"patient_pattern": "(*)_*", "spread": "phas"}, "spread"),
    ]
    for changes, field in steps:
        page = choose_sheets(app, changes)
        assert f'data-go-to="{field}"' in page and "`" not in alerts_of(page), changes
    page = choose_sheets(app, {"spread": "phase", "second_reading": ["r.csv", ""]})
    assert not alerts_of(page) and "pv_x_glcm_Idm" in page
    assert "2 patients in 4 rows: A_1 → A, B_1 → B." in page
    assert "does not fit" in remarks_on(app, "sheets", "patient_pattern", {"patient_pattern": "(*)-*"})
    assert len(saved().cohort.files) == 3
    choose_sheets(app, dict.fromkeys(("join", "second_reading", "root", "spread", "patient_pattern", "rename"), ""))
    assert saved().cohort.model_dump(exclude_defaults=True).keys() == {"sheet"}


@pytest.mark.parametrize(
    "wrong",
    [{"stacked": ["a.csv", "Leuven"]}, {"join": ["", "Ghent"]}, {"rename": ["MRN", ""]}, {"patient_pattern": "*"}],
)
def test_sheets_that_are_half_given_are_refused(app, saved, files, wrong):
    files(a="patient,mvi 1,0")
    before = saved()
    kept = form_answers(choose_sheets(app, wrong, 400))
    assert saved() == before and all(kept[name][0] == typed[0] for name, typed in wrong.items())


def test_sheets_that_no_field_can_show_are_named_and_left_alone(app, saved, files):
    files(a="patient,alt P1,0", b="patient,alt P2,1")
    before = saved("outcome: mvi\ncohort: {join: [[../a.csv, ../b.csv]]}")
    assert "left alone here: join." in choose_sheets(app, {"patient_pattern": "(*)"})
    assert saved().cohort.join == before.cohort.join
