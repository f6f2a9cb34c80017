"""From a population's positions to the fitness of the subsets that they stand for."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.model_selection import cross_val_score
from sklearn.utils.parallel import Parallel, delayed

from widebench.selection.swarm.holdout import Split
from widebench.selection.swarm.search import Fitness, Positions
from widebench.selection.swarm.tree import SubsetTree

Masks = NDArray[np.bool_]
Scores = Callable[[Masks], NDArray[np.float64]]


def tree_scores(X: NDArray, y: NDArray[np.integer], splits: Sequence[Split], n_jobs: int | None) -> Scores:
    """The fast tree's mean accuracy over the splits, on threads that each have their own trees."""
    n_threads = effective_n_jobs(n_jobs)
    forests = [[SubsetTree(X[train], y[train], X[test]) for train, test in splits] for _ in range(n_threads)]
    truths = [y[test] for _, test in splits]

    def accuracy(trees: list[SubsetTree], masks: Masks) -> NDArray[np.float64]:
        hits = (tree.predict(masks) == truth for tree, truth in zip(trees, truths, strict=True))
        return sum(hit.mean(axis=1) for hit in hits) / len(trees)

    def scores(masks: Masks) -> NDArray[np.float64]:
        shares = zip(forests, np.array_split(masks, n_threads), strict=True)
        threads = Parallel(n_threads, require="sharedmem")
        return np.concatenate(threads(delayed(accuracy)(*share) for share in shares))

    return scores


def estimator_scores(
    estimator: BaseEstimator,
    scoring: Any,
    X: NDArray,
    y: NDArray,
    splits: Sequence[Split],
    n_jobs: int | None,
) -> Scores:
    """Any classifier's mean score over the splits."""

    def score(mask: Masks) -> float:
        return cross_val_score(
            estimator, X[:, mask], y, scoring=scoring, cv=splits, error_score="raise"
        ).mean()

    return lambda masks: np.array(Parallel(n_jobs)(delayed(score)(mask) for mask in masks))


class SubsetFitness:
    """``score_weight * score + (1 - score_weight) / n_kept``, with each subset scored once.

    The empty subset, and one whose score is NaN, have the fitness minus infinity.
    """

    def __init__(self, scores: Scores, score_weight: float) -> None:
        self._scores = scores
        self._score_weight = score_weight
        self.known: dict[bytes, float] = {}

    def __call__(self, positions: Positions) -> Fitness:
        masks = positions > 0
        n_kept = np.count_nonzero(masks, axis=1)
        keys = [blake2b(bits.tobytes(), digest_size=16).digest() for bits in np.packbits(masks, axis=1)]
        new = {key: agent for agent, key in enumerate(keys) if key not in self.known and n_kept[agent]}
        if new:
            agents = list(new.values())
            weight = self._score_weight
            fitness = weight * self._scores(masks[agents]) + (1 - weight) / n_kept[agents]
            self.known.update(zip(new, np.where(np.isnan(fitness), -np.inf, fitness), strict=True))
        return np.array([self.known.get(key, -np.inf) for key in keys])
