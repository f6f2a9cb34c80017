"""Pair each part of a port's output with the same part of R's. R's elements never change their places."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from widebench.parity.comparator.blocks import Block, listed, places_of, plain_name
from widebench.parity.comparator.order import has_rows, in_order_of
from widebench.parity.comparator.parts import NoSuchPart, chosen, parts_of
from widebench.parity.comparator.terms import Terms
from widebench.parity.rules import Rule
from widebench.r.value import RVector


@dataclass(frozen=True, eq=False)
class Pair:
    """Two blocks to compare.

    Attributes
    ----------
    slack : float or ndarray
        The difference in each element that rounding accounts for.
    training_rows : int or None
        If the blocks are training rows above test rows, the number of the former.
    reordered : bool
        Whether the port has R's names in another order. Its rows have then been put in R's.
    column : tuple or None
        If the blocks are a column of a table, the table's place and the column's name.
    """

    where: str
    ours: Block
    theirs: Block
    terms: Terms
    slack: Any = 0.0
    training_rows: int | None = None
    reordered: bool = False
    column: tuple[str, Any] | None = None

    @property
    def is_whole(self) -> bool:
        """Whether the blocks are of one shape, and have elements."""
        return self.ours.values.shape == self.theirs.values.shape and self.ours.values.size > 0

    @property
    def has_numbers(self) -> bool:
        return self.is_whole and not (self.ours.is_text or self.theirs.is_text)

    @property
    def column_names(self) -> list[str] | None:
        """If the blocks are a table of numbers, the names of its columns."""
        return (
            (self.theirs.names[1] or self.ours.names[1])
            if self.is_whole and self.ours.values.ndim == 2
            else None
        )

    def under(self, **terms: Any) -> "Pair":
        return replace(self, terms=replace(self.terms, **terms))

    def by_column(self) -> Iterator["Pair"]:
        for place, name in enumerate(self.column_names or ()):
            ours, theirs = (
                side.moved(lambda array, place=place: array[:, place], side.names[:1])
                for side in (self.ours, self.theirs)
            )
            slack = self.slack if isinstance(self.slack, float) else self.slack[:, place]
            yield Pair(f"{self.where}[{name!r}]", ours, theirs, self.terms, slack, column=(self.where, name))


@dataclass(frozen=True)
class Mismatch:
    """A place at which the two outputs are built differently or, if it `is_void`, cannot be compared."""

    where: str
    text: str
    is_void: bool = False


Compared = Sequence[Pair | Mismatch]


def paired(ours: RVector, theirs: RVector, terms: Terms) -> Compared:
    """Lists, dicts and tables' columns are matched by name if both sides have names, or else by position."""
    if terms.parts is not None:
        ours, terms = _ordered(
            ours, theirs, terms
        )  # first, as the labels may be in a column that is left out
        if isinstance(both := chosen(ours, theirs, terms.parts), str):
            return [Mismatch("result", both)]
        found = list(_of_parts(*both, terms, "result", theirs.inherits("data.frame")))
    else:
        found = list(_pairs(ours, theirs, terms, "result"))
    by_place = {pair.where: pair for pair in found if isinstance(pair, Pair) and pair.is_whole}
    train, test = by_place.get("result['train']"), by_place.get("result['test']")
    if train and test and (stacked := _stacked(train, test)):
        return [stacked, *(pair for pair in found if pair not in (train, test))]
    return found


def _ordered(ours: RVector, theirs: RVector, terms: Terms) -> tuple[RVector, Terms]:
    if terms.rule != Rule.ANY_ORDER or not has_rows(ours, theirs):
        return ours, terms
    return in_order_of(ours, theirs), replace(terms, rule=Rule.IDENTICAL)


def _stacked(train: Pair, test: Pair) -> Pair | None:
    """Training and test rows as one pair, so that they must share their signs, rotation or labels."""
    blocks = (train.ours, train.theirs, test.ours, test.theirs)
    if train.terms != test.terms or len({(each.values.shape[1:], each.is_text) for each in blocks}) > 1:
        return None
    ours, theirs = train.ours.above(test.ours), train.theirs.above(test.theirs)
    reordered = train.reordered or test.reordered
    return Pair(
        "result", ours, theirs, train.terms, training_rows=len(train.ours.values), reordered=reordered
    )


def _pairs(
    ours: RVector, theirs: RVector, terms: Terms, where: str, column: Any = None
) -> Iterator[Pair | Mismatch]:
    if theirs.inherits("uncrossable"):
        text = f"{where} is of class {theirs.elements[0]} in R, which cannot cross to Python. Leave it out."
        yield Mismatch(where, text, is_void=True)
    elif "NULL" in (ours.type, theirs.type):
        if len(ours.elements) or len(theirs.elements):
            sides = (
                "None in the port, but not in R" if ours.type == "NULL" else "NULL in R, but not in the port"
            )
            yield Mismatch(where, f"{where} is {sides}.")
    else:
        ours, terms = _ordered(ours, theirs, terms)
        one, other = Block.of(ours), Block.of(theirs)
        if not (one and other) or terms.named:
            is_table = ours.inherits("data.frame") or theirs.inherits("data.frame")
            yield from _of_parts(
                ours, theirs, terms, where, is_table or bool(other and other.values.ndim == 2 and terms.named)
            )
        elif one.span_unit != other.span_unit and not (one.span_unit and other.span_unit):
            yield Mismatch(where, _span_beside_number(where, other.span_unit))
        else:
            yield _alike(Pair(where, one, other, terms, column=column))


def _span_beside_number(where: str, unit_in_r: str) -> str:
    if not unit_in_r:
        return f"{where} is a time span in the port, but not in R."
    return (
        f"{where} is a difftime in {unit_in_r} in R, and has no unit in the port. Return a timedelta, or fix "
        "the unit in R with as.numeric(x, units = )."
    )


def _of_parts(
    ours: RVector, theirs: RVector, terms: Terms, where: str, is_table: bool
) -> Iterator[Pair | Mismatch]:
    by_column = is_table or bool(terms.named)
    (our_names, our_parts), (their_names, their_parts) = (
        parts_of(ours, by_column),
        parts_of(theirs, by_column),
    )
    if our_names and their_names:
        if (places := places_of(their_names, our_names)) is None:
            names = other_names(our_names, their_names)
            advice = "Return the same on both sides, or choose some with `parts`."
            yield Mismatch(where, f"The parts of {where} differ: {names}. {advice}")
            return
        our_parts = [our_parts[place] for place in places]
    if len(our_parts) != len(their_parts):
        yield Mismatch(where, f"{where} is {_built(ours)} in the port, and {_built(theirs)} in R.")
        return
    keys: list[Any] = their_names or our_names or list(range(len(our_parts)))
    if unknown := [name for name in terms.named if plain_name(name) not in map(plain_name, map(str, keys))]:
        raise NoSuchPart(f"{where} has no part {unknown[0]!r}. Its parts are {listed(keys)}.")
    for key, our_part, their_part in zip(keys, our_parts, their_parts, strict=True):
        column = (where, key) if is_table else None
        yield from _pairs(our_part, their_part, terms.of_part(str(key)), f"{where}[{key!r}]", column)


def _built(value: RVector) -> str:
    if value.type == "list" and not value.inherits("data.frame"):
        return f"a list or tuple of length {len(value.elements)}"
    return f"of the shape {value.shape}"


def _alike(pair: Pair) -> Pair:
    """One column as a vector beside a vector, names in R's order, and a factor as numbers beside these."""
    ours, theirs, reordered = pair.ours, pair.theirs, False
    if ours.values.ndim != theirs.values.ndim:
        ours, theirs = ours.squeezed(), theirs.squeezed()
    for axis in range(ours.values.ndim if ours.values.ndim == theirs.values.ndim else 0):
        our_names, their_names = ours.names[axis], theirs.names[axis]
        if our_names and their_names and (places := places_of(their_names, our_names)):
            names = [*ours.names[:axis], their_names, *ours.names[axis + 1 :]]
            ours = ours.moved(lambda array, axis=axis, places=places: array.take(places, axis), names)
            reordered |= places != sorted(places) and (axis, ours.values.ndim) != (1, 2)
    if ours.is_text != theirs.is_text:
        ours, theirs = ours.as_numbers(), theirs.as_numbers()
    return replace(pair, ours=ours, theirs=theirs, reordered=reordered)


def other_names(ours: list[str], theirs: list[str]) -> str:
    """The names that one side alone has, or both lists if that shows nothing."""
    sides = (("the port", ours, theirs), ("R", theirs, ours))
    alone = []
    for side, names, others in sides:
        known = set(map(plain_name, others))
        if extra := [name for name in names if plain_name(name) not in known]:
            alone.append(f"only {side} has {listed(extra)}")
    return ", and ".join(alone) or f"the port has {listed(ours)}, and R has {listed(theirs)}"
