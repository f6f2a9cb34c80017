"""Choosing the reader for a file."""

import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, TypeAlias

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError
from scipy.io.matlab import MatReadError

from widebench.data.readers.delimited import read_delimited
from widebench.data.readers.files import open_file, read_text, split_lines
from widebench.data.readers.frames import read_parquet, sheet_from_frame
from widebench.data.readers.genomics import read_gct, read_series_matrix
from widebench.data.readers.limits import check_stream
from widebench.data.readers.long import widened
from widebench.data.readers.matrices import read_h5ad, read_matlab
from widebench.data.readers.names import keys
from widebench.data.readers.reading import Wanted
from widebench.data.readers.sheet import Sheet
from widebench.data.readers.weka import read_arff
from widebench.data.readers.workbook import read_workbook
from widebench.errors import InputError

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_WORKBOOKS = frozenset({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
_R_FILES = frozenset({".rds", ".rdata", ".rda"})
_ONE_TABLE = {".parquet": read_parquet, ".pq": read_parquet, ".mat": read_matlab, ".h5ad": read_h5ad}
_NOT_READ = {
    ".biom": "{0} is a BIOM table, which is not read. Convert it: biom convert -i {0} -o table.tsv --to-tsv",
    ".adat": "{0} is SomaScan's ADAT format, which is not read. Convert it in R: "
    'write.csv(SomaDataIO::read_adat("{0}"), "table.csv"). Then leave out its numbers about the samples, '
    "such as SlideId, with --exclude.",
}
_DAMAGE = (  # what the parsers let out
    *(OSError, EOFError, ValueError, TypeError, LookupError, RuntimeError, AssertionError, AttributeError),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(pa.ArrowException, CalamineError, MatReadError),
)


def read_sheet(source: TableSource, wanted: Wanted) -> Sheet:
    """Read any supported table."""
    sheet = _read(source, replace(wanted, names={*wanted.names, *keys(wanted.long)}))
    if wanted.long and (not wanted.may_be_wide or all(map(sheet.has, wanted.long))):
        sheet = widened(sheet, wanted.long)
    if wanted.id and sheet.has(wanted.id):
        cells, sheet.id_column = sheet.lookup(wanted.id, "--id")
        sheet.ids = cells if sheet.id_column is None else None
    return sheet


def _read(source: TableSource, wanted: Wanted) -> Sheet:
    if isinstance(source, pd.DataFrame):
        return sheet_from_frame("the DataFrame", source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a file's path or a pandas DataFrame, not {type(source).__name__}.")
    path = Path(source)
    with explaining_damage(path), open_file(path) as (stream, suffix):
        if suffix in _NOT_READ:
            raise InputError(_NOT_READ[suffix].format(path.name))
        if suffix not in {*_WORKBOOKS, *_R_FILES, *_ONE_TABLE}:
            return _read_text_table(path.name, stream, suffix, wanted)
        check_stream(path.name, stream, is_text=False)
        if suffix in _WORKBOOKS:
            return read_workbook(path.name, stream, wanted)
        if suffix in _R_FILES:
            from widebench.data.readers.r_data import read_r_data  # rdata is slow to import

            return read_r_data(path.name, stream, wanted)
        return _ONE_TABLE[suffix](path.name, stream)


def _read_text_table(source: str, stream: IO[bytes], suffix: str, wanted: Wanted) -> Sheet:
    notes: list[str] = []
    text = read_text(source, stream, notes)
    is_series = text[:200].lstrip().startswith(("!Series_", "!Sample_", "!series_matrix_table_begin"))
    if is_series and "\n" in text:
        text = text.replace("\r", " ")  # GEO leaves in a cell what the submitter typed
    lines = split_lines(text)
    del text
    if suffix == ".arff":
        sheet = read_arff(source, lines)
    elif suffix == ".gct" or lines[0].strip() in ("#1.2", "#1.3"):
        sheet = read_gct(source, lines)
    elif is_series:
        sheet = read_series_matrix(source, lines)
    else:
        sheet = read_delimited(source, lines, wanted.names)
    sheet.notes[:0] = notes
    return sheet


@contextmanager
def explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{path.name} does not fit in the memory that this process may use.") from None
    except _DAMAGE as error:
        raise InputError(
            f"{path.name} cannot be read: {str(error).strip().rstrip('.')[:300]}. "
            "Is it complete, and in the format that its extension says?"
        ) from None
