"""What the optimisers have in common."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from widebench.selection.swarm.search import Fitness, Positions, Search


class Optimiser(ABC):
    """A way to move a population. A subclass supplies ``step``, which may score a point for each agent.

    Its constructor's numeric arguments are its options, and each has a default.
    A search that visits more than agents × (iterations + 1) points is refused, so that all have one budget.

    ``step(search, iteration, n_iterations)`` can use:

    - ``self.positions``, ``self.fitness``: the first population, of shape (agents, features), and its
      fitness. Override ``begin(positions, fitness)`` to set up more.
    - ``search.visit(points)``: clips the rows of a float array to [−100, 100] and gives their fitness. An
      empty subset has −∞.
    - ``search.best``, ``search.best_fitness``: the best point visited so far, which is the result in the end.
    - ``search.scatter(count)``: fresh agents.
    - ``search.rng``: a seeded NumPy generator. On the command line, NumPy's global one is seeded too.
    """

    def run(self, search: Search, n_agents: int, n_iterations: int) -> Fitness:
        """The best fitness so far: at the start, and after each iteration."""
        positions = search.scatter(n_agents)
        self.begin(positions, search.visit(positions))
        history = [search.best_fitness]
        for iteration in range(n_iterations):
            self.step(search, iteration, n_iterations)
            history.append(search.best_fitness)
        return np.array(history)

    def begin(self, positions: Positions, fitness: Fitness) -> None:
        """Take over the scored first population."""
        self.positions, self.fitness = positions, fitness

    @abstractmethod
    def step(self, search: Search, iteration: int, n_iterations: int) -> None:
        """Move the population once. ``iteration`` counts from 0."""


def fittest(positions: Positions, fitness: Fitness, count: int) -> tuple[Positions, Fitness]:
    """The best ``count`` agents, best first; of equals, the earlier."""
    order = np.argsort(-fitness, kind="stable")[:count]
    return positions[order], fitness[order]


def standing(fitness: Fitness) -> NDArray[np.float64]:
    """Fitness rescaled from 0 for the worst to 1 for the best, so that a scorer may have any range."""
    best = fitness.max()
    worst = fitness.min(where=np.isfinite(fitness), initial=best)
    if worst == best:
        return (fitness == best).astype(float)
    return np.maximum((fitness - worst) / (best - worst), 0)
