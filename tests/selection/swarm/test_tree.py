import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from widebench.selection.swarm.tree import SubsetTree

COLUMNS = {
    "continuous": lambda rng, n: rng.normal(size=n),
    "many levels": lambda rng, n: rng.integers(40, size=n),
    "few levels": lambda rng, n: rng.integers(-3, 4, size=n),
    "binary": lambda rng, n: rng.random(n) < 0.3,
    "sparse": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.08),
    "constant": lambda rng, n: np.ones(n),
}
MIXED = list(COLUMNS)


def table(seed, n_rows, kinds, n_classes):
    rng = np.random.default_rng(seed)
    X = np.column_stack([COLUMNS[kind](rng, n_rows) for kind in kinds]).astype(np.float32)
    signal = X / (X.std(axis=0) + 1e-9) @ rng.normal(size=(len(kinds), n_classes))
    return X, (signal + 0.5 * rng.normal(size=signal.shape)).argmax(axis=1)


def has_tied_split(X, y):
    """Whether two splits of these rows are best, by trying them all."""
    one_hot = np.eye(y.max() + 1)[y]
    scores = []
    for column in X.T:
        order = np.argsort(column)
        left = one_hot[order].cumsum(axis=0)[:-1][np.diff(column[order]) > 0]
        sides = (left, one_hot.sum(axis=0) - left)
        scores.extend(sum((side**2).sum(axis=1) / side.sum(axis=1) for side in sides))
    return np.sum(np.array(scores) > max(scores) - 1e-9) > 1


def compare_where_untied(X_train, y_train, X_test, mask):
    """Assert agreement on the test rows whose path meets no tie, and count them."""
    predicted = SubsetTree(X_train, y_train, X_test).predict(mask[None])[0]
    X_train, X_test = X_train[:, mask], X_test[:, mask]
    peer = DecisionTreeClassifier(random_state=0).fit(X_train, y_train)
    members = peer.decision_path(X_train).toarray().T.astype(bool)
    tied = [
        is_split and has_tied_split(X_train[rows], y_train[rows])
        for rows, is_split in zip(members, peer.tree_.feature >= 0, strict=True)
    ]
    untied = peer.decision_path(X_test) @ np.array(tied, int) == 0
    assert np.array_equal(predicted[untied], peer.predict(X_test)[untied])
    return untied.sum()


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize(
    "kinds", [[kind] * 6 for kind in MIXED[:-1]] + [MIXED * 2], ids=[*MIXED[:-1], "mixed"]
)
def test_predicts_as_scikit_learn_wherever_no_split_is_tied(kinds, n_classes):
    X, y = table(0, 1100, kinds, n_classes)
    mask = np.arange(len(kinds)) != 1
    assert compare_where_untied(X[:700], y[:700], X[700:], mask) > 100


def test_predicts_as_scikit_learn_on_wide_real_data(real_fold):
    X_train, y_train, X_test, _ = real_fold("Colon", 200)
    masks = np.random.default_rng(0).random((10, 200)) < 0.1
    X_train, X_test = X_train.astype(np.float32), X_test.astype(np.float32)
    assert sum(compare_where_untied(X_train, y_train, X_test, mask) for mask in masks) > 50


@given(st.integers(0, 999), st.integers(2, 120), st.integers(2, 4), st.sampled_from([0, 5_000, None]))
def test_what_is_remembered_changes_no_prediction(seed, n_rows, n_classes, memo_bytes):
    X, y = table(seed, n_rows + 30, MIXED * 12, n_classes)
    data = X[:n_rows], y[:n_rows], X[n_rows:]
    rng = np.random.default_rng(seed)
    masks = rng.random((40, X.shape[1])) < rng.random((40, 1))
    fresh = [SubsetTree(*data, memo_bytes=0).predict(mask[None])[0] for mask in masks]
    tree = SubsetTree(*data, memo_bytes=memo_bytes)
    assert np.array_equal(tree.predict(masks), fresh)
    assert np.array_equal(tree.predict(masks[::-1]), fresh[::-1])


def test_a_tie_goes_to_the_earliest_column():
    X = np.array([[0.0, 0], [1, 1]])
    tree = SubsetTree(X, np.array([0, 1]), np.array([[0.0, 1]]))
    assert tree.predict(np.array([[True, True], [False, True]])).tolist() == [[0], [1]]


def test_a_value_on_the_threshold_goes_left():
    tree = SubsetTree(np.array([[0.0], [4]]), np.array([0, 1]), np.array([[2], [2.001]]))
    assert tree.predict(np.array([[True]])).tolist() == [[0, 1]]


def test_a_split_that_gains_nothing_is_still_made():
    X, parity = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    assert np.array_equal(SubsetTree(X, parity, X).predict(np.array([[True, True]]))[0], parity)
