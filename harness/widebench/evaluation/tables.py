"""A user's tables: which they are, and what each must be for cross-validation."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from widebench.data.readers import Table, TableSource, read_table
from widebench.data.readers.names import counted, make_unique, some
from widebench.errors import InputError
from widebench.evaluation.protocol import MIN_TRAINING_ROWS

MAX_SAMPLES = 5_000  # the reducers and the SVM hold a samples × samples matrix
_FEWEST_IN_A_CLASS = MIN_TRAINING_ROWS + 1
_NOTES_BESIDE_TABLES = (".", "~$", "readme", "license", "licence")  # how their names begin

Sources: TypeAlias = TableSource | Sequence[TableSource] | Mapping[str, TableSource]
LabelSource: TypeAlias = TableSource | pd.Series
Labels: TypeAlias = LabelSource | Sequence[LabelSource] | Mapping[str, LabelSource] | None


def listed(given: Any) -> list[Any]:
    """The sources in a list or a dict, or the one that is given."""
    if isinstance(given, Mapping):
        return list(given.values())
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def table_sources(sources: Sources, labels: Labels = None) -> list[TableSource]:
    """Each source, and for a folder its files by name, but for notes and the files of ``labels``."""
    sheets, found = {Path(each).resolve() for each in listed(labels) if _is_path(each)}, []
    for source in listed(sources):
        if isinstance(sources, Mapping) or not (_is_path(source) and Path(source).is_dir()):
            found.append(source)
            continue
        files = [
            path
            for path in sorted(Path(source).iterdir())
            if path.is_file() and path.resolve() not in sheets
            if not path.name.lower().startswith(_NOTES_BESIDE_TABLES)
        ]
        if not files:
            raise InputError(f"The folder {source} holds no table. Its subfolders are not searched.")
        found += files
    return found


def read_tables(sources: Sources, labels: Labels = None, **options: Any) -> list[Table]:
    """The tables under distinct names, which a dict gives. ``options`` are those of `read_table`.

    ``labels`` has no source, one for all the tables, or one for each.
    """
    found, sheets = table_sources(sources, labels), listed(labels)
    if not found:
        raise InputError("No table is given.")
    if isinstance(labels, Mapping):
        if not isinstance(sources, Mapping) or labels.keys() != sources.keys():
            raise InputError("A dict of labels needs a dict of tables with the same keys.")
        sheets = [labels[name] for name in sources]
    if len(sheets) not in (0, 1, len(found)):
        raise InputError(f"Give --labels once, or once for each of the {len(found)} files.")
    tables = [
        read_table(source, labels=sheets[i % len(sheets)] if sheets else None, **options)
        for i, source in enumerate(found)
    ]
    names = list(map(str, sources)) if isinstance(sources, Mapping) else [table.name for table in tables]
    return [replace(table, name=name) for table, name in zip(tables, make_unique(names), strict=True)]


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
