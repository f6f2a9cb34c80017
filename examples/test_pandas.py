from functools import partial

import pandas as pd
import pytest

from widebench.parity import assert_function_parity, find_counterexample

visits = pd.DataFrame({"site": list("abcabcab"), "dose": [0.13, -0.21, 0.64, 0.1, -0.54, 0.36, 1.3, 0.95]})
sizes = pd.DataFrame({"height": [1.6, 1.82, 1.75, 1.58, 1.9], "weight": [61.0, 77.5, 80.2, 55.4, 79.0]})


@pytest.mark.pair("groupby, mean", "aggregate")
def test_aggregate():
    r = "function(d) aggregate(dose ~ site, d, mean)"
    assert find_counterexample(lambda d: d.groupby("site", as_index=False).mean(), r, visits) is None


@pytest.mark.pair("groupby, sum", "tapply", mend="`skipna=False`")
def test_tapply():
    r = "function(d) tapply(d$dose, d$site, sum)"
    found = find_counterexample(lambda d: d.groupby("site")["dose"].sum(), r, visits)
    assert_function_parity(lambda d: d.groupby("site")["dose"].sum(skipna=False), r, *found.arguments)
    assert find_counterexample(lambda d: d.groupby("site")["dose"].sum(skipna=False), r, visits) is None


@pytest.mark.pair("DataFrame.cov", "cov", mend='`use = "pairwise"` in R')
def test_cov():
    found = find_counterexample(pd.DataFrame.cov, "cov", sizes)
    assert_function_parity(pd.DataFrame.cov, "cov", *found.arguments, r_arguments={"use": "pairwise"})
    assert find_counterexample(pd.DataFrame.cov, "cov", sizes, r_arguments={"use": "pairwise"}) is None


@pytest.mark.pair("Series.cumsum", "cumsum", mend="`skipna=False`")
def test_cumsum():
    found = find_counterexample(pd.Series.cumsum, "cumsum", visits["dose"])
    assert_function_parity(partial(pd.Series.cumsum, skipna=False), "cumsum", *found.arguments)
    assert find_counterexample(partial(pd.Series.cumsum, skipna=False), "cumsum", visits["dose"]) is None
