"""The transform at the head of every pipeline: which one a table needs, and its step."""

import warnings

import numpy as np
from scipy.stats import skew

from widebench.data.readers import Table
from widebench.errors import InputError
from widebench.evaluation.fingerprint import fingerprint
from widebench.evaluation.steps import Pipeline, Step
from widebench.methods import NONE, Setup
from widebench.names import choose
from widebench.numerics.arrays import Floats
from widebench.preprocessing.logarithms import Logarithm, LogCountsPerMillion

AUTO, LOG, LOG_CPM = "auto", "log", "logcpm"
WORDS = {NONE: "none", LOG: "log (a base-2 logarithm)", LOG_CPM: "logcpm (log2 counts per million)"}
_FEWEST_COUNTED = 50  # features; the total of fewer is moved by the signal itself
_SPREAD_OF_COUNTS = 3  # between the 99th percentile and the median
_MOST_STEPS = 300  # to the 5th percentile of counts; finer steps are the rounding of a measurement
# Counts with many zeros have many small values too, or a long tail. Spectra with many zeros have neither.
_MANY_ZEROS, _SMALL_COUNT, _LONG_TAIL = 0.25, 5, 15
_SKEWED = 0.25
_SKEW_LEFT = 0.8  # the share of it that a logarithm may leave
_LEAST_VARIATION = 0.15  # deviation over mean; below it, as in logged values, a logarithm is nearly a line
_FEATURES_LOOKED_AT = 2000


def _logarithm(setup: Setup) -> Logarithm:
    return Logarithm()


def _per_million(setup: Setup) -> LogCountsPerMillion:
    return LogCountsPerMillion()


def transform_steps(name: str) -> Pipeline:
    if name == NONE:
        return ()
    make = _logarithm if name == LOG else _per_million
    return (Step(name, "transform", fingerprint(make(Setup(1, 1))), make, "transform"),)


def transformed(name: str, X: Floats) -> Floats:
    """The whole table after the transform, for what looks at no class or is no part of a score."""
    for step in transform_steps(name):
        X = step.make(Setup(*X.shape)).fit_transform(X)
    return X


def choose_transform(table: Table, asked: str | None) -> tuple[str, str]:
    """The transform and a note on it. ``auto`` looks at the values alone, never at the classes."""
    (name,) = choose([AUTO if asked is None else asked], (AUTO, *WORDS), "transform")
    negative = table.X < 0
    if name == AUTO:
        name, reason = suited_transform(table.X)
        return name, f"--transform auto chose {WORDS[name]} for {table.name}, as {reason}."
    if name != NONE and negative.any():
        row, column = np.argwhere(negative)[0]
        raise InputError(
            f"--transform {name}: {table.name} has negative values, such as {table.X[row, column]:g} for "
            f"{table.feature_names[column]!r} in the sample {table.sample_ids[row]!r}. If they are "
            "logarithms already, use --transform none."
        )
    if name == LOG_CPM and table.X.shape[1] < 2:
        raise InputError(f"--transform {name} needs a total over several features, and {table.name} has one.")
    return name, f"Transform of {table.name}: {WORDS[name]}."


def suited_transform(X: Floats) -> tuple[str, str]:
    """The transform that suits the values, and why. Multiplying all of them by one number changes neither."""
    if (X < 0).any():
        return NONE, "some values are negative"
    some = X[:, :: -(-X.shape[1] // _FEATURES_LOOKED_AT)]
    some = some[:, np.fmax.reduce(some) > np.fmin.reduce(some)]
    if not some.size:
        return NONE, "the values do not vary"
    if X.shape[1] >= _FEWEST_COUNTED and _are_counts(some[~np.isnan(some)]):
        return LOG_CPM, "the values look like counts"
    if np.median(np.nanstd(some, axis=0) / np.nanmean(some, axis=0)) < _LEAST_VARIATION:
        return NONE, "the features vary little beside their size, as logarithms do"
    before = _typical_skew(some)
    if before > _SKEWED and abs(_typical_skew(transformed(LOG, some))) < _SKEW_LEFT * before:
        return LOG, "the features are skewed, and less so after it"
    return NONE, "a logarithm would not make the features more symmetric"


def _are_counts(values: Floats) -> bool:
    """Whole multiples of one step, over a wide range."""
    positive = values[values > 0]
    distinct = np.unique(positive)
    counts = positive / np.diff(distinct, prepend=0).min()
    low, quartile, median, high = np.quantile(counts, [0.05, 0.25, 0.5, 0.99]).round(3)
    if low > _MOST_STEPS or high <= _SPREAD_OF_COUNTS * median:
        return False
    is_spectrum = (
        np.mean(values == 0) > _MANY_ZEROS and quartile > _SMALL_COUNT and high < _LONG_TAIL * median
    )
    return not is_spectrum and np.allclose(counts, counts.round(), rtol=1e-5)


def _typical_skew(X: Floats) -> float:
    with warnings.catch_warnings(action="ignore"):  # of a feature that barely varies
        skews = skew(np.where(np.isnan(X), np.nanmean(X, axis=0), X))
    return float(np.median(skews[np.isfinite(skews)])) if np.isfinite(skews).any() else 0.0
