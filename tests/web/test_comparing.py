"""Whatever setting two runs differ in, the comparison shows it."""

import itertools

import pytest

from hepatomics.analysis.provenance import without_folders
from hepatomics.study.loading import load_study, recipe_names
from hepatomics.study.schema import Study
from hepatomics.web.workspace.comparing import differences

LOG = {"filter": "log", "sigma_mm": [1]}
VARIANTS = [
    {},
    *(
        {"features": {"bin_count": 32, **keys}}
        for keys in (
            {},
            {"families": ["shape"]},
            {"families": ["shape", "glcm"]},
            {"families": {"shape": [], "glcm": ["Contrast"]}},
            {"filters": [{"filter": "original", "families": ["glcm"]}]},
            {"filters": [{"filter": "original", "families": ["glrlm"]}]},
            {"filters": [LOG, {"filter": "log", "sigma_mm": [3]}]},
            {"filters": [{"filter": "log", "sigma_mm": [2]}, {"filter": "log", "sigma_mm": [3]}]},
            {"normalise": True},
            {"resegment": {"range": [None, 200]}},
            {"resegment": {"range": [200, None]}},
        )
    ),
    {"images": {"a": {}, "b": {}}},
    {"images": {"b": {}, "a": {}}},
    {"clinical": ["age"]},
    {"outcome": {"positive": ["a", "b"]}},
    {"outcome": {"positive": ["a, b"]}},
]


def stored(content):
    return without_folders(Study.parse(content))


def test_any_two_studies_that_differ_are_told_apart():
    for one, other in itertools.combinations(map(stored, VARIANTS), 2):
        rows = differences([one, other])
        assert rows and all(first != second for first, second in rows.values()), (one, other)


def test_feature_families_stand_in_one_row():
    assert differences([stored(VARIANTS[number]) for number in (1, 2, 4)]) == {
        "features › families": ["all", "shape", "shape; glcm (Contrast)"]
    }


@pytest.mark.parametrize("recipe", recipe_names())
def test_a_key_that_an_earlier_release_lacked_is_no_difference(recipe):
    study = without_folders(load_study({"recipe": recipe}))
    earlier = study | {"cohort": {key: value for key, value in study["cohort"].items() if value not in ({}, [])}}
    assert earlier != study and differences([study, earlier]) == {}
