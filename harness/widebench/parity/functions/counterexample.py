"""Search for the smallest input on which a port and R differ."""

import re
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral
from typing import Any

import numpy as np

from widebench.errors import InputError
from widebench.names import choose
from widebench.parity.check import NOT_RUN, Check
from widebench.parity.comparator.terms import Terms
from widebench.parity.functions.arguments import Arguments
from widebench.parity.functions.as_code import as_python, as_r, as_r_name
from widebench.parity.functions.checks import Parts, Source, require
from widebench.parity.functions.counterparts import Counterparts
from widebench.parity.functions.reasons import explained
from widebench.parity.functions.search import COMPARED, EXAMPLE, REFUSED, UNDETERMINED, Found, InputSearch
from widebench.parity.functions.sides_in_r import PATIENCE, SideInR
from widebench.parity.functions.variations import KINDS
from widebench.parity.replay import running
from widebench.parity.rules import Rule
from widebench.r.session import time_limit


@dataclass(frozen=True)
class Counterexample(Check):
    """The failing `Check` on the smallest input. Unlike any other that fails, it is true: one was found.

    Attributes
    ----------
    first : Check
        The failure before shrinking.
    kinds : dict
        The first failure of each kind of variation that has one, by the kind's name.
    inputs : int
        The number of inputs that were compared, those of shrinking aside.
    """

    first: Check | None = field(default=None, repr=False, compare=False)
    kinds: dict[str, Check] = field(default_factory=dict, repr=False, compare=False)
    inputs: int = 0

    def __bool__(self) -> bool:
        return True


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
    keywords: Mapping[str, Any] | None = None,
    parts: Parts = None,
    fixed: int | Iterable[int] = (),
) -> Counterexample | None:
    """Vary an example as real data vary, and shrink the first input on which the port and R differ.

    An input that R refuses is no counterexample, nor is one on which rounding decides the result. One that
    only the port refuses is returned if no input gives different results.

    Parameters
    ----------
    port, r_function, rule, tolerance, r_arguments, keywords, parts
        As for ``check_function``.
    *example_arguments
        Vectors, matrices and tables among them are varied, and those of one length keep to one length.
    seed : int
        For the search, and for R's ``set.seed``.
    skip : str or list of str
        Kinds of variation to leave out: "ties", "a constant column", "missing values", "zeros and
        negatives", "extreme scales", "repeated rows", "another order", "fewer rows" or "one row".
    max_calls : int
        The most inputs for the search, and again for shrinking.
    fixed : list of int
        The places, from 0, of arguments that are neither varied nor shrunk.

    Returns
    -------
    Counterexample or None
        Its note has the smallest input as code for both languages.

    Raises
    ------
    RError
        If R cannot run.
    InputError
        If R refuses the example or every variation of it.
    """
    __tracebackhide__ = True
    options = (rule, tolerance, seed, r_arguments, skip, max_calls, keywords, parts, fixed)
    check = _searched(port, r_function, example_arguments, *options)
    return check if isinstance(check, Counterexample) else None


def assert_no_counterexample(
    port: Callable[..., Any], r_function: Source, *example_arguments: Any, **options: Any
) -> Check:
    """``find_counterexample`` for a test suite: raises AssertionError if it finds one.

    Otherwise it returns the example's `Check`, whose note says how many inputs were compared.
    """
    __tracebackhide__ = True
    require(check := _searched(port, r_function, example_arguments, **options))
    return check


def _searched(
    port: Callable[..., Any],
    r_function: Source,
    example: tuple[Any, ...],
    rule: Any = "identical",
    tolerance: Any = None,
    seed: int = 0,
    r_arguments: Mapping[str, Any] | None = None,
    skip: str | Iterable[str] = (),
    max_calls: int = 300,
    keywords: Mapping[str, Any] | None = None,
    parts: Parts = None,
    fixed: int | Iterable[int] = (),
) -> Check:
    __tracebackhide__ = True
    terms = Terms.checked(rule, tolerance, parts)
    if terms.rule == Rule.IN_DISTRIBUTION:
        raise InputError(f"A search cannot use the rule {terms.rule.value!r}. Use check_function.")
    sides = Counterparts.with_source(port, r_function, terms, seed, r_arguments, keywords)
    skipped = choose(skip, KINDS, "kind of variation") if skip else []
    sides = replace(sides, in_r=replace(sides.in_r, fixed=_places(fixed, len(example))))
    search = InputSearch(
        sides, Arguments.of(example, sides.in_r.fixed, sides.keywords.values()), skipped, max_calls, seed
    )
    started = time.monotonic()
    first = sides.run(example)
    if first.check.verdict == NOT_RUN:
        raise InputError(f"The example cannot be used. {explained(first).note}")
    patience = PATIENCE * max(1, time.monotonic() - started)
    with time_limit(patience), warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        found = search.explore(first)
        if not found and search.counts[COMPARED] < 2:
            raise InputError(
                "Nothing could be tried: the example needs a vector, matrix or table that is not fixed and "
                "of which R accepts a variation, and max_calls must be at least 1."
            )
        running.count_search(search.counts[COMPARED], search.counts[REFUSED] + search.counts[UNDETERMINED])
        if found:
            return _counterexample(search, found)
    check = explained(first)
    return replace(check, note=f"{check.note} {_counted(search)}".strip())


def _places(fixed: Any, count: int) -> list[int]:
    places = list(fixed) if isinstance(fixed, Iterable) else [fixed]
    if not all(isinstance(place, Integral) and -count <= int(place) < count for place in places):
        raise InputError(f"fixed lists places among the {count} arguments, counted from 0, not {fixed!r}.")
    return [place % count for place in places]


def _counted(search: InputSearch) -> str:
    counts = search.counts
    others = {REFUSED: "R gave no result for", UNDETERMINED: "rounding decides the result of"}
    said = [f"{text} {counts[kind]} more" for kind, text in others.items() if counts[kind]]
    return "; ".join([f"{counts[COMPARED]} inputs were compared", *said]) + "."


def _counterexample(search: InputSearch, found: list[Found]) -> Counterexample:
    alone = {each.variation for each in found}
    # Two variations together are a kind of their own only if neither fails alone.
    telling = [
        found[0],
        *(each for each in found[1:] if not (" and " in each.variation and _holds(each.variation, alone))),
    ]
    kinds = {each.variation: explained(each.outcome) for each in telling}
    check, variation = explained(search.shrink(found[0])), found[0].variation
    sentences = [check.note] if variation == EXAMPLE else [check.note, _counted(search)]
    if others := [kind for kind in kinds if kind != variation]:
        sentences.append(f"The port also fails with: {'; '.join(others)}.")
    sentences.append(f"Found with {variation}, and shrunk to:")
    note = "\n".join([" ".join(sentences), *_as_calls(search.sides, check.arguments)])
    values: dict[str, Any] = {each.name: getattr(check, each.name) for each in fields(check)} | {"note": note}
    return Counterexample(**values, first=kinds[variation], kinds=kinds, inputs=search.counts[COMPARED])


def _holds(variation: str, kinds: set[str]) -> bool:
    return variation not in KINDS and any(kind in variation for kind in kinds & set(KINDS))


def _as_calls(sides: Counterparts, arguments: tuple[Any, ...]) -> list[str]:
    assert isinstance(sides.in_r, SideInR)
    in_python = [
        *map(as_python, arguments),
        *(f"{name}={as_python(each)}" for name, each in sides.keywords.items()),
    ]
    question = sides.in_r.question(arguments, sides.keywords)
    values, source = question.arguments, question.source
    in_r = []
    for name, value in zip(values.attribute("names") or [""] * len(arguments), values.elements, strict=True):
        if name in (values.attribute("keywords") or ()) and not re.search(rf"\b{re.escape(name)}\b", source):
            name = name.removesuffix("_").replace("_", ".")
        in_r.append(f"{as_r_name(name)} = {as_r(value)}" if name else as_r(value))
    return [
        f"Python: {sides.name}({', '.join(in_python)})",
        f"R: set.seed({question.seed}); {_callable(source)}({', '.join(in_r)})",
    ]


def _callable(source: str) -> str:
    source = source.strip()
    if not set(source) & set(" (;\n"):
        return source
    return f"local({{\n{source}\n}})" if set(source) & set(";#\n") else f"({source})"
