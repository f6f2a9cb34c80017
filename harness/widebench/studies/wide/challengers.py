"""Where a method from outside the paper stands among the paper's pairs, and against its winner."""

import pandas as pd

from widebench.evaluation import bayes
from widebench.evaluation.finalists import FR_FINALIST
from widebench.evaluation.protocol import Configuration
from widebench.evaluation.ranks import CONFIGURATION, average_ranks, critical_difference, task_means
from widebench.report.charts import critical_difference_diagram
from widebench.report.page import Block, Chart, Section, Table
from widebench.studies.wide.design import in_the_paper
from widebench.studies.wide.results import WideResults

BETTER, WORSE, FAILED, NOT_JUDGED = "better", "worse", "failed", "not judged"
_HEADERS = {
    "reducer": "reducer",
    "classifier": "classifier",
    "place": "place",
    "paper_pairs": "pairs of the paper",
    "average_rank": "average rank",
    "mcc": "mean MCC",
    "winner_mcc": f"mean MCC of {FR_FINALIST}",
    "p_better": "probability better",
    "p_equivalent": "probability equivalent",
    "p_worse": "probability worse",
    "outcome": "verdict",
    "resample_before": "resampler before",
    "resample_after": "resampler after",
}
COLUMNS = list(_HEADERS)
WHOLE_PAPER = (
    "The new methods are ranked against all of the paper's, which run too unless --out holds them. "
    "To run fewer, list some of the paper's beside the new ones, as in --reducers mmc,NEW --classifiers knn."
)
_MOST_SENTENCES = 6
_DRAWN_OF_THE_PAPER, _DRAWN_CHALLENGERS = 5, 6


def challengers(results: WideResults) -> pd.DataFrame:
    """A row per challenging configuration, the best first.

    Each is ranked with the paper's pairs alone, so its place does not depend on the other challengers.
    """
    scores, field, rows = results.scores, results.paper_pairs("mcc"), []
    folds = scores.pivot(index=["task", "repeat", "fold"], columns=CONFIGURATION, values="mcc")
    winner = folds.reindex(columns=[tuple(FR_FINALIST)]).iloc[:, 0]
    means = task_means(scores[~in_the_paper(scores)], "mcc")
    for names in means.index:
        own = means.loc[[names]]
        ranks = average_ranks(pd.concat([field, own]) if len(field) else own)
        row = Configuration(*names)._asdict() | {
            "place": 1 + int((ranks < ranks.iloc[-1]).sum()),
            "paper_pairs": len(field),
            "average_rank": ranks.iloc[-1],
            "mcc": folds[names].mean(skipna=False),
            "winner_mcc": winner.mean(skipna=False),
        }
        rows.append(row | _verdict(folds[names], winner))
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.sort_values(["average_rank", "mcc"], ascending=[True, False], ignore_index=True)


def _verdict(challenger: pd.Series, winner: pd.Series) -> dict[str, object]:
    if challenger.isna().any() or winner.isna().any():
        return {"outcome": FAILED if challenger.isna().any() else NOT_JUDGED}
    test = bayes.over_folds(challenger, winner, (BETTER, WORSE))
    return {
        "p_better": test.p_first,
        "p_equivalent": test.p_equivalent,
        "p_worse": test.p_second,
        "outcome": test.outcome,
    }


def _best_of_each(table: pd.DataFrame) -> pd.DataFrame:
    """The best row of each new reducer, and of each new classifier after one of the paper's reducers."""
    new_reducer = ~in_the_paper(table.assign(classifier=FR_FINALIST.classifier))
    return table[~table["reducer"].where(new_reducer, " " + table["classifier"]).duplicated()]


def challengers_answer(table: pd.DataFrame) -> list[str]:
    """A sentence on each challenger's best pair."""
    leaders = _best_of_each(table) if len(table) else table
    sentences = [_sentence(row) for _, row in leaders.head(_MOST_SENTENCES).iterrows()]
    if len(table) > len(sentences):
        sentences.append(
            f"Each new method is given with its best partner; challengers.csv has all {len(table)} pairs."
        )
    return sentences


def _sentence(row: pd.Series) -> str:
    name = Configuration(*row[CONFIGURATION])
    if row.outcome == FAILED:
        return f"{name} failed on some folds, so it is not judged; failures.csv gives the reasons."
    place = (
        f"takes place {row.place} among the paper's {row.paper_pairs} pair{'s' * (row.paper_pairs > 1)}"
        if row.paper_pairs
        else "ran beside none of the paper's pairs"
    )
    start = f"{name} {place}, with a mean MCC of {row.mcc:.3f}."
    if row.outcome == NOT_JUDGED:
        return (
            f"{start} It is not judged against the paper's winner, {FR_FINALIST}, which did not run on every "
            "fold. If you list some of the paper's methods, include these two."
        )
    verdict = "practically equivalent" if row.outcome == bayes.EQUIVALENT else row.outcome
    return (
        f"{start} Against the paper's winner, {FR_FINALIST} ({row.winner_mcc:.3f}): {verdict} "
        f"(probability better {row.p_better:.2f}, equivalent {row.p_equivalent:.2f}, "
        f"worse {row.p_worse:.2f})."
    )


def challengers_section(table: pd.DataFrame, results: WideResults) -> Section:
    blocks: list[Block] = []
    if len(table):
        caption = (
            "Each new pair's place by its average rank in Matthews correlation (MCC), when it alone joins "
            "the paper's pairs, and the Bayesian verdict against the paper's winner, the maximum margin "
            f"criterion with the nearest neighbour ({FR_FINALIST}). A difference under {bayes.ROPE} is none."
        )
        blocks.append(Table("challengers", table, caption, headers=_HEADERS))
    drawn = list(average_ranks(results.paper_pairs("mcc")).nsmallest(_DRAWN_OF_THE_PAPER).index)
    if len(table):
        drawn += (
            _best_of_each(table)[CONFIGURATION].head(_DRAWN_CHALLENGERS).itertuples(index=False, name=None)
        )
    if len(drawn) > 1:
        means = results.means["mcc"].loc[drawn]
        ranks = average_ranks(means).set_axis([str(Configuration(*names)) for names in drawn])
        caption = (
            "The leading pairs, ranked among themselves by MCC. A bar joins those that Nemenyi's test cannot "
            "tell apart at the 5% level. The pairs were chosen by these same scores, so read it as a summary."
        )
        figure = critical_difference_diagram(ranks, critical_difference(*means.shape))
        blocks.append(Chart("critical_difference", figure, caption))
    return Section("Challengers" if len(table) else "The leading pairs", blocks)
