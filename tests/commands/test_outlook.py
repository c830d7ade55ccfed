"""What `check` expects of a study, against what its run then gives."""

import numpy as np
import pytest
from lxml import html
from scipy.special import ndtri
from support.commands import hepatomics, write_rows

from hepatomics import analysis, learning, stats
from hepatomics.assembly.assemble import assemble
from hepatomics.assembly.planning import plan_study
from hepatomics.commands.check import check_study
from hepatomics.runtime.session import RunOptions, open_session
from hepatomics.study.loading import load_study

PATIENTS = 300
STUDY = {
    "clinical": ["age", "stage"],
    "models": {
        "radiomics": {"features": "*", "classifier": "logistic"},
        "clinical": {"variables": "all"},
        "combined": {"score": "radiomics", "variables_of": "clinical"},
    },
    "validation": {"repeats": 1, "interval_samples": 100},
}
TIMES = {"column": "died", "time": "months", "horizon": 24}


def sheet(folder, copies=1):
    """The feature f0 has an AUC of 0.75."""
    random = np.random.default_rng(3)
    rows = []
    for number in range(PATIENTS):
        event = number % 3 == 0
        death = random.uniform(1, 24) if event else random.uniform(25, 90)
        leaving = random.uniform(3, 70)
        features = random.normal([event * 2**0.5 * ndtri(0.75), 0, 0])
        row = {"patient": f"P{number}", "outcome": int(event), "age": random.integers(40, 80)}
        row |= {"stage": random.choice(list("ABC")), "died": int(death < leaving), "months": min(death, leaving)}
        row |= {"hospital": "Home" if number < 230 else "Away", "few": "test" if number in (1, 2, 3) else "train"}
        for _ in range(copies):
            rows.append(row | {f"f{at}": value + random.normal(0, 0.01) for at, value in enumerate(features)})
    return write_rows(folder / "cohort.csv", rows)


def study_of(folder, copies=1, **changes):
    content = STUDY | {"cohort": {"columns": "f[0-9]", "sheet": str(sheet(folder, copies))}}
    return load_study(content, changes)


@pytest.mark.parametrize(
    ("changes", "headline"),
    [
        ({}, "cv"),
        ({"split": {"test_share": 0.5}}, "test"),
        ({"split": {"test_share": 0.5, "external": "Away"}, "cohort": {"centre": "hospital"}}, "Away"),
        ({"split": "few"}, "cv"),
        ({"outcome": TIMES}, "cv"),
        ({"copies": 2}, "cv"),
        ({"copies": 2, "validation": {"pool": "median"}}, "cv"),
    ],
)
def test_the_outlook_is_what_the_run_finds(tmp_path, changes, headline):
    study = study_of(tmp_path, **changes)
    options = RunOptions(jobs=1, cache=tmp_path / "cache")
    expected = check_study(study, options).outlook
    with open_session(options) as session:
        plan = plan_study(study, session, tmp_path)
        _, dataset = assemble(plan, session)
    results = analysis.analyse(dataset, learning.train(dataset, plan.study), plan.study)
    needed = results.sample_size
    assert (expected.model, expected.candidates) == (needed.model, needed.candidates) == ("combined", 6)
    assert (expected.patients, expected.events) == (needed.patients, needed.events)
    if needed.r2_source.startswith("15%"):
        assert expected.required == needed.required
    assert expected.interval.set == results.headline_set == headline
    assert expected.interval.width == pytest.approx(np.ptp(results.models["combined"][headline].auc_ci), rel=0.2)


def test_check_says_it_in_the_terminal_and_on_its_page(tmp_path):
    page = tmp_path / "check.html"
    said = " ".join(hepatomics("check", sheet(tmp_path), "--columns", "f[0-9]", "-o", page, "--jobs", 1).out.split())
    text = html.fromstring(page.read_bytes()).text_content()
    for words in (
        f"‘radiomics’ needs {stats.riley(3, 1 / 3).required} training patients for its 3 candidate inputs, and has 300",
        "in cross-validation (300 patients, 100 with the event) will run from about 0.67 to 0.83.",
        f"±0.05 would take about {round(2 * stats.patients_for_auc(0.75, 1 / 3), -1)} such patients",
    ):
        assert words in said and words in text


def test_too_small_a_study_is_told_how_many_inputs_it_can_bear(tmp_path):
    found = check_study(study_of(tmp_path), RunOptions(jobs=1)).outlook
    assert stats.riley(3, 1 / 3).for_shrinkage <= PATIENTS < stats.riley(4, 1 / 3).for_shrinkage
    assert "has 300 (100 with the event), enough for 3 inputs;" in found.sentences[0]


def test_no_auc_is_promised_with_too_few_events_by_the_horizon(tmp_path):
    study = study_of(tmp_path, split={"test_share": 0.03}, outcome=TIMES)
    found = check_study(study, RunOptions(jobs=1)).outlook
    assert found.interval.width is None and "too few" in found.sentences[1]


def test_a_study_that_cannot_run_has_no_outlook(tmp_path):
    checked = check_study(study_of(tmp_path, clinical=["absent"]), RunOptions(jobs=1))
    assert checked.problems and checked.outlook is None
