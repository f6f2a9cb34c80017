import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC

from widebench.classification import GaussianSVM, LinearSVM, RidgeBlend
from widebench.classification.calibration import Calibration


def shifted(n_classes, features, shift, seed=0, n=60, p=1000):
    """Training rows and labels, then new ones. Each class after the first has its own raised features."""
    y = np.arange(n + 600) % n_classes
    X = np.random.default_rng(seed).normal(size=(len(y), p))
    for code in range(1, n_classes):
        X[y == code, (code - 1) * features : code * features] += shift
    return X[:n], y[:n], X[n:], y[n:]


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_linear_svm_is_scikit_learn_s(n_classes):
    X, y, new, _ = shifted(n_classes, 10, 1, p=100)
    ours, theirs = LinearSVM().fit(X, y), SVC(kernel="linear", break_ties=True).fit(X, y)
    assert np.mean(ours.predict(new) == theirs.predict(new)) > 0.99
    assert np.median(np.abs(ours.decision_function(new) - theirs.decision_function(new))) < 1e-3


@pytest.mark.parametrize("n_classes", [2, 3])
def test_both_solvers_give_one_gaussian_svm(n_classes):
    X, y, new, _ = shifted(n_classes, 10, 1, p=60)
    port, libsvm = (GaussianSVM(solver=name).fit(X, y[::-1]) for name in ("port", "libsvm"))
    np.testing.assert_allclose(libsvm.dual_coef_, port.dual_coef_, rtol=1e-6)
    assert np.array_equal(port.predict(new), libsvm.predict(new))


@pytest.mark.parametrize(
    ("n_classes", "features", "shift", "gain"), [(2, 3, 2, 0.1), (3, 3, 2.5, 0.1), (2, 1000, 0.18, -0.05)]
)
def test_the_blend_beats_ridge_on_a_sparse_signal_and_keeps_up_on_a_dense_one(
    n_classes, features, shift, gain
):
    X, y, new, truth = shifted(n_classes, features, shift)
    assert RidgeBlend().fit(X, y).score(new, truth) > RidgeClassifier().fit(X, y).score(new, truth) + gain


def test_the_blend_finds_a_rare_class():
    X, y, new, truth = shifted(2, 100, 0.7, n=120)
    kept = (y == 0) | (np.arange(120) < 20)
    assert balanced_accuracy_score(truth, RidgeBlend().fit(X[kept], y[kept]).predict(new)) > 0.8


def test_the_blend_ignores_the_origin_and_the_unit():
    X, y, new, _ = shifted(3, 5, 1)
    expected = RidgeBlend().fit(X, y).decision_function(new)
    moved = RidgeBlend().fit(7 * X + 100, y).decision_function(7 * new + 100)
    np.testing.assert_allclose(moved, expected, atol=1e-3)


def test_calibration_is_logistic_regression_on_many_samples_and_modest_on_few():
    y = (np.arange(4000) % 5 == 0).astype(int)
    margin = 50 * (np.random.default_rng(0).normal(size=4000) + y)
    scores = np.column_stack([-margin, margin])
    expected = LogisticRegression().fit(margin[:, None], y).predict_proba(margin[:, None])
    np.testing.assert_allclose(Calibration.fit(scores, y).probabilities(scores), expected, atol=0.01)
    perfect = np.eye(2)[[0, 0, 0, 1, 1, 1]]
    assert Calibration.fit(perfect, perfect.argmax(axis=1)).probabilities(perfect).max() == pytest.approx(
        0.8, abs=1e-3
    )
