import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from widebench.errors import InputError
from widebench.methods import Setup, build
from widebench.resampling import SMOTE, RandomOverSampler, RandomUnderSampler

class_sizes = st.lists(st.integers(6, 30), min_size=2, max_size=4)


def table(sizes):
    random = np.random.default_rng(sizes)
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return random.normal(size=(len(y), 3)) + 100 * y[:, None], y


@given(class_sizes, st.sampled_from([RandomOverSampler, SMOTE]))
def test_oversampling_appends_rows_inside_their_class_until_all_are_equal(sizes, sampler):
    X, y = table(sizes)
    X_new, y_new = sampler(random_state=0).fit_resample(X, y)
    assert np.array_equal(X_new[: len(X)], X) and np.array_equal(y_new[: len(y)], y)
    assert set(np.bincount(y_new)) == {max(sizes)}
    for label in range(len(sizes)):
        assert np.array_equal(np.ptp(X_new[y_new == label], axis=0), np.ptp(X[y == label], axis=0))


@given(class_sizes)
def test_undersampling_keeps_distinct_rows_in_their_order(sizes):
    X, y = table(sizes)
    sampler = RandomUnderSampler(random_state=0)
    X_new, y_new = sampler.fit_resample(X, y)
    assert (np.diff(sampler.sample_indices_) > 0).all()
    assert np.array_equal(X_new, X[sampler.sample_indices_])
    assert set(np.bincount(y_new)) == {min(sizes)}


def test_smote_ignores_the_units_of_a_column():
    X, y = table([30, 12])
    units = np.array([1, 1024, 1 / 1024])
    made = SMOTE(random_state=0).fit_resample(X, y)[0]
    assert np.array_equal(SMOTE(random_state=0).fit_resample(X * units, y)[0], made * units)


def test_smote_names_a_class_that_is_too_small():
    X, y = table([20, 5])
    with pytest.raises(InputError, match=r"Class rare is too small for SMOTE: it has 5 .* at least 6"):
        SMOTE().fit_resample(X, np.array(["common", "rare"])[y])


def test_smote_leaves_small_balanced_classes_alone():
    X, y = table([3, 3])
    assert np.array_equal(SMOTE().fit_resample(X, y)[0], X)


@pytest.mark.r
@pytest.mark.parametrize("id", ["ros", "rus", "smote"])
@pytest.mark.parametrize("kind", ["mild", "severe", "three classes", "constant column", "tied"])
def test_the_rows_equal_live_r(real_fold, id, kind):
    X, y, _, _ = real_fold("Lung_4" if kind == "severe" else "Lung_1", 40)
    if kind == "three classes":
        y = np.where(y == 1, 0, 1 + (X[:, 0] > 0.3))
    elif kind == "constant column":
        X[y == 1, 2] = 1.0
    elif kind == "tied":
        X = np.sign(X[:, :4].round())
    port, original = (
        build(id, engine, Setup(*X.shape, seed=11)).fit_resample(X, y) for engine in ("native", "r")
    )
    assert np.array_equal(port[1], original[1])
    assert np.array_equal(port[0], original[0])
