"""Choosing the reader for a file."""

import lzma
import os
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import arff
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError
from scipy.io.matlab import MatReadError

from widebench.data.readers.delimited import read_delimited
from widebench.data.readers.files import open_file, read_lines
from widebench.data.readers.frames import read_arff, read_matlab, read_parquet, sheet_from_frame
from widebench.data.readers.genomics import read_gct, read_series_matrix
from widebench.data.readers.names import key
from widebench.data.readers.sheet import Sheet
from widebench.data.readers.workbook import read_workbook
from widebench.errors import InputError

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_WORKBOOKS = frozenset({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
_DAMAGE = (
    *(OSError, EOFError, ValueError, TypeError, IndexError, RuntimeError),  # what the parsers let out
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(arff.ArffException, pa.ArrowException, CalamineError, MatReadError),
)


def read_sheet(source: TableSource, expected: Collection[str] = ()) -> Sheet:
    """Read any supported table. `expected` are names that its header is likely to hold."""
    if isinstance(source, pd.DataFrame):
        return sheet_from_frame("the DataFrame", source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a file's path or a pandas DataFrame, not {type(source).__name__}.")
    path = Path(source)
    keys = {key(name) for name in expected} - {""}
    with explaining_damage(path), open_file(path) as (stream, suffix):
        if suffix in _WORKBOOKS:
            return read_workbook(path.name, stream, keys)
        if suffix in (".parquet", ".pq"):
            return read_parquet(path.name, stream)
        if suffix == ".mat":
            return read_matlab(path.name, stream)
        lines = read_lines(path.name, stream)
        first = lines[0].strip() if lines else ""
        if suffix == ".arff":
            return read_arff(path.name, lines)
        if suffix == ".gct" or first in ("#1.2", "#1.3"):
            return read_gct(path.name, lines)
        if first.startswith(("!Series_", "!Sample_", "!series_matrix_table_begin")):
            return read_series_matrix(path.name, lines)
        return read_delimited(path.name, lines, keys)


@contextmanager
def explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path.name} cannot be read: {str(error).strip().rstrip('.')[:300]}. "
            "Is it complete, and in the format that its extension says?"
        ) from None
