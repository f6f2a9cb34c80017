"""From rows of text, as a text file or a worksheet gives them, to a sheet."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa

from widebench.data.readers.header import (
    Row,
    commonest,
    find_header,
    is_comment_row,
    names_types,
    names_units,
    reach,
)
from widebench.data.readers.limits import check_shape
from widebench.data.readers.names import counted, key, some, tidy
from widebench.data.readers.numbers import Kind, parse_numbers
from widebench.data.readers.reading import saying_what_was_dropped
from widebench.data.readers.sheet import Sheet
from widebench.errors import InputError

_CHUNK_CELLS = 500_000
_TOP_ROWS = 200
_SUMMARY_ROWS = frozenset({"total", "totals", "total:", "grandtotal", "sum", "mean", "average"})


def sheet_from_rows(
    source: str, rows: Iterable[Row], expected: Collection[str], semicolons: bool = False
) -> Sheet:
    """Find the header, which tends to hold the `expected` keys, and read the rows under it."""
    filled = (row for row in rows if any(cell.strip() for cell in row[1]))
    top = _top_rows(filled)
    if not top:
        raise InputError(f"{source} is empty.")
    comments = list(filter(is_comment_row, top))
    if len(top) - len(comments) < 2:  # the mark begins the ids
        comments = []
    marked = {number for number, _ in comments}
    body = [row for row in top if row[0] not in marked]
    header = find_header(body, comments, expected)
    at = top.index(header)
    notes = [f"Skipped {counted(at, 'row')} above the header."] if at else []
    below = [row for row in body if row[0] > header[0]]
    for i, row in enumerate(below[:2], start=1):
        if not (names_types(row, below[i:], expected) or names_units(row, below[i:])):
            break
        marked.add(row[0])

    names = [tidy(cell) for cell in header[1]]
    width = commonest(len(cells) for _, cells in body)
    if len(names) == width - 1 and any(reach(cells) == width for _, cells in below):
        names.insert(0, "")  # R's write.table gives the row names no heading
    width = max(width, reach(names))
    names = (names + [""] * width)[:width]

    def is_remark(row: Row) -> bool:
        return row[0] in marked or (
            row[0] > top[-1][0] and not is_comment_row(body[-1]) and is_comment_row(row)
        )

    data = _without_summary(_without(is_remark, chain(top[at + 1 :], filled), notes), notes)
    with saying_what_was_dropped(notes):
        sheet = sheet_from_cells(source, names, data, notes, semicolons)
        _check_headings(sheet)
    return sheet


def sheet_from_cells(
    source: str, names: list[str], rows: Iterable[Row], notes: list[str], semicolons: bool = False
) -> Sheet:
    width = len(names)
    numbers, cells = _collect(source, rows, names)
    values, kinds, decimal_comma = parse_numbers(cells, semicolons)
    if decimal_comma:
        notes.append("Read commas as decimal marks.")
    return Sheet(
        source,
        names,
        values.reshape(-1, width),
        kinds.reshape(-1, width),
        text=lambda i, j: [cells[int(position)].as_py() for position in i * width + j],
        place=lambda i, j: f"row {numbers[i]}, column {repr(names[j]) if names[j] else j + 1}",
        notes=notes,
    )


def _top_rows(rows: Iterator[Row]) -> list[Row]:
    """Enough rows to see past any title, but few of a very wide table."""
    top: list[Row] = []
    count = 0
    for row in rows:
        top.append(row)
        count += not is_comment_row(row)
        cells = sum(len(cells) for _, cells in top[-4:]) * len(top) / 4
        if count == _TOP_ROWS or (count >= 4 and cells > _CHUNK_CELLS) or cells > 20 * _CHUNK_CELLS:
            break
    return top


def _without(is_remark: Callable[[Row], bool], rows: Iterable[Row], notes: list[str]) -> Iterator[Row]:
    skipped = []
    for row in rows:
        if is_remark(row):
            skipped.append(tidy(" ".join(row[1][:20])))
        else:
            yield row
    if skipped:
        notes.append(
            f"Skipped {counted(len(skipped), 'row')} of comments, types or units: {some(skipped, 3)}."
        )


def _without_summary(rows: Iterator[Row], notes: list[str]) -> Iterator[Row]:
    last = next(rows, None)
    if last is None:
        return
    unseen = set(_SUMMARY_ROWS)  # a word that stands higher up too is a class, as Average is
    for row in rows:
        yield last
        unseen.discard(key(last[1][0]))
        last = row
    if key(last[1][0]) in unseen:
        notes.append(f"Left out row {last[0]}, {tidy(last[1][0])!r}, as a summary of the rows above.")
    else:
        yield last


def _collect(source: str, rows: Iterable[Row], names: list[str]) -> tuple[list[int], pa.ChunkedArray]:
    """The row numbers, and all cells row after row. Arrow holds text in a fifth of Python's memory."""
    width = len(names)
    numbers: list[int] = []
    chunks = []
    pending: list[str] = []
    for number, cells in rows:
        if len(cells) != width:
            if not reach(names) <= len(cells) or reach(cells) > width:
                raise InputError(
                    f"{source}, row {number} has {counted(len(cells), 'cell')}, but the table has "
                    f"{counted(width, 'column')}. Look for a stray separator or quote, or a file cut short."
                )
            cells = (cells + [""] * width)[:width]
        numbers.append(number)
        pending += cells
        if len(pending) >= _CHUNK_CELLS:
            check_shape(source, len(numbers), width)
            chunks.append(pa.array(pending, pa.string()))
            pending = []
    if not numbers:
        raise InputError(f"{source} has no rows of data under its header.")
    return numbers, pa.chunked_array([*chunks, pa.array(pending, pa.string())])


def _check_headings(sheet: Sheet) -> None:
    """Values under no name, other than leading row names, mean that the header may be shifted."""
    leading = next((j for j, name in enumerate(sheet.names) if name), 0)
    for j in range(leading, len(sheet.names)):
        if sheet.names[j]:
            continue
        if (sheet.kinds[:, j] != Kind.NUMBER).any() or not np.isnan(sheet.values[:, j]).all():
            raise InputError(
                f"{sheet.source}, column {j + 1} has values but no name. Name it, and check that the "
                "header is not shifted by a cell."
            )
