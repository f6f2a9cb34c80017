import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

from widebench.compat.smo import one_against_one, solve
from widebench.numerics.lanes import padded


def solved(gram, signs, cost):
    square = np.pad(gram, (0, padded(len(gram)) - len(gram)))
    return solve(square.astype(np.float32), square.diagonal().copy(), signs, cost)


def problem(seed, n, p, repeats=0):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(n, p)), np.r_[0, 1, random.integers(2, size=n - 2)]
    rows = np.r_[np.arange(n), random.integers(n, size=repeats)]
    return (X @ X.T)[np.ix_(rows, rows)], y[rows]


@pytest.mark.parametrize("cost", [0.01, 10.0])
@pytest.mark.parametrize(
    ("n", "p", "repeats"), [(2, 3, 0), (31, 500, 0), (45, 4, 0), (40, 12, 25), (150, 30, 0)]
)
def test_stops_exactly_where_libsvm_stops(n, p, repeats, cost):
    for seed in range(4):
        gram, y = problem(seed, n, p, repeats)
        beta, offset = solved(gram, 1.0 - 2 * y, cost)
        libsvm = SVC(kernel="precomputed", C=cost).fit(gram, y)
        assert np.array_equal(np.flatnonzero(beta), np.sort(libsvm.support_))
        assert -beta[libsvm.support_] == pytest.approx(libsvm.dual_coef_[0], rel=1e-9)
        assert -offset == pytest.approx(libsvm.intercept_[0], rel=1e-9)


@given(st.integers(0, 1000), st.integers(2, 40), st.integers(1, 20), st.sampled_from([0.1, 1.0, 10.0]))
def test_the_solution_is_feasible_and_optimal_within_the_tolerance(seed, n, p, cost):
    gram, y = problem(seed, n, p)
    signs = 1.0 - 2 * y
    beta, offset = solved(gram, signs, cost)
    alpha, margins = signs * beta, signs * (gram @ beta + offset)
    assert abs(beta.sum()) < 1e-9
    assert alpha.min() >= 0 and alpha.max() <= cost
    assert (margins[alpha < cost] > 1 - 2e-3).all() and (margins[alpha > 0] < 1 + 2e-3).all()


def test_pairs_follow_the_order_in_which_classes_appear():
    pairs, signs = one_against_one(np.array([2, 0, 2, 1]))
    assert pairs.tolist() == [[2, 0], [2, 1], [0, 1]]
    assert signs.tolist() == [[1, -1, 1, 0], [1, 0, 1, -1], [0, 1, 0, -1]]
