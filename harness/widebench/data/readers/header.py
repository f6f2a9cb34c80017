"""Finding the header among titles, comments and rows of types."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from widebench.data.readers.names import is_blank, key

Row = tuple[int, list[str]]  # the row's number in the file, and its cells

_HEADER_ROWS = 6
# Neither the id #12 nor a spreadsheet's #N/A or #NAME? begins a comment.
_COMMENT = re.compile(r"\s*(#(?!( ?\d*|N/?A|[A-Z/0]+[!?])\s*($|[\t;|,]))|//|% )")
_TYPE = re.compile(
    r"<?(numeric(al)?|num|number|continuous|real|double|dbl|(float|u?int)\d*|integer|categor(y|ical)|discrete"
    r"|nominal|ordinal|factor|fct|str(ing)?|text|character|chr|object|bool(ean)?|logical|lgl|date|types?"
    r"|group|class|meta|ignore|[cds]|n?(var)?char|decimal)(\([\d,]+\))?>?"
)
_NUMBER = re.compile(r"\s*[-+]?[.,]?\d")


def is_comment(text: str) -> bool:
    """Whether a line, or a row's first cell, begins as a comment does."""
    return bool(_COMMENT.match(text))


def is_comment_row(row: Row) -> bool:
    cells = row[1]
    if cells[0].lstrip().startswith("%") and _are_measurements(cells[1:1000]):  # the feature "% CD4"
        return False
    # A line of words that was cut at its spaces leaves the mark in a cell of its own.
    return is_comment(cells[0]) or (
        cells[0].strip() in ("#", "%") and not any(map(_NUMBER.match, cells[1:2]))
    )


def _are_measurements(cells: list[str]) -> bool:
    filled = [cell for cell in cells if not is_blank(cell)]
    return len(filled) > 1 and all(map(_NUMBER.match, filled))


def commonest(numbers: Iterable[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number))


def reach(cells: list[str]) -> int:
    """How far the row goes, without trailing empty cells."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def find_header(body: list[Row], comments: list[Row], expected: Collection[str]) -> Row:
    """The first row that spans the table, or a closely following one that holds expected names."""
    reaches = [reach(cells) for _, cells in body]
    usual = commonest(reaches)
    spanning = [i for i, each in enumerate(reaches) if each >= usual - 1]
    if usual == 2:  # a lone cell is a title, unless it could be write.table's header for the row below
        spanning = [
            i for i in spanning if reaches[i] > 1 or (len(body[i][1]), *reaches[i + 1 : i + 2]) == (1, 2)
        ]
    rows = [body[i] for i in spanning]
    if len(rows) > 1 and len(set(rows[0][1])) < len(rows[0][1]) and names_types(rows[0], rows[1:], expected):
        rows = rows[1:]
    # The header itself may be marked as a comment, as in "#OTU ID".
    marked = [row for row in comments if row[0] < rows[0][0] and reach(row[1]) >= max(usual, 2)]
    marked = [row for row in marked if not names_types(row, rows, expected) or row is marked[0]]
    candidates = [*(marked[::-1] if marked and _is_data(rows[0], rows[1:]) else ()), *rows]
    for i, row in enumerate(candidates[:_HEADER_ROWS] if expected else ()):
        mostly_distinct = 2 * len(set(row[1])) > reach(row[1])
        if mostly_distinct and _holds_names(row, candidates[i + 1 :], expected, first=i == 0):
            return row
    return candidates[0]


def names_types(row: Row, below: list[Row], expected: Collection[str]) -> bool:
    """Whether the row says what its columns hold, as QIIME, Orange and printed tibbles do."""
    words = [key(cell) for cell in row[1][:1000] if cell.strip()]
    if not words or words[0] in expected or 2 * sum(map(bool, map(_TYPE.fullmatch, words))) <= len(words):
        return False
    return not _is_data(row, below)


def names_units(row: Row, below: list[Row]) -> bool:
    """Whether a row with no name of its own has only words where the next has numbers."""
    pairs = zip(row[1][1:1000], below[0][1][1:], strict=False) if below else ()
    over_numbers = [cell for cell, under in pairs if _NUMBER.match(under)]
    return (
        key(row[1][0]) in ("", "unit", "units")
        and 2 * sum(not is_blank(cell) for cell in over_numbers) > len(over_numbers)
        and not any(map(_NUMBER.match, over_numbers))
    )


def _is_data(row: Row, below: list[Row]) -> bool:
    """Like the rows below: it has numbers where the next has, or a cell that recurs in its column."""
    cells = row[1][:1000]
    pairs = list(zip(cells, below[0][1], strict=False)) if below else []
    numbers = [bool(_NUMBER.match(cell)) for cell, under in pairs if _NUMBER.match(under) and cell.strip()]
    return 2 * sum(numbers) > len(numbers) or any(
        cell.strip() and cell == under
        for _, others in below
        for cell, under in zip(cells, others, strict=False)
    )


def _holds_names(row: Row, below: list[Row], expected: Collection[str], first: bool) -> bool:
    """A row of data also begins with an expected name, or holds a number that happens to be one."""
    held = sum(key(cell) in expected for cell in row[1])
    return held > 0 if first else held >= min(2, len(expected)) and bool(below) and not _is_data(row, below)
