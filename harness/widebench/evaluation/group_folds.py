"""A search for folds of whole groups, for the tables on which the usual greedy split leaves a class out."""

import numpy as np
from numpy.typing import NDArray

_MOST_STEPS = 100_000  # beyond one for each group


def find_folds(counts: NDArray[np.intp], folds: int, to_train: int) -> NDArray[np.intp] | None:
    """Each group's fold, such that none is empty and each leaves ``to_train`` samples of every class outside.

    ``counts`` is groups × classes. The largest groups are placed first, each in the fold that has least of
    its classes, and a dead end is backed out of. Gives None if there is no way.
    """
    totals = counts.sum(axis=0)
    shares = counts / np.maximum(totals, 1)
    order = np.argsort(-shares.max(axis=1), kind="stable")
    held = np.zeros((folds, counts.shape[1]), np.intp)

    def choices(depth: int) -> list[int]:
        """The best last. Empty folds are alike, so one of them is tried."""
        group, empty = order[depth], np.flatnonzero(~held.any(axis=1)).tolist()
        used = [] if len(order) - depth == len(empty) else np.flatnonzero(held.any(axis=1)).tolist()
        fitting = [
            fold for fold in used + empty[:1] if (held[fold] + counts[group] <= totals - to_train).all()
        ]
        return sorted(fitting, key=lambda fold: (held[fold] @ shares[group], held[fold].sum()), reverse=True)

    if (counts > totals - to_train).any():
        return None
    fold_of, untried = np.zeros(len(counts), np.intp), [choices(0)]
    for _ in range(_MOST_STEPS + len(counts)):
        if untried[-1]:
            group = order[len(untried) - 1]
            fold_of[group] = untried[-1].pop()
            held[fold_of[group]] += counts[group]
            if len(untried) == len(order):
                return fold_of
            untried.append(choices(len(untried)))
        else:
            untried.pop()
            if not untried:
                break
            group = order[len(untried) - 1]
            held[fold_of[group]] -= counts[group]
    return None
