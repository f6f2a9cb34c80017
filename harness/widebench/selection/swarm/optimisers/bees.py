"""The artificial bee colony (Karaboga 2005)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from widebench.errors import InputError
from widebench.selection.swarm.optimisers.base import Optimiser, fittest, standing
from widebench.selection.swarm.search import Fitness, Positions, Search

_WORST_SOURCE_APPEAL = 0.1


@dataclass
class BeeColony(Optimiser):
    """Half the bees are employed, one to a food source; the others are onlookers, who favour good sources."""

    limit: int = 100
    n_coordinates: int = 1

    def __post_init__(self) -> None:
        if self.n_coordinates < 1:
            raise InputError(f"n_coordinates must be at least 1, not {self.n_coordinates}")

    def begin(self, positions: Positions, fitness: Fitness) -> None:
        super().begin(*fittest(positions, fitness, len(positions) // 2))
        self.n_onlookers = len(positions) - len(self.positions)
        self.failures = np.zeros(len(self.positions), int)

    def step(self, search: Search, iteration: int, n_iterations: int) -> None:
        sources = np.arange(len(self.positions))
        moves = self._moves(search, sources)
        # A scout's flight takes the place of her usual move, which keeps the budget.
        exhausted = self.failures >= self.limit
        moves[exhausted], self.fitness[exhausted] = search.scatter(int(exhausted.sum())), -np.inf
        self._keep_improvements(sources, moves, search.visit(moves))

        appeal = _WORST_SOURCE_APPEAL + (1 - _WORST_SOURCE_APPEAL) * standing(self.fitness)
        chosen = search.rng.choice(sources, self.n_onlookers, p=appeal / appeal.sum())
        moves = self._moves(search, chosen)
        self._keep_improvements(chosen, moves, search.visit(moves))

    def _moves(self, search: Search, sources: NDArray[np.integer]) -> Positions:
        """Each source, with some coordinates moved towards or away from another source."""
        n_sources, n_dimensions = self.positions.shape
        others = (sources + search.rng.integers(1, n_sources, size=len(sources))) % n_sources
        count = min(self.n_coordinates, n_dimensions)
        coordinates = np.array([search.rng.choice(n_dimensions, count, replace=False) for _ in sources])
        moves, bees = self.positions[sources], np.arange(len(sources))[:, None]
        gaps = moves[bees, coordinates] - self.positions[others[:, None], coordinates]
        moves[bees, coordinates] += (2 * search.uniform(*gaps.shape) - 1) * gaps
        return moves

    def _keep_improvements(self, sources: NDArray[np.integer], moves: Positions, fitness: Fitness) -> None:
        # In turn, since several onlookers may have flown to one source.
        for source, move, found in zip(sources, moves, fitness, strict=True):
            if found > self.fitness[source]:
                self.positions[source], self.fitness[source], self.failures[source] = move, found, 0
            else:
                self.failures[source] += 1
