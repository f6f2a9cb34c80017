"""``widebench report`` and ``widebench recover``: the commands that work on a store alone."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from widebench.cli.console import say, show_page
from widebench.errors import StoreError

RunFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The --out folder of a run.")]
_HOMES = {
    "bench": "bench",
    "compare": "comparison",
    "parity": "parity",
    "replicate": "studies.wide",
    "swarm": "studies.swarm",
    "widths": "studies.wide.widths",
}


def report(folder: RunFolder) -> None:
    """Write a run's tables, figures and report again from its store."""
    from widebench.runner.run import lock, read_run

    stored = read_run(folder)
    with lock(folder):
        show_page(
            import_module(f"widebench.{_HOMES[stored.command]}.workflow").publish(stored, folder), folder
        )


def recover(folder: RunFolder) -> None:
    """Save the intact results of a damaged store, so that its run can resume."""
    from widebench.runner import store
    from widebench.runner.run import lock

    if not (folder / store.STORE_FILE).is_file():
        raise StoreError(f"{folder} holds no {store.STORE_FILE}.")
    with lock(folder):
        count, damaged = store.recover(folder)
    say(f"Saved {count} intact entries. The old file is now {damaged}. Run the command again to resume.")
