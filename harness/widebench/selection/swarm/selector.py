"""The scikit-learn selector."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import check_cv
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from widebench.compat.rng import Seed, integer_seed
from widebench.errors import InputError
from widebench.numerics.inputs import in_single_precision, labelled_matrix
from widebench.selection.swarm.fitness import Scores, SubsetFitness, estimator_scores, tree_scores
from widebench.selection.swarm.holdout import holdout
from widebench.selection.swarm.optimisers import Choice, build_optimiser
from widebench.selection.swarm.search import Search

# The bees need two sources, with an onlooker each.
MIN_AGENTS = 4


class SwarmSelector(SelectorMixin, BaseEstimator):
    """Select the features on which a classifier scores best, searching with a swarm.

    An agent is a point of [-100, 100] in every feature's dimension, and keeps the features whose coordinate
    is positive. Its fitness is ``score_weight * score + (1 - score_weight) / n_kept``. Every optimiser
    visits ``n_agents * (n_iterations + 1)`` points, and the best of them is selected.

    Parameters
    ----------
    optimiser : {"gwo", "pso", "abc", "iwo", "ba", "random"} or Optimiser, default="gwo"
        Grey wolves, particle swarm, bee colony, invasive weeds, bats, random search, or your own subclass
        of :class:`Optimiser` or an instance of it.
    n_agents : int, default=100
    n_iterations : int, default=100
    estimator : classifier, optional
        By default an unpruned Gini tree.
    scoring : str or callable, optional
        A scikit-learn scorer; by default accuracy. With neither this nor ``estimator`` set, a compiled tree
        that shares its work between subsets stands in for scikit-learn's.
    cv : int, splitter or iterable of (train, test) rows, optional
        Where subsets are scored; by default one stratified 80/20 split of the rows given to ``fit``.
    score_weight : float, default=0.9
    start_share : float, default=0.5
        The expected share of features that a fresh agent keeps.
    options : dict, optional
        The optimiser's own settings, such as ``{"n_coordinates": 10}`` for "abc" or ``{"shrink": 0.9}``
        for "iwo".
    random_state : int or RandomState, optional
    n_jobs : int, optional
        How many subsets are scored at once. The result does not depend on it.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,)
        The best subset seen, which is never empty.
    fitness_ : float
        Its fitness. The search has maximised this, so it overstates the score on new rows.
    history_ : ndarray of shape (n_iterations + 1,)
        The best fitness at the start and after each iteration.
    best_iteration_ : int
        The iteration of the last improvement; 0 if none improved on the start.
    n_subsets_ : int
        How many distinct subsets were scored.

    References
    ----------
    Kicska and Kiss (2021). Comparing swarm intelligence algorithms for dimension reduction in machine
    learning. Big Data and Cognitive Computing 5(3), 36.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> SwarmSelector("pso", n_iterations=20, random_state=1).fit(X, X[:, 3] > 0).get_support(indices=True)
    array([3])
    """

    def __init__(
        self,
        optimiser: Choice = "gwo",
        *,
        n_agents: int = 100,
        n_iterations: int = 100,
        estimator: BaseEstimator | None = None,
        scoring: Any = None,
        cv: Any = None,
        score_weight: float = 0.9,
        start_share: float = 0.5,
        options: Mapping[str, float] | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.optimiser = optimiser
        self.n_agents = n_agents
        self.n_iterations = n_iterations
        self.estimator = estimator
        self.scoring = scoring
        self.cv = cv
        self.score_weight = score_weight
        self.start_share = start_share
        self.options = options
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Search the subsets of ``X``, of shape (n_samples, n_features)."""
        check_search(self.n_agents, self.n_iterations, self.start_share)
        _check_share("score_weight", self.score_weight)
        optimiser = build_optimiser(self.optimiser, self.options or {})
        features, classes, codes = labelled_matrix(self, X, y)
        seed = integer_seed(self.random_state) % 2**32
        fitness = SubsetFitness(self._scores(features, classes[codes], codes, seed), self.score_weight)
        budget = self.n_agents * (self.n_iterations + 1)
        search = Search(
            fitness, features.shape[1], np.random.default_rng([seed, 1]), self.start_share, budget
        )
        history = optimiser.run(search, self.n_agents, self.n_iterations)
        if search.best_fitness == -np.inf:
            raise InputError("the scorer gave no subset a finite score")
        self.support_ = search.best > 0
        self.fitness_ = search.best_fitness
        self.history_ = history
        self.best_iteration_ = int(history.argmax())
        self.n_subsets_ = len(fitness.known)
        return self

    def _scores(self, X: NDArray, y: NDArray, codes: NDArray, seed: int) -> Scores:
        if self.cv is None:
            splits = [holdout(codes, np.random.default_rng(seed))]
        else:
            splits = list(check_cv(self.cv, y, classifier=True).split(X, y))
        if not splits or any(len(codes[rows]) == 0 for split in splits for rows in split):
            raise InputError("cv must give at least one split, with rows on both sides")
        if self.estimator is None and self.scoring is None:
            return tree_scores(in_single_precision(self, X), codes, splits, self.n_jobs)
        estimator = DecisionTreeClassifier(random_state=seed) if self.estimator is None else self.estimator
        return estimator_scores(estimator, self.scoring, X, y, splits, self.n_jobs)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def check_search(n_agents: int, n_iterations: int, start_share: float) -> None:
    """Refuse a budget or a start with which no search can run."""
    for name, value, least in (("agents", n_agents, MIN_AGENTS), ("iterations", n_iterations, 1)):
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"the number of {name} must be a whole number from {least} up, not {value!r}")
    _check_share("start_share", start_share)


def _check_share(name: str, value: float) -> None:
    if not isinstance(value, Real) or not 0 < value <= 1:
        raise InputError(f"{name} must be above 0 and at most 1, not {value!r}")
