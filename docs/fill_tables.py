"""Rewrite each table in the docs that follows a ``<!-- results/....csv -->`` line from that file."""

import re
from pathlib import Path

import pandas as pd

from widebench.report.tables import markdown
from widebench.report.words import in_words

ROOT = Path(__file__).parents[1]
MARKED_TABLE = re.compile(r"^(<!-- (results/\S+\.csv) -->\n)(?:\|.*\n)*", re.MULTILINE)


def table(marked: re.Match[str]) -> str:
    return marked[1] + markdown(in_words(pd.read_csv(ROOT / marked[2]), {}))


if __name__ == "__main__":
    for page in (ROOT / "docs").glob("*.md"):
        page.write_text(MARKED_TABLE.sub(table, page.read_text(encoding="utf-8")), encoding="utf-8")
