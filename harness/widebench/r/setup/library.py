"""What an R library holds, read from its packages' DESCRIPTION files."""

import re
from pathlib import Path

Description = dict[str, str]


def parse_description(content: bytes) -> Description:
    text = re.sub(r"\r?\n[ \t]+", " ", content.decode("utf-8-sig", errors="replace"))
    return {field: value.strip() for field, value in re.findall(r"^([^\s:]+):(.*)$", text, re.MULTILINE)}


def read_description(package: Path) -> Description:
    return parse_description((package / "DESCRIPTION").read_bytes())


def library_of(prefix: Path) -> Path:
    return prefix / "lib/R/library"


def installed_packages(prefix: Path) -> dict[str, Description]:
    """The packages of a conda environment's R, without those that are part of R itself."""
    found = {
        path.parent.name: read_description(path.parent) for path in library_of(prefix).glob("*/DESCRIPTION")
    }
    return {
        name: found[name]
        for name in sorted(found, key=str.lower)
        if found[name].get("Priority") != "base" and name != "translations"
    }


def listed(description: Description, *fields: str) -> list[str]:
    """The entries of fields such as Imports, without their bounds on versions."""
    entries = ",".join(re.sub(r"\(.*?\)", "", description.get(field, "")) for field in fields).split(",")
    return list(dict.fromkeys(filter(None, map(str.strip, entries))))
