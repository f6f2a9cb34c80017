"""A matrix with facts about its samples beside it: MATLAB's and AnnData's files, and what R's have."""

from collections.abc import Sequence
from typing import IO, Any

import numpy as np
import pandas as pd
from scipy import io as matlab
from scipy import sparse

from widebench.data.readers.frames import as_text, categorical_columns, sheet_from_frame
from widebench.data.readers.limits import check_shape
from widebench.data.readers.names import some, tidy
from widebench.data.readers.sheet import Sheet
from widebench.errors import InputError


def matrix_frame(
    source: str, X: Any, rows: Sequence[str] | None = None, columns: Sequence[str] | None = None
) -> pd.DataFrame:
    check_shape(source, *X.shape)
    return pd.DataFrame(X.toarray() if sparse.issparse(X) else X, rows, columns, copy=False)


def annotated_sheet(source: str, frame: pd.DataFrame, about: pd.DataFrame | None = None) -> Sheet:
    """`about` has a row for each sample, in order. Without it, the samples may be the columns of `frame`."""
    if isinstance(frame.columns, pd.RangeIndex):
        frame = frame.set_axis([f"feature_{j + 1}" for j in frame.columns], axis="columns")
    sheet = sheet_from_frame(source, frame)
    if about is not None:
        if len(about) != len(frame):
            raise InputError(f"{source} describes {len(about):,} samples, but has {len(frame):,}.")
        sheet.samples_in_rows = True
        sheet.declared = {*sheet.declared, *categorical_columns(about)}
        sheet.annotations = {
            tidy(str(name)): [tidy(cell) for cell in as_text(column.to_numpy(dtype=object))]
            for name, column in about.items()
        }
    return sheet


def labelled_sheet(source: str, frame: pd.DataFrame, about: pd.DataFrame, target: str) -> Sheet:
    """The number of labels tells which way round the matrix is. A square one has its samples in rows."""
    if len(about) not in frame.shape:
        raise InputError(f"{source}: {target} has {len(about):,} labels, but the matrix is {frame.shape}.")
    sheet = annotated_sheet(source, frame if len(frame) == len(about) else frame.T, about)
    sheet.default_target = target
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
    if content[x_name].dtype.kind not in "fiub":
        raise InputError(f"{source}: X must be a matrix of real numbers.")
    frame = matrix_frame(source, content[x_name].astype(float))
    if not y_name:
        return annotated_sheet(source, frame, pd.DataFrame(index=frame.index))
    Y = np.squeeze(content[y_name])
    if Y.ndim != 1 or len(Y) not in frame.shape:
        raise InputError(f"{source}: Y has shape {Y.shape}, not one label per row of X {frame.shape}.")
    labels = ["".join(map(str, np.ravel(label))) for label in Y]
    return labelled_sheet(source, frame, pd.DataFrame({"Y": labels}), "Y")


def read_h5ad(source: str, stream: IO[bytes]) -> Sheet:
    """AnnData's matrix X, with the columns of obs as annotations."""
    try:
        import h5py
        from anndata.io import read_elem
    except ImportError:
        raise InputError(f"Reading {source} needs anndata: pip install 'widebench[h5ad]'.") from None
    with h5py.File(stream) as file:
        if isinstance(file.get("obs"), h5py.Dataset):
            raise InputError(
                f"{source} has the layout of AnnData before version 0.7, which is not read. Convert it: "
                "python -c "
                f"\"import anndata; anndata.read_h5ad('{source}').write_h5ad('new.h5ad')\""
            )
        if not (isinstance(file.get("obs"), h5py.Group) and "X" in file and "var" in file):
            raise InputError(f"{source} lacks X, obs or var. Write it with anndata 0.8 or later, with X set.")
        shape = file["X"].attrs.get("shape", getattr(file["X"], "shape", None))
        if shape is None:
            raise InputError(f"{source} has an empty X. Put the layer to use there.")
        check_shape(source, int(shape[0]), int(shape[1]))
        X, obs, var = (read_elem(file[name]) for name in ("X", "obs", "var"))
        unread = [*file.get("layers", ()), *(["raw"] if isinstance(file.get("raw"), h5py.Group) else [])]
    sheet = annotated_sheet(source, matrix_frame(source, X, list(obs.index), list(var.index)), obs)
    if unread:
        sheet.notes.append(f"Read the matrix X, not {some(unread)}.")
    return sheet
