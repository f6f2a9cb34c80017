"""Whether a comparison has found a signal."""

from widebench.evaluation.bootstrap import Estimate
from widebench.evaluation.permutation import CALL_SHUFFLES

SIGNAL, NO_SIGNAL, TOO_FEW = "signal", "no signal", "too few samples"
LEVEL = 0.05
STRONG = 0.5  # an MCC that the samples must rule out before "no signal" is said


def shows_signal(
    estimate: Estimate, p_permutation: float | None, p_calls: float, level: float = LEVEL
) -> bool:
    """The classes differ by the exact test, which bounds false claims, and the winner's calls follow them.

    That test looks for differences in the mean, so calls that no shuffle matches are enough by themselves.
    """
    above_zero = estimate.mcc.low > 0
    differ = above_zero if p_permutation is None else p_permutation <= level
    return (differ and p_calls <= level and estimate.mcc.value > 0) or (
        above_zero and p_calls < 1 / CALL_SHUFFLES
    )


def verdict(signal: bool, estimate: Estimate) -> str:
    return SIGNAL if signal else NO_SIGNAL if estimate.reach < STRONG and estimate.mcc.low <= 0 else TOO_FEW
