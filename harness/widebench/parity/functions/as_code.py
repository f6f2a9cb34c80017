"""Arguments as source code, in Python and in R."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from widebench.r.value import RVector

_R_NA = {
    "integer": "NA_integer_",
    "double": "NA_real_",
    "complex": "NA_complex_",
    "character": "NA_character_",
}
_R_WORDS = {"nan": "NaN", "inf": "Inf", "-inf": "-Inf", "True": "TRUE", "False": "FALSE"}
_R_RESERVED = {
    *("if", "else", "repeat", "while", "function", "for", "in", "next", "break", "NULL", "NA"),
    *_R_NA.values(),
    *_R_WORDS.values(),
}
_PYTHON_WORDS = {"nan": "np.nan", "inf": "np.inf", "-inf": "-np.inf", "<NA>": "pd.NA", "NaT": "pd.NaT"}


def as_python(value: Any) -> str:
    """An expression that needs only ``np`` and ``pd``."""
    if isinstance(value, pd.DataFrame):
        columns = ", ".join(f"{name!r}: {_column(column)}" for name, column in value.items())
        return f"pd.DataFrame({{{columns}}}{_index(value)})"
    if isinstance(value, pd.Series):
        return f"pd.Series({_column(value)}{_index(value)})"
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return _column(pd.Series(value))
    if isinstance(value, np.ndarray):
        dtype = (
            "" if value.dtype in (float, int, bool) or value.dtype.kind == "U" else f", {str(value.dtype)!r}"
        )
        items = as_python(
            (
                value.astype(str)
                if value.dtype.kind == "M"
                else value.view(np.int64)
                if value.dtype.kind == "m"
                else value
            ).tolist()
        )
        return f"np.array({items}{dtype})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {as_python(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(map(as_python, value))
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    text = repr(value.item() if isinstance(value, np.number | np.bool_) else value)
    return f"pd.{text}" if isinstance(value, pd.Timestamp | pd.Timedelta) else _PYTHON_WORDS.get(text, text)


def _column(column: pd.Series) -> str:
    items = as_python(column.tolist())
    if isinstance(column.dtype, pd.CategoricalDtype):
        ordered = ", ordered=True" if column.cat.ordered else ""
        return f"pd.Categorical({items}, {as_python(column.cat.categories.tolist())}{ordered})"
    is_plain = isinstance(column.dtype, np.dtype) or column.dtype == "str"
    return items if is_plain else f"pd.array({items}, {str(column.dtype)!r})"


def _index(table: pd.DataFrame | pd.Series) -> str:
    return "" if table.index.equals(pd.RangeIndex(len(table))) else f", {as_python(table.index.tolist())}"


def as_r(value: RVector) -> str:
    """An expression whose value is `identical` to this one."""
    if value.type == "NULL":
        return "NULL"
    attributes = dict(value.attributes)
    if value.inherits("factor"):
        labels = np.array(["", *attributes["levels"].elements], object)[value.elements]
        kind, levels = attributes.pop("class").elements[0], as_r(attributes.pop("levels"))
        code = f"{kind}({as_r(RVector('character', labels, value.na))}, levels = {levels})"
    elif value.type == "list":
        items = list(map(as_r, value.elements))
        names = value.attribute("names") or []
        if names and all(names):
            items = [f"{as_r_name(name)} = {item}" for name, item in zip(names, items, strict=True)]
            del attributes["names"]
        code = f"list({', '.join(items)})"
        if attributes.keys() == {"class", "row.names"} and not value.axis_names[0]:
            return f"list2DF({code})"
    else:
        items = [
            _r_element(value.type, *each) for each in zip(value.elements.tolist(), value.na, strict=True)
        ]
        code = items[0] if len(items) == 1 else f"c({', '.join(items)})" if items else f"{value.type}()"
        if attributes.keys() == {"dim"} and len(value.shape) == 2:
            return f"matrix({code}, nrow = {value.shape[0]})"
    settings = [f"{name} = {as_r(each)}" for name, each in attributes.items()]
    return f"structure({', '.join([code, *settings])})" if settings else code


def as_r_name(name: str) -> str:
    """An argument's name, in quotes unless it needs none."""
    is_plain = re.fullmatch(r"[a-zA-Z][a-zA-Z0-9._]*", name) and name not in _R_RESERVED
    return name if is_plain else json.dumps(name, ensure_ascii=False)


def _r_element(type: str, element: Any, is_na: bool) -> str:
    if is_na:
        return _R_NA.get(type, "NA")
    if type == "character":
        return json.dumps(element, ensure_ascii=False)
    if type == "complex":
        parts = (_r_element("double", part, False) for part in (element.real, element.imag))
        return "complex(real = {}, imaginary = {})".format(*parts)
    text = repr(element).removesuffix(".0")
    return f"{text}L" if type == "integer" else _R_WORDS.get(text, text)
