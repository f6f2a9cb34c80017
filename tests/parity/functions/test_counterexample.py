"""find_counterexample finds what real data bring, shrinks it, and leaves a right port alone."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from widebench import r
from widebench.errors import InputError
from widebench.parity import check_function, find_counterexample
from widebench.parity.functions.as_code import as_python, as_r
from widebench.r.from_python import from_python

pytestmark = pytest.mark.r

X = np.random.default_rng(0).normal(size=(12, 3))
V = X[:, 0].copy()
COMPLETE = "function(x) { stopifnot(!anyNA(x)); %s }"


def scaled(x):
    spread = x.std(axis=0, ddof=1)
    return (x - x.mean(axis=0)) / np.where(spread == 0, 1, spread)


@pytest.mark.parametrize(
    ("port", "source", "example", "found_with", "shape"),
    [
        (lambda x: x.argsort().argsort() + 1, COMPLETE % "rank(x)", V, "ties", (2,)),
        (scaled, COMPLETE % "stopifnot(nrow(x) > 1); scale(x)", X, "a constant column", (2, 1)),
        (np.nansum, "sum", V, "missing values", (1,)),
        (lambda x: len(x), "function(x) nrow(unique(x))", X, "ties", (2, 1)),
        (lambda x: x.var(ddof=min(1, len(x) - 1)), COMPLETE % "var(x)", V, "one row", (1,)),
        (
            lambda x: (x**2).mean() - x.mean() ** 2,
            "function(x) mean((x - mean(x))^2)",
            V,
            "extreme scales",
            (2,),
        ),
        (np.std, "sd", V, "the example itself", (2,)),
    ],
)
def test_a_fault_is_found_and_shrunk(port, source, example, found_with, shape):
    check = find_counterexample(port, source, example)
    assert (f"Found with {found_with}" in check.note, check.arguments[0].shape) == (True, shape), check.note
    assert check.verdict == check_function(port, source, *check.arguments).verdict == "fail"


@pytest.mark.parametrize(
    ("port", "source", "example"),
    [
        (np.cumsum, "cumsum", (V,)),
        (lambda x: x - x.mean(axis=0), "function(x) sweep(x, 2, colMeans(x))", (X,)),
        (lambda x, y: x.T @ y, "crossprod", (X, V)),
        (stats.rankdata, COMPLETE % "rank(x)", ([3, 1, 2, 5],)),
    ],
)
def test_a_right_port_has_none(port, source, example):
    assert find_counterexample(port, source, *example) is None


def test_a_constant_and_a_random_port_have_one():
    assert find_counterexample(lambda x: V.sum(), "sum", V).verdict == "fail"
    assert find_counterexample(lambda x: np.random.default_rng().normal(), "sum", V).verdict == "fail"


def test_the_code_for_both_languages_gives_both_outputs():
    def port(table):
        return table.groupby("g")["x"].mean()

    table = pd.DataFrame({"g": list("abab"), "x": V[:4], "unused": range(4)})
    check = find_counterexample(port, "function(d) tapply(d$x, d$g, mean)", table)
    _, python, in_r = check.note.split("\n")
    assert check.arguments[0].shape[1] == 2
    assert eval(python.removeprefix("Python: "), {"port": port, "np": np, "pd": pd}).equals(check.port_output)
    assert r.evaluate(f"function() {{ {in_r.removeprefix('R: ')} }}", whole=True).equals(check.r_output)


@pytest.mark.parametrize(
    "value",
    [
        X[:2] * 1e-300,
        np.array([1, -2], np.int8),
        [True, None],
        ('é"\\\n', {"a b": None, "c": 1j}),
        pd.Series([np.inf, np.nan], ["a", "b"]),
        pd.DataFrame({"f": pd.Categorical([None, "b"]), "n": pd.array([1, None]), "s": ["u", None]}),
        pd.DataFrame({"t": pd.to_datetime(["2020-01-01", None])}, ["a", "b"]),
    ],
)
def test_printed_values_are_the_values(value):
    assert from_python(eval(as_python(value), {"np": np, "pd": pd})).digest() == from_python(value).digest()
    assert r.evaluate(f"function(x) identical(x, {as_r(from_python(value))})", value)


def test_it_is_seeded_and_bounded():
    seen = []

    def port(x):
        seen.append(str(x))
        return np.cumsum(x)

    def inputs(**options):
        seen.clear()
        assert find_counterexample(port, "cumsum", V, max_calls=5, **options) is None
        return list(seen)

    assert inputs(seed=1) == inputs(seed=1) != inputs(seed=2)
    assert len(inputs()) == 1 + 5


def test_a_kind_can_be_skipped():
    assert find_counterexample(np.nansum, "sum", V, skip="missing values") is None


def test_a_skipped_kind_does_not_come_in_by_another_way():
    def port(x):
        return x.argsort().argsort() + 1

    assert find_counterexample(port, COMPLETE % "rank(x)", V, skip="ties") is None
    assert len(find_counterexample(np.nansum, "sum", V, skip="one row").arguments[0]) == 2


def test_shrinking_gives_plain_numbers_and_makes_no_new_ties():
    assert sorted(find_counterexample(np.sum, "max", V).arguments[0]) == [1, 2]
    assert sorted(find_counterexample(np.sum, "max", np.array([70, 300, 12])).arguments[0]) == [1, 2]


def test_an_input_that_only_the_port_refuses():
    check = find_counterexample(lambda x: np.asarray_chkfinite(x) + 1, "function(x) x + 1", V)
    assert isinstance(check.port_output, ValueError)


@pytest.mark.parametrize(
    ("source", "example", "message"),
    [("function(x) stop()", V, "cannot be used"), ("toupper", "A", "Nothing could be tried")],
)
def test_a_search_that_tried_nothing_is_no_success(source, example, message):
    with pytest.raises(InputError, match=message):
        find_counterexample(lambda x: x, source, example)
