import numpy as np
import pytest


@pytest.fixture(scope="session")
def error_up_to_sign():
    """Gives the largest difference over the largest entry, with one sign per column for all the matrices."""

    def error(found, expected):
        signs = np.sign(np.einsum("ij,ij->j", found[0], expected[0]))
        return max(
            np.abs(f * signs - e).max() / np.abs(e).max() for f, e in zip(found, expected, strict=True)
        )

    return error


@pytest.fixture(scope="session")
def disturbed():
    """Gives a matrix with every entry moved by a relative 1e-13."""
    return lambda X: X * (1 + 1e-13 * np.random.default_rng(0).uniform(-1, 1, X.shape))


@pytest.fixture(scope="session")
def three_classes(real_fold):
    """Gives X_train, y_train and X_test of SRBCT's first columns, with its larger class cut in two."""

    def make(columns):
        X, y, X_test, _ = real_fold("SRBCT_1", columns)
        return X, np.where(y == 1, 2, X[:, 0] > np.median(X[y == 0, 0])), X_test

    return make
