"""The largest tables and values that are read."""

from widebench.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_SIDE = 2_000_000
MAX_CELLS = 250_000_000
MAX_VALUE = 1e30  # trees compare in single precision
MIN_SPREAD = 1e-150  # a variance is made of squares


def check_bytes(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} is larger than the limit of {MAX_BYTES / 2**30:g} GiB, uncompressed.")


def check_shape(source: str, rows: int, columns: int) -> None:
    if max(rows, columns) > MAX_SIDE or rows * columns > MAX_CELLS:
        raise InputError(
            f"{source} has {rows:,} rows and {columns:,} columns. The limits are {MAX_SIDE:,} rows, "
            f"{MAX_SIDE:,} columns and {MAX_CELLS:,} cells."
        )
