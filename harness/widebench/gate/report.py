"""The parity report's answer and tables."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from widebench.evaluation.bayes import DECISIVE, ROPE, few_tasks_warning
from widebench.parity.check import FAIL, NOT_RUN, Check
from widebench.parity.rules import Rerun
from widebench.report.page import Block, Section, Table, Text

_FIRST = ["method", "rule", "error", "tolerance", "r_vs_r", "verdict"]
_MORE = ["share_compared", "p_equivalent", "port_seconds", "r_seconds", "folds"]
_WORDS = ["reason", "note", "compared", "not_determined"]
_OF_A_FINDING = ["r_vs_r", "folds", "share_compared", "note"]
_RERUNS = [f"r_{rerun}" for rerun in Rerun]
_HEADERS = {
    "r_vs_r": "R against itself",
    "r_disturbed": "R on disturbed input",
    "r_permuted": "R on permuted columns",
    "r_reseeded": "R under another seed",
    "share_compared": "share that R determines",
    "reason": "reason for the tolerance",
    "not_determined": "not determined in R",
    "port_mcc": "MCC in Python",
    "r_mcc": "MCC in R",
    "aligned_gap": "difference once aligned",
    "port_from_r": "Python from R",
    "r_from_r": "R from R",
}


def checks_frame(checks: Sequence[Check]) -> pd.DataFrame:
    rows = [asdict(check) | {f"r_{kind}": error for kind, error in check.reruns.items()} for check in checks]
    frame = pd.DataFrame(rows, columns=[*_FIRST, *_MORE, *_RERUNS, *_WORDS, "p_further", "explanation"])
    return frame.astype(dict.fromkeys(["tolerance", *_RERUNS], float))


def summary_frame(checks: Sequence[Check]) -> pd.DataFrame:
    """The main figures of each check."""
    return checks_frame(checks)[[*_FIRST, *_MORE[:4], "p_further"]]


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


def scores_answer(checks: Sequence[Check], scores: pd.DataFrame) -> list[str]:
    """How many methods' scores are equivalent to R's, and how many are further from R than R itself."""
    same, further = (checks_frame(checks)[name].dropna() for name in ("p_equivalent", "p_further"))
    if further.empty:
        return []
    tasks = int(scores["tasks"].max())
    sentence = (
        f"With the same signs and arbitrary columns, the scores of {(same >= DECISIVE).sum()} of the "
        f"{len(same)} methods that R determines are equivalent to R's. As they really run, "
        f"{(further >= DECISIVE).sum()} of {len(further)} are further from R than R is from itself on "
        f"permuted columns. Each count is of probabilities of {DECISIVE} or more."
    )
    return [sentence, *filter(None, [few_tasks_warning(tasks) if tasks > 1 else ""])]


def methods_section(checks: Sequence[Check], findings: Sequence[Check]) -> Section:
    verdicts = checks_frame(checks)[["method", "verdict", "rule", "error", "tolerance"]]
    scope = checks_frame(checks)[["method", "compared", "not_determined"]]
    measure = (
        "The error is the worst fold's share of differing labels or ranks, or its largest difference "
        "relative to R's largest entry in that column. What R does not determine must still obey the "
        "method's own equations, its laws."
    )
    each = checks_frame(findings)[["method", "compared", "verdict", "error", "tolerance", *_OF_A_FINDING]]
    figures = (
        "The main figures. R against itself is the error between two runs of R on equivalent input or under "
        "another seed: it shows what R leaves open, and is no limit for the port. Times are for one fold."
    )
    details = "The same with every kind of rerun of R, and the reason for each tolerance."
    tables = [
        ("comparisons", each, "Every comparison that was made. A method must pass all of its own.", []),
        ("summary", summary_frame(checks), figures, ["method"]),
        ("parity", checks_frame(checks), details, ["method"]),
    ]
    return Section(
        "Method by method",
        [
            Table("verdicts", verdicts, "Each port against R.", ["method"], len(checks)),
            Text(measure),
            Table("scope", scope, "What each verdict rests on.", ["method"], headers=_HEADERS),
            *(Table(*table, headers=_HEADERS, folded=True) for table in tables),
        ],
    )


def equivalence_section(checks: Sequence[Check], scores: pd.DataFrame) -> Section:
    if scores.empty:
        return Section("Do the scores agree?", [])
    questions = (
        "Five classifiers follow each method, and are scored by the Matthews correlation coefficient (MCC). "
        f"baycomp answers two questions over the tasks, counting a difference under {ROPE} as none. "
        "First, with the same signs and arbitrary columns on both sides, are the scores equivalent? "
        "Second, as each engine really runs, is the port further from R than R is from itself on permuted "
        "columns? Neither decides a verdict."
    )
    explained = checks_frame(checks)[["method", "p_equivalent", "p_further", "explanation"]]
    by_classifier = (
        "By classifier: mean MCC in each engine, and its mean absolute difference once signs and arbitrary "
        "columns are aligned, between the port and R, and between R and R on permuted columns."
    )
    return Section(
        "Do the scores agree?",
        [
            Text(questions),
            Table("agreement", explained, "Both answers for each method.", ["method"], headers=_HEADERS),
            Table(
                "equivalence", scores, by_classifier, ["method", "classifier"], headers=_HEADERS, folded=True
            ),
        ],
    )


def recordings_section(checks: Sequence[Check]) -> Section:
    caption = "The recorded R outputs that ship in the package against live R, by the same rules."
    table = checks_frame(checks)[[*_FIRST, "note"]]
    blocks: list[Block] = (
        [Table("recordings", table, caption, ["method"], headers=_HEADERS, folded=True)] if checks else []
    )
    return Section("Do the recordings still match R?", blocks)
