"""The box that every optimiser searches, and the record of the best point seen."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from widebench.errors import InputError

BOUND = 100.0

Positions = NDArray[np.floating]
Fitness = NDArray[np.float64]


class Search:
    """Maximise ``objective``, a function of a whole population, over [-BOUND, BOUND] in each dimension.

    A fresh agent's coordinate is positive with probability ``start_share``. Positions are single precision,
    since on wide data moving the agents costs more than scoring them. At most ``budget`` points are scored.
    """

    def __init__(
        self,
        objective: Callable[[Positions], Fitness],
        n_dimensions: int,
        rng: np.random.Generator,
        start_share: float = 0.5,
        budget: float = np.inf,
    ) -> None:
        self._objective, self._budget, self._visited = objective, budget, 0
        self.n_dimensions = n_dimensions
        self.rng = rng
        self.start_share = start_share
        self.best: Positions = np.zeros(n_dimensions, np.float32)
        self.best_fitness = -np.inf

    def uniform(self, *shape: int) -> Positions:
        """Draws from [0, 1)."""
        return self.rng.random(shape, dtype=np.float32)

    def scatter(self, n_agents: int) -> Positions:
        """Fresh agents, each with at least one positive coordinate."""
        positive = self.uniform(n_agents, self.n_dimensions) < self.start_share
        empty = np.flatnonzero(~positive.any(axis=1))
        positive[empty, self.rng.integers(self.n_dimensions, size=len(empty))] = True
        distances = BOUND * (1 - self.uniform(n_agents, self.n_dimensions))
        return np.copysign(distances, positive - np.float32(0.5))

    def visit(self, positions: Positions) -> Fitness:
        """Clip ``positions`` (n_points, n_dimensions) to the box, in place, and score them."""
        is_real = isinstance(positions, np.ndarray) and positions.dtype.kind == "f"
        if not is_real or positions.shape[1:] != (self.n_dimensions,) or not len(positions):
            raise InputError(
                f"An optimiser must visit a float array with a row for each point and {self.n_dimensions} "
                f"columns, not {np.asarray(positions).dtype} values of shape {np.shape(positions)} "
                f"in a {type(positions).__name__}."
            )
        self._visited += len(positions)
        if self._visited > self._budget:
            raise InputError(
                f"An optimiser may visit {self._budget} points, so that all are compared alike: one for each "
                "agent, at the start and in each iteration. This one asks for more."
            )
        np.clip(positions, -BOUND, BOUND, out=positions)
        fitness = self._objective(positions)
        fittest = fitness.argmax()
        if fitness[fittest] > self.best_fitness:
            self.best, self.best_fitness = positions[fittest].copy(), float(fitness[fittest])
        return fitness
