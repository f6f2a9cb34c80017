"""Do the two engines lead to the same conclusions? Each function takes the scored cells of both."""

import numpy as np
import pandas as pd

from widebench.evaluation.finalists import bayes_table, finalist_tests
from widebench.evaluation.ranks import CONFIGURATION, average_ranks, task_means
from widebench.methods import ENGINES, NONE

_CELL = [*CONFIGURATION, "task", "repeat", "fold"]


def ranks_side_by_side(scores: pd.DataFrame) -> pd.DataFrame:
    """Average MCC ranks of the pairs without resampling, among those that both engines finished."""
    plain = scores[(scores["resample_before"] == NONE) & (scores["resample_after"] == NONE)]
    means = {
        engine: task_means(plain[plain["engine"] == engine], "mcc", ["classifier", "reducer"]).dropna()
        for engine in ENGINES
    }
    common = means["native"].index.intersection(means["r"].index)
    table = pd.DataFrame({f"{engine}_rank": average_ranks(means[engine].loc[common]) for engine in ENGINES})
    return table.sort_values("r_rank", kind="stable").reset_index()


def finalists_side_by_side(scores: pd.DataFrame) -> pd.DataFrame:
    """FS against FR, by metric and engine."""
    tables = [
        bayes_table(finalist_tests(part)).assign(engine=engine) for engine, part in scores.groupby("engine")
    ]
    columns = ["metric", "engine", "p_fs_better", "p_equivalent", "p_fr_better", "outcome"]
    return pd.concat(tables)[columns].sort_values(["metric", "engine"], ignore_index=True)


def paired_cells(scores: pd.DataFrame) -> pd.DataFrame:
    """The cells that both engines finished, with the count of predictions and of those that differ."""
    native, r = (scores[(scores["engine"] == engine) & (scores["status"] == "ok")] for engine in ENGINES)
    both = native.merge(r, on=_CELL, suffixes=("_native", "_r"))
    pairs = list(zip(both["predictions_native"], both["predictions_r"], strict=True))
    return (
        both[_CELL]
        .assign(
            predictions=np.array([len(ours) for ours, _ in pairs], int),
            differing=np.array([np.not_equal(ours, theirs).sum() for ours, theirs in pairs], int),
        )
        .sort_values(_CELL, ignore_index=True)
    )


def first_differing_cells(scores: pd.DataFrame) -> pd.DataFrame:
    """For each configuration whose predictions differ between the engines, the first such cell."""
    return paired_cells(scores).query("differing > 0").drop_duplicates(CONFIGURATION)
