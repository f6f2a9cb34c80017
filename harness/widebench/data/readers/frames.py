"""Tables whose columns have types: a DataFrame, and the formats that are read through one."""

from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from widebench.data.readers.limits import check_shape
from widebench.data.readers.names import tidy
from widebench.data.readers.numbers import parse_numbers
from widebench.data.readers.sheet import Sheet
from widebench.errors import InputError


def sheet_from_frame(source: str, frame: pd.DataFrame) -> Sheet:
    check_shape(source, *frame.shape)
    if frame.empty:
        raise InputError(f"{source} is empty.")
    if frame.columns.nlevels > 1:
        raise InputError(f"{source} has {frame.columns.nlevels} levels of column names. Keep one.")
    ids, n_columns = None, frame.shape[1]
    if any(name is not None for name in frame.index.names) or frame.index.nlevels > 1:
        frame = frame.reset_index(allow_duplicates=True)  # so that an option can name it
    elif frame.index.dtype.kind not in "iu":
        ids = [tidy(str(name)) for name in frame.index]
    elif not frame.index.equals(pd.RangeIndex(len(frame))):
        frame = frame.reset_index(names="", allow_duplicates=True)  # ids, or what a filter left of 0, 1, ...

    names = [tidy(str(name)) for name in frame.columns]
    numeric = np.array([dtype.kind in "fiub" for dtype in frame.dtypes])
    values = np.empty(frame.shape)
    kinds = np.zeros(frame.shape, np.uint8)
    values[:, numeric] = frame.iloc[:, numeric].to_numpy(dtype=float, na_value=np.nan)
    if not numeric.all():
        cells = frame.iloc[:, ~numeric].to_numpy(dtype=object).ravel()
        parsed, parsed_kinds, _ = parse_numbers(pa.chunked_array([as_text(cells)], pa.large_string()))
        values[:, ~numeric] = parsed.reshape(len(frame), -1)
        kinds[:, ~numeric] = parsed_kinds.reshape(len(frame), -1)

    def text(rows: np.ndarray, columns: np.ndarray) -> list[str]:
        if columns.ndim == 0:
            return as_text(frame.iloc[rows, int(columns)].to_numpy(dtype=object))
        return as_text(frame.iloc[[int(rows)], columns].to_numpy(dtype=object).ravel())

    sheet = Sheet(source, names, values, kinds, text, lambda i, j: f"row {i + 1}, column {names[j]!r}", ids)
    sheet.index_columns = range(len(names) - n_columns)
    sheet.declared = categorical_columns(frame)
    return sheet


def categorical_columns(frame: pd.DataFrame) -> set[str]:
    """Their categories are declared, as are the levels of R's factors."""
    return {tidy(str(name)) for name, kind in frame.dtypes.items() if isinstance(kind, pd.CategoricalDtype)}


def read_parquet(source: str, stream: IO[bytes]) -> Sheet:
    most = 2**31 - 1  # the defaults refuse the metadata of a few hundred thousand columns
    file = pq.ParquetFile(stream, thrift_string_size_limit=most, thrift_container_size_limit=most)
    check_shape(source, file.metadata.num_rows, file.metadata.num_columns)
    return sheet_from_frame(source, file.read(use_threads=False).to_pandas())


def as_text(cells: np.ndarray) -> list[str]:
    return ["" if missing else str(cell) for cell, missing in zip(cells, pd.isna(cells), strict=True)]
