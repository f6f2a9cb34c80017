"""The page on adding a method, followed as it is written."""

import re
import sys
from pathlib import Path
from textwrap import dedent

import pandas as pd
import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "own-methods.md").read_text(encoding="utf-8")
FIRST_COMMAND = re.search(r"widebench (replicate .*)", PAGE)[1]


@pytest.mark.parametrize("named", ["mine.py:MRMR", pytest.param("welch.R", marks=pytest.mark.r)])
def test_from_a_selector_to_a_verdict(named, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for block, name in re.findall(r"```\w+\n( *# (\w+\.\w+)\n.*?)```", PAGE, re.DOTALL):
        Path(name).write_text(dedent(block), encoding="utf-8")
    command = FIRST_COMMAND.replace("mine.py:MRMR", named)
    run = cli(*command.split(), "--max-features", 300, "--jobs", 1)
    assert "among the paper's 90 pairs" in run.stdout, run.stderr
    table = pd.read_csv("runs/mine/challengers.csv")
    assert all(f"`{column}`" in PAGE for column in table.columns)
    assert table[["p_better", "p_equivalent", "p_worse"]].sum(axis=1).tolist() == pytest.approx([1] * 5, 0.01)
    assert table["mcc"].max() > 0.3
