"""Checks of estimators that release 0.2.0 recorded, when it put other questions to R than today's."""

from collections.abc import Sequence
from typing import Any

from widebench.parity.estimators.by_fold import FOLD
from widebench.parity.functions.sides_in_r import SideInR
from widebench.parity.replay import recorder
from widebench.parity.replay.running import RECORD, REPLAY
from widebench.r.function import RFunction

_DECIMALS = 9


def rounded(fold: Sequence[Any]) -> tuple[Any, Any, Any]:
    """A standardised fold as that release sent it. It is then standardised only to the ninth decimal."""
    X, y, X_test = fold
    return X.round(_DECIMALS) + 0.0, y, X_test.round(_DECIMALS) + 0.0


def was_recorded_rounded(original: RFunction, seed: int, fold: Sequence[Any]) -> bool:
    recordings = recorder.current()
    if recordings is None or recordings.test.mode == RECORD or not recordings.is_in_use:
        return False
    answer = recordings.recorded(SideInR(original, seed, FOLD).question(rounded(fold), {}))
    return answer is not None and answer.format == 1


def was_recorded_by_the_gate(original: RFunction, seed: int, fold: Sequence[Any]) -> bool:
    """It sent most checks on classes through the gate, so only the gate can replay them."""
    recordings = recorder.current()
    if recordings is None or recordings.test.mode != REPLAY:
        return False
    question = SideInR(original, seed, FOLD).question(fold, {})
    return recordings.has_trials_of_format_1(original.source) and not recordings.recorded(question)
