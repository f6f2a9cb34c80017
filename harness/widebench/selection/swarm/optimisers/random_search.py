"""The baseline that an optimiser has to beat."""

from dataclasses import dataclass

from widebench.selection.swarm.optimisers.base import Optimiser
from widebench.selection.swarm.search import Search


@dataclass
class RandomSearch(Optimiser):
    """Every iteration is a fresh start."""

    def step(self, search: Search, iteration: int, n_iterations: int) -> None:
        search.visit(search.scatter(len(self.positions)))
