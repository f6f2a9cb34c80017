"""What holds for every reducer."""

import tracemalloc
import warnings

import numpy as np
import pytest
from sklearn.base import clone

from widebench import reduction
from widebench.errors import FewerColumnsWarning, InputError, NoiseWarning
from widebench.reduction import LEA, LFDA, LLE, LSLS, MMC, PCA, PFLPP, SAVE, SLPE, SNE, clear_memo
from widebench.reduction.base import Reducer

MEMBERS = [getattr(reduction, name) for name in reduction.__all__]
METHODS = [member for member in MEMBERS if isinstance(member, type) and issubclass(member, Reducer)]
PENCILS = [PFLPP, LFDA, SLPE, LEA]

every_method = pytest.mark.parametrize("method", METHODS)
both_variants = pytest.mark.parametrize("variant", ["textbook", "rdimtools"])
pytestmark = pytest.mark.filterwarnings("ignore::widebench.errors.NoiseWarning")


def seeded(method, width=None, variant="textbook"):
    model = method(width, variant)
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


@pytest.mark.parametrize("width", [2, None])
@pytest.mark.parametrize("case", ["two classes", "three classes", "duplicated rows"])
@every_method
def test_textbook_is_stable_under_a_tiny_disturbance(
    real_fold, three_classes, disturbed, method, case, width
):
    X, y, X_test = three_classes(400) if case == "three classes" else real_fold("Colon")[:3]
    repeated = np.flatnonzero(y)[[0, 0, 1, 2, 3, 5] if case == "duplicated rows" else []]
    rows = np.r_[: len(X), repeated]
    first, second = (seeded(method, width).fit(each[rows], y[rows]) for each in (X, disturbed(X)))
    assert first.determined_.all()
    for found, expected in (
        (second.embedding_, first.embedding_),
        (second.transform(X_test), first.transform(X_test)),
    ):
        assert np.abs(found - expected).max() <= 1e-8 * np.abs(expected).max()


@both_variants
@every_method
def test_memory_is_far_below_that_of_a_p_by_p_matrix(real_fold, method, variant):
    X, y, X_test, _ = real_fold("Lung_1", 8000)
    X, y, X_test = X[::5], y[::5], X_test[::5]
    seeded(method, variant=variant).fit(X[:, :50], y)  # compiling allocates too
    clear_memo()
    tracemalloc.start()
    try:
        seeded(method, variant=variant).fit(X, y).transform(X_test)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < X.itemsize * X.shape[1] ** 2 / 10


@both_variants
@every_method
def test_a_fit_depends_on_neither_earlier_fits_nor_the_names_of_classes(three_classes, method, variant):
    X, y, X_test = three_classes(200)
    clear_memo()
    expected = seeded(method, 3, variant).fit(X, y).transform(X_test)
    clear_memo()
    PCA(variant="rdimtools").fit(X)
    LLE().fit(X).transform(X_test)
    assert np.array_equal(
        seeded(method, 3, variant).fit(X, np.array(["a", "b", "c"])[y]).transform(X_test), expected
    )


def test_editing_the_array_after_a_fit_changes_the_next_fit_alone(real_fold):
    X, _, X_test, _ = real_fold("Colon", 50)
    model = LLE(3).fit(X)
    before = model.transform(X_test)
    X[0] *= 3
    assert not np.allclose(clone(model).fit(X).transform(X_test), before)
    assert np.array_equal(model.transform(X_test), before)


@every_method
def test_exactly_the_five_noise_methods_warn_on_wide_data(real_fold, method):
    X, y, _, _ = real_fold("Colon", 200)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        seeded(method).fit(X, y)
        if method not in (*PENCILS, LSLS):
            assert seeded(method, variant="rdimtools").fit(X, y).determined_.any()
            return
    with pytest.warns(NoiseWarning, match="variant='textbook'"):
        assert not method(variant="rdimtools").fit(X, y).determined_.any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", PENCILS)
def test_a_pencil_method_does_not_warn_on_tall_data(real_fold, method):
    assert method(3, "rdimtools").fit(*real_fold("Colon", 8)[:2]).determined_.any()


def test_floored_sne_ignores_wide_data(real_fold):
    X = real_fold("SRBCT_1")[0]
    noise = np.random.default_rng(0).normal(size=X.shape)
    found, from_noise = (SNE(None, "rdimtools", random_state=1).fit_transform(rows) for rows in (X, noise))
    assert found.std() > 1
    assert np.array_equal(found, from_noise)


def test_the_papers_mmc_is_the_discriminant_then_null_columns(real_fold):
    X, y, X_test, _ = real_fold("Colon")
    padded, default = MMC(len(X)).fit(X, y), MMC().fit(X, y)
    assert padded.determined_.tolist() == [True] + [False] * (len(X) - 1)
    assert padded.transform(X_test)[:, :1] == pytest.approx(default.transform(X_test))
    assert np.abs(padded.embedding_[:, 1:]).max() < 1e-12
    assert padded.components_ @ padded.components_.T == pytest.approx(np.eye(len(X)), abs=1e-12)


@both_variants
@every_method
@pytest.mark.filterwarnings("ignore::widebench.errors.FewerColumnsWarning")
def test_a_constant_column_and_an_excessive_width_are_harmless(real_fold, method, variant):
    X, y, X_test, _ = real_fold("Colon", 60)
    X[:, 5] = 3
    model = seeded(method, 200, variant).fit(X, y)
    reduced = model.transform(X_test)
    assert reduced.shape == (len(X_test), len(model.get_feature_names_out()))
    assert np.isfinite(reduced).all() and np.isfinite(model.embedding_).all()


@every_method
def test_bad_input_is_named(real_fold, method):
    X, y, _, _ = real_fold("Colon", 20)
    for width in (0, -1, 2.5, True, "3"):
        with pytest.raises(InputError, match="n_components must be a positive integer"):
            method(width).fit(X, y)
    with pytest.raises(InputError, match=r"variant must be one of.*'R'"):
        method(variant="R").fit(X, y)
    with pytest.raises(InputError, match="all are the same"):
        method().fit(np.ones_like(X), y)
    with pytest.raises(InputError, match="1 sample"):
        method().fit(X[:1], y[:1])
    with pytest.raises(InputError, match="19 features"):
        method().fit(X, y).transform(X[:, 1:])


@pytest.mark.parametrize("method", [method for method in METHODS if method._supervised])
def test_bad_classes_are_named(real_fold, method):
    X = real_fold("Colon", 20)[0]
    for y, message in ((None, "requires y"), (np.zeros(len(X)), "one class"), (X[:, 0], "continuous")):
        with pytest.raises(InputError, match=message):
            method().fit(X, y)


@pytest.mark.parametrize("method", [MMC, SAVE])
def test_a_class_of_one_row_is_named(real_fold, method):
    X = real_fold("Colon", 20)[0]
    with pytest.raises(InputError, match="needs 2 rows of each class"):
        method().fit(X, np.arange(len(X)) == 0)


def test_fewer_columns_than_asked_for_come_with_a_warning(recwarn):
    X = np.random.default_rng(0).normal(size=(20, 2))
    assert PCA(2).fit_transform(X).shape == (20, 2)
    assert not recwarn
    with pytest.warns(FewerColumnsWarning, match="1 of the 2 columns"):
        assert PCA(2, "rdimtools").fit_transform(X).shape == (20, 1)
