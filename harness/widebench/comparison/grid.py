"""The grid and the folds with which users' tables are compared."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from widebench.data.readers import Table
from widebench.data.task import Task
from widebench.evaluation.catalogue import Catalogue, Methods
from widebench.evaluation.protocol import Configuration
from widebench.methods import NONE

DEFAULT_REDUCERS = (NONE, "pca", "mmc", "fscore", "svmrfe")
DEFAULT_RESAMPLERS = (NONE, "ros")
DEFAULT_CLASSIFIERS = ("knn", "svmg", "c45", "rf", "nbayes")
DEFAULT_FOLDS = 5
MAX_FEATURES_FOR_SVMRFE = 50_000  # its time grows with the square of the features


def grid(
    tables: Sequence[Table],
    reducers: Methods,
    resamplers: Methods,
    classifiers: Methods,
    catalogue: Catalogue,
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
        catalogue.add(reducers, "reducer"),
        catalogue.add(DEFAULT_RESAMPLERS if resamplers is None else resamplers, "resampler"),
        catalogue.add(DEFAULT_CLASSIFIERS if classifiers is None else classifiers, "classifier"),
    ):
        configurations.add(Configuration(NONE, reducer, resampler, classifier))
        if reducer != NONE:  # with no reducer, before and after are the same
            configurations.add(Configuration(resampler, reducer, NONE, classifier))
    return sorted(configurations), notes


def default_folds(task: Task) -> int:
    """Five, or as many as the smaller class has samples or groups."""
    units = resampling_units(task)
    return min(DEFAULT_FOLDS, *(len(np.unique(units[task.y == code])) for code in (0, 1)))


def resampling_units(task: Task) -> np.ndarray:
    """What is independent: each sample's group, or else the sample itself."""
    return np.arange(len(task.y)) if task.group_codes is None else task.group_codes
