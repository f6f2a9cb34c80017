"""A trial: one method on one fold, whose input is the same for R and for the port."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from widebench.compat.rng import sample, stream, uniforms
from widebench.data.task import Task
from widebench.evaluation.protocol import Protocol, split, stage_seed
from widebench.evaluation.stages import Fold, Stages
from widebench.methods import NONE
from widebench.numerics.arrays import Indices
from widebench.parity.rules import Rerun

DISTURBANCE = 1e-13


@dataclass(frozen=True)
class Probe:
    """How a method is put to the test: its output width, the resampler before it, and a cut of its input.

    A probe that is not ``gated`` is shown, but decides no verdict.
    """

    width: int | None = None
    before: str = NONE
    columns: int | None = None
    gated: bool = True


@dataclass(frozen=True)
class Trial:
    """``number`` counts the folds of repeated 2-fold cross-validation; ``draw`` the reruns of one kind."""

    method: str
    task: str
    number: int
    probe: Probe = Probe()
    rerun: Rerun | None = None
    draw: int = 0

    def __str__(self) -> str:
        return f"{self.task}, fold {self.number + 1}"


@dataclass(frozen=True)
class Prepared:
    """A trial's input. ``column_order`` says where each of its columns came from."""

    stages: Stages
    data: Fold
    column_order: Indices

    @property
    def digest(self) -> str:
        """A hash of the input, in single precision so that another machine's rounding leaves it alone."""
        parts = (self.data.X_train, self.data.y_train, self.data.X_test)
        return hashlib.sha256(b"".join(np.asarray(part, "<f4").tobytes() for part in parts)).hexdigest()


def prepare(trial: Trial, task: Task, seed: int) -> Prepared:
    task = task.first_columns(trial.probe.columns)
    protocol = Protocol(seed, width=trial.probe.width)
    repeat, fold = divmod(trial.number, protocol.folds)
    stages = Stages(task, protocol, split(task, protocol, repeat, fold), "native")
    data = stages.resample(trial.probe.before, "resample_before", stages.standardise())

    random = stream(stage_seed(seed, task, repeat, fold, f"rerun {trial.draw}"))
    order = np.arange(task.X.shape[1])
    if trial.rerun == Rerun.DISTURBED:
        noise = 2 * uniforms(random, data.X_train.size).reshape(data.X_train.shape) - 1
        data = replace(data, X_train=data.X_train * (1 + DISTURBANCE * noise))
    elif trial.rerun == Rerun.PERMUTED:
        order = sample(random, len(order), len(order), False)
        data = Fold(data.X_train[:, order], data.y_train, data.X_test[:, order])
    elif trial.rerun == Rerun.RESEEDED:
        stages = replace(stages, protocol=replace(protocol, seed=seed + 1))
    return Prepared(stages, data, order)


def truth(trial: Trial, task: Task, seed: int) -> Indices:
    """The classes of a trial's test rows."""
    protocol = Protocol(seed)
    return task.y[split(task, protocol, *divmod(trial.number, protocol.folds)).test]
