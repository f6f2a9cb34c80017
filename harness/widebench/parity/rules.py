"""How far two outputs are apart under each rule."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import orthogonal_procrustes

from widebench.numerics.arrays import Floats, Indices
from widebench.parity.outputs import Output


class Rule(StrEnum):
    """What agreement with R means for a method."""

    IDENTICAL = "identical"
    UP_TO_SIGN = "equal up to sign"
    DETERMINED_PART = "equal in its determined part"
    IN_DISTRIBUTION = "equal in distribution"


class Rerun(StrEnum):
    """A way to run R against itself."""

    DISTURBED = "disturbed"
    PERMUTED = "permuted"
    RESEEDED = "reseeded"


@dataclass(frozen=True)
class Agreement:
    """A method's parity rule. With ``as_far_as_r_repeats``, what the first rerun changes is not compared."""

    rule: Rule
    tolerance: float
    reason: str
    reruns: tuple[Rerun, ...] = (Rerun.DISTURBED,)
    as_far_as_r_repeats: bool = False


class Difference(NamedTuple):
    """The error, over ``compared`` of the ``total`` columns, labels or ranks."""

    error: float
    compared: int
    total: int


_OTHER_SHAPE = Difference(np.inf, 1, 1)
# The size of R's arbitrary columns differs by up to a factor of four between its own runs.
SIZE_FACTOR = 10


def difference(ours: Output, theirs: Output, agreement: Agreement, rerun: Output | None = None) -> Difference:
    """The share of labels or ranks that differ, or else the largest error relative to R's largest entry.

    ``rerun`` is R's own output on an equivalent input. What it does not repeat is arbitrary, and left out.
    """
    if ours.ranks is not None and theirs.ranks is not None:
        ranks = _choices(ours.ranks, theirs.ranks, None if rerun is None else rerun.ranks)
        if ours.train is None or theirs.train is None or not np.array_equal(ours.ranks, theirs.ranks):
            return ranks
        return ranks._replace(error=_matrices(ours, theirs, agreement, None).error)
    if theirs.labels is not None:
        labels = _OTHER_SHAPE if ours.labels is None else _choices(ours.labels, theirs.labels, None)
        if theirs.train is None or labels.error:
            return labels
    return _matrices(ours, theirs, agreement, rerun)


def _choices(ours: Indices, theirs: Indices, rerun: Indices | None) -> Difference:
    if ours.shape != theirs.shape:
        return _OTHER_SHAPE
    repeated = np.ones(len(theirs), bool) if rerun is None else rerun == theirs
    return Difference(float(np.mean((ours != theirs) & repeated)), int(repeated.sum()), len(theirs))


def _stacked(output: Output, like: Output) -> Floats | None:
    """Training rows above test rows, each divided by the largest entry of ``like``. None if shapes differ."""
    parts = []
    for part, model in ((output.train, like.train), (output.test, like.test)):
        if model is not None:
            if part is None or part.shape != model.shape:
                return None
            parts.append(part / (np.abs(model).max() or 1))
    return np.vstack(parts)


def _matrices(ours: Output, theirs: Output, agreement: Agreement, rerun: Output | None) -> Difference:
    port, target = _stacked(ours, theirs), _stacked(theirs, theirs)
    if port is None or target is None or theirs.train is None:
        return _OTHER_SHAPE
    again = None if rerun is None else _stacked(rerun, theirs)
    width, tolerance = target.shape[1], agreement.tolerance
    if agreement.rule == Rule.IDENTICAL:
        if again is not None and np.abs(again - target).max() > tolerance:
            return Difference(0, 0, width)
        return Difference(float(np.abs(port - target).max()), width, width)

    errors = _up_to_sign(port, target)
    if again is None:
        return Difference(float(errors.max()), width, width)
    loose = _up_to_sign(again, target) > tolerance
    error, compared = float(errors[~loose].max(initial=0)), int(np.sum(~loose))
    if loose.any():
        for rows in (slice(len(theirs.train)), slice(len(theirs.train), None)):
            if _size_gap(again[rows, loose], target[rows, loose]) <= tolerance:
                error = max(error, _size_gap(port[rows, loose], target[rows, loose]))
        # A repeated eigenvalue fixes a subspace if not its basis: on all rows, or on the training rows alone.
        for rows in (slice(len(theirs.train)), slice(None)):
            block = target[rows, loose]
            if agreement.rule == Rule.UP_TO_SIGN or _up_to_basis(again[rows, loose], block) <= tolerance:
                error = max(error, _up_to_basis(port[rows, loose], block))
                compared = width if rows == slice(None) else compared
    return Difference(error, compared, width)


def _up_to_sign(ours: Floats, theirs: Floats) -> Floats:
    """Each column's error. Its training and test rows take the same sign."""
    return np.minimum(np.abs(ours - theirs).max(axis=0), np.abs(ours + theirs).max(axis=0))


def _up_to_basis(ours: Floats, theirs: Floats) -> float:
    return float(np.abs(ours @ orthogonal_procrustes(ours, theirs)[0] - theirs).max())


def _size_gap(ours: Floats, theirs: Floats) -> float:
    """The difference of two blocks' root mean squares, or 0 if they are within ``SIZE_FACTOR``."""
    small, large = sorted(float(np.sqrt(np.mean(block**2))) for block in (ours, theirs))
    return large - small if large > SIZE_FACTOR * small else 0.0


def shared_choice(ours: Indices, theirs: Indices) -> float:
    """The share of the features that R ranks which the other side ranks too."""
    return float(np.mean(ours[theirs > 0] > 0))


def standard_errors_apart(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.Series:
    """For each column, the mean difference of paired scores (a row per fold) over its standard error."""
    gaps = (ours - theirs).round(12)
    return (gaps.mean().abs() / gaps.sem()).where(gaps.mean() != 0, 0.0)
