"""The inputs that a search tries, and what comes of each."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from widebench.parity.check import NOT_RUN
from widebench.parity.comparator.elements import holds_labels
from widebench.parity.comparator.gaps import VALUES, gap_of
from widebench.parity.comparator.pairs import Pair
from widebench.parity.comparator.parts import NoSuchPart
from widebench.parity.functions.arguments import Arguments
from widebench.parity.functions.counterparts import Counterparts, Outcome
from widebench.parity.functions.shrinking import shrunk
from widebench.parity.functions.variations import KINDS, brings_in, variations
from widebench.parity.replay import running
from widebench.parity.replay.recorder import NOT_RECORDED
from widebench.r.from_python import from_python
from widebench.r.value import RVector

COMPARED, REFUSED, UNDETERMINED = "compared", "refused", "undetermined"
EXAMPLE = "the example itself"
_ROUGHLY = 10  # the factor by which shrinking may change the error


@dataclass(frozen=True)
class Found:
    """A failing input, and the kinds of variation that it came from."""

    variation: str
    arguments: Arguments
    outcome: Outcome


@dataclass
class InputSearch:
    sides: Counterparts
    example: Arguments
    skipped: list[str]
    max_calls: int
    seed: int
    counts: Counter[str] = field(default_factory=Counter)

    def explore(self, first: Outcome) -> list[Found]:
        """The first failing input of each variation. Those that only the port refuses come last."""
        self.counts[COMPARED] += 1
        found = {EXAMPLE: Found(EXAMPLE, self.example, first)} if first.kind else {}
        if found and not running.is_recording():
            return list(found.values())
        example, tried = self._start(required=not found)
        for variation, arguments in self._inputs(example, tried):
            if first.kind:
                self.sides.ask(arguments.values())  # for the port that is mended
                continue
            # A recording of format 1 ends at the first difference.
            required = all(each.outcome.port_raised for each in found.values())
            outcome = self._outcome(arguments, required)
            count = _count_of(outcome)
            is_new = variation not in found or (
                found[variation].outcome.port_raised and not outcome.port_raised
            )
            if count == COMPARED and outcome.kind and _is_undetermined(outcome):
                count = UNDETERMINED
            elif count == COMPARED and outcome.kind and is_new:
                found.pop(variation, None)
                found[variation] = Found(variation, arguments, outcome)
            self.counts[count] += 1
        return sorted(found.values(), key=lambda each: each.outcome.port_raised)

    def _start(self, required: bool) -> tuple[Arguments, set[str]]:
        """Whole numbers alone, as in [1, 2, 3], are taken for measurements if both sides accept floats."""
        tried: set[str] = set()
        if any(dtype.kind == "f" for data in self.example.data.values() for dtype in data.frame.dtypes):
            return self.example, tried
        floats = self.example.with_floats()
        if (
            not self._is_new(floats, tried)
            or _count_of(outcome := self._outcome(floats, required)) != COMPARED
        ):
            return self.example, tried
        is_another = from_python(self.example.values()).digest() not in tried
        self.counts[COMPARED] += is_another and not outcome.kind
        if outcome.kind and running.is_recording():
            for _, arguments in self._inputs(floats, set(tried)):
                self.sides.ask(arguments.values())  # for the port that is mended
        return self.example if outcome.kind else floats, tried

    def _inputs(self, example: Arguments, tried: set[str]) -> Iterator[tuple[str, Arguments]]:
        kinds = [kind for kind in KINDS if kind not in self.skipped]
        varied = variations(example, kinds, np.random.default_rng(abs(self.seed)))
        return ((variation, arguments) for variation, arguments in varied if self._is_new(arguments, tried))

    def _is_new(self, arguments: Arguments, tried: set[str]) -> bool:
        """False for an input that is skipped or has been tried, and after the last call."""
        if len(tried) >= self.max_calls or not all(arguments.lengths().values()):
            return False
        if brings_in(arguments, self.example, self.skipped):
            return False
        before = len(tried)
        tried.add(from_python(arguments.values()).digest())
        return len(tried) > before

    def _outcome(self, arguments: Arguments, required: bool) -> Outcome:
        __tracebackhide__ = True
        answer = self.sides.ask(values := arguments.values(), required)
        with suppress(NoSuchPart):  # as when shrinking drops that column
            return self.sides.judged(values, answer)
        return Outcome(self.sides, self.sides.blank(values), answer)

    def shrink(self, found: Found) -> Outcome:
        """The smallest input that fails in the same way, and still has what its variation brought."""
        tried: set[str] = set()
        smallest = found.outcome
        brought = [
            kind
            for kind in found.variation.split(" and ")
            if brings_in(found.arguments, self.example, [kind])
        ]

        def fails(arguments: Arguments) -> bool:
            nonlocal smallest
            if not all(brings_in(arguments, self.example, [kind]) for kind in brought):
                return False
            if not self._is_new(arguments, tried):
                return False
            outcome = self._outcome(arguments, required=False)  # A replay may lack the way down.
            if _count_of(outcome) != COMPARED or not _is_same_fault(outcome, found.outcome):
                return False
            if _is_undetermined(outcome) and not _is_undetermined(found.outcome):
                return False
            smallest = outcome
            return True

        shrunk(found.arguments, fails)
        return smallest


def _count_of(outcome: Outcome) -> str:
    if outcome.answer.error == NOT_RECORDED:
        return NOT_RECORDED
    # An error in the port and NA from R are two ways to say that there is no result.
    both_decline = outcome.port_raised and _all_missing(outcome.answer.value)
    return REFUSED if outcome.check.verdict == NOT_RUN or both_decline else COMPARED


def _is_undetermined(outcome: Outcome) -> bool:
    """A recording of format 1 cannot tell."""
    return outcome.answer.format != 1 and outcome.is_decided_by_rounding


def _all_missing(value: RVector) -> bool:
    if value.type == "list":
        return all(map(_all_missing, value.elements))
    return bool(np.all(value.na | pd.isna(value.elements)))


def _is_same_fault(now: Outcome, first: Outcome) -> bool:
    """Of the same kind, in the same part and of roughly the same size, with nothing new from R."""
    if now.kind != first.kind or not set(map(_wording, now.answer.warnings)) <= set(
        map(_wording, first.answer.warnings)
    ):
        return False
    if not _oddities(now.answer.value) <= _oddities(first.answer.value):
        return False
    if not first.compared:
        return True
    worst = max(first.compared, key=lambda pair: gap_of(pair).badness())
    # A table of numbers is one pair, and with a column of text it is several.
    alike = (
        pair
        for pair in now.compared
        if pair.where.startswith(worst.where) or worst.where.startswith(pair.where)
    )
    errors = [gap.error for gap in map(gap_of, alike) if gap.kind == first.kind]
    if not errors or first.kind != VALUES or (isinstance(worst, Pair) and holds_labels(worst)):
        return bool(errors)
    before, after = min(gap_of(worst).error, 1), min(max(errors), 1)
    return before / _ROUGHLY <= after <= before * _ROUGHLY


def _wording(warning: str) -> str:
    return "".join(filter(str.isalpha, warning))


def _oddities(value: RVector, where: str = "") -> set[tuple[str, str]]:
    """The parts in which a result is empty, infinite or missing."""
    if value.type == "list":
        names = value.attribute("names") or [""] * len(value.elements)
        return set().union(
            *(_oddities(item, f"{where}${name}") for name, item in zip(names, value.elements, strict=True))
        )
    numbers = value.elements if value.type in ("double", "complex") else np.empty(0)
    found = {
        "empty": not len(value.na),
        "infinite": np.isinf(numbers).any(),
        "missing": value.na.any() or np.isnan(numbers).any(),
    }
    return {(where, kind) for kind, is_there in found.items() if is_there}
