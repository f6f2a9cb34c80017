import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import matthews_corrcoef

from widebench.evaluation.bootstrap import OutOfFold, select

TRUTH = np.arange(80) % 2


def calls(truth, predictions, units, table=0):
    return OutOfFold(truth, predictions, np.eye(truth.max() + 1)[predictions], units, table)


def task(accuracies, seed=0, truth=TRUTH, table=0):
    """Configurations that are right independently, each with its own probability."""
    right = np.random.default_rng(seed).random((len(accuracies), 1, len(truth))) < np.reshape(
        accuracies, (-1, 1, 1)
    )
    return calls(truth, np.where(right, truth, 1 - truth), np.arange(len(truth)), table)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_weighted_scores_agree_with_scikit_learn(n_classes):
    truth, *predictions = np.random.default_rng(0).integers(0, n_classes, (3, 80))
    made = calls(truth, np.array(predictions)[:, None], np.arange(80))
    weights = np.random.default_rng(0).integers(0, 4, (3, 80)).astype(float)
    expected = [[matthews_corrcoef(truth, p[0], sample_weight=w) for p in made.predictions] for w in weights]
    np.testing.assert_allclose(made.weighted_mcc(weights), expected)


@pytest.mark.parametrize("accuracy", [0.5, 0.75])
def test_the_correction_removes_the_winners_luck(accuracy):
    true_mcc = 2 * accuracy - 1
    tasks = [task([accuracy] * 50, seed) for seed in range(40)]
    estimates = [select([each], 0, draws=300).overall for each in tasks]
    assert np.mean([each.metrics()["mcc"].max() for each in tasks]) > true_mcc + 0.15
    assert np.mean([each.mcc.value for each in estimates]) == pytest.approx(true_mcc, abs=0.04)
    assert np.mean([each.auc.value for each in estimates]) == pytest.approx(accuracy, abs=0.02)
    assert np.mean([each.mcc.low <= true_mcc <= each.mcc.high for each in estimates]) >= 0.9


def test_copies_of_a_sample_add_no_certainty_when_they_are_grouped():
    single = task([0.7] * 10)
    rows = np.repeat(np.arange(80), 4)
    grouped = calls(TRUTH[rows], single.predictions[:, :, rows], rows)
    ungrouped = calls(TRUTH[rows], single.predictions[:, :, rows], np.arange(320))
    alone, together, apart = (select([each], 0).overall.mcc for each in (single, grouped, ungrouped))
    assert together == pytest.approx(alone, abs=0.02)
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
    assert [each.mcc.low > 0 for each in selection.per_task][:2] == [True, True]


@given(st.integers(3, 15), st.integers(0, 100))
def test_the_interval_holds_the_estimate_even_for_a_rare_class(n_positive, seed):
    made = task([0.8] * 5, seed, truth=(np.arange(30) < n_positive).astype(int))
    estimate = select([made], seed, draws=200).overall.mcc
    assert -1 <= estimate.low <= estimate.value <= estimate.high <= 1
    assert estimate.value <= made.metrics()["mcc"].max() + 1e-9


@pytest.mark.parametrize(("errors", "chosen"), [(7, 1), (4, 0)])
def test_the_favourite_loses_only_to_a_lead_of_a_standard_error(errors, chosen):
    made = task([1, 1])
    made.predictions[0, 0, :errors] ^= 1
    made.predictions[1, 0, :8] ^= 1  # an MCC of 0.8, whose standard error is 0.067
    assert select([made], 0, draws=100).order[0] == 0
    assert select([made], 0, draws=100, favourite=1).order[0] == chosen
