"""Pair each part of a port's output with the same part of R's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from widebench.errors import InputError
from widebench.names import choose
from widebench.parity.functions.blocks import Block, Names, places_of, plain_name
from widebench.parity.rules import Rule
from widebench.r.value import RVector

_NAMES_SHOWN = 8


@dataclass(frozen=True)
class Terms:
    """A rule and a tolerance. Either may be a mapping from the names of parts to theirs.

    With `labels`, numbers are classes, and the error is the share that differ.
    """

    rule: Any = Rule.IDENTICAL
    tolerance: Any = None
    labels: bool = False

    @classmethod
    def checked(cls, rule: Any, tolerance: Any) -> Self:
        return cls(_checked_rule(rule), checked_tolerance(tolerance))

    @property
    def parts(self) -> list[str]:
        return [name for each in (self.rule, self.tolerance) if isinstance(each, Mapping) for name in each]

    def of_part(self, name: str) -> Self:
        def pick(term: Any, default: Any) -> Any:
            if not isinstance(term, Mapping):
                return term
            return term.get(name, {plain_name(key): term[key] for key in term}.get(plain_name(name), default))

        return replace(self, rule=pick(self.rule, Rule.IDENTICAL), tolerance=pick(self.tolerance, None))


def _checked_rule(rule: Any) -> Any:
    if isinstance(rule, Mapping):
        return {str(name): _checked_rule(each) for name, each in rule.items()} or Rule.IDENTICAL
    chosen = Rule(choose([str(rule)], Rule, "rule")[0])
    if chosen in (Rule.DETERMINED_PART, Rule.IN_DISTRIBUTION):
        raise InputError(
            f"The rule {chosen.value!r} is for check_port with a classifier, a sampler or a transformer, "
            "with classes in y and no `output`."
        )
    return chosen


def checked_tolerance(tolerance: Any) -> Any:
    if isinstance(tolerance, Mapping):
        return {str(name): checked_tolerance(each) for name, each in tolerance.items()} or None
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 <= float(tolerance) < np.inf):
        raise InputError(f"A tolerance is a finite number of at least 0, not {tolerance!r}.")
    return tolerance


@dataclass(frozen=True, eq=False)
class Pair:
    """Two blocks to compare. `slack` is the difference in each element that rounding accounts for.

    If the blocks are training rows above test rows, `training_rows` counts the former.
    """

    where: str
    ours: Block
    theirs: Block
    terms: Terms
    slack: Any = 0.0
    training_rows: int | None = None

    @property
    def is_whole(self) -> bool:
        """Whether the blocks are of one shape, and have elements."""
        return self.ours.values.shape == self.theirs.values.shape and self.ours.values.size > 0


@dataclass(frozen=True)
class Mismatch:
    """A place at which the two outputs are built differently."""

    where: str
    text: str


Compared = Sequence[Pair | Mismatch]


def paired(ours: RVector, theirs: RVector, terms: Terms) -> Compared:
    """Lists, dicts and tables' columns are matched by name if both sides have names, or else by position."""
    found = list(_pairs(ours, theirs, terms, "result"))
    by_place = {pair.where: pair for pair in found if isinstance(pair, Pair) and pair.is_whole}
    train, test = by_place.get("result['train']"), by_place.get("result['test']")
    if train and test and (both := _stacked(train, test)):
        return [both, *(pair for pair in found if pair not in (train, test))]
    return found


def _stacked(train: Pair, test: Pair) -> Pair | None:
    """Training and test rows as one pair, so that they must share their signs, rotation or labels."""
    blocks = (train.ours, train.theirs, test.ours, test.theirs)
    if train.terms != test.terms or len({(each.values.shape[1:], each.is_text) for each in blocks}) > 1:
        return None
    ours, theirs = train.ours.above(test.ours), train.theirs.above(test.theirs)
    return Pair("result", ours, theirs, train.terms, training_rows=len(train.ours.values))


def _pairs(ours: RVector, theirs: RVector, terms: Terms, where: str) -> Iterator[Pair | Mismatch]:
    if "NULL" in (ours.type, theirs.type):
        if len(ours.elements) or len(theirs.elements):
            sides = (
                "None in the port, but not in R" if ours.type == "NULL" else "NULL in R, but not in the port"
            )
            yield Mismatch(where, f"{where} is {sides}.")
        return
    one, other = Block.of(ours), Block.of(theirs)
    if one and other and not terms.parts:
        yield Pair(where, *_alike(one, other), terms)
        return
    by_column = bool(terms.parts) or ours.inherits("data.frame") or theirs.inherits("data.frame")
    (our_names, our_parts), (their_names, their_parts) = _parts(ours, by_column), _parts(theirs, by_column)
    if our_names and their_names:
        if (places := places_of(their_names, our_names)) is None:
            names = other_names(our_names, their_names)
            yield Mismatch(where, f"The parts of {where} differ: {names}. Return the same on both sides.")
            return
        our_parts = [our_parts[place] for place in places]
    if len(our_parts) != len(their_parts):
        yield Mismatch(where, f"{where} is {_built(ours)} in the port, and {_built(theirs)} in R.")
        return
    keys: list[Any] = their_names or our_names or list(range(len(our_parts)))
    if unknown := [name for name in terms.parts if plain_name(name) not in map(plain_name, map(str, keys))]:
        raise InputError(f"{where} has no part {unknown[0]!r}. Its parts are {listed(keys)}.")
    for key, our_part, their_part in zip(keys, our_parts, their_parts, strict=True):
        yield from _pairs(our_part, their_part, terms.of_part(str(key)), f"{where}[{key!r}]")


def _built(value: RVector) -> str:
    if value.type == "list" and not value.inherits("data.frame"):
        return f"a list or tuple of length {len(value.elements)}"
    return f"of the shape {value.shape}"


def _parts(value: RVector, by_column: bool) -> tuple[Names, list[RVector]]:
    """A list's items, a table's columns, a vector's elements, or a matrix's rows or columns."""
    if value.inherits("data.frame"):
        rows = value.axis_names[0] and RVector.of("character", map(str, value.axis_names[0]))
        return value.axis_names[1], [column.having({"names": rows or None}) for column in value.elements]
    if value.type == "list":
        return value.axis_names[0] if len(value.shape) == 1 else None, list(value.elements)
    axis = len(value.shape) - 1 if by_column else 0
    kept = {name: value.attributes.get(name) for name in ("levels", "class")}
    parts = []
    for places in np.moveaxis(np.arange(len(value.na)).reshape(value.shape, order="F"), axis, 0):
        flat = np.ravel(places, order="F")
        dim = RVector.of("integer", places.shape) if places.ndim > 1 else None
        parts.append(RVector(value.type, value.elements[flat], value.na[flat]).having(kept | {"dim": dim}))
    return value.axis_names[axis], parts


def _alike(ours: Block, theirs: Block) -> tuple[Block, Block]:
    """One column as a vector beside a vector, columns in R's order, and a factor as numbers beside these."""
    if ours.values.ndim != theirs.values.ndim:
        ours, theirs = ours.squeezed(), theirs.squeezed()
    if ours.values.ndim == theirs.values.ndim == 2 and ours.names[1] and theirs.names[1]:
        places = places_of(theirs.names[1], ours.names[1])
        ours = (
            ours.moved(lambda array: array[:, places], (ours.names[0], theirs.names[1])) if places else ours
        )
    if ours.is_text != theirs.is_text:
        ours, theirs = ours.as_numbers(), theirs.as_numbers()
    return ours, theirs


def other_names(ours: list[str], theirs: list[str]) -> str:
    """The names that one side alone has, or both lists if that shows nothing."""
    sides = (("the port", ours, theirs), ("R", theirs, ours))
    alone = []
    for side, names, others in sides:
        known = set(map(plain_name, others))
        if extra := [name for name in names if plain_name(name) not in known]:
            alone.append(f"only {side} has {listed(extra)}")
    return ", and ".join(alone) or f"the port has {listed(ours)}, and R has {listed(theirs)}"


def listed(names: list[Any]) -> str:
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + (", ..." if len(names) > _NAMES_SHOWN else "")


def under(pair: Pair, rule: Rule) -> Pair:
    return replace(pair, terms=replace(pair.terms, rule=rule))
