import numpy as np
import pandas as pd
import pytest

from hepatomics import clinical
from hepatomics.errors import InputError
from hepatomics.study.clinical import Variable
from hepatomics.study.schema import Study

TABLE = {
    "age": [50, 61.5, np.nan, 70],
    "Stage": ["B", "a", "", "A"],
    "necrosis": ["Yes", "no", "yes", None],
    "gender": [1, 2, 2, 1],
    "afp": [5, 400, 401, 20],
    "TBIL": [10, 20, 30, 40],
    "albumin": [40, 40, 30, 25],
}
DECLARED = {
    "age": None,
    "stage": {"reference": "b"},
    "necrosis": {"modelled": False},
    "sex": {"column": "gender", "coding": {1: "male", 2: "female"}},
    "afp": {"cuts": [20, 400], "unit": "ng/mL"},
    "ln_afp": {"column": "afp", "log": True},
    "bilirubin": {"column": "TBIL", "unit": "µmol/L"},
    "grade": {"score": "albi_grade", "using": {"albumin": {"unit": "g/L"}}},
}


def resolved(declared=DECLARED, table=TABLE):
    return clinical.resolve(Study.parse({"clinical": declared}).clinical.variables, table)


@pytest.mark.parametrize("table", [TABLE, pd.DataFrame(TABLE), pd.DataFrame(TABLE).convert_dtypes()])
def test_each_kind_of_declaration(table):
    variables = resolved(table=table)
    derived = clinical.derive(variables, table)
    columns = {k: v for one in variables for k, v in clinical.design_columns(one, derived[one.name]).items()}
    expected = {
        "age": TABLE["age"],
        "stage=a": [0, 1, np.nan, 1],
        "necrosis=Yes": [1, 0, 1, np.nan],
        "sex=female": [0, 1, 1, 0],
        "afp=>20 to 400": [0, 1, 0, 0],
        "afp=>400": [0, 0, 1, 0],
        "ln(ln_afp)": np.log(TABLE["afp"]),
        "bilirubin": TABLE["TBIL"],
        "grade=2": [0, 1, 1, 0],
        "grade=3": [0, 0, 0, 1],
    }
    np.testing.assert_equal(columns, {name: np.array(values, float) for name, values in expected.items()})


def test_a_saved_variable_reads_one_new_patient_as_training_did():
    variables = [Variable.parse(variable.model_dump(mode="json")) for variable in resolved()]
    new = {"age": ["61.5"], "stage": [" A "], "necrosis": [False], "gender": [2.0], "afp": [400]}
    alone = clinical.derive(variables, new | {"tbil": [20], "albumin": [40]})
    assert alone == {name: values[1:2] for name, values in clinical.derive(variables, TABLE).items()}


@pytest.mark.parametrize("declared", [DECLARED, ["age", {"afp": {"cuts": 400}}], "age", None, []])
def test_a_dumped_section_parses_back(declared):
    settings = Study.parse({"clinical": declared}).clinical
    assert Study.parse({"clinical": settings.model_dump(mode="json")}).clinical == settings


def test_the_columns_needed_include_those_of_scores():
    settings = Study.parse({"clinical": DECLARED}).clinical
    assert settings.columns == ("age", "stage", "necrosis", "gender", "afp", "TBIL", "albumin")
    assert "necrosis" not in [variable.name for variable in settings.modelled]


def test_a_value_at_a_cut_can_go_above():
    (afp,) = resolved({"afp": {"cuts": 400, "at_cut": "above"}})
    assert afp.levels == ("<400", "≥400")
    assert clinical.derive([afp], TABLE)["afp"].tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        ({"albi": {"score": "albi"}}, "unit of bilirubin is needed"),
        ({"x": {"score": "albii"}}, "Did you mean 'albi'"),
        ({"x": {"cutz": 3}}, "Did you mean 'cuts'"),
        ({"x": {"cuts": [3, 1]}}, "must rise"),
        ({"x": {"cuts": 3, "log": True}}, "log"),
        (["age", "Age"], "twice"),
        ({"agee": None}, "Did you mean 'age'"),
        ({"stage": {"reference": "D"}}, "no level 'D'"),
        ({"stage": {"kind": "numeric"}}, "'B', which is not a number"),
        ({"stage": {"levels": ["A", "C"]}}, "'B', which is none of: A, C"),
    ],
)
def test_mistakes_are_named(declared, words):
    with pytest.raises(InputError, match=words):
        clinical.derive(resolved(declared), TABLE)


@pytest.mark.parametrize(
    ("cells", "words"), [([*range(10), "high"], "not a number"), ([f"id{n}" for n in range(30)], "30 different")]
)
def test_numbers_and_identifiers_never_become_categories(cells, words):
    with pytest.raises(InputError, match=words):
        clinical.derive([Variable(name="x")], {"x": cells})
