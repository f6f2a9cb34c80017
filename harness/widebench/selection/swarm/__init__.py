"""Wrapper feature selection by swarm optimisers."""

from widebench.selection.swarm.optimisers.base import Optimiser
from widebench.selection.swarm.search import Search
from widebench.selection.swarm.selector import SwarmSelector

__all__ = ["Optimiser", "Search", "SwarmSelector"]
