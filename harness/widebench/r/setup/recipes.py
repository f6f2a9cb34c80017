"""The words that stand for many packages: `study` and `paper`. Their lists are in ``r/recipe/``."""

import csv
from dataclasses import dataclass
from pathlib import Path

from widebench.r.packages import OPTIONAL, REQUIRED
from widebench.r.setup.requests import BIOCONDUCTOR, Request

RECIPE = Path(__file__).parents[1] / "recipe"
STUDY, PAPER = "study", "paper"
# The newest R for which conda-forge has the paper's e1071 prebuilt.
_PAPER_R = "4.2.3"
# These need Java, or many prebuilt packages, which the study's list has.
WITH_THE_STUDY = ("Rdimtools", "RWeka", "h2o")


@dataclass(frozen=True)
class Recipe:
    """Packages that go together, and the versions that they should have."""

    versions: dict[str, str]
    standard: str  # whose versions those are, to follow "differs from"
    r: str | None = None

    @property
    def requests(self) -> list[Request]:
        pinned = [
            Request(name, version, nearest=True) for name, version in self.versions.items() if name != "R"
        ]
        others = [Request(name) for name in REQUIRED if name not in self.versions]
        return [*pinned, *others, *(Request(name, source=BIOCONDUCTOR, optional=True) for name in OPTIONAL)]


def recipe(word: str) -> Recipe:
    lines = _lines(f"{word}.csv")
    versions = {row["package"]: row["version"] for row in csv.DictReader(lines)}
    if word == PAPER:
        return Recipe(versions, "June 2023's", _PAPER_R)
    return Recipe(versions, "the tested version")


def default_r() -> str:
    (spec,) = (spec for spec in _lines("plain.txt") if spec.startswith("r-base="))
    return spec.removeprefix("r-base=")


def conda_specs(list_name: str, r_version: str) -> list[str]:
    """A list's prebuilt packages. Its versions of R's packages and of rpy2 hold for the default R alone."""
    specs = _lines(f"{list_name}.txt")
    if r_version == default_r():
        return specs
    of_r = [spec for spec in specs if spec.startswith(("r-", "rpy2"))]
    # The study's packages are asked for by name, and bring what they need.
    in_any_version = [spec.partition("=")[0] for spec in of_r if list_name != STUDY]
    return [*(spec for spec in specs if spec not in of_r), *in_any_version]


def _lines(file: str) -> list[str]:
    return [line for line in (RECIPE / file).read_text("utf-8").splitlines() if not line.startswith("#")]
