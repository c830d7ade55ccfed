"""The default number of repeats follows the kind of folds."""

import pytest

from hepatomics.errors import InputError
from hepatomics.study.loading import load_study
from hepatomics.study.schema import Study

ALONE = "leave one patient out"


@pytest.mark.parametrize(
    ("content", "changes", "repeats"),
    [
        ({}, {}, 10),
        ({"validation": {"repeats": 1}}, {}, 1),
        ({"validation": {"folds": ALONE}}, {}, 1),
        ({"validation": {"folds": ALONE, "repeats": 1}}, {}, 1),
        ({"recipe": "new-hcc-ct"}, {}, 1),
        ({"recipe": "phlf-swe", "validation": {"folds": ALONE}}, {}, 1),
        ({"validation": {"repeats": 3}}, {"validation": {"folds": ALONE}}, 1),
        ({"validation": {"folds": ALONE}}, {"validation": {"folds": 4}}, 10),
    ],
)
def test_repeats_follow_the_folds_and_survive_a_round_trip(content, changes, repeats):
    study = load_study(content, changes)

    assert study.validation.repeats == repeats
    assert Study.parse(dict(study)) == study
    assert Study.parse(study.model_dump(mode="json")).validation == study.validation


def test_repeats_that_are_typed_beside_fixed_folds_are_refused():
    with pytest.raises(InputError, match="Remove 'repeats'"):
        load_study({"validation": {"folds": ALONE, "repeats": 5}})
