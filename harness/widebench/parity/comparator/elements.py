"""The error of each element of a pair, and whether it is too large."""

from dataclasses import dataclass
from math import log
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from widebench.errors import InputError
from widebench.parity.comparator.measures import aligned_to, column_sizes, relabelled_as
from widebench.parity.comparator.pairs import Pair
from widebench.parity.rules import Rule, Within

# A vector's elements can be as unlike as a matrix's columns, so a tolerance that is a number judges none
# against more than this multiple of its own size. A 0 has the size of the smallest other element.
_SPREAD = 1000
# Below this a double loses digits, and some libraries flush it to 0.
_SMALLEST = np.finfo(float).tiny


@dataclass(frozen=True)
class Errors:
    """`each` element's error, and those that are `wrong`. The pair agrees if `overall` is at most `limit`."""

    each: NDArray[np.float64]
    wrong: NDArray[np.bool_]
    overall: float
    limit: float


@np.errstate(all="ignore")
def errors_of(pair: Pair) -> Errors:
    """For blocks of one shape. An element that is missing on either side has no error."""
    tolerance, limit = pair.terms.tolerance, pair.terms.limit
    if holds_labels(pair):
        wrong = _other_labels(pair)
        limit = tolerance.outliers if isinstance(tolerance, Within) else limit
        is_ranked = pair.terms.rule == Rule.IN_RANK  # Its tolerance is no share.
        return Errors(wrong.astype(float), wrong, float(wrong.mean()), 0.0 if is_ranked else limit)
    if pair.terms.rule == Rule.IN_RANK:
        return _in_rank(pair)

    ours, theirs = aligned(pair), pair.theirs.values
    apart = np.abs(ours - theirs)
    same = (ours == theirs) | (apart <= np.maximum(pair.slack, _SMALLEST))
    each = (
        _by_column(apart, theirs) if is_by_column(pair) else _by_element(ours, theirs, tolerance or Within())
    )
    each = np.where(
        same | pair.ours.missing | pair.theirs.missing, 0.0, np.where(np.isnan(each), np.inf, each)
    )
    exact = pair.ours.integral & (theirs == theirs.round()) & (tolerance is None)
    wrong = each > np.where(exact, 0, limit)
    if isinstance(tolerance, Within) and tolerance.outliers:
        groups = columns(each) if pair.column_names else each.reshape(-1, 1)
        allowed = int(tolerance.outliers * len(groups) * (1 + 1e-12))
        return Errors(each, wrong, float(np.sort(groups, axis=0)[-1 - allowed].max()), limit)
    return Errors(each, wrong, float(each.max()), 0.0 if wrong.any() and each.max() <= limit else limit)


def is_by_column(pair: Pair) -> bool:
    """Whether errors are relative to the column. A rotation spreads its rounding over the whole of it."""
    tolerance = pair.terms.tolerance
    return isinstance(tolerance, Real) or (tolerance is None and pair.terms.rule == Rule.UP_TO_ROTATION)


def holds_labels(pair: Pair) -> bool:
    """Fractions are no labels: all distinct, they would match anything."""
    if pair.ours.is_text or pair.theirs.is_text:
        return True
    if not (pair.terms.labels or pair.terms.rule == Rule.UP_TO_RELABELLING):
        return False
    known = pair.theirs.values[~pair.theirs.missing]
    return bool(np.all(known == known.round()))


def columns(array: NDArray[Any]) -> NDArray[Any]:
    return array.reshape(len(array), -1)


def aligned(pair: Pair) -> NDArray[Any]:
    """The port's numbers with the signs or the rotation of R's, if the rule allows."""
    ours = aligned_to(columns(pair.ours.values), columns(pair.theirs.values), pair.terms.rule)
    return ours.reshape(pair.ours.values.shape)


def _by_column(apart: NDArray[Any], theirs: NDArray[Any]) -> NDArray[Any]:
    sizes = column_sizes(theirs)
    if theirs.ndim == 1:
        own = np.where(theirs != 0, np.abs(theirs), np.nan)
        sizes = np.fmin(sizes, _SPREAD * np.where(theirs != 0, own, np.fmin.reduce(own)))
    return apart / sizes


def _by_element(ours: NDArray[Any], theirs: NDArray[Any], within: Within) -> NDArray[Any]:
    """Relative errors, or absolute ones if `abs` is the larger term, scaled to count the other term too."""
    apart, sizes = np.abs(ours - theirs), np.abs(theirs)
    if within.log:
        logs = np.log10(np.abs(ours)), np.log10(sizes)
        has_sign = np.abs(np.sign(ours) - np.sign(theirs)) < 1e-8
        apart = np.where(has_sign, np.abs(logs[0] - logs[1]), np.inf)
        sizes = np.maximum(np.abs(logs[1]), 1 / log(10))
    if within.abs > within.rel:
        return apart / (1 + sizes * (within.rel / within.abs))
    return apart / (sizes + (within.abs and within.abs / within.rel))


def _other_labels(pair: Pair) -> NDArray[np.bool_]:
    ours, theirs = (columns(side.values).astype(object) for side in (pair.ours, pair.theirs))
    known = columns(~(pair.ours.missing | pair.theirs.missing))
    if pair.terms.rule == Rule.UP_TO_RELABELLING:
        for column, rows in enumerate(known.T):
            ours[rows, column] = relabelled_as(ours[rows, column], theirs[rows, column])
    return ((ours != theirs) & known).reshape(pair.ours.values.shape)


def _in_rank(pair: Pair) -> Errors:
    """1 − Spearman's correlation in the worst column. An element's error is how far its rank is off."""
    if isinstance(pair.terms.tolerance, Within):
        raise InputError(
            f"Under {Rule.IN_RANK.value!r} the tolerance is a number: 1 − Spearman's correlation."
        )
    missing = columns(pair.ours.missing | pair.theirs.missing)
    ours, theirs = (
        pd.DataFrame(columns(side.values.real)).mask(missing).rank() for side in (pair.ours, pair.theirs)
    )
    each = (ours - theirs).abs().fillna(0).to_numpy()
    apart = np.where(each.any(axis=0), 1 - ours.corrwith(theirs).fillna(-np.inf).to_numpy(), 0)
    overall = max(float(apart.max()), np.finfo(float).eps * each.any())
    each = each.reshape(pair.ours.values.shape)
    return Errors(each, each > 0, overall, pair.terms.limit)
