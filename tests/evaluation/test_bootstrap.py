import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import matthews_corrcoef

from widebench.evaluation.bootstrap import OutOfFold, select

TRUTH = np.arange(80) % 2


def task(accuracies, seed=0, truth=TRUTH, table=0):
    """Configurations that are right independently, each with its own probability."""
    right = np.random.default_rng(seed).random((len(accuracies), 1, len(truth))) < np.reshape(
        accuracies, (-1, 1, 1)
    )
    return OutOfFold(truth, np.where(right, truth, 1 - truth).astype(np.int8), np.arange(len(truth)), table)


def test_weighted_scores_agree_with_scikit_learn():
    made, weights = task([0.9, 0.6]), np.random.default_rng(0).integers(0, 4, (3, 80))
    expected = [[matthews_corrcoef(TRUTH, p[0], sample_weight=w) for p in made.predictions] for w in weights]
    np.testing.assert_allclose(made.metrics(weights)["mcc"], expected)


@pytest.mark.parametrize("accuracy", [0.5, 0.75])
def test_the_correction_removes_the_winners_luck(accuracy):
    true_mcc = 2 * accuracy - 1
    tasks = [task([accuracy] * 50, seed) for seed in range(40)]
    estimates = [select([each], 0, draws=300).overall for each in tasks]
    assert np.mean([each.metrics()["mcc"].max() for each in tasks]) > true_mcc + 0.15
    assert np.mean([each.mcc for each in estimates]) == pytest.approx(true_mcc, abs=0.04)
    assert np.mean([each.low <= true_mcc <= each.high for each in estimates]) >= 0.9
    assert np.mean([each.beats_chance for each in estimates]) == pytest.approx(float(accuracy > 0.5), abs=0.2)


def test_copies_of_a_sample_add_no_certainty_when_they_are_grouped():
    single = task([0.7] * 10)
    rows = np.repeat(np.arange(80), 4)
    grouped = OutOfFold(TRUTH[rows], single.predictions[:, :, rows], rows)
    ungrouped = OutOfFold(TRUTH[rows], single.predictions[:, :, rows], np.arange(320))
    alone, together, apart = (select([each], 0).overall for each in (single, grouped, ungrouped))
    assert together == alone
    assert apart.high - apart.low < 0.7 * (alone.high - alone.low)


def test_standings():
    made = task([1, 1, 1, 0.6])
    made.predictions[2, 0, 0] ^= 1  # one error in 80 costs 0.025, and a third of the draws miss it
    assert select([made], 0).standings == ["best", "equivalent", "inconclusive", "worse"]


def test_several_tasks_are_ranked_not_averaged():
    tasks = [task([1, 0.9], 0, table=0), task([1, 0.9], 1, table=1), task([0.3, 0.95], 2, table=2)]
    selection = select(tasks, 0)
    assert selection.order.tolist() == [0, 1]
    assert selection.average_ranks == pytest.approx([4 / 3, 5 / 3])
    assert [each.beats_chance for each in selection.per_task][:2] == [True, True]


@given(st.integers(3, 15), st.integers(0, 100))
def test_the_interval_holds_the_estimate_even_for_a_rare_class(n_positive, seed):
    made = task([0.8] * 5, seed, truth=(np.arange(30) < n_positive).astype(int))
    estimate = select([made], seed, draws=200).overall
    assert -1 <= estimate.low <= estimate.mcc <= estimate.high <= 1
    assert estimate.mcc <= made.metrics()["mcc"].max() + 1e-9


@pytest.mark.parametrize(("found", "beats_chance"), [(6, True), (2, False)])
def test_finding_most_of_a_rare_class_is_not_luck(found, beats_chance):
    truth = (np.arange(80) < 8).astype(int)
    predictions = np.zeros((70, 2, 80), np.int8)
    predictions[0, :, :found] = 1
    estimate = select([OutOfFold(truth, predictions, np.arange(80))], 0).overall
    assert (estimate.low, estimate.beats_chance) == (0, beats_chance)
