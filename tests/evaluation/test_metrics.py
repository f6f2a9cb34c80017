import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from widebench.evaluation.metrics import score, score_cells
from widebench.evaluation.ranks import average_ranks, critical_difference, task_means

pairs = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), max_size=40)


@given(pairs)
def test_every_metric_equals_scikit_learn_s(pairs):
    truth, predictions = np.array([(0, 0), (1, 0), *pairs]).T
    recalls = metrics.recall_score(truth, predictions, average=None)
    assert score(truth, predictions) == pytest.approx(
        {
            "auc": metrics.roc_auc_score(truth, predictions),
            "f1": metrics.f1_score(truth, predictions),
            "gmean": np.sqrt(recalls.prod()),
            "mcc": metrics.matthews_corrcoef(truth, predictions),
            "kappa": metrics.cohen_kappa_score(truth, predictions),
        }
    )


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=40))
def test_so_does_every_metric_of_four_classes(pairs):
    truth, predictions = np.array([(0, 0), (1, 0), (2, 2), (3, 3), *pairs]).T
    assert score(truth, predictions) == pytest.approx(
        {
            "auc": metrics.balanced_accuracy_score(truth, predictions),
            "f1": metrics.f1_score(truth, predictions, average="macro"),
            "gmean": metrics.recall_score(truth, predictions, average=None).prod() ** (1 / 4),
            "mcc": metrics.matthews_corrcoef(truth, predictions),
            "kappa": metrics.cohen_kappa_score(truth, predictions),
        }
    )


def test_the_critical_difference_is_demsar_s():
    assert critical_difference(n_methods=4, n_tasks=14) == pytest.approx(1.25, abs=0.005)


def test_a_failed_cell_has_no_score():
    cells = pd.DataFrame({"truth": [[0, 1]] * 2, "predictions": [[0, 1], None]})
    np.testing.assert_array_equal(score_cells(cells)["mcc"], [1, np.nan])


def test_a_failed_fold_is_not_averaged_away_and_ranks_last():
    scores = pd.DataFrame({"reducer": list("aabb"), "task": "t", "mcc": [0.9, np.nan, 0.1, 0.2]})
    assert average_ranks(task_means(scores, "mcc", ["reducer"])).to_dict() == {"a": 2, "b": 1}


def test_ties_share_their_rank_whatever_the_order_of_a_sum():
    means = pd.DataFrame({"one": [0.1 + 0.2, 0.3, 0.9], "two": [0.5, 0.4, 0.3]})
    assert list(average_ranks(means)) == [1.75, 2.25, 2]
