"""Joining a separate file of labels to the samples."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pandas as pd

from widebench.data.readers.columns import (
    could_be_ids,
    features_as_columns,
    is_row_number,
    note_repeated_ids,
    sample_id_columns,
)
from widebench.data.readers.files import open_file, read_lines
from widebench.data.readers.formats import TableSource, explaining_damage, read_sheet
from widebench.data.readers.genomics import read_cls
from widebench.data.readers.names import counted, key, matches, renamed_by_r, some, tidy
from widebench.data.readers.sheet import Sheet
from widebench.errors import InputError

_HEADER = -1  # a file of labels often has no header, and then its first line is a sample


@dataclass
class Joined:
    """Samples in rows, with what the labels' file says of each."""

    sheet: Sheet
    labels: list[str]
    groups: list[str] | None = None  # if that file has the column
    id_column: int | None = None
    heading: str | None = None  # of the classes in that file


def join_labels(
    data: TableSource, labels: TableSource | pd.Series, target: str | None, groups: str | None
) -> Joined:
    if isinstance(labels, pd.Series):
        labels = labels.to_frame(target or "label")
    if isinstance(labels, str | os.PathLike) and ".cls" in map(str.lower, Path(labels).suffixes[-2:]):
        return _join_cls(data, Path(labels))
    about = read_sheet(labels, [target] if target else [])
    about.source = "the labels' DataFrame" if isinstance(labels, pd.DataFrame) else about.source
    target_column = about.find(target) if target else None
    if target and target_column is None:
        about.lookup(target, "--target")
    keys = _id_candidates(about, target_column, lenient=True)
    sheet = read_sheet(data, [name for ids in keys.values() for name in ids])
    if not _id_candidates(sheet, None) and len(sheet) == len(about):
        keys = {j: ids for j, ids in keys.items() if j is None or not _counts_rows(about, j)}

    joined = _join_by_id(sheet, about, keys) if keys else None
    sheet, label_ids, id_column, rows = joined or (_check_no_ids(sheet, about), None, None, range(len(about)))
    group_column = about.find(groups) if groups else None
    if target_column is None:
        target_column = _only_label_column(about, {label_ids, group_column})

    def carried(column: int) -> list[str]:
        cells = about.column(column)
        return [about.names[column] if row == _HEADER else "" if row is None else cells[row] for row in rows]

    if joined:
        _check_repeats(about, keys[label_ids], target_column)
    for j in () if groups else sample_id_columns(about, [target_column, label_ids]):
        sheet.notes += note_repeated_ids(about.names[j], carried(j))
    grouping = None if group_column is None else carried(group_column)
    return Joined(sheet, carried(target_column), grouping, id_column, about.names[target_column])


def _id_candidates(sheet: Sheet, target: int | None, lenient: bool = False) -> dict[int | None, list[str]]:
    """The columns that may hold sample ids; None is the index. Row numbers count only for want of others."""
    columns = sample_id_columns(sheet, [target])
    if lenient and not columns and len(sheet.names) > 1 and sheet.ids is None:
        columns = [1 if target == 0 else 0]
    numbering = [j for j in columns if is_row_number(sheet.names[j]) and not sheet.wordy()[j]]
    if sheet.ids is not None or len(numbering) < len(columns):
        columns = [j for j in columns if j not in numbering]
    candidates: dict[int | None, list[str]] = {} if sheet.ids is None else {None: sheet.ids}
    return candidates | {j: sheet.column(j) for j in columns}


def _counts_rows(sheet: Sheet, column: int) -> bool:
    """Whether this is only the 0, 1, ... or 1, 2, ... that pandas and R write before each row."""
    steps = sheet.values[:, column] - range(len(sheet))
    return is_row_number(sheet.names[column]) and set(steps) in ({0}, {1})


def _pairings(
    sheet: Sheet, keys: dict[int | None, list[str]], headings: list[str]
) -> Iterator[tuple[float, bool, int | None, int | None]]:
    """Each way to match the two files: the overlap, whether features are in rows, and the id columns."""
    candidates = _id_candidates(sheet, None)
    if sheet.ids is None and not is_row_number(sheet.names[0]) and could_be_ids(sheet, 0):
        candidates.setdefault(0, sheet.column(0))
    for heading in headings:
        candidates |= {j: sheet.column(j) for j in matches(heading, sheet.names) if j not in candidates}
    sides = [(False, j, ids) for j, ids in candidates.items()]
    if not sheet.samples_in_rows:
        sides.append((True, None, sheet.names))
    for turned, data_ids, ids in sides:
        ours = set(map(key, ids))
        for label_ids, names in keys.items():
            theirs = set(map(key, names)) - {""}
            yield len(ours & theirs) / len(ours | theirs), turned, label_ids, data_ids


def _join_by_id(
    sheet: Sheet, about: Sheet, keys: dict[int | None, list[str]]
) -> tuple[Sheet, int | None, int | None, list[int | None]]:
    """The samples in rows, the id column of each file, and each sample's row among the labels."""
    headings = [about.names[j] for j in keys if j is not None and not is_row_number(about.names[j])]
    pairings = sorted(_pairings(sheet, keys, headings), key=lambda pairing: -pairing[0])
    if not pairings or not pairings[0][0]:
        in_rows = "".join(
            f" and rows {some(ids, 3)}" for ids in list(_id_candidates(sheet, None).values())[:1]
        )
        raise InputError(
            f"--labels: none of the sample ids in {about.source} ({some(next(iter(keys.values())), 3)}) is "
            f"in {sheet.source}, which has columns {some(sheet.names, 3)}{in_rows}."
            + renamed_by_r(chain(*keys.values()), sheet.names)
        )
    overlap, turned, label_ids, id_column = pairings[0]
    if any(other[0] == overlap and other[1] != turned for other in pairings):
        raise InputError(
            f"--labels: the ids in {about.source} match both the rows and the columns of {sheet.source}. "
            "Give the samples names that no feature has."
        )
    row_of = {key(name): row for row, name in enumerate(keys[label_ids]) if name}
    if label_ids is not None and about.names[label_ids]:
        row_of.setdefault(key(about.names[label_ids]), _HEADER)
    if turned:
        sheet = features_as_columns(sheet, {name for name, row in row_of.items() if row != _HEADER})
    ids = sheet.column(id_column) if id_column is not None else sheet.ids or []
    found = Counter(map(key, ids))
    if turned and (twice := [name for name in ids if found[key(name)] > 1]):
        raise InputError(f"{sheet.source} has several columns for the sample {twice[0]!r}. Rename them.")

    unlabelled = [name for name in ids if key(name) not in row_of]
    if turned and unlabelled and not any(sheet.names):  # row numbers have met column numbers
        raise InputError(
            f"--labels: the ids in {about.source} match only some columns of {sheet.source}, whose rows have "
            "no names. Give the samples the same ids in both."
        )
    if absent := [name for name in keys[label_ids] if name and key(name) not in found]:
        if unlabelled:
            raise InputError(
                f"--labels: the ids do not agree. {sheet.source} alone has {some(unlabelled)}, and "
                f"{about.source} alone has {some(absent)}. Correct them, or remove either set."
                + renamed_by_r(absent, unlabelled)
            )
        sheet.notes.append(
            f"{about.source} lists {counted(len(absent), 'sample')} with no data: {some(absent)}."
        )
    sheet.notes.append(f"Joined the labels of {about.source} by sample id.")
    return sheet, label_ids, id_column, [row_of.get(key(name)) for name in ids]


def _check_no_ids(sheet: Sheet, about: Sheet) -> Sheet:
    """Position may join labels only to samples that have no names."""
    if _id_candidates(sheet, None) or len(sheet) != len(about):
        raise InputError(
            f"--labels: {about.source} has no column of sample ids by which to join its "
            f"{counted(len(about), 'label')} to {sheet.source}. Add one."
        )
    if matches(about.names[0], about.column(0)):
        raise InputError(
            f"--labels: {about.source} begins with the class {about.names[0]!r}, not with a heading. "
            f"Give it and {sheet.source} a header row each."
        )
    sheet.notes.append(f"Took the labels of {about.source} in order, as neither file has sample ids.")
    return sheet


def _only_label_column(about: Sheet, used: set[int | None]) -> int:
    others = [j for j, name in enumerate(about.names) if j not in used and not is_row_number(name)]
    if not others:
        raise InputError(f"--labels: {about.source} has sample ids, but no column of classes.")
    if len(others) > 1:
        choice = some((about.names[j] for j in others), 12)
        raise InputError(f"--labels: say with --target which column of {about.source} to predict: {choice}.")
    return others[0]


def _check_repeats(about: Sheet, ids: list[str], target: int) -> None:
    first: dict[str, str] = {}
    for name, label in zip(ids, about.column(target), strict=True):
        if name and key(earlier := first.setdefault(key(name), label)) != key(label):
            raise InputError(f"{about.source} labels the sample {name!r} both {earlier!r} and {label!r}.")


def _join_cls(data: TableSource, path: Path) -> Joined:
    """CLS has no ids: by its definition it lists the samples in the data's order."""
    notes = [f"Took the labels of {path.name} in the order of the samples, as CLS has no sample ids."]
    with explaining_damage(path), open_file(path) as (stream, _):
        labels = [tidy(label) for label in read_cls(path.name, read_lines(path.name, stream), notes)]
    sheet = read_sheet(data)
    layouts = [sheet] if sheet.samples_in_rows else [sheet, features_as_columns(sheet)]
    fitting = [layout for layout in layouts if len(layout) == len(labels)]
    if len(fitting) != 1:
        sizes = " or ".join(f"{len(layout):,}" for layout in layouts)
        raise InputError(
            f"--labels: {path.name} has {len(labels):,} labels, and {sheet.source} has {sizes} samples. "
            "Exactly one layout must fit; else use a table of sample ids and labels."
        )
    fitting[0].notes += notes
    return Joined(fitting[0], labels)
