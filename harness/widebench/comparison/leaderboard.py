"""From the cells of a comparison on users' tables to its leaderboard and summary."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from widebench.errors import InputError
from widebench.evaluation.bayes import EQUIVALENT, INCONCLUSIVE
from widebench.evaluation.bootstrap import Estimate, OutOfFold, select
from widebench.evaluation.metrics import METRICS
from widebench.evaluation.protocol import Configuration
from widebench.evaluation.ranks import CONFIGURATION
from widebench.methods import NONE
from widebench.runner.unit import Json

SUMMARY_FORMAT = 1
_METRICS = ["mcc", *(name for name in METRICS if name != "mcc")]


@dataclass(frozen=True)
class Ranking:
    """``leaderboard`` has the best configuration first and any that failed last."""

    leaderboard: pd.DataFrame
    tasks: pd.DataFrame
    summary: Json

    @property
    def best(self) -> Configuration:
        return Configuration(**self.summary["best"])


def rank(cells: pd.DataFrame, tasks: Sequence[Json], seed: int) -> Ranking:
    """``tasks`` gives each one's ``name``, ``positive`` class, ``table`` number and resampling ``units``."""
    failed = cells[cells["status"] != "ok"].drop_duplicates(CONFIGURATION)
    usable = sorted(set(_configurations(cells)) - set(_configurations(failed)), key=_plainest_first)
    if not usable:
        raise InputError(f"Every pipeline failed. The first reason: {failed['error'].iloc[0]}")
    predicted = [_out_of_fold(cells[cells["task"] == task["name"]], usable, task) for task in tasks]
    selection = select(predicted, seed)
    scores = [{name: values[0] for name, values in task.metrics().items()} for task in predicted]

    board = pd.DataFrame(usable).assign(
        **{name: np.mean([task[name] for task in scores], axis=0) for name in _METRICS},
        **({"average_rank": selection.average_ranks} if len(tasks) > 1 else {}),
        against_best=selection.standings,
        p_equivalent=selection.p_equivalent,
        p_worse=selection.p_worse,
    )
    board = board.iloc[selection.order].reset_index(drop=True)
    if len(failed):
        board = pd.concat([board, failed[CONFIGURATION].assign(against_best="failed")], ignore_index=True)

    best = selection.order[0]
    per_task = [
        {
            "task": task["name"],
            "positive": task["positive"],
            "n_positive": int(made.truth.sum()),
            "n_samples": len(made.truth),
            **({"n_groups": n} if (n := len(set(made.units))) < len(made.truth) else {}),
            **_scores(score["mcc"][best], estimate),
            "best_on_this_task": str(usable[int(score["mcc"].round(10).argmax())]),
        }
        for task, made, score, estimate in zip(tasks, predicted, scores, selection.per_task, strict=True)
    ]
    summary = {
        "format": SUMMARY_FORMAT,
        "best": usable[best]._asdict(),
        **_scores(board["mcc"].iloc[0], selection.overall),
        "n_configurations": len(board),
        **{
            standing: [str(each) for each in _configurations(board[board["against_best"] == standing])]
            for standing in (EQUIVALENT, INCONCLUSIVE, "failed")
        },
        "tasks": per_task,
    }
    return Ranking(board, pd.DataFrame(per_task), summary)


def _configurations(frame: pd.DataFrame) -> list[Configuration]:
    return [Configuration(*row) for row in frame[CONFIGURATION].itertuples(index=False)]


def _plainest_first(configuration: Configuration) -> tuple[int, Configuration]:
    return sum(stage != NONE for stage in configuration), configuration


def _out_of_fold(cells: pd.DataFrame, configurations: list[Configuration], task: Json) -> OutOfFold:
    place = {configuration: index for index, configuration in enumerate(configurations)}
    units = np.array(task["units"])
    truth = np.zeros(len(units), np.int64)
    predictions = np.zeros((len(configurations), cells["repeat"].max() + 1, len(units)), np.int8)
    for configuration, cell in zip(_configurations(cells), cells.itertuples(), strict=True):
        if configuration in place:
            truth[cell.test_rows] = cell.truth
            predictions[place[configuration], cell.repeat, cell.test_rows] = cell.predictions
    return OutOfFold(truth, predictions, units, task["table"])


def _scores(mcc: float, corrected: Estimate) -> Json:
    return {
        "mcc": round(float(mcc), 10),
        "mcc_corrected": corrected.mcc,
        "mcc_low": corrected.low,
        "mcc_high": corrected.high,
        "beats_chance": corrected.beats_chance,
    }
