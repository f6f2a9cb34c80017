"""The comparator on bare matrices: take out what a rule leaves arbitrary, and measure the rest."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from widebench.parity.rules import Rule

Matrix = NDArray[Any]


@np.errstate(all="ignore")
def aligned_to(ours: Matrix, theirs: Matrix, rule: Rule) -> Matrix:
    """`ours` with the signs or the rotation of `theirs`, if the rule allows."""
    if rule == Rule.UP_TO_ROTATION:
        return _rotated_onto(ours, theirs)
    return with_signs_of(ours, theirs) if rule in (Rule.UP_TO_SIGN, Rule.DETERMINED_PART) else ours


def column_errors(ours: Matrix, theirs: Matrix, rule: Rule) -> Matrix:
    """Each column's largest error, as a tolerance that is a number measures it."""
    return np.abs(aligned_to(ours, theirs, rule) - theirs).max(axis=0) / column_sizes(theirs)


def with_signs_of(ours: Matrix, theirs: Matrix) -> Matrix:
    """`ours` with each column's sign, or complex phase, chosen to come closest to `theirs`."""
    signs = np.sign(np.sum(_unit(ours, 0).conj() * _unit(theirs, 0), axis=0))
    return np.where(signs == 0, 1, signs) * ours


def _rotated_onto(ours: Matrix, theirs: Matrix) -> Matrix:
    """`ours` times the orthogonal matrix that brings it closest to `theirs` (orthogonal Procrustes)."""
    left, _, right = np.linalg.svd(_unit(ours, None).conj().T @ _unit(theirs, None))
    return np.where(np.isfinite(ours), _finite(ours) @ (left @ right), ours)


def relabelled_as(ours: Matrix, theirs: Matrix) -> Matrix:
    """A vector of labels in R's names, matched one to one so that most agree. The unmatched are None."""
    from scipy import sparse

    (rows, own), (columns, names) = (pd.factorize(each, use_na_sentinel=False) for each in (ours, theirs))
    overlap = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(own), len(names)))
    overlap.data += 1
    # A spare column for each label lets it stay unmatched, at the weight of no overlap.
    graph = sparse.hstack([overlap, sparse.identity(len(own))], format="csr")
    _, partners = sparse.csgraph.min_weight_full_bipartite_matching(graph, maximize=True)
    return np.array([*names.tolist(), *[None] * len(own)], object)[partners[rows]]


def column_sizes(theirs: Matrix) -> Matrix:
    """What each column's error is relative to: its largest finite entry, or 1 if that is 0."""
    largest = np.abs(_finite(theirs)).max(axis=0, initial=0)
    return np.where(largest > 0, largest, 1)


def _finite(values: Matrix) -> Matrix:
    return np.where(np.isfinite(values), values, 0)


def _unit(values: Matrix, axis: int | None) -> Matrix:
    """Scaled so that products neither overflow nor vanish."""
    return _finite(values) / column_sizes(values if axis == 0 else values.ravel())
