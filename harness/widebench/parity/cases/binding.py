"""A case's arguments, paired with a port's parameters by name."""

import inspect
import keyword
import re
from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter
from typing import Any

from widebench.parity.cases.call import RCall
from widebench.parity.comparator.blocks import plain_name

_SEEDS = ("seed", "random_state")
_STARRED = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class Unpaired(Exception):
    """The port cannot be called with this case's arguments. The message says why."""


def python_name(name: str) -> str:
    """How Python would spell R's name.

    >>> [python_name(each) for each in ("p.adjust", "lmFit", "TukeyHSD", "lambda")]
    ['p_adjust', 'lm_fit', 'tukey_hsd', 'lambda_']
    """
    snake = re.sub(r"\W", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).lower()
    return snake + "_" * keyword.iskeyword(snake)


def counterpart(name: str, offered: Iterable[str], others: Iterable[str] = ()) -> str | None:
    """The offered name that stands for R's. A spelling that fits one of R's `others` better is theirs."""
    offered, others = list(offered), [each for each in others if each != name]
    for spell in (str, lambda each: each.replace(".", "_"), python_name):
        if spell(name) in offered and spell(name) not in map(spell, others):
            return spell(name)
        offered = [each for each in offered if each not in map(spell, others)]
    alike = [each for each in offered if plain_name(each) == plain_name(name) != ""]
    return alike[0] if len(alike) == 1 else None


def bound(
    port: Callable[..., Any], call: RCall, renamed: Mapping[str, str | None], labelled: bool
) -> tuple[list[Any], dict[str, Any]]:
    """The positional and keyword arguments for the port. Raises Unpaired."""
    try:
        signature = inspect.signature(port)
    except (TypeError, ValueError):  # compiled
        signature = inspect.signature(lambda *_, **__: None)
    parameters = {name: each for name, each in signature.parameters.items() if each.kind not in _STARRED}
    kinds = {each.kind for each in signature.parameters.values()}
    names = [name for name in call.names if renamed.get(name, name) is not None]
    places = {name: renamed.get(name) or counterpart(name, parameters, names) for name in names}
    first = next(iter(signature.parameters.values()), None)
    # The data come first in both languages, whatever they are called.
    leads = first and first.kind < Parameter.KEYWORD_ONLY and first.name not in places.values()

    positional, keywords = [], {}
    for name, place in places.items():
        is_first = leads and name == call.names[0]
        hint = str(
            getattr(first if is_first and not place else parameters.get(place or ""), "annotation", "")
        )
        wants_labels = bool(re.search("DataFrame|Series", hint)) and not re.search("(?i)array", hint)
        value = call.argument(name, labelled or wants_labels)
        if place is None and (is_first or name.startswith("..")):
            positional.append(value)
        elif place or Parameter.VAR_KEYWORD in kinds:
            keywords[place or python_name(name)] = value
        else:
            raise Unpaired(f"The port has no parameter for `{name}`.")
    if call.random:
        keywords = {name: call.seed for name in _SEEDS if name in parameters} | keywords
    if "r_attributes" in parameters:
        keywords["r_attributes"] = call.attributes

    # What R has by name goes by position if unnamed arguments follow it, or the port takes it no other way.
    for position, (name, parameter) in enumerate(parameters.items()):
        precedes = parameter.kind == Parameter.POSITIONAL_OR_KEYWORD and position < len(positional)
        if name in keywords and (precedes or parameter.kind == Parameter.POSITIONAL_ONLY):
            positional.insert(position, keywords.pop(name))
    try:
        signature.bind(*positional, **keywords)
    except TypeError as error:
        raise Unpaired(f"The port cannot take these arguments: {error}.") from None
    return positional, keywords
