import numpy as np
import pytest

from hepatomics import clinical
from hepatomics.clinical.scores import bounds
from hepatomics.errors import InputError
from hepatomics.study.liver_scores import GRADES, QUANTITIES, SCORES
from hepatomics.study.schema import Study

WOMAN = {"bilirubin": 2.0, "albumin": 3.0, "inr": 1.5, "creatinine": 1.2, "sodium": 132, "age": 60, "sex": "female"}
WOMAN |= {"ast": 80, "ast_limit": 40, "alt": 64, "platelets": 100, "ascites": "none", "encephalopathy": "none"}
WOMAN |= {"varices": "no", "spleen": 13, "total_volume": 1500, "resected_volume": 600, "dialysis": "no"}
US = {"bilirubin": "mg/dL", "albumin": "g/dL", "creatinine": "mg/dL", "platelets": "10^9/L", "spleen": "cm"}
US |= {"ast": "U/L", "alt": "U/L", "ast_limit": "U/L"}
SI = US | {"bilirubin": "umol/l", "albumin": "g/L", "creatinine": "μmol/L", "platelets": "/uL", "spleen": "mm"}
IN_SI = {"bilirubin": 34.2, "albumin": 30, "creatinine": 106.08, "platelets": 100_000, "spleen": 130}
EXPECTED = {"albi": -1.538, "albi_grade": 2, "meld": 15.336, "meld_unos": 15, "meld_na": 19, "meld_3": 20}
EXPECTED |= {"child_pugh": 7, "child_pugh_class": 2, "fib4": 6, "apri": 2, "csph": 0, "remnant_ratio": 0.6}
EXPECTED |= {"splenomegaly": 1, "remnant_volume": 900}


def score(name, units=US, **changes):
    declared = {key: {"unit": units.get(key)} for key in WOMAN} | {"it": {"score": name, "kind": "numeric"}}
    table = {key: [value] for key, value in (WOMAN | changes).items()}
    return clinical.derive(Study.parse({"clinical": declared}).clinical.variables[-1:], table)["it"][0]


@pytest.mark.parametrize("name", SCORES)
def test_the_worked_example_in_either_system_of_units(name):
    assert score(name) == pytest.approx(EXPECTED[name], abs=5e-4)
    assert score(name, SI, **IN_SI) == pytest.approx(score(name), abs=1e-9)


@pytest.mark.parametrize("name", SCORES)
def test_a_missing_input_that_matters_gives_a_missing_score(name):
    # Two more points leave her in class B, and with 100 platelets the spleen does not count.
    unknown = [needed for needed in SCORES[name].needs if np.isnan(score(name, **{needed: None}))]
    settled = {"child_pugh_class": {"ascites", "encephalopathy", "inr"}, "csph": {"spleen"}}.get(name, set())
    assert set(unknown) == set(SCORES[name].needs) - settled


@pytest.mark.parametrize(
    ("name", "changes", "expected"),
    [
        ("csph", {"varices": "yes", "spleen": None, "platelets": None}, 1),
        ("csph", {"varices": None, "platelets": 80}, 1),
        ("csph", {"platelets": None, "spleen": 11}, 0),
        ("csph", {"platelets": 80, "spleen": None}, np.nan),
        ("child_pugh_class", {"bilirubin": 4, "albumin": 2, "inr": 2, "ascites": None}, 3),
        ("albi_grade", {"albumin": 1.2, "bilirubin": None}, 3),
        ("meld_unos", {"dialysis": "yes", "creatinine": None}, 27),
        ("meld_unos", {"dialysis": None, "creatinine": 5}, 27),
        ("meld_unos", {"dialysis": None}, np.nan),
        ("meld_na", {"bilirubin": 1, "creatinine": 1, "inr": 1, "sodium": None}, 6),
        ("remnant_ratio", {"resected_volume": 0, "total_volume": None}, 1),
    ],
)
def test_known_inputs_can_settle_a_score(name, changes, expected):
    np.testing.assert_equal(score(name, **changes), expected)


@pytest.mark.parametrize("name", SCORES)
def test_the_true_score_lies_within_the_bounds_whatever_is_hidden(name):
    rng = np.random.default_rng(0)
    full = {}
    for key in SCORES[name].needs + SCORES[name].optional:
        if key in GRADES:
            full[key] = rng.choice([words[0] for words in GRADES[key]], 400).astype(object)
        else:
            full[key] = np.clip(WOMAN[key] * rng.uniform(0.65, 1.4, 400), *QUANTITIES[key].possible)
    blank = {key: "" if key in GRADES else np.nan for key in full}
    hidden = {key: np.where(rng.random(400) < 0.25, blank[key], values) for key, values in full.items()}
    truth, same = bounds(name, full, US)
    low, high = bounds(name, hidden, US)
    assert np.array_equal(truth, same)
    assert ((low <= truth) & (truth <= high)).all()
    assert 0 < (low == high).sum() < 400


@pytest.mark.parametrize(
    ("bilirubin", "albumin", "points"),
    [(33.9, 36, 5), (34, 36, 6), (50, 36, 6), (50.1, 36, 7), (20, 35.1, 5), (20, 35, 6), (20, 28, 6), (20, 27.9, 7)],
)
def test_child_pugh_at_its_boundaries_in_si_units(bilirubin, albumin, points):
    assert score("child_pugh", SI, bilirubin=bilirubin, albumin=albumin) == points
    assert clinical.child_pugh(bilirubin, albumin, 1, 0, 0, bilirubin_unit="µmol/L", albumin_unit="g/L") == points


def test_each_function_equals_its_declared_score():
    for name in SCORES.keys() - {"albi_grade", "child_pugh_class"}:
        inputs = {key: (WOMAN | IN_SI)[key] for key in SCORES[name].needs}
        units = {f"{key}_unit": SI[key] for key in inputs if key in SI}
        assert getattr(clinical, name)(**inputs, **units) == pytest.approx(EXPECTED[name], abs=5e-4), name


@pytest.mark.parametrize(
    ("changes", "points"),
    [
        ({"bilirubin": 1.99}, 6),
        ({"bilirubin": 3.0}, 7),
        ({"bilirubin": 3.01}, 8),
        ({"albumin": 3.51}, 6),
        ({"albumin": 3.5}, 7),
        ({"albumin": 2.8}, 7),
        ({"albumin": 2.79}, 8),
        ({"inr": 1.7}, 8),
        ({"inr": 2.3}, 8),
        ({"inr": 2.31}, 9),
        ({"ascites": "Moderate", "encephalopathy": "II"}, 10),
    ],
)
def test_child_pugh_at_its_boundaries(changes, points):
    assert score("child_pugh", **changes) == points


def test_grades_at_their_boundaries():
    assert clinical.albi_grade([-2.6, -2.599, -1.39, -1.389]).tolist() == [1, 2, 2, 3]
    assert clinical.child_pugh_class([6, 7, 9, 10]).tolist() == [1, 2, 2, 3]
    assert [score("csph", platelets=99), score("csph", platelets=99, spleen=12), score("csph", varices=1)] == [1, 0, 1]


def test_the_variants_of_meld_differ_where_they_should():
    fit = {"bilirubin": 0.5, "creatinine": 0.7, "inr": 1.0}
    assert score("meld", **fit) == pytest.approx(0.4, abs=0.01)
    assert score("meld_unos", **fit) == score("meld_na", **fit) == 6
    assert score("meld_unos", bilirubin=40, creatinine=6, inr=5) == 40
    assert score("meld_unos", dialysis="yes") == score("meld_unos", creatinine=9) == 27
    assert score("meld_3", dialysis="yes") == score("meld_3", creatinine=3)
    assert score("meld_3", sex="M") == 19
    units = {"bilirubin_unit": "mg/dL", "creatinine_unit": "mg/dL"}
    assert clinical.meld(2, 1.2, 1.5, True, **units) == pytest.approx(15.336 - 6.43, abs=5e-4)


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("albi", {"albumin": 35}, "35 g/dL is not plausible for albumin"),
        ("meld", {"creatinine": 80}, "creatinine"),
        ("meld", {"inr": 0}, "inr"),
        ("child_pugh", {"ascites": 1}, "coding"),
        ("meld_3", {"sex": 1}, "coding"),
        ("remnant_ratio", {"resected_volume": 2000}, "swapped"),
    ],
)
def test_doubtful_values_are_refused(name, changes, words):
    with pytest.raises(InputError, match=words):
        score(name, **changes)


def test_a_cohort_shows_a_wrong_unit_that_no_single_value_does():
    micromolar = np.linspace(6, 30, 40)
    with pytest.raises(InputError, match="looks like µmol/L"):
        clinical.albi(micromolar, 4.0, bilirubin_unit="mg/dL", albumin_unit="g/dL")
    with pytest.raises(InputError, match="looks like mg/dL"):
        clinical.albi(np.linspace(0.8, 2, 40), 4.0, bilirubin_unit="µmol/L", albumin_unit="g/dL")
