"""The transform at the head of every pipeline: which one a table needs, and its step."""

import numpy as np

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
_LARGEST_LOGARITHM = 30  # logged values, percentages of few and genotypes stay below it
_FEWEST_COUNTED = 50  # features; the total of fewer is moved by the signal itself
_SPREAD_OF_COUNTS = 3  # between the 99th percentile and the median
_SKEWED = 0.25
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
        name, reason = (NONE, "some values are negative") if negative.any() else _suited(table.X)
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


def _suited(X: Floats) -> tuple[str, str]:
    if np.nanmax(X) <= _LARGEST_LOGARITHM:
        return NONE, f"no value exceeds {_LARGEST_LOGARITHM}"
    some = X[:, :: -(-X.shape[1] // _FEATURES_LOOKED_AT)]
    some, positive = some[:, ~np.isnan(some).all(axis=0)], some[some > 0]
    whole = X.shape[1] >= _FEWEST_COUNTED and len(positive) and not (positive % 1).any()
    if whole and np.quantile(positive, 0.99) > _SPREAD_OF_COUNTS * np.median(positive):
        return LOG_CPM, "the values look like counts"
    if (skew := _typical_skew(some)) > _SKEWED and abs(_typical_skew(transformed(LOG, some))) < skew:
        return LOG, "the features are skewed, and less so after it"
    return NONE, "a logarithm would not make the features more symmetric"


def _typical_skew(X: Floats) -> float:
    centred = X - np.nanmean(X, axis=0)
    variances = np.nanmean(centred**2, axis=0)
    skews = np.nanmean(centred**3, axis=0)[variances > 0] / variances[variances > 0] ** 1.5
    return float(np.median(skews)) if len(skews) else 0.0
