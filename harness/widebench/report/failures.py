"""The section that shows what did not run."""

import pandas as pd

from widebench.evaluation.ranks import CONFIGURATION
from widebench.report.page import Block, Section, Table, Text


def failure_sentences(cells: pd.DataFrame) -> list[str]:
    failed = cells[cells["status"] != "ok"]
    if failed.empty:
        return []
    reducers = ", ".join(sorted(set(failed["reducer"])))
    return [
        f"{len(failed)} of {len(cells)} cells failed (reducers: {reducers}); failures.csv gives the reasons."
    ]


def failures_section(cells: pd.DataFrame) -> Section:
    keys = ["engine", *CONFIGURATION, "error"]
    failed = cells[cells["status"] != "ok"].groupby(keys, as_index=False)
    table = failed.agg(cells=("task", "size"), tasks=("task", lambda names: ", ".join(sorted(set(names)))))
    caption = "Failed cells. A configuration with one has no mean score on that task, and ranks last there."
    blocks: list[Block] = [Text("No cell failed.")] if table.empty else []
    warned = cells[["reducer", "r_warnings"]].explode("r_warnings").dropna().drop_duplicates()
    notes = [Text(f"R warned in a cell with the reducer {id}: {text}") for id, text in warned.to_numpy()]
    return Section("Failures", [*blocks, Table("failures", table, caption), *notes])
