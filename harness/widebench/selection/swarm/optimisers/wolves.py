"""The grey wolf optimiser (Mirjalili, Mirjalili and Lewis 2014)."""

from dataclasses import dataclass

import numpy as np

from widebench.selection.swarm.optimisers.base import Optimiser, fittest
from widebench.selection.swarm.search import Fitness, Positions, Search

_N_LEADERS = 3


@dataclass
class GreyWolves(Optimiser):
    """Each wolf moves to the mean of three points, one scattered round each of the best three seen so far."""

    def begin(self, positions: Positions, fitness: Fitness) -> None:
        self.positions = positions
        self.leaders, self.leader_fitness = fittest(positions, fitness, _N_LEADERS)

    def step(self, search: Search, iteration: int, n_iterations: int) -> None:
        reach = 2 * (1 - iteration / n_iterations)
        offsets = np.zeros_like(self.positions)
        for leader in self.leaders:
            stride = 2 * search.uniform(*offsets.shape) - 1
            offsets += stride * np.abs(search.uniform(*offsets.shape) * (2 * leader) - self.positions)
        self.positions = self.leaders.mean(axis=0) - reach / _N_LEADERS * offsets
        pooled_fitness = np.concatenate([self.leader_fitness, search.visit(self.positions)])
        pool = np.vstack([self.leaders, self.positions])
        self.leaders, self.leader_fitness = fittest(pool, pooled_fitness, _N_LEADERS)
