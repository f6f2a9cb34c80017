"""Reading a table of samples whose classes are known."""

import re
from collections import Counter
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from widebench.data.readers.columns import (
    features_as_columns,
    measurements,
    note_repeated_ids,
    sample_id_columns,
)
from widebench.data.readers.doubts import doubts
from widebench.data.readers.files import bare_name
from widebench.data.readers.formats import TableSource, read_sheet
from widebench.data.readers.join import MOST_FACTS, Joined, join_labels
from widebench.data.readers.limits import MIN_SPREAD
from widebench.data.readers.names import counted, is_blank, key, keys, make_unique, matches, some
from widebench.data.readers.numbers import Kind
from widebench.data.readers.quantities import are_samples, learn_columns
from widebench.data.readers.reading import Reading, Wanted, saying_what_was_dropped
from widebench.data.readers.sheet import Sheet
from widebench.data.readers.table import Table
from widebench.errors import InputError

# HTSeq and STAR list unassigned reads among the genes, and search engines list decoys and contaminants
# among the proteins. Both follow the batch.
_NOT_REAL = re.compile(
    r"((X?__)?(no_feature|too_low_aQual|not_aligned|alignment_not_unique)|X?__ambiguous"
    r"|N_(unmapped|multimapping|noFeature|ambiguous))$"
    r"|REV__|CON__|(?i:#*decoy[#_-]|contam(inant)?_)|.*\|.*_(REVERSED|DECOY)$"
    r"|(sp\|)?(?i:rev|reversed?|xxx|cont?|crap)[_-](sp\||tr\||[A-Z]\d[A-Z\d]{3}\d)"  # and an accession
)


def read_table(
    source: TableSource,
    *,
    target: str | None = None,
    labels: TableSource | pd.Series | None = None,
    groups: str | None = None,
) -> Table:
    """Read samples and their classes from a file or a DataFrame.

    Parameters
    ----------
    source : path or DataFrame
        Samples in rows, or features in rows.
    target : str, optional
        The column (or row) of classes; a column of `labels` if that is given. ARFF, MATLAB and R files
        may have a default.
    labels : path, DataFrame or Series, optional
        Sample ids and their classes, or a CLS file.
    groups : str, optional
        The column that says which samples belong together, such as one patient's.

    Examples
    --------
    >>> frame = pd.DataFrame({"id": [7, 8, 9, 10], "TP53": [0.1, 0.4, 2.0, 2.2], "class": list("aabb")})
    >>> read_table(frame, target="class").feature_names
    ['TP53']
    """
    target, groups = (None if name is None else str(name) for name in (target, groups))
    if groups and key(groups) == key(target or ""):
        raise InputError(f"--groups and --target both name {groups!r}.")
    joined, target_column = _joined(source, target, labels, groups)
    name = "table" if isinstance(source, pd.DataFrame) else bare_name(Path(source))
    if not isinstance(source, pd.DataFrame):
        joined.sheet.reading = replace(joined.sheet.reading, file=Path(source).name)
    with saying_what_was_dropped(joined.sheet.notes):
        return _table(name, joined, target_column, groups)


def read_classes(
    source: TableSource, target: str | None, labels: TableSource | pd.Series | None
) -> tuple[list[str], list[str], str | None]:
    """Each sample's id and class, which may be blank, and the worksheet in which `read_table` finds them."""
    joined, target_column = _joined(source, None if target is None else str(target), labels, None)
    return (
        _ids(joined, sample_id_columns(joined.sheet, [target_column]))[0],
        joined.labels,
        joined.sheet.reading.part,
    )


def _joined(
    source: TableSource, target: str | None, labels: TableSource | pd.Series | None, groups: str | None
) -> tuple[Joined, int | None]:
    return (
        _own_labels(source, target) if labels is None else (join_labels(source, labels, target, groups), None)
    )


def _ids(joined: Joined, id_columns: list[int]) -> tuple[list[str], int | None]:
    sheet = joined.sheet
    id_column = joined.id_column if joined.id_column is not None else next(iter(id_columns), None)
    if sheet.ids is not None and joined.id_column is None:
        return sheet.ids, id_column
    return [str(i + 1) for i in range(len(sheet))] if id_column is None else sheet.column(
        id_column
    ), id_column


def _table(name: str, joined: Joined, target_column: int | None, groups: str | None) -> Table:
    sheet, notes = joined.sheet, joined.sheet.notes
    reserved = {target_column, joined.id_column}
    if joined.heading:  # the data may hold the classes too, or a gene of the same name
        copies = matches(joined.heading, sheet.names)
        reserved.update(j for j in copies if len(set(sheet.column(j))) <= len(set(joined.labels)))
    if groups:
        reserved.add(sheet.find(groups))
        joined.groups = joined.groups or sheet.lookup(groups, "--groups")[0]

    id_columns = sample_id_columns(sheet, [target_column])
    ids, id_column = _ids(joined, id_columns)
    _note_ids(sheet, id_columns, suggest_groups=not groups)

    rows, reading = _labelled_rows(joined, ids)
    if id_column is not None:
        reading = replace(reading, id_column=sheet.names[id_column])
    cells = [joined.labels[i] for i in rows]
    classes = np.array(cells, dtype=str) if joined.declared else _one_spelling(cells, "class", notes)
    _check_classes(sheet.source, classes)
    X, feature_names, descriptions = _features(sheet, rows, reserved.union(id_columns))
    sample_ids = [ids[i] for i in rows]
    notes += doubts(X, classes, feature_names, sample_ids, grouped=bool(groups))
    grouping = None if joined.groups is None else _groups([joined.groups[i] for i in rows], sample_ids, notes)
    texts = [int(j) for j in np.flatnonzero(sheet.wordy())[:MOST_FACTS] if j not in reserved]
    facts = {
        heading: [cells[i] for i in rows]
        for heading, cells in (
            {sheet.names[j]: sheet.column(j) for j in texts} | sheet.annotations | joined.facts
        ).items()
        if cells != joined.labels and cells != joined.groups
    }
    return Table(name, X, classes, feature_names, sample_ids, grouping, notes, reading, facts, descriptions)


def _labelled_rows(joined: Joined, ids: list[str]) -> tuple[np.ndarray, Reading]:
    sheet, reading = joined.sheet, joined.sheet.reading
    labelled = np.array(
        [cell not in ("", "?") if joined.declared else not is_blank(cell) for cell in joined.labels]
    )
    lacking = ~labelled
    if sheet.turned and labelled.any():
        reading = learn_columns(replace(reading, turned=True), list(compress(ids, labelled)), ids)
        if others := list(compress(ids, lacking & ~(samples := np.array(are_samples(reading, ids))))):
            sheet.notes.append(
                f"Left out {counted(len(others), 'column')} of other quantities: {some(others)}."
            )
        lacking &= samples
    if lacking.any():
        note = f"Left out {counted(lacking.sum(), 'sample')} with no class: {some(compress(ids, lacking))}."
        for word, count in Counter(filter(None, compress(joined.labels, lacking))).most_common(1):
            note += (
                f" The class {word!r}, of {counted(count, 'sample')}, was taken as missing. If it is a real "
                "class, rename it."
            )
        sheet.notes.append(note)
    return np.flatnonzero(labelled), reading


def _own_labels(source: TableSource, target: str | None) -> tuple[Joined, int | None]:
    sheet = read_sheet(source, Wanted("data with classes", keys([target])))
    if target is None and (target := sheet.default_target) is not None:
        sheet.notes.append(f"Took the classes from {target!r}.")
    if target is None:
        raise InputError(
            f"Say where the classes of {sheet.source} are, with --target COLUMN or --labels FILE. "
            + sheet.suggestion()
        )
    sheet = _with_target_as_column(sheet, target)
    advice = "" if sheet.samples_in_rows else " If another file holds the classes, name it with --labels."
    with saying_what_was_dropped(sheet.notes):
        labels, column = sheet.lookup(target, "--target", advice)
    return Joined(sheet, labels, declared=key(target) in keys(sheet.declared)), column


def _with_target_as_column(sheet: Sheet, target: str) -> Sheet:
    """The classes may be one row of a table that has its features in rows."""
    if sheet.samples_in_rows or sheet.find(target) is not None:
        return sheet
    if sheet.ids and matches(target, sheet.ids):
        return features_as_columns(sheet)
    for column in np.flatnonzero((sheet.kinds[:, :3] == Kind.WORD).any(axis=0)).tolist():
        if len(matches(target, sheet.column(column))) == 1:
            return features_as_columns(sheet, names=column)
    return sheet


def _note_ids(sheet: Sheet, id_columns: list[int], suggest_groups: bool) -> None:
    if id_columns:
        names = some(sheet.names[j] or f"column {j + 1}" for j in id_columns)
        sheet.notes.append(f"Read as ids, not as features: {names}.")
    for j in id_columns if suggest_groups else ():
        sheet.notes += note_repeated_ids(sheet.names[j], sheet.column(j))


def _one_spelling(cells: list[str], noun: str, notes: list[str]) -> np.ndarray:
    """Spellings that differ only in case, spaces or a full stop become the commonest of them."""
    spellings: dict[str, list[str]] = {}
    for spelling, _ in Counter(cells).most_common():
        spellings.setdefault(key(spelling).rstrip("."), []).append(spelling)
    notes += [
        f"Read {some(same)} as one {noun}, {same[0]!r}." for same in spellings.values() if len(same) > 1
    ]
    chosen = {spelling: same[0] for same in spellings.values() for spelling in same}
    return np.array([chosen[cell] for cell in cells], dtype=str)


def _check_classes(source: str, labels: np.ndarray) -> None:
    classes = np.unique(labels).tolist()
    if not classes:
        raise InputError(f"No sample of {source} has a class: the column of classes is empty.")
    if len(classes) == 1:
        raise InputError(
            f"{source} has only the class {classes[0]!r}, ignoring case and spaces. At least two are needed."
        )
    if len(classes) > max(2, len(labels) / 2):
        raise InputError(
            f"{source}: the target has {len(classes):,} different values in {len(labels):,} samples "
            f"({some(classes, 3)}). --target must name classes, not a measurement or an id."
        )


def _groups(cells: list[str], sample_ids: list[str], notes: list[str]) -> np.ndarray:
    if lacking := [name for name, cell in zip(sample_ids, cells, strict=True) if is_blank(cell)]:
        raise InputError(f"--groups: no group is given for the sample {some(lacking)}.")
    return _one_spelling(cells, "group", notes)


def _features(
    sheet: Sheet, rows: np.ndarray, reserved: set[int | None]
) -> tuple[np.ndarray, list[str], dict[str, str]]:
    """The columns that are measurements and vary, their names, and any descriptions."""
    notes, wordy = sheet.notes, sheet.wordy()
    free = np.ones(len(sheet.names), bool)
    free[[j for j in reserved if j is not None]] = False
    if text := [sheet.names[j] for j in np.flatnonzero(free & wordy)]:
        notes.append(f"Left out {counted(len(text), 'column')} of text: {some(text)}.")
    if unreal := [j for j, name in enumerate(sheet.names) if j in sheet.flagged or _NOT_REAL.match(name)]:
        notes.append(
            f"Left out {counted(len(unreal), 'feature')} marked as a decoy, a contaminant or unassigned "
            f"reads: {some(sheet.names[j] for j in unreal)}."
        )
        free[unreal] = False
    columns = np.flatnonzero(free & ~wordy)
    X = measurements(sheet, rows, columns)

    given = [sheet.names[j] for j in columns]
    names = make_unique(given)
    varies = np.fmax.reduce(X, axis=0) - np.fmin.reduce(X, axis=0) > MIN_SPREAD
    if repeats := [new for old, new in zip(given, names, strict=True) if old and old != new]:
        notes.append(f"Numbered {counted(len(repeats), 'repeated feature name')}: {some(repeats)}.")
    if nameless := [names[j] for j in np.flatnonzero(varies) if not given[j]]:
        notes.append(f"Named {counted(len(nameless), 'nameless feature')} by position: {some(nameless)}.")
    if flat := [names[j] for j in np.flatnonzero(~varies) if given[j]]:
        notes.append(f"Left out {counted(len(flat), 'constant or empty feature')}: {some(flat)}.")
    if not varies.any():
        as_ids = "".join(f" {note}" for note in notes if note.startswith("Read as ids"))
        raise InputError(f"{sheet.source} has no numeric feature that varies.{as_ids}")
    X = X if varies.all() else np.ascontiguousarray(X[:, varies])
    if missing := int(np.isnan(X).sum()):
        notes.append(f"Found {counted(missing, 'missing cell')}, to be imputed from training rows only.")
    descriptions = {
        name: described
        for name, j in zip(names, columns, strict=True)
        if sheet.descriptions and (described := sheet.descriptions[int(j)])
    }
    return X, [names[j] for j in np.flatnonzero(varies)], descriptions
