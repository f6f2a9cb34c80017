import numpy as np
import pytest

from widebench.errors import InputError
from widebench.evaluation.hierarchical import SampledComparison, convergence, hierarchical

NAMES = ("first", "second")


def with_an_outlier():
    true = np.array([0.02, 0.01, 0.03, 0.02, 0, 0.025, 0.3])
    return np.round(true[:, None] + np.random.default_rng(0).normal(0, 0.02, (7, 10)), 3)


def probabilities(test):
    return test.p_first, test.p_equivalent, test.p_second


def test_it_gives_what_stan_gives_for_baycomp_s_model():
    """CmdStan 2.39 on baycomp 1.0.2's model file: 4 chains of 2,500 draws. The outlier makes two modes."""
    differences = with_an_outlier()
    test = hierarchical(0 * differences, differences, NAMES, runs=5)
    assert test.converged
    assert probabilities(test) == pytest.approx((0.096, 0.010, 0.894), abs=0.02)


@pytest.mark.parametrize(("gain", "outcome"), [(0, "equivalent"), (0.05, "second"), (-0.05, "first")])
def test_tasks_without_variance_keep_their_difference(gain, outcome):
    scores = np.full((14, 10), 0.5)
    assert hierarchical(scores, scores + gain, NAMES, runs=5).outcome == outcome


def test_noise_decides_nothing():
    first, second = np.random.default_rng(1).uniform(size=(2, 14, 10))
    assert hierarchical(first, second, NAMES, runs=5).outcome == "inconclusive"


def test_chains_that_have_not_met_are_noticed_and_call_no_result():
    draws = np.random.default_rng(0).normal(size=(400, 32))
    r_hat, effective = convergence(draws)
    assert r_hat < 1.01 and effective > draws.size / 2
    for stuck in (draws + np.arange(32) % 2, draws.cumsum(axis=0)):
        test = SampledComparison(*NAMES, "hierarchical", 0, 0, 1, None, *convergence(stuck))
        assert (test.converged, test.outcome) == (False, "inconclusive")


@pytest.mark.parametrize("scores", [np.ones((1, 10)), np.ones((5, 1)), np.full((5, 10), np.nan)])
def test_too_few_or_missing_scores_are_refused(scores):
    with pytest.raises(InputError, match="two folds of two tasks"):
        hierarchical(scores, scores, NAMES, runs=1)
