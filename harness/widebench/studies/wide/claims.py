"""The wide-data study's seven claims, judged from the scores.

A claim about ranks is judged on the ranks, as the paper does, and only when every rival ran.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from widebench.data.microarrays import TASK_NAMES
from widebench.evaluation import bayes
from widebench.evaluation.metrics import METRIC_LABELS, METRICS
from widebench.evaluation.ranks import spearman
from widebench.methods import NONE, label
from widebench.studies.claims import Claim, verdict
from widebench.studies.published import published
from widebench.studies.wide.design import STRATEGIES
from widebench.studies.wide.results import PAIR, STRATEGY, WideResults, finalist_label

STATEMENTS = {
    "W1": "MMC + KNN has the best average rank of the 90 pairs.",
    "W2": "SVM-G without reduction is second.",
    "W3": "The best reducer is MMC for KNN, none for SVM-G, and FSCORE for the other classifiers.",
    "W4": "Resampling does not help MMC + KNN; ROS is best for SVM-RFE + SVM-G; RUS first is worst for both.",
    "W5": "FR beats FS on F1, MCC and kappa; AUC and G-mean show no significant difference; none favours FS.",
    "W6": "The other four metrics rank the pairs as MCC does.",
    "W7": "In R, FSCORE takes seconds, and MMC is slower than SVM-RFE.",
}
ALIKE = 0.9  # the least Spearman correlation of two rankings that are "alike"
SECONDS = 60  # the most that "takes seconds" allows for a task

Part = tuple[bool | None, str]


def _place(results: WideResults, classifier: str, reducer: str, claimed: int) -> list[Part]:
    ranks = results.table4().set_index(PAIR)["average_rank"]
    name = finalist_label(reducer, classifier)
    if (classifier, reducer) not in ranks.index:
        return [(None, f"{name} did not run")]
    own = ranks[classifier, reducer]
    place = 1 + int((ranks < own).sum())
    leaders = ", ".join(f"{finalist_label(r, c)} {rank:.2f}" for (c, r), rank in ranks.head(3).items())
    complete = len(ranks) == len(published("wide_table4"))
    evidence = f"{name} is in place {place} of the {len(ranks)} that ran, at average rank {own:.2f}"
    return [(place == claimed if complete else None, f"{evidence} (first: {leaders})")]


def _best_reducers(results: WideResults) -> list[Part]:
    ours, parts = results.table5(), list[Part]()
    for classifier, theirs in published("wide_table5").groupby("classifier"):
        claimed = theirs.set_index("reducer")["average_rank"].idxmin()
        ranks = ours[ours["classifier"] == classifier].set_index("reducer")["average_rank"]
        if len(ranks) < len(theirs):
            parts.append((None, f"{label(classifier)}: {len(ranks)} of {len(theirs)} reducers ran"))
            continue
        holds = ranks[claimed] == ranks.min()
        against = "" if holds else f", not {label(claimed)} ({ranks[claimed]:.2f})"
        best = claimed if holds else ranks.idxmin()
        parts.append((holds, f"{label(classifier)}: {label(best)} ({ranks.min():.2f}){against}"))
    return parts


def _strategy_name(strategy: tuple[str, str]) -> str:
    before, after = strategy
    return f"{label(before)} before" if before != NONE else f"{label(after)} after" if after != NONE else NONE


def _resampling(results: WideResults) -> list[Part]:
    table, parts = results.table6(), list[Part]()
    for name, claimed in (("MMC + KNN", [(NONE, NONE)]), ("SVM-RFE + SVM-G", [("ros", NONE), (NONE, "ros")])):
        ranks = table[table["configuration"] == name].set_index(STRATEGY)["average_rank"]
        if len(ranks) < len(STRATEGIES):
            parts.append((None, f"{name} did not run"))
            continue
        ends = (
            ("best", ranks.loc[claimed].idxmin(), ranks.idxmin()),
            ("worst", ("rus", NONE), ranks.idxmax()),
        )
        for end, expected, found in ends:
            holds = ranks[expected] == ranks[found]
            against = "" if holds else f", not {_strategy_name(expected)} ({ranks[expected]:.2f})"
            shown = _strategy_name(expected if holds else found)
            parts.append((holds, f"{end} for {name} is {shown} ({ranks[found]:.2f}){against}"))
    return parts


def finalist_parts(tests: Mapping[str, bayes.Comparison]) -> list[Part]:
    """W5, metric by metric."""
    parts = list[Part]()
    for metric, test in tests.items():
        holds: bool | None
        if metric in ("auc", "gmean"):
            holds = test.outcome not in (test.first, test.second)
        else:
            holds = None if test.outcome == bayes.INCONCLUSIVE else test.outcome == test.second
        figures = f"FS {test.p_first:.2f}, equivalent {test.p_equivalent:.2f}, FR {test.p_second:.2f}"
        parts.append((holds, f"{METRIC_LABELS[metric]}: {figures}"))
    return parts or [(None, "the two finalists did not both run on every fold")]


def _metrics_alike(results: WideResults) -> list[Part]:
    ranks = {metric: results.table4(metric).set_index(PAIR)["average_rank"] for metric in METRICS}
    mcc = ranks.pop("mcc")
    correlations = {metric: spearman(mcc, other) for metric, other in ranks.items()}
    if len(mcc) < 3 or np.isnan(list(correlations.values())).any():
        return [(None, "too few distinct pairs ran to correlate their ranks")]
    complete = len(mcc) == len(published("wide_table4"))
    return [
        *(
            (rho >= ALIKE if complete else None, f"{METRIC_LABELS[m]} {rho:.3f}")
            for m, rho in correlations.items()
        ),
        (True, f"Spearman correlations with MCC's ranks of {len(mcc)} pairs, where {ALIKE} counts as alike"),
    ]


def _speed(r_at_full_width: WideResults | None) -> list[Part]:
    timed = pd.Series(dtype=float) if r_at_full_width is None else r_at_full_width.seconds()
    seconds = timed.reindex(["fscore", "mmc", "svmrfe"])
    if r_at_full_width is None or seconds.isna().any():
        return [(None, "needs R's times for FSCORE, MMC and SVM-RFE at full width (--engine r)")]
    holds = seconds["fscore"] < SECONDS and seconds["mmc"] > seconds["svmrfe"]
    times = ", ".join(f"{label(id)} {value:.1f} s" for id, value in seconds.items())
    # MMC's time grows faster with width than SVM-RFE's, so a few narrow tasks cannot refute the average.
    decided = holds or len(r_at_full_width.tasks) == len(TASK_NAMES)
    return [
        (holds if decided else None, f"R's time per task, over {', '.join(r_at_full_width.tasks)}: {times}")
    ]


def judge(
    results: WideResults, in_r: WideResults | None, max_features: int | None = None, table: str | None = None
) -> list[Claim]:
    """The verdicts of one run. Where it is smaller than the paper's, or on a ``table``, each one says so."""
    limits = []
    if table:
        limits.append(f"on {table}, not on the paper's tasks")
    elif len(results.tasks) < len(TASK_NAMES):
        limits.append(f"on only {len(results.tasks)} of the {len(TASK_NAMES)} tasks")
    if max_features:
        limits.append(f"on only the first {max_features} columns")
    parts = {
        "W1": _place(results, "knn", "mmc", 1),
        "W2": _place(results, "svmg", NONE, 2),
        "W3": _best_reducers(results),
        "W4": _resampling(results),
        "W5": finalist_parts(results.finalists),
        "W6": _metrics_alike(results),
        "W7": _speed(None if max_features or table else in_r),
    }
    return [
        Claim(id, verdict(holds for holds, _ in found), "; ".join([*(text for _, text in found), *limits]))
        for id, found in parts.items()
    ]
