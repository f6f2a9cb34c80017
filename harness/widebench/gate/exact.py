"""The verdicts that rest on something exact: R's own output, or the laws of the method."""

from dataclasses import replace

import numpy as np

from widebench.gate import laws
from widebench.gate.agreement import ROUNDING_RANGE, Agreement, Difference, constant_like, difference
from widebench.gate.evidence import Evidence
from widebench.gate.trials import Trial
from widebench.parity.check import FAIL, PASS, Check
from widebench.parity.rules import Rule


def fold_by_fold(check: Check, agreement: Agreement, evidence: Evidence, trials: list[Trial]) -> Check:
    """Each fold's output against R's."""
    found: dict[Trial, Difference] = {}
    own: dict[str, float] = {}
    for trial in trials:
        in_r, yardstick = evidence.r[trial], evidence.rerun(trial, agreement.reruns[0])
        found[trial] = difference(evidence.port[trial], in_r, agreement, yardstick)
        for kind in agreement.reruns:
            if again := evidence.rerun(trial, kind):
                determined = None if agreement.rule == Rule.IDENTICAL else yardstick
                own[kind] = max(own.get(kind, 0), difference(again, in_r, agreement, determined).error)
    check = replace(check, r_vs_r=own.get(agreement.reruns[0], np.nan), reruns=own)

    compared = _without_strays(
        [trial for trial in trials if found[trial].compared], found, agreement, evidence
    )
    if not compared:
        return replace(check, note="R does not repeat any of its own output, so nothing could be compared.")
    worst = max(compared, key=lambda trial: found[trial].error)
    share = sum(found[trial].compared for trial in compared) / sum(each.total for each in found.values())
    check = replace(check, error=found[worst].error, folds=len(compared), share_compared=share)
    if found[worst].error > agreement.tolerance:
        how = "has another shape than R's" if np.isinf(found[worst].error) else "differs most"
        return replace(check, verdict=FAIL, note=f"The output {how} on {worst}.")
    if all(_constant_passes(agreement, evidence, trial) for trial in compared):
        return replace(check, note="A constant output would pass as well, so this shows nothing.")
    return replace(check, verdict=PASS)


def _without_strays(
    trials: list[Trial], found: dict[Trial, Difference], agreement: Agreement, evidence: Evidence
) -> list[Trial]:
    """The folds that count. Under a quorum, those that went another way do not, if enough others agree."""
    if agreement.quorum is None:
        return trials

    def r_strays_as_far(trial: Trial) -> bool:
        again = evidence.rerun(trial, agreement.reruns[0])
        own = 0 if again is None else difference(again, evidence.r[trial], agreement).error
        return own > agreement.tolerance and found[trial].error <= ROUNDING_RANGE * own

    agreeing = [trial for trial in trials if found[trial].error <= agreement.tolerance]
    counted = [trial for trial in trials if trial in agreeing or not r_strays_as_far(trial)]
    return agreeing if len(agreeing) > agreement.quorum * len(counted) else counted


def _constant_passes(agreement: Agreement, evidence: Evidence, trial: Trial) -> bool:
    in_r, yardstick = evidence.r[trial], evidence.rerun(trial, agreement.reruns[0])
    return difference(constant_like(in_r), in_r, agreement, yardstick).error <= agreement.tolerance


def by_laws(check: Check, evidence: Evidence, trials: list[Trial]) -> Check:
    """The port's output against the laws that R's own obeys."""
    found = [
        (error, law, trial)
        for trial in trials
        for law, error in laws.departures(evidence.port[trial], evidence.r[trial]).items()
    ]
    if not found:
        return replace(check, note="The output is not that of a reducer.", verdict=FAIL) if trials else check
    error, law, worst = max(found, key=lambda each: np.nan_to_num(each[0], nan=np.inf))
    own = [error for trial in trials for error in evidence.r[trial].laws.values()]
    passed = error <= laws.TOLERANCE
    return replace(
        check,
        verdict=PASS if passed else FAIL,
        error=error,
        r_vs_r=max(own, default=np.nan),
        folds=len(trials),
        note="" if passed else f"The output lacks this on {worst}: {law}.",
        compared=f"{check.compared} ({', '.join(dict.fromkeys(law for _, law, _ in found))})",
    )
