import numpy as np
import pytest

from hepatomics.analysis.scored import Cases, Scored


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("outcome", [[0, 0, 1, 1], [0, 1, 1, 1]])
def test_a_lone_fold_is_cut_without_looking_at_its_outcomes(outcome):
    scored = Scored(Cases.of(outcome, None, None, None), np.array([0.1, 0.2, 0.3, 0.4]))
    assert scored.with_folds(np.full(4, 3)).called.tolist() == [False, False, True, True]
