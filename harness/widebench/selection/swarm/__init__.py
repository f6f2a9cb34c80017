"""Wrapper feature selection by swarm optimisers."""

from widebench.selection.swarm.selector import SwarmSelector

__all__ = ["SwarmSelector"]
