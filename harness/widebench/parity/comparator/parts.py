"""The parts of a result, and those of them that the caller has chosen."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from widebench.errors import InputError
from widebench.parity.comparator.blocks import Names, listed, plain_name, spelt
from widebench.parity.comparator.terms import SHARED
from widebench.r.from_python import from_python
from widebench.r.value import RVector

_RESULT = "The port's result"
_ABSENT = object()


class NoSuchPart(InputError):
    """R's result lacks a part that the caller has named."""


def parts_of(value: RVector, by_column: bool = True) -> tuple[Names, list[RVector]]:
    """A list's items, a table's columns, a vector's elements, or a matrix's rows or columns."""
    names = [spelt(axis) for axis in value.axis_names]
    if value.inherits("data.frame"):
        rows = value.attributes["row.names"] if names[0] else None
        return names[1], [column.having({"names": rows}) for column in value.elements]
    if value.type == "list":
        return names[0] if len(value.shape) == 1 else None, list(value.elements)
    axis = len(value.shape) - 1 if by_column else 0
    kept = {name: value.attributes.get(name) for name in ("levels", "class", "units")}
    if len(value.shape) == 2 and (across := names[1 - axis]):
        kept["names"] = RVector.of("character", across)
    parts = []
    for places in np.moveaxis(np.arange(len(value.na)).reshape(value.shape, order="F"), axis, 0):
        flat = np.ravel(places, order="F")
        dim = RVector.of("integer", places.shape) if places.ndim > 1 else None
        parts.append(RVector(value.type, value.elements[flat], value.na[flat]).having(kept | {"dim": dim}))
    return names[axis], parts


def result_of(output: Any, theirs: RVector, parts: Any) -> RVector:
    """The port's output as an R value. Of a model or a dict, only the chosen parts need to cross."""
    if parts is None or isinstance(output, pd.DataFrame | pd.Series):
        return from_python(output, _RESULT).with_nan()
    if parts == SHARED:
        found = {}
        for name in parts_of(theirs)[0] or ():
            with suppress(Exception):  # A method, or a property that this model does not have.
                found[name] = from_python(_member(output, name))
        return _named(found).with_nan()
    members = {name: _member(output, name) for name in parts}
    if len(parts) == 1 and isinstance(output, np.ndarray | np.generic | int | float | str | list):
        members = dict.fromkeys(parts, output)
    elif type(output) is tuple and len(output) == len(parts):
        members = dict(zip(parts, output, strict=True))
    return from_python(
        {name: each for name, each in members.items() if each is not _ABSENT}, _RESULT
    ).with_nan()


def _member(whole: Any, name: str) -> Any:
    """An item or attribute, or one inside another, as in ``summary.coef``."""
    is_keyed = isinstance(whole, Mapping | pd.DataFrame | pd.Series)
    keys = list(whole.keys()) if is_keyed else [each for each in dir(whole) if not each.startswith("_")]
    if (place := _place(name, list(map(str, keys)))) is not None:
        return whole[keys[place]] if is_keyed else getattr(whole, keys[place])
    outer, _, inner = name.partition(".")
    return _member(part, inner) if inner and (part := _member(whole, outer)) is not _ABSENT else _ABSENT


def _place(name: str, names: Names) -> int | None:
    """Case and punctuation are ignored where that leaves no doubt."""
    if names and name in names:
        return names.index(name)
    alike = [place for place, each in enumerate(names or ()) if plain_name(each) == plain_name(name)]
    return alike[0] if len(alike) == 1 else None


def _part(value: RVector, path: str) -> RVector | None:
    """A part, or one inside another, as in ``fit$coef`` or ``fit@coef``."""
    names, items = parts_of(value)
    outer, *inner = [path] if path in (names or ()) else re.split(r"[$@]", path, maxsplit=1)
    if (place := _place(outer, names)) is None:
        return None
    return _part(items[place], inner[0]) if inner else items[place]


def _named(items: Mapping[str, RVector]) -> RVector:
    return RVector.of("list", items.values()).having({"names": RVector.of("character", items)})


def shared_names(ours: RVector, theirs: RVector) -> dict[str, str]:
    """The names of the parts that both sides have, and that can cross."""
    (our_names, _), (their_names, items) = parts_of(ours), parts_of(theirs)
    return {
        name: name
        for name, item in zip(their_names or (), items, strict=False)
        if _place(name, our_names) is not None and not _holds_marker(item)
    }


def _holds_marker(value: RVector) -> bool:
    return any(map(_holds_marker, value.elements)) if value.type == "list" else value.inherits("uncrossable")


def chosen(ours: RVector, theirs: RVector, parts: Any) -> tuple[RVector, RVector] | str:
    """Both results cut down to the chosen parts, under R's names, or what the port lacks."""
    in_r = listed(parts_of(theirs)[0] or []) or "not named"
    if not (names := shared_names(ours, theirs) if parts == SHARED else parts):
        return f"The port's result shares no part with R's, whose parts are {in_r}."
    our_items, their_items = {}, {}
    for our_name, their_name in names.items():
        if (their_item := _part(theirs, their_name)) is None:
            raise NoSuchPart(f"R's result has no part {their_name!r}. Its parts are {in_r}.")
        if (our_item := _part(ours, our_name)) is None:
            return f"The port's result has no part {our_name!r}."
        our_items[their_name], their_items[their_name] = our_item, their_item
    return _named(our_items), _named(their_items)
