"""A few cohorts of each situation in `benchmarks/verdicts.py`: enough to see a claim that is usually wrong."""

import numpy as np
import pytest
import verdicts

COHORTS = 6
# These tests sit at their limit, so a few cohorts would miss it by chance. This is the benchmark's own number.
COHORTS_WITHOUT_TRAINING = 200
CELLS = list(verdicts.CELLS)


@pytest.mark.parametrize("name", [name for name in verdicts.SITUATIONS if name not in CELLS])
def test_no_limit_is_missed(name, shared):
    cohorts = COHORTS_WITHOUT_TRAINING if name.startswith("Follow-up:") else COHORTS
    claims, situation = verdicts.claims_of(name, cohorts), verdicts.SITUATIONS[name]
    assert claims
    assert [claim for claim, values in claims.items() if situation.limit_of(claim).is_missed(values)] == []


def test_cross_validated_intervals_hold_the_truth():
    found = [verdicts.claims_of(name, 2) for name in CELLS]
    assert not verdicts.OVER_ALL_CELLS.is_missed([held for claims in found for held in claims["AUC"]])
    assert 1.3 < np.mean([claims["width"] for claims in found]) < 1.8


def test_a_limit_is_missed_only_when_the_whole_interval_lies_beyond_it():
    assert [verdicts.FALSE.is_missed([True] * wrong + [False] * (200 - wrong)) for wrong in (16, 18)] == [False, True]
    assert [verdicts.FOUND.is_missed([True] * found + [False] * (200 - found)) for found in (128, 125)] == [False, True]
    assert verdicts.ALWAYS.is_missed([True] * 199 + [False])
    assert verdicts.CHANCE.is_missed([0.76, 0.77, 0.78]) and not verdicts.CHANCE.is_missed([0.49, 0.5, 0.51])
