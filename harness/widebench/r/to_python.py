"""R's values as Python's."""

from typing import Any

import numpy as np
import pandas as pd

from widebench.r.value import RVector

_NULLABLE = {"b": pd.arrays.BooleanArray, "i": pd.arrays.IntegerArray, "f": pd.arrays.FloatingArray}


def to_python(value: RVector) -> Any:
    """A scalar, NumPy array, pandas object, tuple or dict. NA is masked, None in text, and never NaN."""
    if value.type == "NULL":
        return None
    shape, names = value.shape, value.axis_names
    if value.inherits("data.frame"):
        return _frame([_column(column) for column in value.elements], names[0] or range(shape[0]), names[1])
    if value.type == "list":
        items = tuple(map(to_python, value.elements))
        if (keys := names[0] if len(shape) == 1 else None) is None:
            return items
        return dict(zip(keys, items, strict=True)) if len(set(keys)) == len(keys) else _series(value, keys)
    if not any(names):
        return _column(value) if value.inherits("factor") else _unnamed(value)
    axes = [axis or range(length) for axis, length in zip(names, shape, strict=True)]
    if len(shape) == 1:
        return _series(value, axes[0])
    if len(shape) == 2:
        flat, height = _column(value), shape[0]
        return _frame([flat[each * height : (each + 1) * height] for each in range(shape[1])], *axes)
    index = pd.MultiIndex.from_product(axes[::-1]).reorder_levels(range(len(axes))[::-1])
    return _series(value, index)


def to_plain(value: RVector) -> Any:
    """Outside a data frame, numbers as a bare array with NaN for NA, and text as a list."""
    if value.type == "NULL" or value.inherits("data.frame"):
        return to_python(value)
    if value.type == "list":
        items, names = list(map(to_plain, value.elements)), value.attribute("names")
        return items if names is None else dict(zip(names, items, strict=True))
    if value.type == "character" or value.inherits("factor"):
        return np.where(value.na, np.array(None), elements_of(value)).tolist()
    flat = np.where(value.na, np.nan, value.elements) if value.na.any() else value.elements
    return np.ascontiguousarray(flat.reshape(value.shape, order="F"))


def elements_of(value: RVector) -> np.ndarray:
    """The elements as what they stand for: a factor's labels, and dates as NumPy's."""
    if value.inherits("factor"):
        return np.array(["", *(value.attribute("levels") or ())], object)[value.elements]
    if value.inherits("Date") or value.inherits("POSIXct"):
        unit, scale = ("D", 1) if value.inherits("Date") else ("us", 1e6)
        known = np.isfinite(value.elements) & ~value.na
        ticks = np.round(np.where(known, value.elements, 0) * scale).astype(np.int64)
        return np.where(known, ticks.astype(f"datetime64[{unit}]"), np.array("NaT", f"datetime64[{unit}]"))
    return value.elements


def _unnamed(value: RVector) -> Any:
    flat = elements_of(value)
    if "dim" not in value.attributes and len(flat) == 1:
        return pd.NA if value.na[0] else flat.item()
    if flat.dtype == object:
        flat = np.where(value.na, np.array(None), flat)
    elif value.na.any() and flat.dtype.kind != "M":
        flat = np.ma.array(flat, mask=value.na)
    return flat.reshape(value.shape, order="F")


def _column(value: RVector) -> Any:
    if value.type == "list":
        return np.fromiter(map(to_python, value.elements), object)
    if value.inherits("factor"):
        return pd.Categorical.from_codes(
            value.elements - 1, value.attribute("levels"), value.inherits("ordered")
        )
    flat = elements_of(value)
    if not value.na.any() or flat.dtype.kind == "M":
        return flat
    if flat.dtype.kind in _NULLABLE:
        return _NULLABLE[flat.dtype.kind](flat, value.na)
    return np.where(value.na, np.array(None), flat)


def _series(value: RVector, index: Any) -> pd.Series:
    return pd.Series(_column(value), index)


def _frame(columns: list[Any], rows: Any, names: Any) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(columns)), rows).set_axis(names, axis="columns")
