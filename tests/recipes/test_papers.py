"""The clinical part of the recipes against their papers, and on sheets and study files from 0.1.0."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from support.commands import write_rows

from hepatomics import clinical, stats
from hepatomics.assembly.planning import plan_study
from hepatomics.learning.selection.screening import choose_variables
from hepatomics.learning.selection.significance import stepwise_by_p
from hepatomics.learning.target import Target
from hepatomics.model import Term
from hepatomics.runtime.session import RunOptions, open_session
from hepatomics.study.loading import load_study
from hepatomics.study.models import ModelSettings

# Table 2 of the paper.
CANDIDATES = (
    "sex age bilirubin albumin creatinine alt ast ggt prothrombin_time inr afp albi child_pugh child_pugh_class meld "
    "cirrhosis csph splenomegaly ascites tumour_size bclc_stage total_volume resected_volume remnant_volume "
    "remnant_ratio"
)
OLD_ROW = {
    "image": "a.png",
    "max_kpa": 40,
    "date": "2020-01-20",
    "age": 55,
    "sex": "male",
    "bilirubin": 14,
    "albumin": 38,
    "creatinine": 79,
    "alt": 31,
    "ast": 35,
    "ggt": 55,
    "inr": 1.02,
    "afp": 23,
    "cirrhosis": "yes",
    "varices": "no",
    "ascites": "none",
    "encephalopathy": "none",
    "tumour_size": 5.4,
    "platelets": 160,
    "spleen": 11,
    "total_volume": 1240,
    "resected_volume": 430,
}
RELEASED = Path(__file__).parents[1] / "study" / "written_by_0.1.0" / "phlf-swe.yaml"


def planned(folder, study, **columns):
    rows = [{"patient": f"P{n}", "phlf_grade": "ABC"[n % 3], **OLD_ROW, **columns} for n in range(12)]
    sheet = write_rows(folder / "cohort.csv", rows)
    with open_session(RunOptions(jobs=1)) as session:
        plan = plan_study(load_study(study, {"cohort": str(sheet)}), session, folder)
    return plan, " ".join(map(str, session.notes))


def modelled(study):
    return {variable.name for variable in study.clinical.modelled}


def test_the_candidates_of_phlf_swe_are_the_papers():
    assert modelled(load_study({"recipe": "phlf-swe"})) == set(CANDIDATES.split())


@pytest.mark.parametrize("spare", [{}, {"Etiology": "HBV", "BCLC": "A1", "PT": 12}])
def test_a_sheet_from_the_first_release_lacks_only_the_new_columns(tmp_path, spare):
    plan, said = planned(tmp_path, {"recipe": "phlf-swe"}, **spare)
    assert "left out: liver_disease, prothrombin_time, bclc_stage." in said and "settings are unused" not in said
    assert not plan.problems and len(plan.cohort) == 12 and len(plan.study.models) == 6
    assert set(CANDIDATES.split()) - modelled(plan.study) == {"prothrombin_time", "bclc_stage"}


def test_a_whole_study_file_from_the_first_release_keeps_its_method(tmp_path):
    plan, _ = planned(tmp_path, RELEASED)
    assert not plan.problems and "total_volume" not in modelled(plan.study)
    assert (plan.study.models["clinical"].stepwise, plan.study.models["clinical"].stepwise_p) == ("both", None)


@pytest.mark.parametrize(
    "changes",
    [
        {"clinical": {"spleen": False, "csph": False}},
        {"clinical": {"total_volume": False, "resected_volume": False, "remnant_ratio": False}},
        {"models": {"clinical": {"screen_p": None, "stepwise": "none"}}},
    ],
)
def test_changes_that_were_written_for_the_first_release_still_fit(tmp_path, changes):
    assert not planned(tmp_path, {"recipe": "phlf-swe", **changes})[0].problems


def test_splenomegaly_follows_the_spleens_column_and_unit():
    study = load_study({"recipe": "phlf-swe", "clinical": {"spleen": {"column": "Milz", "unit": "mm"}}})
    variables = [one for one in study.clinical.variables if one.name in ("splenomegaly", "remnant_volume")]
    table = {"Milz": [120, 121, None], "total_volume": [1200, 1500, None], "resected_volume": [300, 100, 50]}
    found = clinical.derive(variables, table)
    np.testing.assert_array_equal(found["splenomegaly"], [0, 1, np.nan])
    np.testing.assert_allclose(found["remnant_volume"], [900, 1400, np.nan])


def chosen(columns, target, **settings):
    x = np.column_stack(list(columns.values()))
    terms = [Term(name, "variable", variable=name.split("=")[0]) for name in columns]
    return choose_variables(ModelSettings(variables="all", **settings), terms, x, x, target)


def target_of(y, survival=None):
    return Target(y * 1.0, np.ones(len(y)), np.arange(len(y)), survival)


@pytest.mark.parametrize("direction", ["backward", "forward", "both"])
def test_a_variable_that_the_aic_keeps_can_miss_the_limit(direction):
    random = np.random.default_rng(11)
    strong, weak, noise = random.normal(size=(3, 200))
    y = random.random(200) < expit(1.2 * strong + 0.25 * weak)
    assert 0.06 < stats.logistic(np.column_stack([strong, weak]), y).p[2] < 0.14
    columns = {"weak": weak, "noise": noise, "strong": strong}
    assert chosen(columns, target_of(y), stepwise=direction) == ("weak", "strong")
    assert chosen(columns, target_of(y), stepwise=direction, stepwise_p=0.05) == ("strong",)
    assert chosen(columns, target_of(y), stepwise=direction, stepwise_p=0.15) == ("weak", "strong")


@pytest.mark.parametrize("direction", ["backward", "forward", "both"])
def test_of_three_volumes_at_most_two_stay(direction):
    random = np.random.default_rng(0)
    total, resected = random.normal([[1300], [400]], 150, (2, 400))
    y = random.random(400) < expit((resected - 400) / 60 - (total - 1300) / 150)
    columns = {"total": total, "resected": resected, "remnant": total - resected}
    assert len(chosen(columns, target_of(y), stepwise=direction, stepwise_p=0.05)) == 2


def test_a_category_with_a_level_without_deaths_stays_whole():
    random = np.random.default_rng(0)
    level = np.arange(90) % 3
    time = random.exponential(size=90)
    event = (level != 2) * 1.0
    columns = {"noise": random.normal(size=90), "stage=B": level == 1, "stage=C": level == 2}
    assert chosen(columns, target_of(event, (time, event)), stepwise="both", stepwise_p=0.05) == ("stage",)


def test_two_way_selection_takes_a_variable_back_and_always_ends():
    def p_values(names):
        return {name: {"a": 0.01 if len(names) == 1 else 0.9, "b": 0.5, "c": 0.6}[name] for name in names}

    assert stepwise_by_p(p_values, "abc", "backward", 0.05) == ()
    assert stepwise_by_p(p_values, "abc", "both", 0.05) == ("a",)

    def in_a_circle(names):
        return {name: 0.5 if {"a": "b", "b": "c", "c": "a"}[name] in names else 0.01 for name in names}

    assert len(stepwise_by_p(in_a_circle, "abc", "both", 0.05)) == 1
