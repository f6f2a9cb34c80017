"""From rows of text, as a text file or a worksheet gives them, to a sheet."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from widebench.data.readers.limits import check_shape
from widebench.data.readers.names import counted, key, tidy
from widebench.data.readers.numbers import Kind, parse_numbers
from widebench.data.readers.sheet import Sheet
from widebench.errors import InputError

Row = tuple[int, list[str]]  # the row's number in the file, and its cells

_CHUNK_CELLS = 500_000
_TOP_ROWS = 200
_HEADER_ROWS = 6  # cBioPortal describes the columns in four rows before it names them
_SUMMARY_ROWS = frozenset({"total", "totals", "total:", "grandtotal", "sum", "mean", "average"})


def sheet_from_rows(
    source: str, rows: Iterable[Row], expected: Collection[str], semicolons: bool = False
) -> Sheet:
    """Find the header, which tends to hold the `expected` keys, and read the rows under it."""
    filled = (row for row in rows if any(cell.strip() for cell in row[1]))
    top = _top_rows(filled)
    if not top:
        raise InputError(f"{source} is empty.")
    width = _commonest(len(cells) for _, cells in top)
    at = _header_position(top, expected)
    names = [tidy(cell) for cell in top[at][1]]
    notes = [f"Skipped {counted(at, 'row')} above the header."] if at else []
    if len(names) == width - 1 and any(_reach(cells) == width for _, cells in top[at + 1 :]):
        names.insert(0, "")  # R's write.table gives the row names no heading
    width = max(width, _reach(names))
    names = (names + [""] * width)[:width]

    numbers, cells = _collect(source, _without_summary(chain(top[at + 1 :], filled), notes), names)
    values, kinds, decimal_comma = parse_numbers(cells, semicolons)
    if decimal_comma:
        notes.append("Read commas as decimal marks.")
    sheet = Sheet(
        source,
        names,
        values.reshape(-1, width),
        kinds.reshape(-1, width),
        text=lambda i, j: [cells[int(position)].as_py() for position in i * width + j],
        place=lambda i, j: f"row {numbers[i]}, column {repr(names[j]) if names[j] else j + 1}",
        notes=notes,
    )
    _check_headings(sheet)
    return sheet


def _top_rows(rows: Iterator[Row]) -> list[Row]:
    """Enough rows to see past any title, but few of a very wide table."""
    top: list[Row] = []
    for row in islice(rows, _TOP_ROWS):
        top.append(row)
        if len(top) >= 4 and sum(len(cells) for _, cells in top[-4:]) * len(top) > 4 * _CHUNK_CELLS:
            break
    return top


def _commonest(numbers: Iterable[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number))


def _reach(cells: list[str]) -> int:
    """How far the row goes, without trailing empty cells."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def _header_position(top: list[Row], expected: Collection[str]) -> int:
    """The first row that spans the table, or a closely following one that holds expected names."""
    reaches = [_reach(cells) for _, cells in top]
    usual = _commonest(reaches)
    spanning = [i for i, reach in enumerate(reaches) if reach >= usual - 1]
    if usual == 2:  # a lone cell is a title, unless it could be write.table's header for the row below
        spanning = [
            i for i in spanning if reaches[i] > 1 or (len(top[i][1]), *reaches[i + 1 : i + 2]) == (1, 2)
        ]
    for i in spanning[:_HEADER_ROWS] if expected else ():
        cells = top[i][1]
        mostly_distinct = 2 * len(set(cells)) > reaches[i]
        if mostly_distinct and _holds_names(cells, expected, first=i == spanning[0]):
            return i
    return spanning[0]


def _holds_names(cells: list[str], expected: Collection[str], first: bool) -> bool:
    """A row of data also begins with an expected name, or holds a number that happens to be one."""
    if first:
        return any(key(cell) in expected for cell in cells)
    if sum(cell.strip().lstrip("-")[:1].isdigit() for cell in cells) > len(cells) / 2:
        return False
    return sum(key(cell) in expected for cell in cells) >= min(2, len(expected))


def _without_summary(rows: Iterator[Row], notes: list[str]) -> Iterator[Row]:
    last = next(rows, None)
    if last is None:
        return
    for row in rows:
        yield last
        last = row
    if key(last[1][0]) in _SUMMARY_ROWS:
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
            if not _reach(names) <= len(cells) or _reach(cells) > width:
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
