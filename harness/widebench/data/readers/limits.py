"""The largest tables and values that are read."""

import re
from typing import IO

import numpy as np

from widebench.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_SIDE = 2_000_000
MAX_CELLS = 250_000_000
MAX_VALUE = 1e30  # trees compare in single precision
MIN_SPREAD = 1e-150  # a variance is made of squares
_BLOCK_BYTES = 2**20
_CELL_START = re.compile(rb"[\t;|,\n\r]| [^ ]")


def check_bytes(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is larger than the limit of {MAX_BYTES / 2**30:g} GiB, uncompressed.")


def check_shape(source: str, rows: int, columns: int, so_far: bool = False) -> None:
    if max(rows, columns) > MAX_SIDE or rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} has {'at least ' * so_far}{rows:,} rows and {columns:,} columns. The limits are "
            f"{MAX_SIDE:,} rows, {MAX_SIDE:,} columns and {MAX_CELLS:,} cells."
        )


def check_stream(source: str, stream: IO[bytes], is_text: bool) -> None:
    """Measure what a file expands to, a block at a time, before any of it is kept."""
    size = lines = separators = 0
    while block := stream.read(_BLOCK_BYTES):
        if not size:
            separator, line_end = (max(marks, key=block.count) for marks in (b"\t;|,", b"\n\r"))
            has_marks = block.count(separator) >= max(
                block.count(line_end) / 2, 1
            )  # else spaces part the cells
        size += len(block)
        check_bytes(source, size)
        if is_text:
            if len(block) == _BLOCK_BYTES and not _CELL_START.search(block):
                raise InputError(
                    f"{source} has a cell or a gap beyond the limit of 1 MiB. Is it a table of text?"
                )
            codes = np.frombuffer(block, np.uint8)
            lines += int(np.count_nonzero(codes == line_end))
            separators += int(np.count_nonzero(codes == separator if has_marks else _gap_ends(codes)))
            check_shape(source, lines, separators // (lines + 1) + 1, so_far=True)
    stream.seek(0)


def _gap_ends(codes: np.ndarray) -> np.ndarray:
    """The last space of each run."""
    return (codes[:-1] == ord(" ")) & (codes[1:] > ord(" "))
