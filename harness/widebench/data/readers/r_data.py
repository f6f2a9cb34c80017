"""The tables in R's .rds and .RData files. R is not needed, and nothing in the file is run."""

import re
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import pandas as pd
from scipy import sparse

from widebench.data.readers.limits import check_shape
from widebench.data.readers.matrices import annotated_sheet, labelled_sheet, matrix_frame
from widebench.data.readers.names import key, some, tidy
from widebench.data.readers.notes import Caution
from widebench.data.readers.parts import Part, read_part
from widebench.data.readers.r_values import SavedValue
from widebench.data.readers.reading import Reading, Wanted
from widebench.data.readers.sheet import Sheet
from widebench.errors import InputError

Named = list[tuple[str, SavedValue]]
# Fits and plots keep copies of their data, which would pass for further tables.
_NO_DATA = (
    "lm",
    "ggplot",
    "prcomp",
    "princomp",
    "htest",
    "kmeans",
    "hclust",
    "glmnet",
    "cv.glmnet",
    "randomForest",
    "svm",
    "train",
    "MArrayLM",
)


def read_r_data(source: str, stream: IO[bytes], wanted: Wanted) -> Sheet:
    value = SavedValue.parse(source, stream.read())
    if wanted.role == "labels" and value.is_vector and len(value.shape) == 1:
        return annotated_sheet(source, pd.DataFrame({"label": value.vector()}, value["names"].strings()))
    parts = list(_parts(source, [("", value)], wanted))
    if not parts:
        held = [value] if value.attribute("class") else [each for _, each in value.items()]
        classes = [name for each in held for name in (each.attribute("class").strings() or [])[:1]]
        plain = (
            "as.matrix" if any(name.endswith(("Matrix", "Array")) for name in classes) else "as.data.frame"
        )
        raise InputError(
            f"{source} holds no matrix, data frame or other table that can be read"
            f"{f', but an object of the class {some(classes)}' * bool(classes)}. In R, save the table alone: "
            f'saveRDS({plain}(table), "table.rds").'
        )
    return read_part(source, "object", parts, wanted)


def _parts(source: str, values: Named, wanted: Wanted, path: str = "") -> Iterator[Part]:
    """Each table among the values and in their lists. Vectors beside a matrix may be its labels."""
    vectors = [
        (name, value)
        for name, value in values
        if value.is_vector and max(value.shape) == np.prod(value.shape)
    ]
    for position, (name, value) in enumerate(values, start=1):
        full_name = "$".join(filter(None, (path, name or (str(position) if len(values) > 1 else ""))))
        if value.attribute("assayData") or value.attribute("assays"):
            sheet = _experiment(source, value, wanted.assay)
        elif value.is_a("DGEList", "EList", "phyloseq"):
            sheet = _with_its_samples(source, value)
        elif value.is_a(*_NO_DATA):
            continue
        elif (frame := _frame(source, value)) is None:
            yield from _parts(source, value.items() if value.is_list else [], wanted, full_name)
            continue
        elif frame.empty or (key(name) == "y" and frame.shape[1] == 1):
            continue
        else:
            sheet = _with_labels(source, frame, vectors, wanted)
        yield _part(full_name, sheet)


def _part(name: str, sheet: Sheet) -> Part:
    return Part(
        name,
        rows=lambda: [sheet.names, sheet.ids or sheet.column(0), list(sheet.annotations)],
        count_numbers=lambda: int(np.isfinite(sheet.values).sum()),
        read=lambda: sheet,
    )


def _with_labels(source: str, frame: pd.DataFrame, vectors: Named, wanted: Wanted) -> Sheet:
    """The labels are the vector that --target names, or else y."""
    targets = [
        (name, value)
        for name, value in vectors
        if key(name) in wanted.names and wanted.role == "data with classes"
    ]
    targets += [(name, value) for name, value in vectors if key(name) == "y"]
    if not targets:
        return annotated_sheet(source, frame)
    target, labels = targets[0]
    names = labels.attribute("names").strings() or []
    if names and set(names) == set(frame.columns):
        frame = frame.T
    about = pd.DataFrame(index=range(max(labels.shape)))
    for name, value in vectors:
        if max(value.shape) == len(about):
            column = pd.Series(value.vector(), value.attribute("names").strings())
            by_name = column.index.is_unique and set(column.index) == set(frame.index)
            about[name] = (column[frame.index] if by_name else column).array
    return labelled_sheet(source, frame, about, tidy(target))


def _frame(source: str, value: SavedValue) -> pd.DataFrame | None:
    """A matrix, dense or sparse, or a data frame of R or of Bioconductor."""
    if (X := _matrix_package(value)) is not None:
        return matrix_frame(source, X, *(names.strings() for _, names in value["Dimnames"].items()))
    if value.is_vector and len(value.shape) == 2:
        X = np.asarray(value.vector()).reshape(value.shape, order="F")
        return matrix_frame(source, X, *(names.strings() for _, names in value["dimnames"].items()))
    if value.is_a("data.frame", "sample_data"):
        return _columns(source, value.items(), value.row_names())
    if value.is_a("DFrame", "DataFrame"):
        return _columns(source, value["listData"].items(), value["rownames"].strings())
    return None


def _columns(source: str, columns: Named, row_names: list[str] | pd.Index | None) -> pd.DataFrame:
    """A column may itself be a matrix. One that is a list is no measurement and no label."""
    named = []
    for name, column in columns:
        if column.is_vector and max(column.shape) == np.prod(column.shape) == column.shape[0]:
            named.append((name, column.vector()))
        elif (inner := _frame(source, column)) is not None:
            named += [(f"{name}.{heading}", cells.array) for heading, cells in inner.items()]
    frame = pd.DataFrame({j: cells for j, (_, cells) in enumerate(named)}, row_names)
    return frame.set_axis([name for name, _ in named], axis="columns")


def _with_its_samples(source: str, value: SavedValue) -> Sheet:
    """edgeR's, limma's and phyloseq's objects: a matrix, and a data frame about its samples."""
    matrix = value["counts"] or value["E"] or value["otu_table"]
    about = _frame(source, value["samples"] or value["targets"] or value["sam_data"])
    if (frame := _frame(source, matrix)) is None:
        raise InputError(f"{source}: its values are not a matrix held in the file. Save as.matrix() of them.")
    if not value["otu_table"] or matrix["taxa_are_rows"].vector()[0]:
        frame = frame.T
    if about is not None and about.index.is_unique and frame.index.isin(about.index).all():
        about = about.loc[frame.index]
    return annotated_sheet(source, frame, frame[[]] if about is None else about)


def _matrix_package(value: SavedValue) -> Any:
    """Its classes' names spell the type, the shape (general, symmetric, triangular) and the storage."""
    found = re.fullmatch(
        r"[dlni](ge|tr|sy|po|[gst][CRT])Matrix", (value.attribute("class").strings() or [""])[0]
    )
    if not found:
        return None
    kind, shape = found[1], tuple(value["Dim"].vector().astype(int))
    i, j, p = (value[slot].vector().astype(int) if value[slot] else None for slot in "ijp")
    x = (
        np.asarray(pd.array(value["x"].vector(), float))
        if value["x"]
        else np.ones(np.asarray(j if i is None else i).size)
    )
    if kind[1] in "CR":
        X = sparse.csc_array((x, i, p), shape) if kind[1] == "C" else sparse.csr_array((x, j, p), shape)
        X.check_format()
    else:
        X = sparse.coo_array((x, (i, j)), shape) if kind[1] == "T" else x.reshape(shape, order="F")
    if kind[0] == "g":
        return X
    check_shape("the matrix", *shape)
    full = X.toarray() if sparse.issparse(X) else X
    half = np.triu(full) if value["uplo"].strings() == ["U"] else np.tril(full)
    if value["diag"].strings() == ["U"]:
        np.fill_diagonal(half, 1)
    return half if kind[0] == "t" else half + half.T - np.diag(half.diagonal())


def _experiment(source: str, value: SavedValue, assay: str | None) -> Sheet:
    """The named `assay`; else an ExpressionSet's exprs, or the first of a SummarizedExperiment or its kin."""
    if value["assayData"]:
        assays = sorted(value["assayData"].items(), key=lambda item: item[0] != "exprs")
        about, features = _frame(source, value["phenoData"]["data"]), None
    else:
        held = value["assays"]["data"] or value["assays"][".xData"][".->data"]  # the latter up to 2019
        assays, about = held["listData"].items(), _frame(source, value["colData"])
        ranges = value["rowRanges"]
        features = (value["NAMES"] or ranges["ranges"]["NAMES"] or ranges["partitioning"]["NAMES"]).strings()
    assays.sort(key=lambda item: item[0] != assay)
    if about is None or not assays or (frame := _frame(source, assays[0][1])) is None:
        raise InputError(f"{source}: its assay is not a matrix held in the file. Save as.matrix() of it.")
    frame = frame.T
    if features:
        frame.columns = features
    if not isinstance(about.index, pd.RangeIndex):
        frame.index = about.index
    sheet = annotated_sheet(source, frame, about if about.size else frame[[]])
    sheet.reading = Reading(assay=assays[0][0])
    if assay and assays[0][0] != assay:
        sheet.notes.append(
            Caution("reading", f"the pipeline was trained on the assay {assay!r}, which {source} lacks.")
        )
    if len(assays) > 1:
        sheet.notes.append(f"Read the assay {assays[0][0]!r}, not {some(name for name, _ in assays[1:])}.")
    return sheet
