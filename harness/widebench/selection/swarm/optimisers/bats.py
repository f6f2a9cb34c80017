"""The bat algorithm (Yang 2010)."""

from dataclasses import dataclass

import numpy as np

from widebench.selection.swarm.optimisers.base import Optimiser
from widebench.selection.swarm.search import BOUND, Fitness, Positions, Search


@dataclass
class Bats(Optimiser):
    """A bat flies towards the best position or, the lower its pulse rate, tries a point near it."""

    max_frequency: float = 2.0
    local_step: float = BOUND  # a shorter first step could never flip the larger coordinates
    loudness_decay: float = 0.7
    max_pulse_rate: float = 0.5
    pulse_growth: float = 0.9

    def begin(self, positions: Positions, fitness: Fitness) -> None:
        super().begin(positions, fitness)
        self.velocities = np.zeros_like(positions)
        self.loudness = np.ones(len(positions))
        self.pulse_rates = np.zeros(len(positions))

    def step(self, search: Search, iteration: int, n_iterations: int) -> None:
        n_bats, n_dimensions = self.positions.shape
        self.velocities += self.max_frequency * search.uniform(n_bats, 1) * (search.best - self.positions)
        np.clip(self.velocities, -2 * BOUND, 2 * BOUND, out=self.velocities)
        moves = self.positions + self.velocities
        local = search.uniform(n_bats) > self.pulse_rates
        reach = self.local_step * float(self.loudness.mean())
        steps = 2 * search.uniform(int(local.sum()), n_dimensions) - 1
        moves[local] = np.add(search.best, reach * steps)
        fitness = search.visit(moves)
        accepted = (fitness > self.fitness) & (search.uniform(n_bats) < self.loudness)
        self.positions[accepted], self.fitness[accepted] = moves[accepted], fitness[accepted]
        self.loudness[accepted] *= self.loudness_decay
        self.pulse_rates[accepted] = self.max_pulse_rate * (1 - np.exp(-self.pulse_growth * (iteration + 1)))
