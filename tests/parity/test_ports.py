import numpy as np
import pytest
from imblearn.over_sampling import RandomOverSampler
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from widebench import resampling
from widebench.classification import RandomForest
from widebench.errors import InputError
from widebench.parity import RFunction, Rule, assert_parity, check_port
from widebench.reduction import LSLS, RandomProjection

pytestmark = pytest.mark.r

PRCOMP = RFunction("""function(X, y, X_test) {
  fit <- prcomp(X, rank. = 3)
  list(train = fit$x, test = predict(fit, X_test))
}""")
SCALE = RFunction("function(X, y, X_test) list(train = X, test = X_test)")
CENTROIDS = RFunction("""function(X, y, X_test) {
  centres <- rowsum(X, y) / as.vector(table(y))
  factor(rownames(centres)[apply(X_test, 1, function(row) which.min(colSums((t(centres) - row)^2)))])
}""")


def test_a_transformer_against_an_r_function_needs_the_right_rule():
    port = PCA(3, svd_solver="full")
    assert_parity(port, PRCOMP, rule=Rule.UP_TO_SIGN)
    assert check_port(port, PRCOMP).verdict == "fail"


def test_n_for_n_minus_1_shows_in_the_error():
    X, y = np.random.default_rng(0).normal(size=(20, 30)), np.arange(20) % 2
    check = check_port(StandardScaler(), SCALE, X, y)
    assert check.error == pytest.approx(np.sqrt(10 / 9) - 1)
    assert check.r_vs_r < 1e-12
    with pytest.raises(AssertionError, match=r"StandardScaler: fail .* error 0\.0541"):
        assert_parity(StandardScaler(), SCALE, X, y)
    assert check_port(StandardScaler(), SCALE, X, y, tolerance=0.06).passed


def test_a_classifier_with_three_named_classes():
    X = np.random.default_rng(0).normal(size=(36, 20))
    y = np.repeat(["b", "c", "a"], 12)
    assert_parity(NearestCentroid(), CENTROIDS, X, y)
    assert not check_port(KNeighborsClassifier(1), CENTROIDS, X, y).passed


def test_a_sampler_gets_the_seed_that_r_gets():
    assert_parity(resampling.RandomOverSampler(), "ROS", folds=1)
    assert check_port(RandomOverSampler(), "ros", folds=1).verdict == "fail"


def test_a_seed_reaches_the_steps_of_a_pipeline():
    assert_parity(make_pipeline(RandomForest()), "rf", folds=1)


def test_the_estimator_sets_the_width():
    assert_parity(RandomProjection(4, "rdimtools"), "rndproj", folds=1)


def test_too_few_folds_for_a_distribution_are_no_pass():
    check = check_port(LSLS(variant="rdimtools"), "lsls", folds=6)
    assert (check.verdict, check.note) == ("not run", "A distribution needs at least 20 folds.")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('function(X, y, X_test) stop("no such luck")', "no such luck"),
        ("function(X, y, X_test) X", "list(train = , test = )"),
        ("function(X, y, X_test) list(train = X * NA, test = X_test)", "NaN"),
    ],
)
def test_an_r_function_that_gives_nothing_is_not_run(source, message):
    check = check_port(StandardScaler(), RFunction(source), folds=1)
    assert check.verdict == "not run"
    assert message in check.note


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("kn",), {}, "Did you mean knn"),
        (("knn", np.eye(8)), {}, "both X and y"),
        (("knn", np.eye(8), [0] * 7 + [1]), {}, "too small"),
        (("knn",), {"rule": "close"}, "Unknown rule"),
    ],
)
def test_bad_arguments(arguments, options, message):
    with pytest.raises(InputError, match=message):
        check_port(KNeighborsClassifier(1), *arguments, **options)
