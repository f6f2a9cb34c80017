"""From a method's evidence to its verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd

from widebench.methods import label
from widebench.parity.check import FAIL, NOT_RUN, PASS, Check
from widebench.parity.equivalence import equivalence
from widebench.parity.evidence import LEAST_NOISE_FOLDS, NOISE_DRAWS, Evidence
from widebench.parity.outputs import REFUSED, Output
from widebench.parity.rules import Difference, Rerun, Rule, difference, shared_choice, standard_errors_apart
from widebench.parity.subjects import Subject
from widebench.parity.trials import Trial

_RECURRING = "share of the features that R chooses again"


def judge(subject: Subject, evidence: Evidence) -> Check:
    agreement, port, in_r = subject.agreement, evidence.port, evidence.r
    trials = evidence.trials(subject)
    gated = [trial for trial in trials if trial.probe.gated]
    ran = [trial for trial in gated if not (port[trial].error or in_r[trial].error)]
    check = Check(subject.id, str(agreement.rule), agreement.tolerance, agreement.reason)
    check = (_in_distribution if subject.is_noise else _fold_by_fold)(check, subject, evidence, ran)

    verdict, causes = check.verdict, [check.note]
    if broken := [trial for trial in gated if port[trial].error and not in_r[trial].error]:
        verdict, causes = FAIL, [f"The port stopped on {broken[0]}, where R ran: {port[broken[0]].error}"]
    elif stopped := [trial for trial in gated if in_r[trial].error]:
        gaps = [trial for trial in stopped if not _excused(subject, port[trial], in_r[trial])]
        shown = (gaps or stopped)[0]
        causes = [
            check.note if ran else "",
            f"R has no output in {len(stopped)} of {len(gated)} trials. On {shown}: {in_r[shown].error}",
        ]
        verdict = NOT_RUN if gaps and verdict != FAIL else verdict

    timed = [trial for trial in gated if trial.rerun is None and trial.probe == subject.probes[0]]
    probabilities = equivalence(subject, evidence)["p_equivalent"]
    remarks = [*causes, _known_failure(subject, evidence, trials), _implementation(evidence, trials)]
    remarks += sorted({f"R warned: {text}" for trial in trials if (text := in_r[trial].r_warning)})
    return replace(
        check,
        verdict=verdict,
        p_equivalent=probabilities.iloc[-1] if len(probabilities) else np.nan,
        port_seconds=_mean_seconds([port[trial] for trial in timed]),
        r_seconds=_mean_seconds([in_r[trial] for trial in timed]),
        note=" ".join(filter(None, remarks)),
    )


def _excused(subject: Subject, port: Output, in_r: Output) -> bool:
    """R's refusal of a fold leaves no gap if the port refuses it too, or if it is R's known failure.

    Nor if R's output is rounding noise, which can hold a NaN. The verdict still needs enough other folds.
    """
    return in_r.failure == REFUSED and bool(port.error or subject.known_failure or subject.is_noise)


def _rerun(evidence: Evidence, trial: Trial, rerun: Rerun) -> Output | None:
    output = evidence.r.get(replace(trial, rerun=rerun))
    return None if output is None or output.error else output


def _fold_by_fold(check: Check, subject: Subject, evidence: Evidence, trials: list[Trial]) -> Check:
    agreement = subject.agreement
    found: dict[Trial, Difference] = {}
    own: dict[str, float] = {}
    for trial in trials:
        in_r = evidence.r[trial]
        yardstick = _rerun(evidence, trial, agreement.reruns[0]) if agreement.as_far_as_r_repeats else None
        found[trial] = difference(evidence.port[trial], in_r, agreement)
        if found[trial].error > agreement.tolerance:
            found[trial] = difference(evidence.port[trial], in_r, agreement, yardstick)
        for rerun in agreement.reruns:
            if again := _rerun(evidence, trial, rerun):
                determined = None if agreement.rule == Rule.IDENTICAL else yardstick
                own[rerun] = max(own.get(rerun, 0), difference(again, in_r, agreement, determined).error)
    check = replace(check, r_vs_r=own.get(agreement.reruns[0], np.nan), reruns=own)

    compared = [trial for trial in trials if found[trial].compared]
    if not compared:
        return replace(check, note="R does not repeat any of its own output, so nothing could be compared.")
    worst = max(compared, key=lambda trial: found[trial].error)
    failed = found[worst].error > agreement.tolerance
    how = "has another shape than R's" if np.isinf(found[worst].error) else "differs most"
    return replace(
        check,
        verdict=FAIL if failed else PASS,
        error=found[worst].error,
        folds=len({(trial.task, trial.number) for trial in compared}),
        share_compared=sum(each.compared for each in found.values())
        / sum(each.total for each in found.values()),
        note=f"The output {how} on {worst}." if failed else "",
    )


def _in_distribution(check: Check, subject: Subject, evidence: Evidence, trials: list[Trial]) -> Check:
    disturbed = [trial for trial in trials if trial.rerun]
    ours, theirs = evidence.scores(evidence.port, disturbed), evidence.scores(evidence.r, disturbed)
    paired = (ours - theirs).count()
    classifiers = paired.index[paired >= LEAST_NOISE_FOLDS]
    if classifiers.empty:
        return replace(check, note=f"A distribution needs at least {LEAST_NOISE_FOLDS} folds.")
    ours, theirs = (side[classifiers].rename(columns=_mcc_of) for side in (ours, theirs))
    if not (recurring := _recurring_features(evidence, disturbed)).empty:
        ours[_RECURRING], theirs[_RECURRING] = recurring["port"], recurring["r"]
    apart = standard_errors_apart(ours, theirs)
    draws = [
        evidence.scores(evidence.r, [trial for trial in disturbed if trial.draw == draw])
        for draw in range(NOISE_DRAWS)
    ]
    own = float(standard_errors_apart(*draws).max())
    worst, failed = apart.idxmax(), apart.max() > check.tolerance
    means = f"Mean {worst}: {ours[worst].mean():.3f}, against {theirs[worst].mean():.3f} in R."
    return replace(
        check,
        verdict=FAIL if failed else PASS,
        error=float(apart.max()),
        r_vs_r=own,
        reruns={Rerun.DISTURBED: own},
        folds=int(paired.max()),
        note=means if failed else "",
    )


def _mcc_of(classifier: str) -> str:
    return f"MCC of {label(classifier)}"


def _recurring_features(evidence: Evidence, trials: list[Trial]) -> pd.DataFrame:
    """By fold, how much of each side's choice recurs in another of R's draws. Empty but for a selector.

    Random features classify about as well as a noisy selector's, so the scores cannot tell them apart.
    """
    rows = []
    for trial in trials:
        other = replace(trial, draw=(trial.draw + 1) % NOISE_DRAWS)
        if other in trials and (again := evidence.r[other].ranks) is not None:
            choices = (evidence.port[trial].ranks, evidence.r[trial].ranks)
            shares = (np.nan if ranks is None else shared_choice(ranks, again) for ranks in choices)
            rows.append((trial.task, trial.number, *shares))
    frame = pd.DataFrame(rows, columns=["task", "number", "port", "r"])
    return frame.dropna().groupby(["task", "number"]).mean()


def _known_failure(subject: Subject, evidence: Evidence, trials: list[Trial]) -> str:
    shown = [evidence.r[trial] for trial in trials if not trial.probe.gated]
    errors = [output.error for output in shown if output.error]
    if not shown:
        return ""
    outcome = f"it did on {len(errors)} of {len(shown)} folds"
    return f"{subject.known_failure}; {outcome}" + (f": {errors[0]}" if errors else ".")


def _implementation(evidence: Evidence, trials: list[Trial]) -> str:
    names = sorted({evidence.r[trial].implementation for trial in trials} - {""})
    return f"R's implementation: {', '.join(names)}." if names else ""


def _mean_seconds(outputs: list[Output]) -> float:
    seconds = [output.seconds for output in outputs if not output.error]
    return float(np.mean(seconds)) if seconds else np.nan
