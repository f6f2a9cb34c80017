import numpy as np
import pytest
from scipy import stats

from widebench.errors import InputError
from widebench.evaluation.bayes import over_tasks, within_task

NAMES = ("A", "B")
SCORES = np.linspace(0.5, 0.8, 14)


@pytest.mark.parametrize(("lead", "outcome"), [(0.1, "A"), (-0.1, "B"), (0, "equivalent")])
def test_the_outcome_names_the_better_method(lead, outcome):
    assert over_tasks(SCORES + lead, SCORES, NAMES).outcome == outcome
    assert within_task(SCORES + lead, SCORES, NAMES, runs=7).outcome == outcome


def test_the_signed_rank_test_repeats_and_leaves_the_global_generator_alone():
    np.random.seed(5)
    first = over_tasks(SCORES, SCORES[::-1], NAMES)
    after = np.random.random()
    assert over_tasks(SCORES, SCORES[::-1], NAMES) == first
    assert first.outcome == "inconclusive"
    assert after == np.random.RandomState(5).random()


def test_the_correlated_t_test_widens_for_two_folds():
    gaps = np.random.default_rng(0).normal(0.02, 0.03, 10)
    posterior = stats.t(9, gaps.mean(), gaps.std(ddof=1) * np.sqrt(1 / 10 + 1))
    assert within_task(gaps, 0 * gaps, NAMES, runs=5).p_first == pytest.approx(posterior.sf(0.01))


def test_nan_is_refused():
    with pytest.raises(InputError, match="NaN"):
        over_tasks([0.5, np.nan], [0.5, 0.5], NAMES)
