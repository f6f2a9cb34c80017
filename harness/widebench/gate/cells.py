"""Parity's evidence as the cells of a small study, so that the engines' conclusions can be compared."""

from collections.abc import Mapping

import pandas as pd

from widebench.data.task import Task
from widebench.evaluation.protocol import Configuration, Protocol
from widebench.evaluation.stages import Fold
from widebench.gate.evidence import Evidence
from widebench.gate.outputs import Output, observe
from widebench.gate.stages import first_difference
from widebench.gate.trials import Probe, Trial, prepare
from widebench.methods import ENGINES, METHODS, NONE, ported
from widebench.runner.unit import Json


def cell_rows(evidence: Evidence) -> list[Json]:
    """A row per engine, fold and configuration at the paper's width, as ``study.grid.cells`` has them."""
    rows = []
    for engine, side in zip(ENGINES, (evidence.port, evidence.r), strict=True):
        for trial in evidence.port:
            kind = METHODS[trial.method].kind if trial.method in METHODS else None
            if kind not in ("reducer", "classifier") or trial != _plain(trial, trial.probe.before):
                continue
            reducer = trial.method if kind == "reducer" else NONE
            repeat, fold = divmod(trial.number, Protocol().folds)
            rows += [
                {
                    "task": trial.task,
                    "repeat": repeat,
                    "fold": fold,
                    "engine": engine,
                    **Configuration(trial.probe.before, reducer, NONE, classifier)._asdict(),
                    "status": "ok" if classifier in side[trial].downstream else "failed",
                    "truth": evidence.design.truth(trial),
                    "predictions": side[trial].downstream.get(classifier),
                }
                for classifier in (ported("classifier") if kind == "reducer" else [trial.method])
            ]
    return rows


def _plain(trial: Trial, before: str) -> Trial:
    return Trial(trial.method, trial.task, trial.number, Probe(before=before))


def trace(evidence: Evidence, differing: pd.DataFrame) -> dict[Configuration, str]:
    """The first stage that differs in each of these cells, from R's outputs as they were collected."""
    design = evidence.design
    tasks = {task.name: task for task in design.tasks}
    return {
        Configuration(*cell[:4]): _trace_one(evidence.r, tasks[cell.task], design.seed, cell)
        for cell in differing.itertuples(index=False)
    }


def _trace_one(in_r: Mapping[Trial, Output], task: Task, seed: int, cell: tuple) -> str:
    before, reducer, after, classifier, _, repeat, fold = cell[:7]
    method = classifier if reducer == NONE else reducer
    trial = Trial(method, task.name, repeat * Protocol().folds + fold, Probe(before=before))
    native = prepare(trial, task, seed).stages

    def collected(id: str, stage: str, data: Fold) -> Output:
        if stage == "resample_before":  # both sides were given the port's rows
            return observe(native.estimator(id, stage, data), data)
        return in_r[trial] if stage == "reducer" else Output(labels=in_r[trial].downstream[id])

    return first_difference(native, Configuration(before, reducer, after, classifier), collected)
