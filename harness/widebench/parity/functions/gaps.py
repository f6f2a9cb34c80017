"""How far the two sides of a pair are apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from widebench.parity.alignment import column_sizes, relabelled_as, rotated_onto, with_signs_of
from widebench.parity.functions.blocks import Block, is_number, places_of
from widebench.parity.functions.pairs import Mismatch, Pair, listed, other_names
from widebench.parity.rules import Rule

TOLERANCE = 1e-8
SHAPE, MISSING, VALUES, NAMES = "shape", "missing", "values", "names"
# A vector's elements can be as unlike as a matrix's columns, so none is judged against more than this
# multiple of its own size. A 0 has the size of the smallest other element.
_SPREAD = 1000


@dataclass(frozen=True)
class Gap:
    """`kind` is empty if the two agree. Otherwise `text` describes the worst element, at `where`."""

    where: str
    error: float
    tolerance: float
    kind: str = ""
    text: str = ""

    def badness(self) -> tuple[bool, float]:
        return bool(self.kind), self.error


def gap_of(pair: Pair | Mismatch) -> Gap:
    if isinstance(pair, Mismatch):
        return Gap(pair.where, np.inf, TOLERANCE, SHAPE, pair.text)
    ours, theirs, tolerance = pair.ours, pair.theirs, pair.terms.tolerance
    limit = TOLERANCE if tolerance is None else tolerance
    has_shape = ours.values.size or theirs.values.size or min(ours.values.ndim, theirs.values.ndim) > 1
    if ours.values.shape != theirs.values.shape and has_shape:
        shapes = f"{ours.values.shape} in the port, and {theirs.values.shape} in R"
        return Gap(pair.where, np.inf, limit, SHAPE, f"{pair.where} has the shape {shapes}.")
    if not ours.values.size:
        text = _other_names(pair) if has_shape else ""
        return Gap(pair.where, np.inf, limit, NAMES, text) if text else Gap(pair.where, 0.0, limit)

    unlike = _missing_unlike(ours, theirs)
    if _holds_labels(pair):
        errors = _other_labels(pair).astype(float)
        error, wrong = float(errors.mean()), errors > 0
    else:
        errors = _relative_errors(pair)
        exact = ours.integral & (theirs.values == theirs.values.round()) & (tolerance is None)
        error, wrong = errors.max(), errors > np.where(exact, 0, limit)
        limit = 0.0 if wrong.any() and error <= limit else limit
    if unlike.any():
        error, errors, wrong = np.inf, np.where(unlike, np.inf, errors), wrong | unlike
    if error > limit:
        worst = np.unravel_index(np.argmax(np.where(wrong, errors, -1)), errors.shape)
        index = tuple(map(int, worst))
        where = pair.where + _subscript(pair, index)
        sides = f"the port has {ours.shown(index)}, and R has {theirs.shown(index)}"
        count = f"{wrong.sum()} of {wrong.size} elements {'differs' if wrong.sum() == 1 else 'differ'}"
        text = f"At {where} {sides}." if wrong.size == 1 else f"{count}. The worst is {where}: {sides}."
        return Gap(where, float(error), limit, MISSING if unlike.any() else VALUES, text)
    if text := _other_names(pair):
        return Gap(pair.where, np.inf, limit, NAMES, text)
    return Gap(pair.where, float(error), limit)


def _missing_unlike(ours: Block, theirs: Block) -> NDArray[np.bool_]:
    """NumPy has no NA, so in a block without one the port's NaN stands for both NA and NaN."""
    unlike = ours.missing != theirs.missing
    return unlike | (ours.na != theirs.na) if ours.na.any() else unlike


def _holds_labels(pair: Pair) -> bool:
    """Fractions are no labels: all distinct, they would match anything."""
    if pair.ours.is_text or pair.theirs.is_text:
        return True
    known = pair.theirs.values[~pair.theirs.missing]
    as_labels = pair.terms.labels or pair.terms.rule == Rule.UP_TO_RELABELLING
    return as_labels and bool(np.all(known == known.round()))


def any_labels_pass(pair: Pair | Mismatch) -> bool:
    """Whether labels that may be renamed are all distinct, as a random order of them would be."""
    if not (isinstance(pair, Pair) and pair.is_whole and pair.terms.rule == Rule.UP_TO_RELABELLING):
        return False
    columns = _columns(pair.theirs.values).T.tolist()
    return _holds_labels(pair) and all(len(set(column)) == len(column) > 1 for column in columns)


def _other_labels(pair: Pair) -> NDArray[np.bool_]:
    ours, theirs = (_columns(side.values).astype(object) for side in (pair.ours, pair.theirs))
    known = _columns(~(pair.ours.missing | pair.theirs.missing))
    if pair.terms.rule == Rule.UP_TO_RELABELLING:
        for column, rows in enumerate(known.T):
            ours[rows, column] = relabelled_as(ours[rows, column], theirs[rows, column])
    return ((ours != theirs) & known).reshape(pair.ours.values.shape)


def _columns(array: NDArray[Any]) -> NDArray[Any]:
    return array.reshape(len(array), -1)


@np.errstate(all="ignore")
def aligned(pair: Pair) -> NDArray[Any]:
    """The port's numbers with the signs or the rotation of R's, if the rule allows."""
    ours, theirs = _columns(pair.ours.values), _columns(pair.theirs.values)
    align = {Rule.UP_TO_SIGN: with_signs_of, Rule.UP_TO_ROTATION: rotated_onto}.get(pair.terms.rule)
    return (align(ours, theirs) if align else ours).reshape(pair.ours.values.shape)


@np.errstate(all="ignore")
def _relative_errors(pair: Pair) -> NDArray[np.float64]:
    ours, theirs = aligned(pair), pair.theirs.values
    sizes = column_sizes(theirs)
    if theirs.ndim == 1:
        own = np.where(theirs != 0, np.abs(theirs), np.nan)
        sizes = np.fmin(sizes, _SPREAD * np.where(theirs != 0, own, np.fmin.reduce(own)))
    apart = np.abs(ours - theirs)
    same = (ours == theirs) | (apart <= pair.slack) | pair.ours.missing | pair.theirs.missing
    return np.where(same, 0.0, np.where(np.isnan(apart), np.inf, apart / sizes))


def _subscript(pair: Pair, index: tuple[int, ...]) -> str:
    if pair.ours.values.shape == (1,) and not (pair.ours.names[0] or pair.theirs.names[0]):
        return ""
    keys = []
    for place, ours, theirs in zip(index, pair.ours.names, pair.theirs.names, strict=True):
        named = [names[place] for names in (theirs, ours) if names and names[place]]
        keys.append(next((repr(name) for name in named if not is_number(name)), str(place)))
    part = ""
    if pair.training_rows is not None:
        part, first = ("['train']", 0) if index[0] < pair.training_rows else ("['test']", pair.training_rows)
        keys[0] = str(index[0] - first) if keys[0] == str(index[0]) else keys[0]
    return f"{part}[{', '.join(keys)}]"


def _other_names(pair: Pair) -> str:
    for ours, theirs in zip(pair.ours.names, pair.theirs.names, strict=True):
        if not (ours and theirs):
            continue
        places = places_of(theirs, ours)
        # Numbers are often mere row numbers, which pandas and R count differently.
        if places is None and (all(map(is_number, ours)) or all(map(is_number, theirs))):
            continue
        if places != list(range(len(ours))):
            return (
                f"The values of {pair.where} agree, but not their names: {other_names(ours, theirs)}. To "
                "compare by position, drop the names on one side, with unname() or .to_numpy()."
            )
    ours, theirs = pair.ours.levels, pair.theirs.levels
    if ours and theirs and ours != theirs and pair.terms.rule != Rule.UP_TO_RELABELLING:
        return f"The levels of {pair.where} are {listed(ours)} in the port, and {listed(theirs)} in R."
    return ""
