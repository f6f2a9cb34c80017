"""The test that is running, as the plugin tells the checks. Imports nothing heavy."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

LIVE, RECORD, REPLAY = MODES = ("live", "record", "replay")


@dataclass
class RunningTest:
    """`fail` ends the test in a way that no ``except`` in it catches. The first check sets `recorder`."""

    mode: str
    file: Path
    name: str
    fail: Callable[[str], NoReturn]
    recorder: Any = None


test: RunningTest | None = None
