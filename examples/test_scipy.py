from functools import partial

import numpy as np
import pytest
from scipy import stats
from scipy.cluster import hierarchy

from widebench.parity import assert_function_parity, find_counterexample

x = np.array([0.13, -0.21, 0.64, 0.1, -0.54, 0.36, 1.3, 0.95, -0.7])
y = np.array([1.27, 0.62, 0.04, 2.33, 0.22, 1.25, 0.73, 0.54, -0.32, 1.41])
X = np.random.default_rng(0).normal(size=(9, 2)).round(2)
table = np.array([[8, 2], [1, 5]])


@pytest.mark.pair("stats.rankdata", "rank", mend='`nan_policy="omit"`, and `na.last = "keep"` in R')
def test_rank():
    found = find_counterexample(stats.rankdata, "rank", x, skip="one row")
    port, keep = partial(stats.rankdata, nan_policy="omit"), {"na.last": "keep"}
    assert_function_parity(port, "rank", *found.arguments, r_arguments=keep)
    assert find_counterexample(port, "rank", x, r_arguments=keep) is None


@pytest.mark.pair(
    "stats.mannwhitneyu", "wilcox.test", mend='`method="exact"`, for samples under 50 without ties'
)
def test_wilcox_test():
    r = "function(x, y) wilcox.test(x, y)$p.value"
    found = find_counterexample(lambda x, y: stats.mannwhitneyu(x, y).pvalue, r, x, y)
    exact = partial(stats.mannwhitneyu, method="exact", nan_policy="omit")
    assert_function_parity(lambda x, y: exact(x, y).pvalue, r, *found.arguments)
    assert (
        find_counterexample(lambda x, y: exact(x, y).pvalue, r, x, y, skip="ties, zeros and negatives")
        is None
    )


@pytest.mark.pair("stats.ttest_ind", "t.test", mend='`equal_var=False, nan_policy="omit"`')
def test_t_test():
    r = "function(x, y) t.test(x, y)$p.value"
    found = find_counterexample(lambda x, y: stats.ttest_ind(x, y).pvalue, r, x, y)
    welch = partial(stats.ttest_ind, equal_var=False, nan_policy="omit")
    assert_function_parity(lambda x, y: welch(x, y).pvalue, r, *found.arguments)
    assert find_counterexample(lambda x, y: welch(x, y).pvalue, r, x, y) is None


@pytest.mark.pair("stats.kruskal", "kruskal.test", mend='`nan_policy="omit"`')
def test_kruskal_test():
    r = "function(x, y) with(kruskal.test(list(x, y)), list(statistic = statistic, p.value = p.value))"
    found = find_counterexample(stats.kruskal, r, x, y)
    assert_function_parity(partial(stats.kruskal, nan_policy="omit"), r, *found.arguments)
    assert find_counterexample(partial(stats.kruskal, nan_policy="omit"), r, x, y) is None


@pytest.mark.pair("stats.fisher_exact, p-value", "fisher.test")
def test_fisher_test():
    r = "function(table) fisher.test(table)$p.value"
    # SciPy simulates the p-value of a table larger than 2 × 2.
    assert find_counterexample(lambda t: stats.fisher_exact(t).pvalue, r, table, skip="repeated rows") is None


@pytest.mark.pair("stats.fisher_exact, odds ratio", "fisher.test", mend="`stats.contingency.odds_ratio`")
def test_fisher_test_estimate():
    r = "function(table) unname(fisher.test(table)$estimate)"
    found = find_counterexample(lambda t: stats.fisher_exact(t).statistic, r, table)
    conditional, loose = stats.contingency.odds_ratio, 1e-3  # R stops its search for the root early.
    assert_function_parity(lambda t: conditional(t).statistic, r, *found.arguments, tolerance=loose)
    assert find_counterexample(lambda t: conditional(t).statistic, r, table, tolerance=loose) is None


@pytest.mark.pair("stats.chi2_contingency", "chisq.test")
def test_chisq_test():
    r = "function(table) chisq.test(table)$p.value"
    assert find_counterexample(lambda t: stats.chi2_contingency(t).pvalue, r, table) is None


@pytest.mark.pair("stats.median_abs_deviation", "mad", mend="`scale=1 / 1.4826`")
def test_mad():
    found = find_counterexample(stats.median_abs_deviation, "mad", x)
    scaled = partial(stats.median_abs_deviation, scale=1 / 1.4826)
    assert_function_parity(scaled, "mad", *found.arguments)
    assert find_counterexample(scaled, "mad", x) is None


@pytest.mark.pair("stats.quantile", "quantile")
def test_quantile():
    port, shares = partial(stats.quantile, p=[0.1, 0.5, 0.75]), {"probs": [0.1, 0.5, 0.75]}
    assert find_counterexample(port, "quantile", x, r_arguments=shares) is None


@pytest.mark.pair(
    'hierarchy.linkage(X, "ward"), cut_tree', 'hclust(d, "ward.D"), cutree', mend='`"ward.D2"` in R'
)
def test_hclust():
    def port(X):
        return hierarchy.cut_tree(hierarchy.linkage(X, "ward"), 2)

    r, options = "function(X, method) cutree(hclust(dist(X), method), 2)", {"rule": "equal up to relabelling"}
    found = find_counterexample(
        port, r, X, r_arguments={"method": "ward.D"}, skip="missing values, ties", **options
    )
    assert_function_parity(port, r, *found.arguments, r_arguments={"method": "ward.D2"}, **options)
    assert not find_counterexample(
        port, r, X, r_arguments={"method": "ward.D2"}, skip="missing values", **options
    )
