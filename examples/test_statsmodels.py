from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.stats.multitest import multipletests

from widebench.parity import assert_function_parity, find_counterexample

p = np.array([0.01, 0.04, 0.03, 0.2, 0.55])
x = np.arange(12.0)
y = np.array([0.12, 1.08, 0.72, 0.31, -0.95, -0.63, -0.4, 0.88, 1.21, 0.17, -0.38, -1.24])
trial = pd.DataFrame({"dose": x / 4, "change": y, "events": [2, 1, 3, 1, 4, 2, 5, 3, 7, 4, 9, 6]})
# With these the coefficients are not all determined, or lose most of their digits.
ILL_POSED = "a constant column, fewer rows, one row, extreme scales"


@pytest.mark.pair(
    'multipletests(p, method="fdr_bh")', 'p.adjust(p, "BH")', mend="adjust only the values present"
)
def test_p_adjust():
    def adjusted(p):
        return multipletests(p, method="fdr_bh")[1]

    def mended(p):
        present = pd.Series(p).dropna()
        return pd.Series(adjusted(present), present.index).reindex(range(len(p)))

    found = find_counterexample(adjusted, "p.adjust", p, r_arguments={"method": "BH"}, skip="one row")
    assert_function_parity(mended, "p.adjust", *found.arguments, r_arguments={"method": "BH"})
    assert (
        find_counterexample(mended, "p.adjust", p, r_arguments={"method": "BH"}, skip="zeros and negatives")
        is None
    )


@pytest.mark.pair("smf.ols", "lm")
def test_lm():
    def port(table):
        fit = smf.ols("change ~ dose", table).fit()
        return {"coef": fit.params, "se": fit.bse, "r2": fit.rsquared}

    r = """function(d) with(summary(lm(change ~ dose, d)), {
      list(coef = coefficients[, 1], se = coefficients[, 2], r2 = r.squared)
    })"""
    assert find_counterexample(port, r, trial, skip=ILL_POSED) is None


@pytest.mark.pair("smf.glm, Poisson", "glm")
def test_glm():
    def port(table):
        return smf.glm("events ~ dose", table, family=sm.families.Poisson()).fit().params

    r = "function(d) coef(glm(events ~ dose, poisson, d))"
    assert find_counterexample(port, r, trial, tolerance=1e-6, skip=ILL_POSED) is None  # Both iterate.


UNLIKE = "ties, missing values, extreme scales"


def lowess(x, y, **settings):
    return sm.nonparametric.lowess(y, x, **settings)[:, 1]


@pytest.mark.pair("lowess", "lowess", mend="no robustness steps: `it=0`, and `iter = 0` in R")
def test_lowess():
    r, plain = "function(x, y, ...) lowess(x, y, ...)$y", {"r_arguments": {"iter": 0}}
    found = find_counterexample(lowess, r, x, y, tolerance=1e-4, skip="ties, missing values")
    assert_function_parity(partial(lowess, it=0), r, *found.arguments, **plain)
    assert not find_counterexample(partial(lowess, it=0), r, x, y, skip=UNLIKE, **plain)


@pytest.mark.pair("lowess(it=0), on close points", "lowess(iter = 0)", mend="`delta = 0` in R")
def test_lowess_on_close_points():
    r, close = "function(x, y, ...) lowess(x, y, iter = 0, ...)$y", np.r_[x[:5], 4.05, 4.08, x[7:]]
    port, exact = partial(lowess, it=0), {"r_arguments": {"delta": 0}, "tolerance": 1e-4}
    found = find_counterexample(port, r, close, y, tolerance=1e-4)
    assert_function_parity(port, r, *found.arguments, **exact)
    assert not find_counterexample(port, r, close, y, skip=UNLIKE, **exact)


@pytest.mark.pair("tsa.acf", "acf")
def test_acf():
    r = "function(x) drop(acf(x, 2, plot = FALSE)$acf)"
    assert (
        find_counterexample(lambda x: sm.tsa.acf(x, nlags=2), r, y, skip="one row, a constant column") is None
    )
