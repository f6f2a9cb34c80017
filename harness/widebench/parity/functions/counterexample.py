"""Search for the smallest input on which a port and R differ."""

import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from widebench.errors import InputError
from widebench.names import choose
from widebench.parity.check import NOT_RUN, Check
from widebench.parity.functions.arguments import Arguments
from widebench.parity.functions.as_code import as_python, as_r, as_r_name
from widebench.parity.functions.checks import Source
from widebench.parity.functions.counterparts import Counterparts, Outcome
from widebench.parity.functions.reasons import explained
from widebench.parity.functions.shrinking import shrunk
from widebench.parity.functions.variations import KINDS, brings_in, variations
from widebench.r.from_python import from_python
from widebench.r.function import RFunction
from widebench.r.session import time_limit
from widebench.r.value import RVector

# R gets this many seconds for a variation, or this many times what the example took if that is more.
_PATIENCE = 10


def find_counterexample(
    port: Callable[..., Any],
    r_function: Source,
    *example_arguments: Any,
    rule: Any = "identical",
    tolerance: Any = None,
    seed: int = 0,
    r_arguments: Mapping[str, Any] | None = None,
    skip: str | Iterable[str] = (),
    max_calls: int = 300,
) -> Check | None:
    """Vary an example as real data vary, and shrink the first input on which the port and R differ.

    An input that R refuses is no counterexample. One that only the port refuses is returned if no input
    gives different results.

    Parameters
    ----------
    port, r_function, rule, tolerance, r_arguments
        As for ``check_function``.
    *example_arguments
        Vectors, matrices and tables among them are varied, and those of one length keep to one length.
    seed : int
        For the search, and for R's ``set.seed``.
    skip : str or list of str
        Kinds of variation to leave out: "ties", "a constant column", "missing values", "zeros and
        negatives", "extreme scales", "repeated rows", "another order", "fewer rows" or "one row".
    max_calls : int
        The most calls of R for the search, and again for shrinking.

    Returns
    -------
    Check or None
        The failing check on the smallest input, whose note has that input as code for both languages.

    Raises
    ------
    RError
        If R cannot run.
    InputError
        If R refuses the example or every variation of it.
    """
    __tracebackhide__ = True
    counterparts = Counterparts.of(port, RFunction.of(r_function, r_arguments), rule, tolerance, seed)
    skipped = choose(skip, KINDS, "kind of variation") if skip else []
    started = time.monotonic()
    first = counterparts.run(example_arguments)
    if first.check.verdict == NOT_RUN:
        raise InputError(f"The example cannot be used. {first.check.note}")
    patience = _PATIENCE * max(1, time.monotonic() - started)
    with time_limit(patience), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        example = Arguments.of(example_arguments)
        search = _Search(counterparts, example, skipped, max_calls)
        found = _Found("the example itself", example, first) if first.kind else search.explore()
        if found is None:
            return None
        check = explained(counterparts, search.shrink(found))
    in_r = [as_r(each) for each in from_python(check.arguments).elements]
    in_r += [
        f"{as_r_name(name)} = {as_r(from_python(each))}"
        for name, each in counterparts.original.arguments.items()
    ]
    lines = [
        f"{check.note} Found with {found.variation}, and shrunk to:",
        f"Python: {counterparts.name}({', '.join(map(as_python, check.arguments))})",
        f"R: set.seed({seed}); {_callable(counterparts.original.source)}({', '.join(in_r)})",
    ]
    return replace(check, note="\n".join(lines))


def _callable(source: str) -> str:
    source = source.strip()
    if not set(source) & set(" (;\n"):
        return source
    return f"local({{\n{source}\n}})" if set(source) & set(";#\n") else f"({source})"


@dataclass(frozen=True)
class _Found:
    variation: str
    arguments: Arguments
    outcome: Outcome


@dataclass
class _Search:
    counterparts: Counterparts
    example: Arguments
    skipped: list[str]
    max_calls: int
    tried: set[str] = field(default_factory=set)
    calls: int = 0

    def attempt(self, arguments: Arguments, required: bool = True) -> Outcome | None:
        """None for an input that is skipped or has been tried, that R refuses, or after the last call."""
        if self.calls >= self.max_calls or not all(arguments.lengths().values()):
            return None
        if brings_in(arguments, self.example, self.skipped):
            return None
        values = arguments.values()
        if (digest := from_python(values).digest()) in self.tried:
            return None
        self.tried.add(digest)
        self.calls += 1
        outcome = self.counterparts.run(values, required)
        # An error in the port and NA from R are two ways to say that there is no result.
        both_decline = outcome.port_raised and _all_missing(outcome.answer.value)
        return None if outcome.check.verdict == NOT_RUN or both_decline else outcome

    def explore(self) -> _Found | None:
        example, kinds = self.example, [kind for kind in KINDS if kind not in self.skipped]
        # Whole numbers alone, as in [1, 2, 3], are taken for measurements if both sides accept floats.
        if not any(dtype.kind == "f" for data in example.data.values() for dtype in data.frame.dtypes):
            as_floats = self.attempt(example.with_floats())
            example = example.with_floats() if as_floats and not as_floats.kind else example
        refusal, compared = None, 0
        for variation, arguments in variations(
            example, kinds, np.random.default_rng(abs(self.counterparts.seed))
        ):
            if outcome := self.attempt(arguments):
                compared += 1
                if outcome.port_raised:
                    refusal = refusal or _Found(variation, arguments, outcome)
                elif outcome.kind:
                    return _Found(variation, arguments, outcome)
        if not compared:
            raise InputError(
                "Nothing could be tried: the example needs a vector, matrix or table of which R accepts a "
                "variation, and max_calls must be at least 1."
            )
        return refusal

    def shrink(self, found: _Found) -> Outcome:
        """The smallest input that fails in the same way."""
        self.calls, self.tried, smallest = 0, set(), found.outcome

        def fails(arguments: Arguments) -> bool:
            nonlocal smallest
            outcome = self.attempt(arguments, required=False)  # A replay may lack the way down.
            if outcome is None or outcome.kind != found.outcome.kind:
                return False
            smallest = outcome
            return True

        shrunk(found.arguments, fails)
        return smallest


def _all_missing(value: RVector) -> bool:
    if value.type == "list":
        return all(map(_all_missing, value.elements))
    return bool(np.all(value.na | pd.isna(value.elements)))
