"""``widebench setup-r``."""

from typing import Annotated

import typer

from widebench.cli.console import say


def setup_r(
    packages: Annotated[
        str,
        typer.Option(
            metavar="LIST",
            help="R packages to add, with commas between; `study` stands for all that the study needs.",
        ),
    ] = "",
) -> None:
    """Build R in your cache folder, with micromamba, mamba or conda."""
    from widebench.r.installation import find_r
    from widebench.r.packages import r_versions
    from widebench.r.setup import SetupError, set_up
    from widebench.r.worker import RError

    try:
        prefix = set_up(packages.replace(",", " ").split(), say)
        used = find_r()
        if used is None or used.prefix == prefix:
            say(f"R {r_versions()['R']} is ready in {prefix}")
        else:
            say(f"R is built, but the R of {used.origin} comes first. To use the new one:")
            say(f"export R_HOME='{prefix / 'lib/R'}'")
    except (SetupError, RError) as error:
        say(f"Error: {error}", error=True)
        raise typer.Exit(1) from None
