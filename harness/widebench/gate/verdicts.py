"""From a method's evidence to its verdict."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from widebench.gate import laws
from widebench.gate.distribution import in_distribution
from widebench.gate.evidence import Evidence
from widebench.gate.exact import by_laws, fold_by_fold
from widebench.gate.outputs import REFUSED, Output
from widebench.gate.subjects import Criterion, Subject
from widebench.gate.trials import Trial
from widebench.parity.check import FAIL, NOT_RUN, PASS, Check

LAWFUL = "obeys the method's laws"


def findings(subject: Subject, evidence: Evidence) -> list[Check]:
    """A check for each of a method's criteria, and for its laws."""
    gated = [criterion for criterion in subject.criteria if criterion.probe.gated]
    return [check for criterion in gated for check in _findings(subject, criterion, evidence)]


def _findings(subject: Subject, criterion: Criterion, evidence: Evidence) -> Iterator[Check]:
    trials, agreement = evidence.trials(subject, criterion), criterion.agreement
    ran = evidence.both_ran(trials)
    if agreement:
        rule = str(agreement.rule)
        check = Check(subject.id, rule, agreement.tolerance, agreement.reason)
        check = replace(check, compared=f"{criterion.setting}: {rule}")
        if criterion.is_statistical:
            check = in_distribution(check, evidence, ran)
        elif ran:
            check = fold_by_fold(check, agreement, evidence, ran)
        yield _with_gaps(check, subject, evidence, trials)
    if (
        subject.id in laws.LAWS
        and not criterion.is_statistical
        and not (agreement and check.share_compared == 1)
    ):
        check = Check(subject.id, LAWFUL, laws.TOLERANCE, "any lawless direction is off by 1e-3 or more")
        check = replace(check, compared=f"{criterion.setting}: {LAWFUL}")
        ported = [trial for trial in trials if not evidence.port[trial].error]
        yield _with_gaps(by_laws(check, evidence, ported), subject, evidence, trials)


def _with_gaps(check: Check, subject: Subject, evidence: Evidence, trials: list[Trial]) -> Check:
    """The check, once the trials on which a side stopped are taken into account."""
    port, in_r = evidence.port, evidence.r
    if broken := [trial for trial in trials if port[trial].error and not in_r[trial].error]:
        note = f"The port stopped on {broken[0]}, where R ran: {port[broken[0]].error}"
        return replace(check, verdict=FAIL, note=note)
    stopped = [trial for trial in trials if in_r[trial].error]
    if not stopped:
        return check
    gaps = [trial for trial in stopped if not _excused(subject, port[trial], in_r[trial])]
    shown = (gaps or stopped)[0]
    note = f"R has no output in {len(stopped)} of {len(trials)} trials. On {shown}: {in_r[shown].error}"
    return replace(
        check,
        verdict=NOT_RUN if gaps and check.verdict != FAIL else check.verdict,
        note=f"{check.note} {note}".strip() if len(stopped) < len(trials) else note,
    )


def _excused(subject: Subject, port: Output, in_r: Output) -> bool:
    """R's refusal of a fold leaves no gap if the port refuses it too, or if it is R's known failure.

    Nor if R's output is rounding noise, which can hold a NaN. The verdict still needs other folds.
    """
    return in_r.failure == REFUSED and bool(port.error or subject.known_failure or subject.is_noise)


def judge(subject: Subject, evidence: Evidence) -> Check:
    """A method passes if all its findings do. The figures are those of the finding that decides."""
    found = findings(subject, evidence)
    verdict = next(each for each in (FAIL, NOT_RUN, PASS) if any(check.verdict == each for check in found))
    own_rule = [check for check in found if check.rule == subject.agreement.rule]
    deciding = [check for check in (own_rule if verdict == PASS else found) if check.verdict == verdict]
    worst = max(deciding, key=lambda check: (check in own_rule, np.nan_to_num(check.error)))

    trials = evidence.trials(subject)
    timed = evidence.trials(subject, subject.criteria[0])
    notes = [check.note for check in (found if verdict == PASS else [worst])]
    notes += [_known_failure(subject, evidence, trials), _implementation(evidence, trials)]
    notes += sorted({f"R warned: {text}" for trial in trials if (text := evidence.r[trial].r_warning)})
    reruns = {kind: max(check.reruns.get(kind, 0) for check in own_rule) for kind in own_rule[0].reruns}
    return replace(
        worst,
        r_vs_r=reruns.get(subject.agreement.reruns[0], np.nan) if worst in own_rule else worst.r_vs_r,
        reruns=reruns,
        share_compared=found[0].share_compared,
        port_seconds=_mean_seconds([evidence.port[trial] for trial in timed]),
        r_seconds=_mean_seconds([evidence.r[trial] for trial in timed]),
        note=" ".join(dict.fromkeys(filter(None, notes))),
        compared="; ".join(check.compared for check in found),
        not_determined=subject.arbitrary,
    )


def _known_failure(subject: Subject, evidence: Evidence, trials: list[Trial]) -> str:
    shown = [evidence.r[trial] for trial in trials if not trial.probe.gated]
    if not shown:
        return ""
    return f"{subject.known_failure}; " + (f"it did: {shown[0].error}" if shown[0].error else "here it ran.")


def _implementation(evidence: Evidence, trials: list[Trial]) -> str:
    names = sorted({evidence.r[trial].implementation for trial in trials} - {""})
    return f"R's implementation: {', '.join(names)}." if names else ""


def _mean_seconds(outputs: list[Output]) -> float:
    seconds = [output.seconds for output in outputs if not output.error]
    return float(np.mean(seconds)) if seconds else np.nan
