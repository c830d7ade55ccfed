"""A recipe on a sheet that lacks some of its columns."""

import pytest
from support.commands import hepatomics, write_rows

from hepatomics.assembly.planning import plan_study
from hepatomics.runtime.session import RunOptions, open_session
from hepatomics.study.loading import load_study


def planned(folder, recipe, columns, **changes):
    """`columns` gives each column's values, which the patients take in turn."""
    rows = [{"patient": f"P{n}", **{name: cells[n % len(cells)] for name, cells in columns.items()}} for n in range(20)]
    study = load_study({"recipe": recipe, "cohort": str(write_rows(folder / "cohort.csv", rows))}, changes)
    with open_session(RunOptions(jobs=1)) as session:
        return plan_study(study, session, folder), " ".join(map(str, session.notes))


VETC = {"image": ["a.nii"], "mask": ["b.nii"], "liver_mask": ["c.nii"], "vetc": [0, 1]}


def test_absent_and_empty_columns_are_left_out_with_a_note(tmp_path):
    columns = VETC | {"age": [50, 61, 72], "ggt": ["", "n/a"], "centre": [""], "Gender": ["m", "f"]}
    plan, said = planned(tmp_path, "vetc-ct", columns)
    assert not plan.problems and len(plan.cohort) == 20
    assert plan.study.clinical.columns == ("age",)
    assert (plan.study.cohort.centre, plan.study.split.external, plan.study.split.test_share) == (None, (), 0.3)
    assert len(plan.study.models) == 16
    assert "ggt" in said and "one centre" in said and "not used: Gender." in said


def test_models_go_with_the_last_clinical_variable(tmp_path):
    plan, said = planned(tmp_path, "vetc-ct", VETC)
    assert not plan.problems
    assert len(plan.study.models) == 14 and "clinical, combined" in said
    assert ("rad_score", "size") in plan.study.comparisons


def test_a_score_and_its_comparator_go_with_an_input(tmp_path):
    columns = {"image": ["a.png"], "max_kpa": [40], "date": ["2020-01-20"], "phlf_grade": ["none", "B", "C"]}
    plan, said = planned(
        tmp_path, "phlf-swe", columns | {"bilirubin": [12, 20], "albumin": [35, 41], "ascites": ["none"]}
    )
    assert not plan.problems
    assert list(plan.study.models) == ["radiomics", "clinical", "combined", "ALBI"]
    assert "ascites" in plan.study.clinical.columns and "meld (needs" in said


@pytest.mark.parametrize("header", ["AFP (preoperative)", "tumor_size_cm", "Center"])
def test_another_spelling_is_refused_and_not_skipped(tmp_path, header):
    plan, _ = planned(tmp_path, "vetc-ct", VETC | {header: [1, 2, 3]})
    assert [f"Did you mean '{header}'?" in str(problem) for problem in plan.problems] == [True]


def test_a_column_that_the_user_names_is_never_skipped(tmp_path):
    planned(tmp_path, "vetc-ct", VETC | {"centre": ["A"]})
    (study := tmp_path / "study.yaml").write_text("recipe: vetc-ct", encoding="utf-8")
    assert "no column 'age'" in hepatomics("run", study, "--clinical", "age", "-o", tmp_path / "out", status=2).err
    plan, _ = planned(tmp_path, "vetc-ct", VETC, split={"external": ["B"]})
    assert "no column 'centre'" in str(plan.problems[0])


def test_what_would_change_the_method_is_refused_with_a_way_out(tmp_path):
    files = dict.fromkeys(("ap_image", "ap_mask", "hbp_image", "hbp_mask"), ("a.nii",))
    plan, _ = planned(tmp_path, "mvi-mri", files | {"mvi": [0, 1]})
    liver, size = map(str, plan.problems)
    assert "'liver_mask'" in liver and "delete 'organ'" in liver
    assert "'tumour_size_cm'" in size and "'limits'" in size
