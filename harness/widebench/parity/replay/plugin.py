"""The pytest plugin. Every run of pytest loads it, so it imports nothing heavy."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import pytest

from widebench.parity.replay import running
from widebench.parity.replay.running import LIVE, MODES, RunningTest

_MODE = pytest.StashKey[str]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("widebench").addoption(
        "--r-mode",
        choices=MODES,
        help="Whether parity checks call R (live, the default), also record its answers in r_recordings/ "
        "(record), or use those answers without R (replay). WIDEBENCH_R_MODE sets the default.",
    )


def pytest_configure(config: pytest.Config) -> None:
    mode = config.getoption("--r-mode") or os.environ.get("WIDEBENCH_R_MODE", "").strip().lower() or LIVE
    if mode not in MODES:
        raise pytest.UsageError(f"WIDEBENCH_R_MODE is {mode!r}. Choose from: {', '.join(MODES)}.")
    config.stash[_MODE] = mode


def pytest_report_header(config: pytest.Config) -> str | None:
    return None if config.stash[_MODE] == LIVE else f"R mode: {config.stash[_MODE]}"


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Iterator[None]:
    """A check may run as a test file is imported."""
    with _running(collector, "on_import"):
        yield


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    with _running(item, item.nodeid.partition("::")[2]):
        yield


@contextmanager
def _running(node: pytest.Item | pytest.Collector, name: str) -> Iterator[None]:
    outer = running.test
    test = running.test = RunningTest(node.config.stash[_MODE], node.path, name, _fail)
    try:
        yield
    finally:
        running.test = outer
        if test.recorder is not None:
            test.recorder.finish()


def _fail(message: str) -> NoReturn:
    pytest.fail(message, pytrace=False)
