"""The box that every optimiser searches, and the record of the best point seen."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

BOUND = 100.0

Positions = NDArray[np.floating]
Fitness = NDArray[np.float64]


class Search:
    """Maximise ``objective``, a function of a whole population, over [-BOUND, BOUND] in each dimension.

    A fresh agent's coordinate is positive with probability ``start_share``. Positions are single precision,
    since on wide data moving the agents costs more than scoring them.
    """

    def __init__(
        self,
        objective: Callable[[Positions], Fitness],
        n_dimensions: int,
        rng: np.random.Generator,
        start_share: float = 0.5,
    ) -> None:
        self.objective = objective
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
        """Clip ``positions`` to the box, in place, and score them."""
        np.clip(positions, -BOUND, BOUND, out=positions)
        fitness = self.objective(positions)
        fittest = fitness.argmax()
        if fitness[fittest] > self.best_fitness:
            self.best, self.best_fitness = positions[fittest].copy(), float(fitness[fittest])
        return fitness
