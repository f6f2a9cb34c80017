"""Tables whose columns have types: a DataFrame, and the formats that are read through one."""

import re
from typing import IO

import arff
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import io as matlab
from scipy import sparse

from widebench.data.readers.limits import check_shape
from widebench.data.readers.names import some, tidy
from widebench.data.readers.numbers import parse_numbers
from widebench.data.readers.sheet import Sheet
from widebench.errors import InputError

_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s{]+)\s*(.*)""", re.I)


def sheet_from_frame(source: str, frame: pd.DataFrame) -> Sheet:
    check_shape(source, *frame.shape)
    if frame.empty:
        raise InputError(f"{source} is empty.")
    if frame.columns.nlevels > 1:
        raise InputError(f"{source} has {frame.columns.nlevels} levels of column names. Keep one.")
    ids = None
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
        parsed, parsed_kinds, _ = parse_numbers(pa.chunked_array([_as_text(cells)], pa.large_string()))
        values[:, ~numeric] = parsed.reshape(len(frame), -1)
        kinds[:, ~numeric] = parsed_kinds.reshape(len(frame), -1)

    def text(rows: np.ndarray, columns: np.ndarray) -> list[str]:
        if columns.ndim == 0:
            return _as_text(frame.iloc[rows, int(columns)].to_numpy(dtype=object))
        return _as_text(frame.iloc[[int(rows)], columns].to_numpy(dtype=object).ravel())

    return Sheet(source, names, values, kinds, text, lambda i, j: f"row {i + 1}, column {names[j]!r}", ids)


def read_parquet(source: str, stream: IO[bytes]) -> Sheet:
    most = 2**31 - 1  # the defaults refuse the metadata of a few hundred thousand columns
    file = pq.ParquetFile(stream, thrift_string_size_limit=most, thrift_container_size_limit=most)
    check_shape(source, file.metadata.num_rows, file.metadata.num_columns)
    return sheet_from_frame(source, file.read(use_threads=False).to_pandas())


def read_arff(source: str, lines: list[str]) -> Sheet:
    """The last attribute is the class unless --target names another, as in Weka."""
    names: list[str] = []
    renamed = []
    for line in lines:
        # The library refuses repeated names, which microarrays have, and truncates `integer` values.
        if declared := _ATTRIBUTE.match(line):
            name, kind = declared.groups()
            kind = {"inte": "numeric", "date": "string"}.get(kind[:4].lower(), kind)
            line = f"@attribute a{len(names)} {kind}"
            names.append(name[1:-1] if name[0] in "'\"" else name)
        renamed.append(line)
    check_shape(source, len(lines) - len(names), len(names))
    content = arff.load(renamed)
    frame = pd.DataFrame(np.array(content["data"], dtype=object).reshape(-1, len(names)), columns=names)
    sheet = sheet_from_frame(source, frame)
    sheet.default_target, sheet.samples_in_rows = sheet.names[-1], True
    return sheet


def read_matlab(source: str, stream: IO[bytes]) -> Sheet:
    """The matrix X and, if it is there, the label vector Y."""
    if matlab.matlab.matfile_version(stream)[0] == 2:
        raise InputError(f"{source} is a MATLAB 7.3 file. Save it with save(..., '-v7').")
    shapes = {name: shape for name, shape, _ in matlab.whosmat(stream)}
    x_name, y_name = (next((name for name in pair if name in shapes), None) for pair in ("Xx", "Yy"))
    if x_name is None or len(shapes[x_name]) != 2:
        raise InputError(f"{source} has no matrix named X. Its variables: {some(shapes) or 'none'}.")
    check_shape(source, *shapes[x_name])
    content = matlab.loadmat(stream, variable_names=[name for name in (x_name, y_name) if name])
    X = content[x_name].toarray() if sparse.issparse(content[x_name]) else content[x_name]
    if X.dtype.kind not in "fiub":
        raise InputError(f"{source}: X must be a matrix of real numbers.")
    labels = None
    if y_name:
        Y = np.squeeze(content[y_name])
        if Y.ndim != 1 or len(Y) not in X.shape:
            raise InputError(f"{source}: Y has shape {Y.shape}, not one label per row of X {X.shape}.")
        labels = [tidy("".join(map(str, np.ravel(label)))) for label in Y]
        X = X if len(X) == len(Y) else X.T
    names = [f"feature_{j + 1}" for j in range(X.shape[1])]
    sheet = sheet_from_frame(source, pd.DataFrame(X.astype(float), columns=names, copy=False))
    sheet.samples_in_rows = True
    if labels:
        sheet.annotations, sheet.default_target = {"Y": labels}, "Y"
    return sheet


def _as_text(cells: np.ndarray) -> list[str]:
    return ["" if missing else str(cell) for cell, missing in zip(cells, pd.isna(cells), strict=True)]
