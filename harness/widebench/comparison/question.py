"""What is asked of a table: which samples, and which classes to tell apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from widebench.comparison.transforms import choose_transform
from widebench.data.readers import Table
from widebench.data.readers.names import counted, matches, some
from widebench.data.task import Task
from widebench.errors import InputError
from widebench.evaluation.tables import check_table
from widebench.numerics.arrays import Indices

DEFAULT_FOLDS = 5


@dataclass(frozen=True)
class TableQuestion:
    """A table and its one task. ``outcomes`` names the task's codes; of two, the second is positive."""

    table: Table
    task: Task
    outcomes: list[str]
    transform: str
    notes: list[str]

    @property
    def positive(self) -> str:
        return self.outcomes[1] if len(self.outcomes) == 2 else ""


def ask(
    table: Table, positive: str | None, classes: str | Sequence[str] | None, transform: str
) -> TableQuestion:
    """Refuses a table that cannot answer."""
    if classes is not None:
        table = _with_classes(table, classes)
    check_table(table, positive, " --classes A,B keeps some classes only.")
    outcomes, task = list(table.class_counts), None
    if positive is not None or len(outcomes) == 2:
        (name,), (task,) = table.positives(positive), table.binary_tasks(positive)
        outcomes = [rest_of(name, outcomes), name]
    transform, note = choose_transform(table, transform)
    return TableQuestion(table, task or table.task(), outcomes, transform, [*table.describe(), note])


def rest_of(positive: str, classes: Sequence[str]) -> str:
    """The name of all classes but one."""
    others = [name for name in classes if name != positive]
    return others[0] if len(others) == 1 else f"not {positive}"


def resampling_units(task: Task) -> Indices:
    """What is independent: each sample's group, or else the sample itself."""
    return np.arange(len(task.y)) if task.group_codes is None else task.group_codes


def default_folds(task: Task) -> int:
    """Five, or as many as the smallest class has samples or groups."""
    units = resampling_units(task)
    return min(DEFAULT_FOLDS, *(len(np.unique(units[task.y == code])) for code in np.unique(task.y)))


def _with_classes(table: Table, classes: str | Sequence[str]) -> Table:
    known, wanted, pending = list(table.class_counts), set(), ""
    for part in classes.split(",") if isinstance(classes, str) else map(str, classes):
        pending = f"{pending},{part}" if pending else part.strip()  # a class's name may hold a comma
        if found := matches(pending, known):
            wanted.add(known[found[0]])
            pending = ""
    if pending or len(wanted) < 2:
        fault = f"{pending.split(',')[0]!r} is no class" if pending else "name at least two"
        raise InputError(f"--classes: {fault}. The classes of {table.name} are {some(known, 20)}.")
    kept = np.isin(table.labels, list(wanted))
    if kept.all():
        return table
    others = some(name for name in known if name not in wanted)
    return replace(
        table,
        X=table.X[kept],
        labels=table.labels[kept],
        sample_ids=list(compress(table.sample_ids, kept)),
        groups=None if table.groups is None else table.groups[kept],
        notes=[*table.notes, f"Left out {counted(int((~kept).sum()), 'sample')} of {others}."],
        sample_facts={name: list(compress(cells, kept)) for name, cells in table.sample_facts.items()},
    )
