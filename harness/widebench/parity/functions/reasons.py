"""Where and why a port's output differs from R's, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from widebench.parity.check import Check
from widebench.parity.functions.arguments import Arguments
from widebench.parity.functions.counterparts import Counterparts, Outcome
from widebench.parity.functions.gaps import MISSING, NAMES, gap_of
from widebench.parity.functions.pairs import Compared, Pair
from widebench.parity.functions.slips import slip_of
from widebench.r.from_python import from_python

_PARTS_SHOWN = 5


def explained(counterparts: Counterparts, outcome: Outcome) -> Check:
    """The outcome's check, with the reasons and R's warnings in its note."""
    sentences = [outcome.check.note]
    if outcome.kind:
        given = Arguments.of(outcome.check.arguments)
        sentences += differences(outcome.compared, list(given.lengths().values()))
        sentences += [_dropped(counterparts, given, outcome)]
    elif any(_nan_for_na(pair) for pair in outcome.compared if isinstance(pair, Pair)):
        sentences += ["The port's NaN was taken for R's NA."]
    sentences += [f"R warned: {text}" for text in outcome.answer.warnings]
    return replace(outcome.check, note=" ".join(filter(None, sentences)))


def differences(compared: Compared, lengths: Sequence[int]) -> Iterator[str]:
    """Each part that differs, worst first, with the slip that fits. `lengths` are those of the arguments."""
    failed = [(gap, pair) for pair in compared if (gap := gap_of(pair)).kind]
    failed.sort(key=lambda each: each[0].badness(), reverse=True)
    for gap, pair in failed[:_PARTS_SHOWN]:
        yield gap.text
        if isinstance(pair, Pair) and gap.kind != NAMES and (slip := slip_of(pair, lengths)):
            yield slip
    if len(failed) > _PARTS_SHOWN:
        yield f"{len(failed) - _PARTS_SHOWN} more parts differ."


def _nan_for_na(pair: Pair) -> bool:
    return pair.is_whole and bool(np.any(pair.theirs.na > pair.ours.na))


def _dropped(counterparts: Counterparts, given: Arguments, outcome: Outcome) -> str:
    """Whether one side's output is what the port gives for the complete rows."""
    complete = given.without_missing()
    if complete.lengths() == given.lengths():
        return ""
    sides = {"R has the missing values dropped, and the port does not.": outcome.answer.value}
    if outcome.kind == MISSING:
        sides["The port has the missing values dropped, and R does not."] = from_python(
            outcome.check.port_output
        )
    for text, value in sides.items():
        if not any(gap_of(pair).kind for pair in counterparts.paired_on(complete.values(), value)):
            return text
    return ""
