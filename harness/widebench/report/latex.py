"""A table for pdflatex that fits the page of a plain article, with no package but booktabs.

Long cells wrap. A table that is still too wide continues below with its first column repeated, and a long
one is set in halves side by side if it is narrow, and else in parts between which a page can end.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from math import ceil

import pandas as pd

from widebench.report.tables import cell_text, is_numeric

# The page of LaTeX's article class in ems and lines of each size of type, with room for a caption.
_PAGES = {"footnotesize": (40.5, 52), "scriptsize": (43.0, 62)}
_GAP = 0.8
_PROSE = 14.0  # ems: the least width of a column of sentences, and the most of a word that is not broken
# Characters of Computer Modern by their width in ems, rounded up. Any other is at most 0.79 wide.
_WIDTHS = {0.28: "il.,:;!'[]", 0.34: " -fj", 0.4: "rst()I", 0.45: "cez", 0.5: "0123456789ago"} | {
    0.56: "bdhknpquvxyS",
    0.84: "m%#",
    1.03: "MW",
}
_LETTERS = "ßøØæÆœŒłŁı", ("ss", "o", "O", "ae", "AE", "oe", "OE", "l", "L", "i")

_SYMBOLS = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': "''"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"×": r"$\times$", "−": "$-$", "≥": r"$\geq$", "≤": r"$\leq$", "±": r"$\pm$", "°": r"$^\circ$"}
    | {"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "…": r"\dots{}", "→": r"$\to$"}
    | {letter: rf"\{name}{{}}" for letter, name in zip(*_LETTERS, strict=True)}
    | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))  # TeX has no names for these Greek letters
    | {"λ": r"$\lambda$", "Λ": r"$\Lambda$", "ς": r"$\varsigma$"}
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


@cache
def _character(character: str) -> str:
    """What no standard font has is shown as its code point."""
    if character in _SYMBOLS or (character.isascii() and character.isprintable()):
        return _SYMBOLS.get(character, character)
    parts = unicodedata.normalize("NFKD", character)
    base, marks = parts[0], parts[1:]
    if parts != character:
        if marks and base.isascii() and set(marks) <= _ACCENTS.keys():
            return "".join(rf"\{_ACCENTS[mark]}{{" for mark in marks) + base + "}" * len(marks)
        return "".join(_character(part) for part in parts if not unicodedata.combining(part))
    if "α" <= character <= "ω" or "Α" <= character <= "Ω":
        name = unicodedata.name(character).split()[-1]
        return f"$\\{name.title() if character.isupper() else name.lower()}$"
    return f"(U+{ord(character):04X})"


@cache
def _em(character: str) -> float:
    """A little more than its width in Computer Modern."""
    if not character.isascii():
        return 5.5 if "(U+" in _character(character) else 1.05 * len(unicodedata.normalize("NFKC", character))
    return next((width for width, characters in _WIDTHS.items() if character in characters), 0.79)


def _ems(text: str) -> float:
    return sum(map(_em, text))


def _wrapped(text: str, width: float) -> list[str]:
    if _ems(text) <= width:
        return [text]
    lines = [""]
    for word in text.split():
        if _ems(joined := f"{lines[-1]} {word}".lstrip()) <= width:
            lines[-1] = joined
            continue
        lines += [""] * bool(lines[-1])
        for character in word:
            lines += [""] * (_ems(lines[-1] + character) > width)
            lines[-1] += character
    return lines


class _Column:
    def __init__(self, header: object, values: pd.Series) -> None:
        self.side = "r" if is_numeric(values) else "l"
        self.cells = [" ".join(unicodedata.normalize("NFC", cell_text(v)).split()) for v in (header, *values)]
        words = {word for cell in self.cells for word in cell.split()}
        self.natural = max(map(_ems, set(self.cells)))
        body = max(map(_ems, set(self.cells[1:])), default=0)
        self.least = _PROSE if body > 2 * _PROSE else min(max(map(_ems, words), default=0), _PROSE)
        self.wanted = max(body, self.least)  # with the header wrapped


def _widths(columns: Sequence[_Column], page: float) -> list[float]:
    """The spare room goes to the cells, and what is left to the headers."""
    widths = [column.least for column in columns]
    for aims in ([column.wanted for column in columns], [column.natural for column in columns]):
        lacking = [max(aim - width, 0) for aim, width in zip(aims, widths, strict=True)]
        spare = page - sum(widths) - _GAP * len(columns)
        share = min(1, spare / sum(lacking)) if any(lacking) else 0
        widths = [width + share * more + 1e-9 for width, more in zip(widths, lacking, strict=True)]
    return widths


def _fits(columns: Sequence[_Column], page: float) -> bool:
    return sum(column.least + _GAP for column in columns) <= page


def _across(columns: Sequence[_Column], page: float) -> Iterator[list[_Column]]:
    part = list(columns[:1])
    for column in columns[1:]:
        if not _fits([*part, column], page):
            yield part
            part = list(columns[:1])
        part.append(column)
    yield part


def _cell(lines: Sequence[str], side: str, edge: str) -> str:
    texts = ["".join(map(_character, line)) for line in lines]
    if len(texts) == 1:
        return texts[0]
    return rf"\begin{{tabular}}[{edge}]{{@{{}}{side}@{{}}}}" + r"\\".join(texts) + r"\end{tabular}"


def _tabulars(columns: Sequence[_Column], count: int, page: float, page_lines: int) -> Iterator[str]:
    sets = 2 if count > page_lines and _fits([*columns, *columns], page) else 1
    widths = _widths([*columns] * sets, page)
    header, *rows = zip(
        *(
            [_wrapped(cell, width) for cell in each.cells]
            for each, width in zip(columns, widths, strict=False)
        ),
        strict=True,
    )
    if sets == 2:
        half, blank = ceil(count / 2), ([""],) * len(columns)
        header, rows = header * 2, [a + b for a, b in zip(rows[:half], [*rows[half:], blank], strict=False)]
    sides = [column.side for column in columns] * sets

    def line(row: Sequence[Sequence[str]], edge: str) -> str:
        return " & ".join(_cell(lines, side, edge) for lines, side in zip(row, sides, strict=True)) + r" \\"

    heights = [max(map(len, row)) for row in rows]
    room = max(page_lines - max(map(len, header)) + 1, 1)
    first = 0
    while True:
        taken = max(1, sum(total <= room for total in accumulate(heights[first : first + room])))
        body = [line(row, "t") for row in rows[first : first + taken]]
        start = [rf"\begin{{tabular}}{{{''.join(sides)}}}", r"\toprule", line(header, "b"), r"\midrule"]
        yield "\n".join([*start, *body, r"\bottomrule", r"\end{tabular}"])
        first += taken
        if first >= len(rows):
            return


def latex(frame: pd.DataFrame) -> str:
    """One ``tabular`` or several, for ``\\input``."""
    columns = [_Column(name, values) for name, values in frame.items()]
    parts = {
        size: [part for some in _across(columns, page) for part in _tabulars(some, len(frame), page, lines)]
        for size, (page, lines) in (_PAGES if columns else {}).items()
    }
    size = min(parts, key=lambda size: len(parts[size]) > 1, default="footnotesize")
    style = rf"{{\{size}\setlength{{\tabcolsep}}{{{_GAP / 2}em}}\noindent"
    return "\n".join([style, "\\par\\medskip\\noindent\n".join(parts.get(size, [])) + "\\par}", ""])
