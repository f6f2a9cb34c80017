from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.manifold import ClassicalMDS
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale

from widebench.parity import assert_function_parity, assert_parity, find_counterexample

classes = np.arange(18) % 3
X = (np.random.default_rng(0).normal(size=(18, 3)) + classes[:, None]).round(2)


@pytest.mark.pair("LinearDiscriminantAnalysis, predict_proba", "MASS::lda, posterior")
def test_lda():
    r = "function(X, y, X_test) predict(MASS::lda(X, y), X_test)$posterior"
    assert_parity(LinearDiscriminantAnalysis(), r, X, classes, output="predict_proba", folds=KFold(3))


@pytest.mark.pair("LinearRegression", "lm.fit")
def test_lm_fit():
    r = "function(X, y, X_test) cbind(1, X_test) %*% coef(lm.fit(cbind(1, X), y))"
    assert_parity(LinearRegression(), r, X[:, :2], X[:, 2])


@pytest.mark.pair('AgglomerativeClustering(linkage="average")', 'hclust(d, "average"), cutree')
def test_average_linkage():
    assert_parity(
        AgglomerativeClustering(3, linkage="average"), 'function(X) cutree(hclust(dist(X), "average"), 3)', X
    )


@pytest.mark.pair("ClassicalMDS", "cmdscale")
def test_cmdscale():
    r, skip = "function(X) cmdscale(dist(X))", "a constant column, fewer rows, missing values, extreme scales"
    assert not find_counterexample(
        ClassicalMDS().fit_transform, r, X[:6], rule="equal up to rotation", skip=skip
    )


@pytest.mark.pair("PCA", "prcomp")
def test_prcomp():
    r = "function(X) prcomp(X)$x"
    assert not find_counterexample(
        PCA().fit_transform, r, X[:6], rule="equal up to sign", skip="extreme scales"
    )


@pytest.mark.pair("preprocessing.scale", "scale", mend='SciPy\'s `zscore(X, ddof=1, nan_policy="omit")`')
def test_scale():
    found = find_counterexample(scale, "scale", X[:6], skip="one row")
    mended = partial(stats.zscore, ddof=1, nan_policy="omit")
    assert_function_parity(mended, "scale", *found.arguments)
    assert find_counterexample(mended, "scale", X[:6], skip="a constant column") is None
