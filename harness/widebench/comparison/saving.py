"""Whether the winner of a comparison can be saved: found out before the run, and made sure of after it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from widebench.comparison.final_fit import fit_on_all_rows, for_new_rows
from widebench.comparison.pipeline import FittedPipeline
from widebench.comparison.pipeline_file import save_pipelines, why_unsavable
from widebench.data.task import Task
from widebench.evaluation.protocol import Protocol
from widebench.evaluation.steps import Pipeline


def unsavable_methods(task: Task, pipelines: Iterable[Pipeline], protocol: Protocol) -> list[str]:
    """A note on each of the user's estimators that skops cannot hold. Only a fitted one shows it."""
    reasons: dict[tuple[str, str], str] = {}
    for steps in sorted(pipelines, key=len):
        for number, step in enumerate(steps):
            if (
                step.own
                and not step.in_r
                and step.kind != "resampler"
                and (step.name, step.key) not in reasons
            ):
                fitted = fit_on_all_rows(task, steps[: number + 1], protocol)[-1]
                reasons[step.name, step.key] = "" if fitted.error else why_unsavable(for_new_rows(fitted))
    return [
        f"{name} cannot be saved without pickle ({reason}). It is compared, but if it wins, "
        "`widebench predict` will have no pipeline."
        for (name, _), reason in reasons.items()
        if reason
    ]


def save_winner(pipelines: Sequence[FittedPipeline], path: Path) -> list[str]:
    """Gives a note if it cannot be saved. The file then says so, lest an older winner pass for this one."""
    steps = (step for pipeline in pipelines for step in pipeline.estimator.steps_)
    reason = next(filter(None, map(why_unsavable, steps)), "")
    note = reason and f"The winner, {pipelines[0].configuration}, cannot be saved without pickle ({reason})."
    save_pipelines([] if note else pipelines, path, note)
    return [note] if note else []
