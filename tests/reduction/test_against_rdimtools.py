"""The ``rdimtools`` variant against live R, on training and test rows."""

import numpy as np
import pytest

from widebench import r, reduction
from widebench.errors import InputError
from widebench.resampling import RandomOverSampler

pytestmark = [pytest.mark.r, pytest.mark.filterwarnings("ignore::widebench.r.RWarning")]

TOLERANCE = 1e-8
LINEAR = {
    "pca": "PCA",
    "lpe": "LPE",
    "rndproj": "RandomProjection",
    "fscore": "FisherScore",
    "mmc": "MMC",
    "save": "SAVE",
}
EMBEDDING = {"mds": "MDS", "mmds": "MetricMDS", "lle": "LLE", "npe": "NPE"}
PENCIL = {"pflpp": "PFLPP", "lfda": "LFDA", "slpe": "SLPE", "lea": "LEA"}
PORTS = LINEAR | EMBEDDING | PENCIL | {"sne": "SNE"}


def port(method, width, variant="rdimtools"):
    model = getattr(reduction, PORTS[method])(width, variant)
    return model.set_params(random_state=7) if "random_state" in model.get_params() else model


@pytest.fixture
def compare(error_up_to_sign):
    """Gives the error in the columns that the port calls determined, and their number."""

    def run(method, width, X, y, X_test, full_width=False):
        ours = port(method, width, "paper" if full_width and method == "mmc" else "rdimtools")
        theirs = r.RReducer(method, width, random_state=7, full_width=full_width)
        outputs = [(model.fit_transform(X, y), model.transform(X_test)) for model in (ours, theirs)]
        assert outputs[0][0].shape == outputs[1][0].shape
        kept = ours.determined_
        return error_up_to_sign(*([part[:, kept] for part in output] for output in outputs)), kept.sum()

    return run


@pytest.mark.parametrize("width", [2, 10])
@pytest.mark.parametrize("method", LINEAR | EMBEDDING)
def test_every_column_equals_r(real_fold, compare, method, width):
    X, y, X_test, _ = real_fold("Colon", 150)
    error, n_determined = compare(method, width, X, y, X_test[:10])
    assert n_determined == width
    assert error < TOLERANCE


@pytest.mark.parametrize("method", LINEAR | EMBEDDING)
def test_the_determined_columns_equal_r_at_the_papers_width(real_fold, compare, method):
    X, y, X_test, _ = real_fold("SRBCT_4", 130)
    n, linear = len(X), method in LINEAR
    error, n_determined = compare(method, n if linear else n - 1, X, y, X_test[:10], full_width=linear)
    assert n_determined >= {"mmc": 1, "save": n - round(n / 5), "lpe": n - 4}.get(method, n - 1)
    assert error < TOLERANCE


@pytest.mark.parametrize("method", LINEAR | EMBEDDING)
def test_three_classes_off_the_origin_equal_r(three_classes, compare, method):
    X, y, X_test = three_classes(80)
    error, n_determined = compare(method, 5, X + 0.5, y, X_test[:10] + 0.5)
    assert n_determined == 5
    assert error < TOLERANCE


@pytest.mark.parametrize("method", LINEAR | EMBEDDING)
def test_duplicated_rows_equal_r(real_fold, compare, method):
    X, y, X_test, _ = real_fold("Colon", 100)
    error, n_determined = compare(
        method, 6, *RandomOverSampler(random_state=0).fit_resample(X, y), X_test[:10]
    )
    assert n_determined == 6
    assert error < TOLERANCE


@pytest.mark.parametrize("width", [2, 4])
@pytest.mark.parametrize("task", ["Colon", "SRBCT_1"])
@pytest.mark.parametrize("method", PENCIL)
def test_a_pencil_method_equals_r_on_tall_data(real_fold, compare, method, task, width):
    X, y, X_test, _ = real_fold(task, 8)
    error, n_determined = compare(method, width, X, y, X_test[:10])
    assert n_determined >= 1
    assert error < TOLERANCE


def test_the_port_refuses_the_duplicated_rows_that_break_r(real_fold):
    X = RandomOverSampler(random_state=0).fit_resample(*real_fold("Colon", 60)[:2])[0]
    assert np.isnan(r.RReducer("mmds", len(X) - 1).fit_transform(X)).any()
    with pytest.raises(r.RError, match="singular"):
        r.RReducer("lea", len(X) - 1).fit(X)
    for method in ("mmds", "lea"):
        with pytest.raises(InputError, match="Duplicated rows"):
            port(method, len(X) - 1).fit(X)


def test_mmcs_null_columns_hold_as_much_rounding_as_rs(real_fold):
    X, y, X_test, _ = real_fold("Colon", 400)
    models = port("mmc", len(X), "paper").fit(X, y), r.RReducer("mmc", len(X), full_width=True).fit(X, y)
    found, expected = (
        np.median([model.embedding_.std(axis=0)[1:], model.transform(X_test).std(axis=0)[1:]], axis=1)
        for model in models
    )
    assert np.log10(found) == pytest.approx(np.log10(expected), abs=1)


@pytest.mark.parametrize("width", [2, 5])
def test_sne_follows_r_as_closely_as_r_follows_itself(real_fold, disturbed, width):
    X = real_fold("Colon", 100)[0]
    expected, again = (
        r.RReducer("sne", width, random_state=7).fit_transform(rows) for rows in (X, disturbed(X))
    )
    found = port("sne", width).fit_transform(X)
    own_error = max(np.abs(again - expected).max(), TOLERANCE * np.abs(expected).max())
    assert np.abs(found - expected).max() <= 10 * own_error


def test_r_stops_on_the_sne_that_the_port_floors(real_fold):
    X = 10 * real_fold("SRBCT_1", 100)[0]  # rows as far apart as at full width
    with pytest.raises(r.RError):
        r.RReducer("sne", 2).fit(X)
    assert np.isfinite(port("sne", 2).fit_transform(X)).all()


@pytest.mark.parametrize("width", [2, 3, 4, 12])
def test_the_out_of_sample_estimator_equals_r(real_fold, width):
    X, _, X_test, _ = real_fold("Colon", 80)
    embedding = np.random.default_rng(0).normal(size=(len(X), width))
    found = reduction.OutOfSample("rdimtools").fit(X + 1, embedding).transform(X_test + 1)
    assert found == pytest.approx(r.out_of_sample(X + 1, embedding, X_test + 1), abs=TOLERANCE)
