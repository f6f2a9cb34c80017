"""Pieces of CASES.md and PARITY.md. Text from R or from an adapter stays text."""

import re
from collections.abc import Iterable

import pandas as pd

from widebench.report.tables import markdown

_MARKUP = re.compile(r"[\\*<\[$&~]|(?<![^\W_])_|_(?![^\W_])")


def escaped(text: str) -> str:
    """Code spans are kept, and within them nothing needs escaping."""
    pieces = re.split(r"(`[^`]+`)", " ".join(text.split()))
    pieces[::2] = [_MARKUP.sub(r"\\\g<0>", piece).replace("`", r"\`") for piece in pieces[::2]]
    return "".join(pieces)


def bullets(items: Iterable[str]) -> str:
    return "".join(f"- {escaped(item)}\n" for item in items)


def table(frame: pd.DataFrame) -> str:
    return (
        markdown(frame.map(lambda cell: escaped(cell) if isinstance(cell, str) else cell))
        if len(frame)
        else ""
    )


def as_share(covered: int, lines: int) -> str:
    """Rounded down, so that 100% means every line."""
    return f"{100 * covered // lines}% of {lines}" if lines else ""
