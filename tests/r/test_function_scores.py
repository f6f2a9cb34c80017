"""A user's R classifier may return probabilities or scores beside its classes."""

import numpy as np
import pytest

import widebench
from widebench.errors import StepError
from widebench.evaluation.prediction import Prediction
from widebench.r.function_steps import RFunctionClassifier

pytestmark = pytest.mark.r
X, y = np.array([[0.1], [0.2], [0.7], [0.9]]), np.array([0, 0, 1, 1])


def predicted(result):
    source = f"function(X, y, X_test) {{ p <- X_test[, 1]; k <- as.integer(p > 0.5); {result} }}"
    return Prediction.of(RFunctionClassifier(source).fit(X, y), X[::-1], 2, with_scores=True)


@pytest.mark.parametrize(
    ("result", "are_probabilities"),
    [
        ("list(classes = k, probabilities = p)", True),
        ("list(classes = factor(k), probabilities = cbind(1 - p, p))", True),
        ("list(classes = k, scores = p)", False),
        ("list(classes = k, scores = cbind(5, 5 + p))", False),
    ],
)
def test_scores_arrive(result, are_probabilities):
    found = predicted(result)
    assert (found.labels.tolist(), found.are_probabilities) == ([1, 1, 0, 0], are_probabilities)
    np.testing.assert_allclose(found.scores[:, 1], X[::-1, 0])


def test_classes_alone_have_none():
    assert predicted("k").scores is None


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("p", "list\\(classes = , probabilities = \\)"),
        ("list(class = k, posterior = p)", "It gave a list of class, posterior"),
        ("list(classes = k, probabilities = 3 * p)", "Else call them scores"),
        ("list(classes = k, scores = p[-1])", "in 4 rows"),
    ],
)
def test_what_cannot_be_read_is_refused(result, message):
    with pytest.raises(StepError, match=message):
        predicted(result)


def test_the_answer_names_its_packages(tmp_path):
    (tmp_path / "near.R").write_text("function(X, y, X_test) class::knn(X, X_test, y)")
    result = widebench.replicate(
        tasks="Colon",
        max_features=20,
        reducers="none",
        classifiers=["knn", tmp_path / "near.R"],
        repeats=1,
        jobs=1,
    )
    versions = widebench.r.r_versions()
    assert f"near ran in R {versions['R']}, class {versions['class']}." in result.answer
