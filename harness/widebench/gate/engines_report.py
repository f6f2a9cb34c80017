"""The section that sets the two engines' conclusions side by side."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from widebench.evaluation.bayes import few_tasks_notes
from widebench.evaluation.protocol import Configuration
from widebench.evaluation.ranks import CONFIGURATION, spearman
from widebench.gate.engines import finalists_side_by_side, paired_cells, ranks_side_by_side
from widebench.report.charts import rank_scatter
from widebench.report.page import Block, Chart, Section, Table, Text


def engines_answer(scores: pd.DataFrame) -> str:
    """How far the engines agree, from the scored cells of both."""
    cells, ranks = paired_cells(scores), ranks_side_by_side(scores)
    alike = (cells["differing"] == 0).sum()
    answer = f"The engines predict alike in {alike} of the {len(cells)} cells that both finished"
    correlation = spearman(ranks["native_rank"], ranks["r_rank"])
    if np.isnan(correlation):
        return f"{answer}."
    return f"{answer}, and their ranks of {len(ranks)} pairs correlate at Spearman {correlation:.3f}."


def engines_section(scores: pd.DataFrame, partings: Mapping[Configuration, str]) -> Section:
    """``partings`` names the first stage that differs, for each configuration that does."""
    ranks = ranks_side_by_side(scores)
    blocks: list[Block] = [
        Text(engines_answer(scores)),
        Table(
            "engine_ranks",
            ranks,
            "Average MCC rank in each engine, among the pairs that both finished. 1 is best.",
            keys=["classifier", "reducer"],
        ),
    ]
    if len(ranks) > 1:
        figure = rank_scatter(ranks, "r_rank", "native_rank", "rank in R", "rank in the native engine")
        blocks.append(Chart("engine_ranks", figure, "Points on the line rank alike in both engines."))
    finalists = finalists_side_by_side(scores)
    if not finalists.empty:
        caption = "The study's test in each engine, to show whether they agree. Cut data decide nothing."
        blocks.append(Table("engine_bayes", finalists, caption))
        blocks += map(Text, few_tasks_notes(scores["task"].nunique()))
    return Section("Do the conclusions agree?", [*blocks, _differences(scores, partings)])


def _differences(scores: pd.DataFrame, partings: Mapping[Configuration, str]) -> Table:
    counts = paired_cells(scores).groupby(CONFIGURATION, as_index=False)[["predictions", "differing"]].sum()
    counts["first_stage"] = [partings.get(row) for row in counts[CONFIGURATION].itertuples(index=False)]
    caption = (
        "Where do they part? Predictions that differ between the engines, and the first stage that "
        "differs when both get the same input, traced on the first such fold."
    )
    ordered = counts.sort_values("differing", ascending=False, kind="stable")
    return Table("engine_differences", ordered, caption, CONFIGURATION)
