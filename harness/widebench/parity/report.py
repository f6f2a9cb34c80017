"""The parity report's answer and tables."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from widebench.evaluation.bayes import ROPE
from widebench.parity.check import FAIL, NOT_RUN, Check
from widebench.parity.rules import Rerun
from widebench.report.page import Block, Section, Table, Text

# What a run writes, and must not write over a user's table.
TABLES = (
    "summary",
    "parity",
    "equivalence",
    "recordings",
    "engine_ranks",
    "engine_bayes",
    "engine_differences",
)
_FIRST = ["method", "rule", "error", "tolerance", "r_vs_r", "verdict"]
_MORE = ["share_compared", "p_equivalent", "port_seconds", "r_seconds", "folds"]
_RERUNS = [f"r_{rerun}" for rerun in Rerun]


def checks_frame(checks: Sequence[Check]) -> pd.DataFrame:
    rows = [asdict(check) | {f"r_{kind}": error for kind, error in check.reruns.items()} for check in checks]
    frame = pd.DataFrame(rows, columns=[*_FIRST, *_MORE, *_RERUNS, "reason", "note"])
    return frame.astype(dict.fromkeys(["tolerance", *_RERUNS], float))


def summary_frame(checks: Sequence[Check]) -> pd.DataFrame:
    """The columns that fit a terminal or a page of the docs."""
    return checks_frame(checks)[[*_FIRST, *_MORE[:4]]]


def _sentences(checks: Sequence[Check], what: str, against: str) -> list[str]:
    passed = sum(check.passed for check in checks)
    sentences = [f"{passed} of {len(checks)} {what} agree with {against}."]
    for verdict, heading in ((FAIL, "Failed"), (NOT_RUN, "Not run")):
        notes = pd.DataFrame(
            [(each.method, each.note) for each in checks if each.verdict == verdict], columns=["id", "note"]
        )
        sentences += [f"{heading}: {', '.join(ids)}. {note}" for note, ids in notes.groupby("note")["id"]]
    return sentences


def parity_answer(checks: Sequence[Check], recordings: Sequence[Check], recorded: bool) -> list[str]:
    sentences = _sentences(checks, "methods", "R's recorded outputs" if recorded else "live R")
    return sentences + (_sentences(recordings, "methods' recordings", "live R") if recordings else [])


def methods_section(checks: Sequence[Check]) -> Section:
    measure = (
        "The error is the worst fold's share of differing labels or ranks, or its largest difference "
        "relative to R's largest entry. For a method that is equal in distribution, it is the worst "
        "classifier's difference in mean MCC, in standard errors. R against itself (r vs r) is the same "
        "measure between two runs of R. The share compared leaves out what R does not repeat, of which only "
        "the size is checked. Times are CPU seconds to fit one fold and apply it to the test rows."
    )
    details = (
        "The same with every kind of rerun (input disturbed by 1e-13, columns permuted, another seed), and "
        "each tolerance's reason."
    )
    return Section(
        "Method by method",
        [
            Table("summary", summary_frame(checks), "Each port against R.", ["method"], len(checks)),
            Text(measure),
            Table("parity", checks_frame(checks), details, ["method"]),
        ],
    )


def equivalence_section(table: pd.DataFrame) -> Section:
    caption = (
        f"Downstream MCC in each engine, and the probability that the two differ by less than {ROPE} "
        "(correlated t test). Where signs or columns are arbitrary, the trees and the SVM see other input, "
        "and a few folds cannot establish equivalence. It decides no verdict."
    )
    return Section("Statistical agreement", [Table("equivalence", table, caption, ["method", "classifier"])])


def recordings_section(checks: Sequence[Check]) -> Section:
    caption = "The recorded R outputs that ship in the package against live R, by the same rules."
    table = checks_frame(checks)[[*_FIRST, "note"]]
    blocks: list[Block] = [Table("recordings", table, caption, ["method"])] if checks else []
    return Section("Do the recordings still match R?", blocks)
