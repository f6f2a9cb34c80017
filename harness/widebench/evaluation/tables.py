"""What a user's table must be for cross-validation."""

import numpy as np

from widebench.data.readers import Table
from widebench.data.readers.names import counted, some
from widebench.errors import InputError
from widebench.evaluation.protocol import MIN_TRAINING_ROWS

MAX_SAMPLES = 5_000  # the reducers and the SVM hold a samples × samples matrix
_FEWEST_IN_A_CLASS = MIN_TRAINING_ROWS + 1


def check_table(table: Table, positive: str | None, remedy: str = "") -> None:
    """Refuse a table that is too tall, or has a class too small to learn and to test."""
    if len(table.X) > MAX_SAMPLES:
        raise InputError(
            f"{table.name} has {len(table.X):,} samples, and widebench takes at most {MAX_SAMPLES:,}. "
            "If these rows are features, name the samples' classes with --labels."
        )
    advice = " Merge or remove it, or set one other class against the rest with --positive." + remedy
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
