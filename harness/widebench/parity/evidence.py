"""Deciding which trials to run, and collecting both sides' outputs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from math import ceil

import pandas as pd
from sklearn.metrics import matthews_corrcoef

from widebench.data.task import Task
from widebench.numerics.arrays import Indices
from widebench.parity.outputs import Output
from widebench.parity.rules import Rerun, difference
from widebench.parity.subjects import Subject
from widebench.parity.trials import Trial, prepare, truth

FOLDS = 6
NOISE_FOLDS = 30
LEAST_NOISE_FOLDS = 20  # with fewer, a wrong port would too often pass
NOISE_DRAWS = 2

Outputs = dict[Trial, Output]
Side = Callable[[list[Trial]], list[Output]]


@dataclass(frozen=True)
class Design:
    """Which folds are compared. Both counts are totals, rounded up to a whole number for each task."""

    tasks: Sequence[Task]
    seed: int = 0
    folds: int = FOLDS
    noise_folds: int = NOISE_FOLDS

    def spread(self, total: int) -> list[tuple[str, int]]:
        return list(product([task.name for task in self.tasks], range(ceil(total / len(self.tasks)))))

    def input_digests(self, trials: Iterable[Trial]) -> dict[Trial, str]:
        """A hash of each trial's input, which the methods of a fold share."""
        tasks = {task.name: task for task in self.tasks}
        digest = cache(lambda trial: prepare(trial, tasks[trial.task], self.seed).digest)
        return {trial: digest(replace(trial, method="")) for trial in trials}


@dataclass(frozen=True)
class Evidence:
    """Both sides' outputs, and the classes of each fold's test rows."""

    port: Outputs
    r: Outputs
    truth: Mapping[tuple[str, int], Indices]

    def trials(self, subject: Subject) -> list[Trial]:
        """A method's trials that both sides were given."""
        return [trial for trial in self.port if trial.method == subject.id and trial in self.r]

    def scores(self, side: Outputs, trials: Sequence[Trial]) -> pd.DataFrame:
        """Downstream MCC, with a row per fold (the mean of its trials) and a column per classifier."""
        rows = [
            {
                classifier: matthews_corrcoef(self.truth[trial.task, trial.number], predictions)
                for classifier, predictions in side[trial].downstream.items()
            }
            for trial in trials
        ]
        folds = [[trial.task for trial in trials], [trial.number for trial in trials]]
        return pd.DataFrame(rows, pd.MultiIndex.from_arrays(folds), dtype=float).groupby(level=[0, 1]).mean()


def _shared_trials(subject: Subject, design: Design) -> Iterator[Trial]:
    for probe, (task, number) in product(subject.probes, design.spread(design.folds)):
        yield Trial(subject.id, task, number, probe)
    noise_folds = design.spread(design.noise_folds)
    if subject.is_noise and len(noise_folds) >= LEAST_NOISE_FOLDS:
        for (task, number), draw in product(noise_folds, range(NOISE_DRAWS)):
            yield Trial(subject.id, task, number, rerun=Rerun.DISTURBED, draw=draw)


def _reruns(subject: Subject, trial: Trial, port: Output, in_r: Output) -> Sequence[Rerun]:
    """R is run against itself on each task's first fold, and wherever that may explain a difference."""
    agreement = subject.agreement
    if subject.is_noise or in_r.error or not trial.probe.gated:
        return ()
    if trial.number == 0 and (trial.probe == subject.probes[0] or subject.known_failure):
        return agreement.reruns
    differs = not port.error and difference(port, in_r, agreement).error > agreement.tolerance
    return agreement.reruns[:1] if differs else ()


def collect(subjects: Sequence[Subject], design: Design, run_port: Side, run_r: Side) -> Evidence:
    by_id = {subject.id: subject for subject in subjects}
    trials = [trial for subject in subjects for trial in _shared_trials(subject, design)]
    in_r = dict(zip(trials, run_r(trials), strict=True))
    port = dict(zip(trials, run_port(trials), strict=True))
    reruns = [
        replace(trial, rerun=rerun)
        for trial in trials
        for rerun in _reruns(by_id[trial.method], trial, port[trial], in_r[trial])
    ]
    in_r |= dict(zip(reruns, run_r(reruns), strict=True))
    tasks = {task.name: task for task in design.tasks}
    folds = {(trial.task, trial.number): trial for trial in trials}
    classes = {fold: truth(trial, tasks[trial.task], design.seed) for fold, trial in folds.items()}
    return Evidence(port, in_r, classes)
