"""A result as a notebook shows it."""

from collections.abc import Sequence
from html import escape

import pandas as pd

from widebench.data.readers.notes import Caution
from widebench.report.tables import cell_text

_WARNING = ' role="alert" style="border-left:4px solid #d55e00;padding:.3em .6em;background:#d55e0022"'


def as_html(lines: Sequence[str], tables: dict[str, pd.DataFrame]) -> str:
    paragraphs = (f"<p{_WARNING * isinstance(line, Caution)}>{escape(line)}</p>" for line in lines)
    shown = (
        f"<p><b>{title}</b></p>{frame.to_html(index=False, float_format=cell_text, na_rep='')}"
        for title, frame in tables.items()
        if len(frame)
    )
    return f"<div>{''.join([*paragraphs, *shown])}</div>"
