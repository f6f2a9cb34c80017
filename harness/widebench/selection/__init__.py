"""Feature selectors: they keep some of the input columns unchanged."""

from widebench.selection.svmrfe import SVMRFE
from widebench.selection.swarm import SwarmSelector

__all__ = ["SVMRFE", "SwarmSelector"]
