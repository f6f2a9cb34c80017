"""A random function against R's, on another random stream: many results of each, element by element."""

import inspect
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from widebench.errors import InputError
from widebench.numerics.arrays import Floats
from widebench.parity.check import FAIL, NOT_RUN, PASS, Check
from widebench.parity.comparator.gaps import NAMES, SHAPE, gap_of, quoted, why_void
from widebench.parity.comparator.pairs import Pair, paired
from widebench.parity.comparator.parts import result_of
from widebench.parity.comparator.terms import Terms
from widebench.parity.functions.counterparts import Counterparts
from widebench.parity.functions.sides_in_r import SideInR
from widebench.parity.rules import TOLERANCE
from widebench.r.to_python import to_python
from widebench.r.value import RVector

DRAWS = 200
STANDARD_ERRORS = 4.0  # a right port then fails less than once in 10,000 checks
_SEEDS = ("seed", "random_state", "rng")


@dataclass(frozen=True)
class _Samples:
    """A row for each draw, and a column for each element of a pair and then for each of its `summaries`."""

    pair: Pair
    ours: Floats
    theirs: Floats
    summaries: tuple[str, ...]


def check_in_distribution(sides: Counterparts, in_r: SideInR, arguments: Sequence[Any]) -> Check:
    __tracebackhide__ = True
    if not isinstance(sides.terms.tolerance, Real | None):
        raise InputError("Under 'equal in distribution' the tolerance is one number, in standard errors.")
    limit = STANDARD_ERRORS if sides.terms.tolerance is None else sides.terms.limit
    check, in_r = replace(sides.blank(arguments), tolerance=limit), replace(in_r, draws=DRAWS)
    answer = in_r.answer(arguments, sides.keywords)
    if sides.terms.parts is None or answer.error:
        in_r.confirm(arguments, sides.keywords, answer, Terms())
    if answer.error:
        return replace(check, note=f"R stopped: {answer.error}")
    theirs, terms = list(answer.value.elements), Terms(parts=sides.terms.parts)
    check = replace(check, verdict=FAIL, error=np.inf, where="result", r_output=to_python(theirs[0]))
    try:
        outputs = list(_outputs(sides, arguments, in_r.seed))
    except Exception as error:
        return replace(
            check, port_output=error, note=f"The port stopped where R ran: {type(error).__name__}: {error}"
        )
    check = replace(check, port_output=outputs[0])
    samples = _samples([result_of(each, theirs[0], terms.parts) for each in outputs], theirs, terms)
    if isinstance(samples, tuple):
        return replace(check, verdict=samples[0], note=samples[1])

    apart = _standard_errors([(each.ours, each.theirs) for each in samples])
    worst = int(np.argmax([each.max() for each in apart]))
    check = replace(check, error=float(apart[worst].max()), folds=DRAWS, share_compared=1.0)
    if check.error > limit:
        where, note = _described(samples[worst], int(apart[worst].argmax()))
        return replace(check, where=where, note=note)
    constants = [
        (np.broadcast_to(np.sort(each.theirs, axis=0)[DRAWS // 2], each.theirs.shape), each.theirs)
        for each in samples
    ]
    is_constant = all(np.array_equal(each.ours, each.ours[[0] * DRAWS], equal_nan=True) for each in samples)
    if is_constant or max(each.max() for each in _standard_errors(constants)) <= limit:
        note = (
            f"R's result hardly varies over {DRAWS} seeds, so a constant would pass as well. Use an input on "
            "which it does, or the rule 'identical'."
        )
        return replace(check, verdict=NOT_RUN, note=note)
    return replace(check, verdict=PASS, where="", note=f"{DRAWS} results of each side were compared.")


def _outputs(sides: Counterparts, arguments: Sequence[Any], seed: int) -> Iterator[Any]:
    """Each under its own seed, for the global generators and for a parameter that is named like one."""
    parameters: list[str] = []
    with suppress(TypeError, ValueError):
        parameters = list(inspect.signature(sides.port).parameters)[len(arguments) :]
    named = [name for name in _SEEDS if name in parameters and name not in sides.keywords][:1]
    states = np.random.get_state(), random.getstate()
    try:
        for each in np.random.default_rng(abs(seed)).integers(2**31, size=DRAWS).tolist():
            np.random.seed(each)
            random.seed(each)
            seeds = {name: np.random.default_rng(each) if name == "rng" else each for name in named}
            yield sides.call(arguments, {**sides.keywords, **seeds})
    finally:
        np.random.set_state(states[0])
        random.setstate(states[1])


def _samples(ours: list[RVector], theirs: list[RVector], terms: Terms) -> list[_Samples] | tuple[str, str]:
    """The samples of each pair, or a verdict and its note if the results are not all built alike."""
    in_r = [paired(ours[0], each, terms) for each in theirs]
    in_port = [paired(each, theirs[0], terms) for each in ours]

    def shapes(compared: Any) -> list[Any]:
        return [isinstance(pair, Pair) and pair.theirs.values.shape for pair in compared]

    if any(shapes(each) != shapes(in_r[0]) for each in in_r):
        return NOT_RUN, "R's result changes its shape with the seed. Return a summary of it on both sides."
    for pair in (pair for compared in in_port for pair in compared):
        if not (isinstance(pair, Pair) and pair.is_whole) and (gap := gap_of(pair)).kind in (SHAPE, NAMES):
            return FAIL, gap.text
    if void := next(filter(why_void, in_r[0]), None):
        return NOT_RUN, why_void(void)
    found = []
    for place, pair in enumerate(in_r[0]):
        if isinstance(pair, Pair) and pair.is_whole:
            if (gap := gap_of(replace(pair, ours=replace(pair.theirs, names=pair.ours.names)))).kind:
                return FAIL, gap.text
            pairs: list[Any] = [each[place] for each in (*in_port, *in_r)]
            rows = [each.ours.values.ravel() for each in pairs[:DRAWS]] + [
                each.theirs.values.ravel() for each in pairs[DRAWS:]
            ]
            found.append(_with_summaries(pair, np.array(rows)))
    return found or (NOT_RUN, "The result has no elements.")


@np.errstate(all="ignore")
def _with_summaries(pair: Pair, both: NDArray[Any]) -> _Samples:
    """Elements that are drawn alike show more together, and also whether they are drawn independently."""
    both = (
        pd.factorize(both.ravel())[0].reshape(both.shape).astype(float) if both.dtype == object else both.real
    )
    summaries = {}
    if both.shape[1] > 2:
        centred = both - both.mean(axis=1, keepdims=True)
        size = np.abs(both).max(axis=1)
        summaries = {
            # Less their rounding, so that a mean of 0 is no more than that.
            "mean": np.where(np.abs(both.mean(axis=1)) > TOLERANCE * size, both.mean(axis=1), 0),
            "standard deviation": np.where(centred.std(axis=1) > TOLERANCE * size, centred.std(axis=1), 0),
        }
    both = np.column_stack([both, *summaries.values()])
    return _Samples(pair, both[:DRAWS], both[DRAWS:], tuple(summaries))


def _standard_errors(samples: list[tuple[Floats, Floats]]) -> list[Floats]:
    """Each column's smallest p-value, times the number of tests in all (Bonferroni), as a normal deviate."""
    from scipy.special import ndtri_exp

    logs = [_log_p_values(*each) for each in samples]
    tests = sum(each.size for each in logs)
    return [np.abs(ndtri_exp(np.minimum(each.min(axis=0) + np.log(tests), 0) - np.log(2))) for each in logs]


@np.errstate(all="ignore")
def _log_p_values(ours: Floats, theirs: Floats) -> Floats:
    """Three tests on ranks: of the place (Wilcoxon), the spread (Ansari–Bradley) and the shape (Smirnov)."""
    from scipy.special import log_ndtr

    both = np.vstack([ours, theirs])
    order = np.argsort(both, axis=0)
    ordered, signs = np.take_along_axis(both, order, 0), np.where(order < DRAWS, 1, -1)
    low, high = ordered[:-1], ordered[1:]
    is_tied = np.isclose(low, high, rtol=TOLERANCE, atol=0, equal_nan=True)
    groups = np.vstack([np.zeros((1, both.shape[1])), np.cumsum(~is_tied, axis=0)])
    ranks = pd.DataFrame(groups).rank().to_numpy()
    logs = []
    for scores in (ranks, np.abs(ranks - ranks.mean(axis=0))):
        deviates = np.nan_to_num(
            (signs * scores).sum(axis=0) / (scores.std(axis=0, ddof=1) * np.sqrt(2 * DRAWS))
        )
        logs.append(np.log(2) + log_ndtr(-np.abs(deviates)))
    furthest = np.abs(np.cumsum(signs, axis=0)[:-1] * ~is_tied).max(axis=0) / DRAWS
    return np.array([*logs, np.log(2) - DRAWS * furthest**2])


def _described(samples: _Samples, column: int) -> tuple[str, str]:
    pair = samples.pair
    shape = pair.theirs.values.shape
    if column < (size := int(np.prod(shape))):
        where = subject = quoted(pair, (np.arange(size) == column).reshape(shape).astype(float))[0]
    else:
        where, subject = pair.where, f"the {samples.summaries[column - size]} of {pair.where}"
    if not pair.has_numbers:
        return where, f"Over {DRAWS} seeds, the labels of {where} are not as frequent in the port as in R."
    ours, theirs = (_spread(each[:, column]) for each in (samples.ours, samples.theirs))
    return where, f"Over {DRAWS} seeds, {subject} {ours} in the port, and {theirs} in R."


def _spread(numbers: Floats) -> str:
    if np.array_equal(numbers, numbers[[0] * DRAWS], equal_nan=True):
        return f"is always {numbers[0]:.10g}"
    return f"has the mean {numbers.mean():.4g} and the standard deviation {numbers.std(ddof=1):.3g}"
