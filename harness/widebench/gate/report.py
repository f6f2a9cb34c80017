"""The parity report's answer and tables."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import pandas as pd

from widebench.evaluation.bayes import DECISIVE, ROPE, few_tasks_warning
from widebench.parity.check import FAIL, NOT_RUN, PASS, Check
from widebench.parity.rules import Rerun
from widebench.report.page import Block, Chart, Section, Table, Text
from widebench.report.words import method_name
from widebench.runner.run import StoredRun

_FIRST = ["method", "rule", "error", "tolerance", "r_vs_r", "verdict"]
_MORE = ["share_compared", "p_equivalent", "port_seconds", "r_seconds", "folds"]
_WORDS = ["reason", "note", "compared", "not_determined"]
_AGREEMENT = [
    *("method", "verdict", "p_equivalent", "share_compared", "conclusion"),
    *("at_full_width", "rule", "error", "tolerance", "compared"),
]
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


def method_agreement(stored: StoredRun) -> pd.DataFrame:
    """One row and one conclusion for each method. A failure at full width is the method's too."""
    checks, wide = ([Check(**each) for each in stored.saved(name) or []] for name in ("checks", "full width"))
    at_full_width = {check.method: check for check in wide}
    table = checks_frame(checks).assign(
        conclusion=[_conclusion(check, at_full_width.get(check.method)) for check in checks]
    )
    table["at_full_width"] = (
        table["method"].map({check.method: check.verdict for check in wide}).fillna(NOT_RUN)
    )
    is_noise = (table["verdict"] == PASS) & table["share_compared"].isna()
    table["share_compared"] = table["share_compared"].mask(is_noise, 0.0)
    table["verdict"] = table["verdict"].mask(table["at_full_width"] == FAIL, FAIL)
    return table[_AGREEMENT]


def _conclusion(check: Check, wide: Check | None) -> str:
    name = method_name(check.method)
    if wide is not None and wide.verdict == FAIL and check.verdict != FAIL:
        return f"{name} differs from R at full width, by {wide.error:.2g}. {wide.note}".strip()
    said = check.explanation or f"{name}: {check.verdict}. {check.note}".strip()
    if check.passed and not check.share_compared >= 1:
        where = (
            "in the part that R determines"
            if check.share_compared > 0
            else "on other data, where R is determined"
        )
        return said.replace("agrees with R", f"agrees with R {where}", 1)
    return said


def ports_answer(agreement: pd.DataFrame) -> list[str]:
    named = agreement.groupby("verdict")["method"].agg(lambda ids: ", ".join(map(method_name, ids)))
    others = ((FAIL, "Differing from R"), (NOT_RUN, "Not compared"))
    return [
        f"{(agreement['verdict'] == PASS).sum()} of {len(agreement)} ports agree with R.",
        *(f"{heading}: {named[verdict]}." for verdict, heading in others if verdict in named),
    ]


def agreement_blocks(agreement: pd.DataFrame) -> list[Block]:
    how = (
        "The gate gives each port and its R original the same folds, and compares their outputs wherever R "
        "repeats its own. The rest, which rounding or an arbitrary choice decides in R, must obey the "
        "method's equations. The probability is baycomp's, that five classifiers score within "
        f"{ROPE} of each other after both, once those arbitrary choices are the same. It decides no verdict."
    )
    shown = agreement[["method", "verdict", "share_compared", "p_equivalent", "conclusion"]]
    headers = {
        "share_compared": "share of its output compared",
        "p_equivalent": "probability of equal scores",
    }
    table = Table("method_agreement", shown, "Each port against R.", headers=headers, saved=agreement)
    return [Text(how), table] if agreement["share_compared"].notna().any() else [table]


def detail_tables(
    checks: Sequence[Check], findings: Sequence[Check], scores: pd.DataFrame, recordings: Sequence[Check]
) -> list[Block]:
    every, found = checks_frame(checks), checks_frame(findings)
    tables = {
        "verdicts": (
            every[["method", "verdict", "rule", "error", "tolerance"]],
            "Each verdict with its rule. The error is the worst fold's share of differing labels or ranks, "
            "or its largest difference relative to R's largest entry in that column.",
        ),
        "scope": (every[["method", "compared", "not_determined"]], "What each verdict rests on."),
        "comparisons": (
            found[["method", "compared", "verdict", "error", "tolerance", *_OF_A_FINDING]],
            "Every comparison that was made. A method must pass all of its own.",
        ),
        "summary": (
            summary_frame(checks),
            "Also the times for one fold, and R against itself on equivalent input, which is no limit for a "
            "port.",
        ),
        "parity": (every, "The same with every kind of rerun of R, and the reason for each tolerance."),
    }
    if len(scores):
        tables["agreement"] = (
            every[["method", "p_equivalent", "p_further", "explanation"]],
            "Also whether the port's scores are further from R's than R's own are on permuted columns.",
        )
        tables["equivalence"] = (scores, "The mean scores in each engine, by method and classifier.")
    if recordings:
        caption = "The recorded R outputs that ship in the package against live R, by the same rules."
        tables["recordings"] = (checks_frame(recordings)[[*_FIRST, "note"]], caption)
    keys = {"comparisons": [], "equivalence": ["method", "classifier"]}
    return [
        Table(name, frame, caption, keys.get(name, ["method"]), len(frame) * (name == "verdicts"), _HEADERS)
        for name, (frame, caption) in tables.items()
    ]


def parity_sections(stored: StoredRun, details: Sequence[Block]) -> list[Section]:
    """One table is shown. The other tables and figures are files."""
    files = [replace(block, linked=True) for block in details if isinstance(block, Table | Chart)]
    return [
        Section("Method by method", agreement_blocks(method_agreement(stored))),
        Section("Details", files),
    ]
