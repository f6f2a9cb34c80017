"""Invasive weed optimisation (Mehrabian and Lucas 2006)."""

from dataclasses import dataclass

import numpy as np

from widebench.errors import InputError
from widebench.selection.swarm.optimisers.base import Optimiser, fittest, standing
from widebench.selection.swarm.search import Fitness, Positions, Search


@dataclass
class InvasiveWeeds(Optimiser):
    """Fitter weeds sow more seeds, ever closer to home. They sow first, until the step's budget is spent.

    ``shrink`` is the paper's λ: the factor by which the seeds' standard deviation falls in each iteration.
    """

    min_seeds: int = 1
    max_seeds: int = 5
    spread: float = 50.0
    shrink: float = 0.8

    def __post_init__(self) -> None:
        if not 1 <= self.min_seeds <= self.max_seeds:
            raise InputError(f"min_seeds must lie between 1 and max_seeds, not be {self.min_seeds}")
        if self.shrink > 1:
            raise InputError(f"shrink must be at most 1, not {self.shrink}")

    def begin(self, positions: Positions, fitness: Fitness) -> None:
        super().begin(*fittest(positions, fitness, len(positions)))

    def step(self, search: Search, iteration: int, n_iterations: int) -> None:
        n_weeds = len(self.positions)
        n_seeds = self.min_seeds + (self.max_seeds - self.min_seeds) * standing(self.fitness)
        parents = np.repeat(np.arange(n_weeds), np.minimum(n_seeds, n_weeds).astype(int))[:n_weeds]
        seeds = search.rng.standard_normal(self.positions.shape, dtype=np.float32)
        seeds *= self.spread * self.shrink**iteration
        seeds += self.positions[parents]
        pooled_fitness = np.concatenate([self.fitness, search.visit(seeds)])
        self.positions, self.fitness = fittest(np.vstack([self.positions, seeds]), pooled_fitness, n_weeds)
