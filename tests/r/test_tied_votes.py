import numpy as np
import pytest

from widebench import r
from widebench.classification import RandomForest

IN_ONE_CALL = "function(X, y, new) predict(randomForest::randomForest(X, factor(y), ntree = 4), new) == 1"


@pytest.mark.r
def test_both_engines_break_a_forests_tied_votes_as_one_call_of_r_does():
    random = np.random.default_rng(0)
    X, y, new = random.normal(size=(30, 5)), np.arange(30) % 2, random.normal(size=(200, 5))
    port, engine = RandomForest(4, random_state=1).fit(X, y), r.RClassifier("rf", 1, {"n_estimators": 4})
    assert np.sum(port.predict_proba(new)[:, 0] == 0.5) > 20
    literal = np.asarray(r.evaluate(IN_ONE_CALL, X, y, new, random_state=1), int)
    np.testing.assert_array_equal(port.predict(new), literal)
    np.testing.assert_array_equal(engine.fit(X, y).predict(new), literal)
