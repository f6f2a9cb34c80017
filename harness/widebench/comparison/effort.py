"""How long a comparison will take, and what the user should hear of that before it starts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from widebench.classification.forest_tree import grow_trees
from widebench.comparison.grid import Grid
from widebench.compat.rng import sample
from widebench.data.task import Task
from widebench.numerics.compiled import awaits_compiling
from widebench.runner.run import Execution

# CPU seconds per pipeline and fold, from the default grid on one core of an AMD EPYC.
_PER_FOLD, _PER_CELL, _PER_PRODUCT, _PER_CUBE = 0.004, 5e-8, 3e-11, 1.5e-10
_PER_FOREST_TRIAL = 4e-5  # for each row, and each column that a node tries
_WORKERS_PAY_FROM = 6.0  # seconds; a worker takes three to start
_LONG = 20 * 60.0


def cpu_seconds(grid: Grid, tasks_and_folds: Iterable[tuple[Task, int]]) -> float:
    """A rough guess."""
    seconds = 0.0
    for task, folds in tasks_and_folds:
        smaller = min(task.X.shape)
        each = _PER_FOLD + task.X.size * (_PER_CELL + _PER_PRODUCT * smaller) + _PER_CUBE * smaller**3
        forest = _PER_FOREST_TRIAL * len(task.X) * task.X.shape[1] ** 0.5
        seconds += folds * (each * len(grid.configurations) + forest * _forests(grid))
    return seconds


def fitting(execution: Execution, grid: Grid, seconds: float) -> Execution:
    """The default grid on a small table is done before workers would have started."""
    quick = grid.favourite and seconds < _WORKERS_PAY_FROM
    return replace(execution, jobs=1) if quick and execution.jobs == -1 else execution


def first_use() -> Iterator[str]:
    if awaits_compiling(sample):
        yield "First use: compiling for this machine, which takes a few seconds, once."


def first_forest(grid: Grid, engine: str) -> Iterator[str]:
    if engine == "native" and _forests(grid) and awaits_compiling(grow_trees):
        yield "First use of the random forest: compiling it takes a few seconds, once."


def _forests(grid: Grid) -> int:
    return sum(each.classifier == "rf" for each in grid.configurations)


def delays(seconds: float) -> Iterator[str]:
    if seconds > _LONG:
        amount = f"{seconds / 3600:.0f} CPU hours" if seconds > 7200 else f"{seconds / 60:.0f} CPU minutes"
        yield (
            f"This may take about {amount}. For a far quicker answer, add: --reducers none --resamplers none "
            "--classifiers blend --repeats 1"
        )
