"""The optimisers, by id."""

from collections.abc import Mapping
from copy import deepcopy
from inspect import isabstract, signature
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


Choice = str | type[Optimiser] | Optimiser


def default_options(choice: Choice) -> dict[str, float]:
    """The settings that an optimiser has, and their defaults. Those of an instance are fixed."""
    if isinstance(choice, Optimiser):
        return {}
    parameters = signature(_class_of(choice)).parameters.values()
    return {each.name: each.default for each in parameters if type(each.default) in (int, float)}


def _class_of(choice: object) -> type[Optimiser]:
    if isinstance(choice, str):
        if choice not in OPTIMISERS:
            raise InputError(f"unknown optimiser {choice!r}; choose from {', '.join(OPTIMISERS)}")
        return OPTIMISERS[choice]
    if not isinstance(choice, type) or not issubclass(choice, Optimiser) or isabstract(choice):
        raise InputError(
            f"{_name(choice)} is no optimiser. Subclass widebench.selection.swarm.Optimiser, "
            "and give it a method step(self, search, iteration, n_iterations)."
        )
    return choice


def _name(choice: object) -> str:
    return choice if isinstance(choice, str) else getattr(choice, "__name__", type(choice).__name__)


def build_optimiser(choice: Choice, options: Mapping[str, float]) -> Optimiser:
    """A fresh optimiser, with ``options`` in place of its defaults."""
    name, settings = _name(choice), default_options(choice)
    for given, value in options.items():
        option = given if given in settings else {each.lower(): each for each in settings}.get(given, given)
        if option not in settings:
            raise InputError(f"{name} has no option {option!r}; it has {', '.join(settings) or 'none'}")
        kind = type(settings[option])
        if not (isinstance(value, Real) and isfinite(value) and value >= 0 and kind(value) == value):
            raise InputError(f"{name}'s {option} must be a non-negative {kind.__name__}, not {value!r}")
        settings[option] = kind(value)
    return deepcopy(choice) if isinstance(choice, Optimiser) else _class_of(choice)(**settings)
