"""The R classifiers: one file each in ``adapters/classifiers/``, named by its id."""

import re
from pathlib import Path

ADAPTERS = {
    path.stem: path.read_text(encoding="utf-8")
    for path in sorted((Path(__file__).with_name("adapters") / "classifiers").glob("*.R"))
}


def packages_in(source: str) -> tuple[str, ...]:
    """The packages that R source calls as ``package::name``."""
    return tuple(sorted(set(re.findall(r"([A-Za-z][\w.]*)::", source))))
