"""Each classifier beside live R: its predictions on many kinds of fold, then the model behind them."""

import re

import numpy as np
import pytest

from widebench import r
from widebench.classification import C45, GaussianSVM, NaiveBayes, NearestNeighbor, RandomForest
from widebench.methods import Setup, build, ported

pytestmark = [pytest.mark.r, pytest.mark.filterwarnings("ignore::widebench.r.RWarning")]

KINDS = ["wide", "narrow", "three classes", "duplicated", "tied", "noisy", "constant column", "outliers"]


@pytest.fixture(params=KINDS)
def fold(request, real_fold):
    kind, random = request.param, np.random.default_rng(0)
    X, y, X_test, _ = real_fold("Lung_1" if kind in ("tied", "noisy") else "SRBCT_1", 300)
    if kind != "wide":
        X, X_test = X[:, :12].copy(), X_test[:, :12]
    if kind == "three classes":
        y = np.where(y == 1, 2, X[:, 0] + X[:, 5] > 0)
    elif kind == "duplicated":
        rows = random.permutation(np.r_[np.arange(len(y)), random.integers(len(y), size=30)])
        X, y = X[rows], y[rows]
    elif kind == "tied":
        # In a class of 28 or 56 of 101 rows the forest's class weight is not exactly 1.
        X, X_test = X[:101, :6].round(), X_test[:, :6].round()
        y = np.digitize(X[:, :3].sum(axis=1).argsort(kind="stable").argsort(), [28, 84])
    elif kind == "noisy":
        y = random.integers(3, size=len(y))
    elif kind == "constant column":
        X[:, 3], X[y == 1, 4] = 0.1, 0.3
    elif kind == "outliers":
        X_test = X_test * np.linspace(1, 60, len(X_test))[:, None]
    return X, y, X_test


@pytest.mark.parametrize("id", ported("classifier"))
def test_no_prediction_differs(id, fold):
    X, y, X_test = fold
    port, original = (build(id, engine, Setup(*X.shape, seed=7)).fit(X, y) for engine in ("native", "r"))
    assert port.predict(X_test).tolist() == original.predict(X_test).tolist()


def test_the_forest_is_the_same_tree_for_tree(fold):
    X, y, X_test = fold
    expected = r.evaluate(
        """function(X, y, X_test) {
          model <- randomForest::randomForest(X, factor(y), ntree = 60)
          trees <- lapply(1:60, randomForest::getTree, rfobj = model)
          list(nodes = do.call(rbind, trees), votes = unclass(predict(model, X_test, "prob")))
        }""",
        *fold,
        random_state=3,
    )
    forest = RandomForest(n_estimators=60, random_state=3).fit(X, y)
    _, _, feature, threshold, _, level = expected["nodes"].T
    assert np.array_equal(forest.feature_ + 1, feature)
    assert np.array_equal(forest.threshold_, threshold)
    assert np.array_equal(np.where(forest.feature_ < 0, forest.code_ + 1, 0), level)
    assert forest.predict_proba(X_test) == pytest.approx(expected["votes"])


def test_the_c45_tree_has_the_same_cuts_and_shares(fold):
    X, y, X_test = fold
    expected = r.evaluate(
        """function(X, y, X_test) {
          model <- RWeka::J48(y ~ ., data.frame(X, y = factor(y)))
          list(text = model$classifier$toString(), shares = predict(model, data.frame(X_test), "probability"))
        }""",
        *fold,
    )
    tree = C45().fit(X, y)
    cuts = sorted((int(f) - 1, float(t)) for f, t in re.findall(r"X(\d+) <= (-?[\d.]+)", expected["text"][0]))
    ours = sorted((f, t) for f, t in zip(tree.feature_, tree.threshold_, strict=True) if f >= 0)
    assert np.array(ours) == pytest.approx(np.array(cuts), abs=1e-6)  # Weka prints six decimals
    assert tree.predict_proba(X_test) == pytest.approx(expected["shares"])


def test_naive_bayes_gives_the_same_probabilities(fold):
    X, y, X_test = fold
    expected = r.evaluate(
        """function(X, y, X_test)
          predict(naivebayes::naive_bayes(data.frame(X), factor(y)), data.frame(X_test), type = "prob")""",
        *fold,
    )
    assert NaiveBayes().fit(X, y).predict_proba(X_test) == pytest.approx(expected, abs=1e-9)


def test_the_nearest_neighbours_cast_the_same_votes(fold):
    X, y, X_test = fold
    expected = r.evaluate('function(X, y, Z) attr(class::knn(X, Z, factor(y), prob = TRUE), "prob")', *fold)
    assert NearestNeighbor().fit(X, y).predict_proba(X_test).max(axis=1) == pytest.approx(expected)


@pytest.mark.parametrize(("columns", "cost", "gamma"), [(5, 1e9, 1e-7), (2000, 1e9, 1e-7), (30, 1.0, 0.03)])
@pytest.mark.parametrize("swapped", [False, True])
def test_the_svm_gives_the_same_decision_values(real_fold, columns, cost, gamma, swapped):
    X, y, X_test, _ = real_fold("Colon", columns)
    y = y ^ swapped
    for_first_row = r.evaluate(
        """function(X, y, X_test, cost, gamma) {
          model <- e1071::svm(X, factor(y), cost = cost, gamma = gamma)
          c(attr(predict(model, X_test, decision.values = TRUE), "decision.values"))
        }""",
        *(X, y, X_test, cost, gamma),
    )
    values = GaussianSVM(C=cost, gamma=gamma).fit(X, y).decision_function(X_test)
    # Coefficients of 1e9 cancel in these sums, which leaves six decimals.
    assert values == pytest.approx(for_first_row if y[0] else -for_first_row, abs=1e-5)


@pytest.mark.parametrize("id", ["c45", "rf", "nbayes"])
def test_the_probabilities_are_r_s(id, real_fold):
    X, y, X_test, _ = real_fold("Colon", 15)
    y = np.where(np.arange(len(y)) % 4 == 0, 2, y)
    native, in_r = (build(id, engine, Setup(*X.shape, seed=3)).fit(X, y) for engine in ("native", "r"))
    np.testing.assert_allclose(native.predict_proba(X_test), in_r.predict_proba(X_test), atol=1e-9)
