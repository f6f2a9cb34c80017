"""The rules in which R's classifiers differ from their scikit-learn namesakes. None needs R."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.svm import SVC

from widebench.classification import C45, GaussianSVM, NaiveBayes, NearestNeighbor, RandomForest
from widebench.compat.tie_order import sort_columns
from widebench.errors import InputError


@pytest.mark.parametrize("offset", [0, 1e8])
def test_the_nearest_row_is_found_however_far_the_data_lie_from_zero(offset):
    X, X_test = np.random.default_rng(0).normal(size=(2, 300, 8)) + offset
    y = np.arange(300) % 7
    assert np.array_equal(NearestNeighbor().fit(X, y).predict(X_test), y[cdist(X_test, X).argmin(axis=1)])


def test_a_near_tie_votes_only_after_an_exact_tie():
    alone = NearestNeighbor().fit([[1.0], [-1.00001]], [0, 1])
    assert alone.predict_proba([[0.0]]).tolist() == [[1, 0]]
    duplicated = NearestNeighbor().fit([[-1.00001], [-1.00001], [1.0]], [1, 1, 0])
    assert duplicated.predict_proba([[0.0]]).tolist() == [[0.5, 0.5]]


def test_a_tied_vote_is_drawn_from_the_seed():
    def predictions(seed):
        return NearestNeighbor(random_state=seed).fit([[-1.0], [1.0]], [0, 1]).predict(np.zeros((200, 1)))

    assert 70 < predictions(1).sum() < 130
    assert np.array_equal(predictions(1), predictions(1))
    assert not np.array_equal(predictions(1), predictions(2))


def test_the_svm_is_libsvm_on_standardised_columns(real_fold):
    X, y, X_test, _ = real_fold("Colon", 30)
    y = y ^ y[0]
    expected = SVC(C=1e9, gamma=1e-7).fit(X, y).decision_function(X_test)
    stretch = np.arange(1.0, 31)
    values = GaussianSVM().fit(X * stretch + 5, y).decision_function(X_test * stretch + 5)
    assert values == pytest.approx(expected, abs=1e-5)


def test_one_constant_column_turns_the_svm_scaling_off():
    model = GaussianSVM().fit([[0.1, 0.0], [0.1, 10.0], [0.1, 50.0]], [0, 0, 1])
    assert model.scale_.tolist() == [1, 1] and model.center_.tolist() == [0, 0]


def test_naive_bayes_replaces_a_zero_deviation_and_a_vanished_density():
    model = NaiveBayes().fit([[0.1], [0.1], [0.1], [2.0], [4.0]], [0, 0, 0, 1, 1])
    assert model.deviation_[:, 0].tolist() == [0.001, np.sqrt(2)]
    weights = np.array([0.6 * 0.001, 0.4 * norm.pdf(9, 3, np.sqrt(2))])
    assert model.predict_proba([[9.0]])[0] == pytest.approx(weights / weights.sum())


def test_naive_bayes_names_a_class_of_one_row():
    with pytest.raises(InputError, match="class rare has 1 sample"):
        NaiveBayes().fit([[0.0], [1.0], [2.0]], ["common", "common", "rare"])


def test_c45_cannot_separate_values_within_a_hundred_thousandth():
    X, y = np.arange(8.0)[:, None], np.arange(8) // 4
    assert len(C45().fit(X * 2e-5, y).feature_) == 3
    assert len(C45().fit(X * 5e-6, y).feature_) == 1


def test_c45_fits_the_signal_and_not_two_wrong_labels():
    X, y = np.arange(40.0)[:, None], np.arange(40) // 20
    y[[7, 31]] ^= 1
    assert C45().fit(X, y).counts_.tolist() == [[20, 20], [19, 1], [1, 19]]


def test_the_forest_depends_on_its_seed_and_not_on_earlier_predictions(real_fold):
    X, y, X_test, _ = real_fold("Colon", 50)
    first, again, other = (RandomForest(n_estimators=2, random_state=seed).fit(X, y) for seed in (1, 1, 2))
    first.predict(X_test)
    assert np.array_equal(first.predict(X_test), again.predict(X_test))
    assert first.feature_.tolist() != other.feature_.tolist()


def test_the_forest_refuses_data_on_which_r_never_ends():
    with pytest.raises(InputError, match="every column is constant"):
        RandomForest().fit(np.ones((6, 3)), [0, 1] * 3)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=200))
def test_the_quicksort_sorts(numbers):
    (values,), (order,) = sort_columns(np.array([numbers], dtype=float))
    assert sorted(order) == list(range(len(numbers)))
    assert np.take(numbers, order).tolist() == values.tolist() == sorted(numbers)
