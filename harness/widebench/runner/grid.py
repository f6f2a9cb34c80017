"""A grid of configurations as units of work, and the finished units as a table of cells."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from widebench import r
from widebench.data.task import Task
from widebench.errors import InputError
from widebench.evaluation.protocol import Configuration, Protocol, Split, split, splits
from widebench.evaluation.stages import METHOD_FAILURES, Fold, Stages, kept_r_warnings
from widebench.methods import METHODS, NONE, r_factory
from widebench.runner.unit import SERIAL, Json, Record

CELL_KEYS = ["task", "repeat", "fold", "engine", "variant", *Configuration._fields]
R_TIME_LIMIT = 24 * 3600.0
SMOTE_MIN_ROWS = 6  # a row and its five neighbours
_OWN_BATCH_COST = 100


@dataclass(frozen=True)
class GridUnit:
    """One reduction of one fold, shared by every (resampler, classifier) pair that follows it."""

    task: str
    protocol: Protocol
    repeat: int
    fold: int
    engine: str
    resample_before: str
    reducer: str
    followers: tuple[tuple[str, str], ...]
    r_versions: dict[str, str] | None = None
    time_limit: float = R_TIME_LIMIT

    @property
    def cost(self) -> float:
        return len(self.followers) + (0 if self.reducer == NONE else METHODS[self.reducer].cost)

    @property
    def batch(self) -> Hashable:
        if self.engine == "r":
            return SERIAL if self.reducer == "autoencoder" else None
        return None if self.cost > _OWN_BATCH_COST else (self.repeat, self.fold, self.resample_before)

    def spec(self) -> Json:
        spec = asdict(self) | self.protocol.of_one_fold()
        del spec["protocol"], spec["time_limit"]  # the limit changes no finished cell
        return spec

    def compute(self, task: Task) -> Json:
        stages = Stages(task, self.protocol, split(task, self.protocol, self.repeat, self.fold), self.engine)
        result: Json = {"test_rows": stages.split.test, "truth": task.y[stages.split.test]}

        def attempt(step: Callable[..., Any], *arguments: Any) -> Any:
            try:
                return step(*arguments)
            except METHOD_FAILURES as error:
                if isinstance(error, r.RCrash | r.RTimeout):
                    result["retry"] = True
                return {"error": str(error) or type(error).__name__}

        with r.time_limit(self.time_limit), kept_r_warnings() as result["r_warnings"]:
            reduced = attempt(self._reduce, stages, result)
            result["cells"] = [
                attempt(_classify, stages, reduced, *follower) if isinstance(reduced, Fold) else reduced
                for follower in self.followers
            ]
        return result

    def _reduce(self, stages: Stages, result: Json) -> Fold:
        data = _standardised(stages.task, self.protocol, self.repeat, self.fold)
        data = stages.resample(self.resample_before, "resample_before", data)
        clock = r.seconds_used if self.engine == "r" else time.process_time
        started = clock()
        reduced, reducer = stages.reduce(self.reducer, data)
        result["seconds"] = clock() - started
        result["implementation"] = getattr(reducer, "implementation_", None)
        if hasattr(reducer, "get_support"):
            result["selected"] = reducer.get_support(indices=True)
        return reduced


@lru_cache(maxsize=1)
def _standardised(task: Task, protocol: Protocol, repeat: int, fold: int) -> Fold:
    return Stages(task, protocol, split(task, protocol, repeat, fold), "native").standardise()


def _classify(stages: Stages, data: Fold, resampler: str, classifier: str) -> Json:
    return {"predictions": stages.classify(classifier, stages.resample(resampler, "resample_after", data))}


def grid_units(
    tasks: Iterable[Task],
    configurations: Iterable[Configuration],
    protocol: Protocol,
    engine: str = "native",
    time_limit: float = R_TIME_LIMIT,
) -> list[GridUnit]:
    """The units that cross-validate every configuration on every task. Refuses what cannot work."""
    followers = defaultdict(list)
    used = set[str]()
    for configuration in sorted(set(configurations)):
        followers[configuration[:2]].append(configuration[2:])
        used.update(configuration)
    versions = _checked_r_versions(used - {NONE}, protocol) if engine == "r" else None
    units = []
    for task in tasks:
        for made in splits(task, protocol):
            if "smote" in used:
                _check_smote(task, made)
            units += [
                GridUnit(
                    task.name,
                    protocol,
                    made.repeat,
                    made.fold,
                    engine,
                    *head,
                    tuple(tail),
                    versions,
                    time_limit,
                )
                for head, tail in followers.items()
            ]
    return units


def _checked_r_versions(used: set[str], protocol: Protocol) -> dict[str, str]:
    if protocol.variant != "rdimtools":
        raise InputError(
            f"R computes only the rdimtools variant. Run {protocol.variant} with --engine native."
        )
    for id in sorted(used):
        r_factory(id)
    try:
        return r.r_versions()
    except r.RError as error:
        raise InputError(
            f"The R engine cannot start: {error} `widebench doctor` says how to mend it."
        ) from error


def _check_smote(task: Task, made: Split) -> None:
    counts = np.bincount(task.y[made.train])
    if counts.min() < min(SMOTE_MIN_ROWS, int(counts.max())):
        raise InputError(
            f"{task.name}: a class is too small for SMOTE, which needs {SMOTE_MIN_ROWS} training samples "
            f"of it; one fold has {counts.min()}. Use ros or rus instead."
        )


def cells(records: Sequence[Record]) -> pd.DataFrame:
    """One row per fold and configuration, sorted by ``CELL_KEYS``.

    ``status`` is ``ok`` or ``failed``; a failed cell has an ``error`` and no ``predictions``. ``seconds`` is
    the reduction's CPU time, and ``selected`` a selector's columns: the cells of one unit share both.
    """
    rows = []
    for spec, result in records:
        shared = {key: spec[key] for key in CELL_KEYS[:-2]}
        shared |= {key: np.array(result[key]) for key in ("test_rows", "truth")}
        shared |= {key: result.get(key) for key in ("seconds", "selected", "implementation", "r_warnings")}
        for (resampler, classifier), cell in zip(spec["followers"], result["cells"], strict=True):
            failed = "error" in cell
            rows.append(
                {
                    **shared,
                    "resample_after": resampler,
                    "classifier": classifier,
                    "status": "failed" if failed else "ok",
                    "error": cell.get("error", ""),
                    "predictions": None if failed else np.array(cell["predictions"]),
                }
            )
    return pd.DataFrame(rows).sort_values(CELL_KEYS, ignore_index=True)
