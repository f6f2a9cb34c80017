"""The report of every command: one self-contained HTML file, with its tables and figures beside it."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure
from matplotlib.text import Text as Label

from widebench.report.glossary import Glossary
from widebench.report.tables import cell_text, is_numeric, latex, write_csv
from widebench.report.words import in_words
from widebench.runner.folder import STAGING, replacing

__all__ = ["Chart", "Page", "Section", "Table", "Text", "write_csv", "write_page"]

MAX_ROWS_SHOWN = 700
MAX_ROWS_UNFOLDED = 30


@dataclass(frozen=True)
class Text:
    """A paragraph of plain text."""

    text: str


@dataclass(frozen=True)
class Table:
    """A sortable table, saved as ``<name>.csv`` and ``latex/<name>.tex``.

    The page shows the rows as given. The CSV file is sorted by ``keys``, if any. The terminal shows the first
    ``headline`` rows. ``headers`` gives readers words in place of the CSV file's column names. A ``folded``
    table, like any long one, is shown on a click. ``saved`` is what the CSV file holds, if that differs.
    """

    name: str
    frame: pd.DataFrame
    caption: str
    keys: Sequence[str] = ()
    headline: int = 0
    headers: Mapping[str, str] = field(default_factory=dict)
    folded: bool = False
    saved: pd.DataFrame | None = None

    @property
    def data(self) -> pd.DataFrame:
        return self.frame if self.saved is None else self.saved

    @property
    def is_folded(self) -> bool:
        return self.folded or len(self.frame) > MAX_ROWS_UNFOLDED

    @property
    def worded(self) -> pd.DataFrame:
        """The frame as readers see it."""
        return in_words(self.frame, self.headers)


@dataclass(frozen=True)
class Chart:
    """A figure, saved as ``figures/<name>.svg``."""

    name: str
    figure: Figure
    caption: str


Block = Text | Table | Chart


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """``answer`` holds a few plain sentences, the most important first. Empty sections are left out."""

    title: str
    answer: Sequence[str]
    sections: Sequence[Section]

    @property
    def blocks(self) -> list[Block]:
        return [block for section in self.sections for block in section.blocks]

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]


def _svg(figure: Figure) -> bytes:
    content = io.BytesIO()
    # A fixed salt and no metadata, so that the same run gives the same bytes.
    with mpl.rc_context({"svg.hashsalt": "widebench", "svg.fonttype": "none"}), warnings.catch_warnings():
        # The text stays text, so the browser's fonts draw it, not Matplotlib's.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(content, format="svg", dpi=120, metadata=dict.fromkeys(["Date", "Creator", "Type"]))
    return content.getvalue()


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _words(block: Block) -> str:
    """All the text that a block shows."""
    if isinstance(block, Text):
        return block.text
    if isinstance(block, Chart):
        return " ".join([block.caption, *(text.get_text() for text in block.figure.findobj(Label))])
    shown = block.worded.head(MAX_ROWS_SHOWN)
    return " ".join([block.caption, *shown.columns, *map(str, shown.to_numpy().ravel())])


def _setting_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_setting_text, value))
    return "default" if value is None else str(value)


def write_page(page: Page, out: Path, run_info: dict[str, Any]) -> None:
    """Write ``report.html`` and its files. ``run_info`` is the content of ``run.json``."""
    if out.name != STAGING:  # outside a run, whose files are swapped in together when it ends
        with replacing(out, run_info["command"], stale=["*.csv", "*.tex", "*.svg"]) as staging:
            return write_page(page, staging, run_info)
    images = {}
    for block in page.blocks:
        if isinstance(block, Table):
            _write(out / "latex" / f"{block.name}.tex", latex(block.worded).encode())
            ordered = block.data.sort_values(list(block.keys)) if block.keys else block.data
            write_csv(ordered, out / f"{block.name}.csv")
        elif isinstance(block, Chart):
            svg = _svg(block.figure)
            _write(out / "figures" / f"{block.name}.svg", svg)
            images[block.name] = base64.b64encode(svg).decode()

    templates = Environment(
        loader=PackageLoader("widebench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(words=_words, cell=cell_text, numeric=is_numeric, setting=_setting_text)
    html = templates.get_template("page.html").render(
        page=page,
        images=images,
        run=run_info,
        max_rows=MAX_ROWS_SHOWN,
        glossary=Glossary(run_info["command"]),
    )
    _write(out / "report.html", html.encode())
