"""A pattern must not take in a column that gives the outcome away."""

import numpy as np
import pytest
from support.commands import write_rows

from hepatomics.assembly.planning import plan_study
from hepatomics.causes import Cause
from hepatomics.runtime.session import RunOptions, open_session
from hepatomics.stats.roc import auc
from hepatomics.study.loading import load_study

EVENTS = np.arange(60) % 2
NOISE = np.random.default_rng(0).random(60)


@pytest.fixture
def leaks(tmp_path):
    def leaks(columns, patterns="*", **study):
        count = len(next(iter(columns.values())))
        usual = {"patient": [f"P{n}" for n in range(count)], "outcome": np.resize(EVENTS, count)}
        columns = usual | {"sound": np.random.default_rng(1).random(count)} | columns
        rows = [dict(zip(columns, map(str, cells), strict=True)) for cells in zip(*columns.values(), strict=True)]
        cohort = {"sheet": str(write_rows(tmp_path / "cohort.csv", rows)), "columns": patterns}
        with open_session(RunOptions(jobs=1)) as session:
            plan = plan_study(load_study({"cohort": cohort, **study}), session, tmp_path)
        assert all(problem.cause is Cause.LEAK for problem in plan.problems), plan.problems
        return " ".join(map(str, plan.problems))

    return leaks


def test_a_column_that_separates_either_way_stops_the_study_unless_it_is_named(leaks):
    columns = {"death": EVENTS, "Days": NOISE - EVENTS}
    assert "takes in 'death', 'Days'. By" in leaks(columns)
    assert "takes in 'death'. By" in leaks(columns, ["*", "days"])
    assert not leaks(columns, ["*", "days", "death"])
    assert not leaks(columns, "s*")


def test_the_limit_is_the_auc_that_the_statistics_give(leaks):
    random = np.random.default_rng(2)
    for _ in range(8):
        columns = {f"x{n}": np.round(3.3 * EVENTS + random.normal(size=60), 1) for n in range(5)}
        said = leaks(columns)
        assert [name for name in columns if f"'{name}'" in said] == [
            name for name, values in columns.items() if auc(EVENTS, values) >= 0.99
        ]


def test_patients_are_counted_and_not_rows_or_blanks(leaks):
    assert leaks({"death": EVENTS[:50]}) and not leaks({"death": EVENTS[:49]})
    assert not leaks({"death": EVENTS, "patient": [f"P{n % 30}" for n in range(60)]})
    assert leaks({"death": [*EVENTS[:50], *[""] * 10]}) and not leaks({"death": [*EVENTS[:49], *[""] * 11]})


def test_a_column_that_is_filled_in_only_after_the_event(leaks):
    assert "'relapse_day'" in leaks({"relapse_day": np.where(EVENTS, NOISE.astype(str), "")})


def test_a_time_that_separates_by_the_horizon(leaks):
    months = 48 * np.random.default_rng(3).random(100)
    outcome = {"column": "outcome", "time": "months", "horizon": 24}
    assert not leaks({"days": 30 * months})
    assert "takes in 'days'. By" in leaks({"months": months, "days": 30 * months}, outcome=outcome)


def test_calibration_rows_do_not_hide_it(leaks):
    tuning = np.arange(70) >= 60
    columns = {"death": np.resize(EVENTS, 70) ^ tuning, "tuning": tuning, "centre": ["A", "A", "B", "B", "B"] * 14}
    assert not leaks(columns, "death*")
    assert "'death'" in leaks(columns, "death*", split={"calibration": "tuning"})


def test_diagnostics_after_a_phases_name_are_no_features(leaks):
    assert not leaks({"ap_diagnostics_Versions": ["3.1.0a2.post22"] * 60, "ap_diagnostics_Mean": EVENTS})
