"""Turning cells of text into numbers, with one decimal mark for the whole table."""

from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_NUMBER = r"^[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?$"
_COULD_BE_THOUSANDS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_NEARLY_A_NUMBER = r"^[(<>=~≈≤≥$€£+\-\s]*[\pN.,'’\s\pZ]*\pN\s*[)%€*\-]?$"
_DATE = r"^\d{1,4}\.\d{1,2}\.\d{1,4}$"
_MISSING = (
    "",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "#na",
    "<na>",
    "nan",
    "-nan",
    "null",
    "none",
    "?",
    ".",
    "-",
    "--",
)
_ERROR_CELLS = ("#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!")  # missing in a workbook too
_SPELLED = {
    **dict.fromkeys(_MISSING + _ERROR_CELLS, np.nan),
    **dict.fromkeys(("inf", "+inf", "infinity", "+infinity"), np.inf),
    **dict.fromkeys(("-inf", "-infinity"), -np.inf),
    "true": 1.0,
    "false": 0.0,
}


class Kind(IntEnum):
    """What a cell holds. A missing value is the number NaN."""

    NUMBER = 0
    WORD = 1
    UNREADABLE = 2  # meant as a number, but with a unit, a bound or thousands separators


def parse_numbers(cells: pa.ChunkedArray, semicolons: bool = False) -> tuple[np.ndarray, np.ndarray, bool]:
    """Each cell's value and `Kind`, and whether the decimal mark is a comma.

    The commoner mark is the decimal one, and cells with the other are unreadable. Commas that could all
    be thousands separators are unreadable too, unless semicolons separate the fields.
    """
    values = np.full(len(cells), np.nan)
    kinds = np.zeros(len(cells), np.uint8)
    point, comma = np.zeros((2, len(cells)), bool)
    comma_is_plausible = semicolons
    start = 0
    for chunk in cells.chunks:
        part = slice(start, start + len(chunk))
        start = part.stop
        chunk = pc.utf8_trim_whitespace(chunk)
        if not pc.all(pc.string_is_ascii(chunk)).as_py():
            chunk = pc.replace_substring(chunk, "−", "-")
        numeric = _match(chunk, _NUMBER)
        digits = chunk.filter(numeric)
        point[part][numeric] = _mask(pc.match_substring(digits, "."))
        comma[part][numeric] = has_comma = _mask(pc.match_substring(digits, ","))
        if has_comma.any():
            if not comma_is_plausible:
                comma_is_plausible = not _match(digits.filter(has_comma), _COULD_BE_THOUSANDS).all()
            digits = pc.replace_substring(digits, ",", ".")
        values[part][numeric] = digits.cast(pa.float64()).to_numpy()
        values[part][~numeric], kinds[part][~numeric] = _parse_others(chunk.filter(~numeric))

    decimal_comma = bool(comma_is_plausible and comma.sum() > point.sum())
    unreadable = point if decimal_comma else comma
    if semicolons and not decimal_comma and _points_group_thousands(cells, values, point):
        unreadable = unreadable | point
    values[unreadable], kinds[unreadable] = np.nan, Kind.UNREADABLE
    return values, kinds, decimal_comma


def _parse_others(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    spelling = pc.index_in(pc.utf8_lower(cells), pa.array(list(_SPELLED))).fill_null(-1).to_numpy()
    values = np.array([*_SPELLED.values(), np.nan])[spelling]
    nearly = _match(cells, _NEARLY_A_NUMBER) & ~_match(cells, _DATE)
    return values, np.select([spelling >= 0, nearly], [Kind.NUMBER, Kind.UNREADABLE], Kind.WORD)


def _points_group_thousands(cells: pa.ChunkedArray, values: np.ndarray, point: np.ndarray) -> bool:
    """Counts from a continental spreadsheet: every point as in 1.234, among many whole numbers."""
    whole = values[~point & np.isfinite(values)]
    if not point.any() or (whole >= 1000).any() or (whole >= 100).sum() < 0.02 * point.sum():
        return False
    return bool(_match(pc.utf8_trim_whitespace(cells.filter(point)), _COULD_BE_THOUSANDS).all())


def _match(cells: pa.Array, pattern: str) -> np.ndarray:
    return _mask(pc.match_substring_regex(cells, pattern))


def _mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)
