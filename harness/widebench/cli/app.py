"""The ``widebench`` command. Exit status: 0 done, 1 a check failed, 2 bad input."""

import errno
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from widebench import __version__
from widebench.cli.console import say
from widebench.cli.report import recover, report
from widebench.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for name in ("compare", "predict", "replicate", "widths", "swarm", "parity", "bench", "doctor"):
    if find_spec(f"widebench.cli.{name}"):
        app.command()(getattr(import_module(f"widebench.cli.{name}"), name))
for command in (report, recover):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"widebench {__version__}")
        raise typer.Exit


@app.callback()
def _widebench(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Classify wide, imbalanced data, and prove that a Python port agrees with R."""


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = ". Free some disk space and run the command again; finished work is kept." if full else ""
        say(f"Error: {error}{advice}", error=True)
        sys.exit(2)
