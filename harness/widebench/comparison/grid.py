"""The grid and the folds with which users' tables are compared."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from widebench.data.readers import Table
from widebench.data.readers.names import counted, some
from widebench.data.task import Task
from widebench.errors import InputError
from widebench.evaluation.protocol import MIN_TRAINING_ROWS, Configuration
from widebench.methods import NONE, ids, resolve

Names = str | Iterable[str] | None

DEFAULT_REDUCERS = (NONE, "pca", "mmc", "fscore", "svmrfe")
DEFAULT_RESAMPLERS = (NONE, "ros")
DEFAULT_FOLDS = 5
MAX_SAMPLES = 5_000  # the reducers and the SVM hold a samples × samples matrix
MAX_FEATURES_FOR_SVMRFE = 50_000  # its time grows with the square of the features
_FEWEST_IN_A_CLASS = MIN_TRAINING_ROWS + 1


def grid(
    tables: Sequence[Table], reducers: Names, resamplers: Names, classifiers: Names
) -> tuple[list[Configuration], list[str]]:
    """Every combination, with each resampler both before and after the reducer; and notes for the user."""
    notes = []
    if reducers is None:
        reducers = list(DEFAULT_REDUCERS)
        if max(table.X.shape[1] for table in tables) > MAX_FEATURES_FOR_SVMRFE:
            reducers.remove("svmrfe")
            notes.append(
                f"Left out SVM-RFE, which is slow beyond {MAX_FEATURES_FOR_SVMRFE:,} features. "
                "Name it in --reducers to include it."
            )
    configurations = set()
    for reducer, resampler, classifier in product(
        resolve(reducers, "reducer"),
        resolve(DEFAULT_RESAMPLERS if resamplers is None else resamplers, "resampler"),
        resolve(ids("classifier") if classifiers is None else classifiers, "classifier"),
    ):
        configurations.add(Configuration(NONE, reducer, resampler, classifier))
        if reducer != NONE:  # with no reducer, before and after are the same
            configurations.add(Configuration(resampler, reducer, NONE, classifier))
    return sorted(configurations), notes


def check_table(table: Table, positive: str | None) -> None:
    """Refuse a table that is too tall, or has a class too small to learn and to test."""
    if len(table.X) > MAX_SAMPLES:
        raise InputError(
            f"{table.name} has {len(table.X):,} samples, and compare takes at most {MAX_SAMPLES:,}. "
            "If these rows are features, name the samples' classes with --labels."
        )
    advice = " Merge or remove it, or set one other class against the rest with --positive."
    for name in table.positives(positive):
        inside = table.labels == name
        for members, called in ((inside, f"the class {name!r}"), (~inside, f"all classes but {name!r}")):
            if members.sum() < _FEWEST_IN_A_CLASS:
                raise InputError(
                    f"{table.name}: {called} has {counted(int(members.sum()), 'sample')} "
                    f"({some(np.array(table.sample_ids)[members].tolist())}), too few to cross-validate. "
                    f"A class needs at least {_FEWEST_IN_A_CLASS}."
                    + (advice if len(table.class_counts) > 2 else "")
                )
            if table.groups is not None and len(set(table.groups[members])) < 2:
                raise InputError(
                    f"{table.name}: {called} lies in one group, {str(table.groups[members][0])!r}, so it "
                    "cannot be both learned and tested."
                )


def default_folds(task: Task) -> int:
    """Five, or as many as the smaller class has samples or groups."""
    units = resampling_units(task)
    return min(DEFAULT_FOLDS, *(len(np.unique(units[task.y == code])) for code in (0, 1)))


def resampling_units(task: Task) -> np.ndarray:
    """What is independent: each sample's group, or else the sample itself."""
    return np.arange(len(task.y)) if task.group_codes is None else task.group_codes
