"""Particle swarm optimisation (Kennedy and Eberhart 1995), with an inertia weight."""

from dataclasses import dataclass

import numpy as np

from widebench.selection.swarm.optimisers.base import Optimiser
from widebench.selection.swarm.search import Fitness, Positions, Search


@dataclass
class ParticleSwarm(Optimiser):
    """Each particle is drawn towards its own best position and the swarm's."""

    inertia: float = 0.5
    own_pull: float = 1.5
    swarm_pull: float = 1.5

    def begin(self, positions: Positions, fitness: Fitness) -> None:
        super().begin(positions, fitness)
        self.own_best = positions.copy()
        self.velocities = np.zeros_like(positions)

    def step(self, search: Search, iteration: int, n_iterations: int) -> None:
        positions = self.positions
        self.velocities *= self.inertia
        self.velocities += self.own_pull * search.uniform(*positions.shape) * (self.own_best - positions)
        self.velocities += self.swarm_pull * search.uniform(*positions.shape) * (search.best - positions)
        positions += self.velocities
        fitness = search.visit(positions)
        improved = fitness > self.fitness
        self.own_best[improved], self.fitness[improved] = positions[improved], fitness[improved]
