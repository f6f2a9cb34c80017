"""``widebench check-port``."""

from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from widebench.cli.console import say, show_table


def check_port(
    cases: Annotated[Path, typer.Argument(metavar="CASES", help="A folder from `widebench harvest`.")],
    module: Annotated[
        str, typer.Argument(metavar="MODULE", help="The port or its adapter: a module's name or a .py file.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Folder for the results.")] = Path(
        "runs/check-port"
    ),
    functions: Annotated[
        str, typer.Option(metavar="LIST", help="R's names, with commas between. Default: all.")
    ] = "",
    locate: Annotated[
        bool, typer.Option("--locate", help="Name the R statement at which each failure starts. Needs R.")
    ] = False,
) -> None:
    """Check a whole port against harvested cases, without R. Exits with 1 if a case fails or none passes."""
    from rich.console import Console
    from rich.text import Text

    from widebench.parity.cases import statement
    from widebench.parity.cases.verdicts import has_passed
    from widebench.parity.cases.workflow import examine, publish

    only = functions.replace(",", " ").split()
    with Console(stderr=True).status("Reading the cases") as status:
        examined = examine(cases, module, only, locate, lambda text: status.update(Text(text)))
    publish(examined, out, {"cases": str(cases), "module": module})

    standings = examined.standings
    show_table(statement.ported_frame(standings))
    for name, text in statement.not_run(standings):
        say(f"{name}, not run: {text}")
    if any("no parameter" in text for _, text in statement.not_run(standings)):
        say('If the port has another name for an argument, an adapter can say so: see "Check a whole port".')
    failures = list(statement.failures(standings))
    for name, text in failures:
        say(f"\n{name} differs: {text}")
        if name in examined.locations:
            say(indent(examined.locations[name], "  "))
    if failures and not locate:
        say("\nWith R at hand, --locate names the statement at which each difference starts.")
    for each in standings:
        for reason in each.unused_reasons:
            say(f"Warning: no case of {each.function.name} differs for this known reason: {reason}")
    say()
    for line in statement.summary(standings):
        say(line)
    say(f"To publish: {out / 'PARITY.md'}\nReport: {out / 'report.html'}")
    if not has_passed(standings):
        if not failures:
            say("Failed: no result was found to agree with R.", error=True)
        raise typer.Exit(1)
