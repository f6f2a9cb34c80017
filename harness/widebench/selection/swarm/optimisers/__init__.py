"""The optimisers, by id."""

from collections.abc import Mapping
from inspect import signature
from math import isfinite
from numbers import Real

from widebench.errors import InputError
from widebench.selection.swarm.optimisers.base import Optimiser
from widebench.selection.swarm.optimisers.bats import Bats
from widebench.selection.swarm.optimisers.bees import BeeColony
from widebench.selection.swarm.optimisers.pso import ParticleSwarm
from widebench.selection.swarm.optimisers.random_search import RandomSearch
from widebench.selection.swarm.optimisers.weeds import InvasiveWeeds
from widebench.selection.swarm.optimisers.wolves import GreyWolves

OPTIMISERS: dict[str, type[Optimiser]] = {
    "pso": ParticleSwarm,
    "abc": BeeColony,
    "iwo": InvasiveWeeds,
    "ba": Bats,
    "gwo": GreyWolves,
    "random": RandomSearch,
}


def default_options(name: str) -> dict[str, float]:
    """The settings that an optimiser has, and their defaults."""
    if name not in OPTIMISERS:
        raise InputError(f"unknown optimiser {name!r}; choose from {', '.join(OPTIMISERS)}")
    return {option.name: option.default for option in signature(OPTIMISERS[name]).parameters.values()}


def build_optimiser(name: str, options: Mapping[str, float]) -> Optimiser:
    """The named optimiser, with ``options`` in place of its defaults."""
    settings = default_options(name)
    for option, value in options.items():
        if option not in settings:
            raise InputError(f"{name} has no option {option!r}; it has {', '.join(settings) or 'none'}")
        kind = type(settings[option])
        if not (isinstance(value, Real) and isfinite(value) and value >= 0 and kind(value) == value):
            raise InputError(f"{name}'s {option} must be a non-negative {kind.__name__}, not {value!r}")
        settings[option] = kind(value)
    return OPTIMISERS[name](**settings)
