"""``widebench check-port``: check every function, and write the report, JUnit and PARITY.md."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from widebench import __version__
from widebench.errors import InputError
from widebench.parity.cases import statement
from widebench.parity.cases.adapter import entries_of, load
from widebench.parity.cases.binding import python_name
from widebench.parity.cases.files import read_folder
from widebench.parity.cases.verdicts import KNOWN, NO_CASES, NOT_PORTED, Standing, standings_of
from widebench.parity.check import FAIL, NOT_RUN, PASS, Check
from widebench.parity.junit import write_junit
from widebench.report.page import Page, Section, Table, Text, write_page
from widebench.runner.folder import replacing

COMMAND = "check-port"
_NAMES = ("functions.csv", "cases.csv", "report.html", "PARITY.md", "junit.xml")


@dataclass(frozen=True)
class Examined:
    """`locations` says, for each function that differs, where a failing case parts from R."""

    standings: list[Standing]
    locations: dict[str, str]


def examine(
    cases: Path,
    module: str,
    only: Sequence[str] = (),
    locate: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> Examined:
    functions = read_folder(cases)
    entries = entries_of(load(module), functions)
    if unknown := [name for name in only if name not in entries]:
        raise InputError(f"{cases} has no R function {unknown[0]!r}.")
    functions = [each for each in functions if each.name in only or not only]
    if not any(entries[each.name].port for each in functions):
        wanted = ", ".join(python_name(each.name) for each in functions[:4])
        raise InputError(
            f"{module} has no function named like one of {functions[0].package.name}'s, such as {wanted}. "
            "Name the module that holds them, or an adapter that imports them."
        )
    standings, locations = standings_of(functions, entries, progress), {}
    for each in standings:
        if locate and each.entry.port and each.having(FAIL):
            progress(f"Locating the difference in {each.function.name}")
            case = each.simplest_failure.case
            locations[each.function.name] = str(case.locate_difference(each.entry.port, **each.entry.options))
    return Examined(standings, locations)


def publish(examined: Examined, out: Path, settings: dict[str, str]) -> None:
    standings = examined.standings
    package = standings[0].function.package
    versions = {"widebench": __version__, "Python": platform.python_version(), "R": package.r_version}
    versions |= {"R installation": package.installation} if package.installation else {}
    run = {"command": COMMAND, "settings": settings, "versions": versions | {package.name: package.version}}
    with replacing(out, COMMAND, _NAMES, stale=["*"]) as staging:
        write_page(_page(examined), staging, run)
        (staging / "PARITY.md").write_text(statement.parity_md(standings), encoding="utf-8")
        suites = {each.function.name: _checks(each) for each in standings}
        write_junit(suites, staging / "junit.xml", not_run="skipped")


def _checks(standing: Standing) -> list[Check]:
    if not standing.tried:
        return [Check(standing.function.name, "", np.nan, "", NOT_RUN, note=standing.verdict)]
    return [
        replace(each.check, verdict=NOT_RUN, note=f"Known difference: {each.reason}")
        if each.reason
        else each.check
        for each in standing.tried
    ]


def _page(examined: Examined) -> Page:
    standings = examined.standings
    order = {verdict: place for place, verdict in enumerate((FAIL, KNOWN, NOT_RUN, PASS))}
    tried = sorted((one for each in standings for one in each.tried), key=lambda one: order[one.verdict])
    cases = pd.DataFrame(
        [(one.case.function, one.case.id, one.case.source, one.verdict, one.check.note) for one in tried],
        columns=["function", "case", "source", "verdict", "note"],
    )
    ported, saved = statement.ported_frame(standings), statement.functions_frame(standings)
    functions = Table("functions", ported, "Each ported function.", saved=saved, verbatim=True)
    sections = [Section("Functions", [functions, Text(statement.LINES), Text(statement.origin(standings))])]
    listed = statement.sections(standings)
    listed = {
        "Differences": listed.pop("Differences"),
        "Where they part": [*examined.locations.items()],
        **listed,
    }
    for title, items in listed.items():
        sections.append(Section(title, [Text(f"{name}: {text}") for name, text in items]))
    for title, verdict in (("Ported, but without cases", NO_CASES), ("Not ported", NOT_PORTED)):
        sections.append(
            Section(title, [Text(names)] if (names := statement.without(standings, verdict)) else [])
        )
    sections.append(Section("Cases", [Table("cases", cases, "Every case, failures first.", verbatim=True)]))
    title = f"Parity with the R package {standings[0].function.package.name}"
    return Page(title, statement.summary(standings), sections)
