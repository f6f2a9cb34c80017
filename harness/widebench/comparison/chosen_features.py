"""How often each selector chose each feature."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from widebench.evaluation.protocol import Configuration
from widebench.methods import NONE, label


def selector_name(resample_before: str, reducer: str) -> str:
    return " + ".join(label(stage) for stage in (resample_before, reducer) if stage != NONE)


def chosen_columns(cells: pd.DataFrame, task: str) -> list[int]:
    """The columns that any selector chose in any fold of a task."""
    selections = cells.loc[cells["task"] == task, "selected"].dropna()
    return sorted({column for selected in selections for column in selected})


def frequencies(
    cells: pd.DataFrame, names: Mapping[str, Mapping[int, str]], best: Configuration
) -> pd.DataFrame:
    """A row per task and chosen feature, with the share of folds in which each selector chose it.

    ``names`` gives the features' names by task and column. The best pipeline's selector, if it has one,
    comes first and orders the rows. The tasks take turns, so that the top of the table shows them all.
    """
    selections = cells.dropna(subset="selected").drop_duplicates(
        ["task", "repeat", "fold", "resample_before", "reducer"]
    )
    parts = []
    for task, name_of in names.items():
        shares = {}
        for head, folds in selections[selections["task"] == task].groupby(["resample_before", "reducer"]):
            counts = Counter(column for selected in folds["selected"] for column in selected)
            shares[selector_name(*head)] = pd.Series(counts) / len(folds)
        if not shares:
            continue
        part = pd.DataFrame(shares).fillna(0.0).sort_index()
        part = part.loc[part.mean(axis="columns").round(10).sort_values(ascending=False, kind="stable").index]
        if (winner := selector_name(*best[:2])) in part:
            part = part.sort_values(winner, ascending=False, kind="stable")
            part.insert(0, winner, part.pop(winner))
        part.insert(0, "feature", [name_of[column] for column in part.index])
        part.insert(0, "task", task)
        parts.append(part.reset_index(drop=True))
    if not parts:
        return pd.DataFrame(columns=["task", "feature"])
    return pd.concat(parts).sort_index(kind="stable", ignore_index=True)
