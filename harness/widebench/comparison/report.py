"""The report of a comparison on users' tables."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from widebench.comparison.chosen_features import selector_name
from widebench.comparison.leaderboard import Ranking
from widebench.data.readers.names import counted
from widebench.data.readers.table import WARNING
from widebench.evaluation.bayes import ROPE
from widebench.evaluation.protocol import Configuration
from widebench.evaluation.ranks import CONFIGURATION
from widebench.methods import NONE, label
from widebench.report.charts import GREY, PALETTE, heat_map, new_figure, plain
from widebench.report.page import Block, Chart, Page, Section, Table, Text
from widebench.runner.unit import Json

_FEW_SAMPLES = 10
_SHORTLIST = 8


def answer(summary: Json, notes: Sequence[str] = ()) -> list[str]:
    """The finding in plain words, with any of the reader's ``notes`` that put it in doubt."""
    best, tasks = Configuration(**summary["best"]), summary["tasks"]
    mean = f" averaged over {len(tasks)} tasks" if len(tasks) > 1 else ""
    expected = (
        f"{summary['mcc_corrected']:.2f}{mean} "
        f"(95% interval {summary['mcc_low']:.2f} to {summary['mcc_high']:.2f})"
    )
    tried = summary["n_configurations"]
    among = f", the best of {tried} pipelines," if tried > 1 else ""
    scored = f"{best}{among} scored {summary['mcc']:.2f} in cross-validation"
    if not summary["beats_chance"]:
        lines = [
            f"Nothing beats chance: the corrected MCC is {expected}, and guessing scores 0.",
            f"{scored}, which luck could explain. Either there is no signal, or there are too few samples "
            "to show it.",
        ]
    else:
        allowance = "; the expected figure allows for the winner's luck" if tried > 1 else ""
        lines = [
            f"Use {best}. On new samples like these, expect an MCC of {expected}.",
            f"{scored}{allowance}. An MCC of 1 is perfect, and 0 is chance.",
            *_rivals(summary),
        ]
        if summary["mcc_low"] <= 0:
            lines.insert(2, "The interval reaches 0, but an exact test shows that this is not guessing.")
        if len(tasks) > 1:
            each = [f"{task['mcc_corrected']:.2f} on {task['task']}" for task in tasks]
            lines.append(f"Expect {_listed(each, 12)}.")
        if at_chance := [task["task"] for task in tasks if not task["beats_chance"]]:
            lines.append(f"It does not beat chance on: {_listed(at_chance)}.")
    lines[1:1] = dict.fromkeys(note for note in notes if note.startswith(WARNING))
    lines += _scarcity(tasks)
    if summary["failed"]:
        lines.append(f"{counted(len(summary['failed']), 'pipeline')} failed; the report gives the reasons.")
    return lines


def _scarcity(tasks: Sequence[Json]) -> list[str]:
    samples = min(min(task["n_positive"], task["n_samples"] - task["n_positive"]) for task in tasks)
    groups = min(task.get("n_groups", _FEW_SAMPLES) for task in tasks)
    if groups < _FEW_SAMPLES:
        return [f"There are only {groups} groups, too few to trust the interval or the verdict on chance."]
    if samples < _FEW_SAMPLES:
        return [f"A class has only {samples} samples, so every figure here, the interval too, is rough."]
    return []


def _rivals(summary: Json) -> list[str]:
    if summary["n_configurations"] == 1:
        return []
    same, undecided = summary["equivalent"], summary["inconclusive"]
    sentence = (
        f"Practically equivalent to it (MCC within {ROPE}): {_listed(same)}."
        if same
        else f"No other pipeline is shown to be practically equivalent to it (MCC within {ROPE})."
    )
    if undecided:
        sentence += f" Too close to call on these samples: {_listed(undecided)}."
    return [sentence]


def _listed(names: Sequence[str], most: int = 4) -> str:
    return "; ".join(names[:most]) + (f"; and {len(names) - most} more" if len(names) > most else "")


def compare_page(
    tables: Sequence[str], notes: Sequence[str], cells: pd.DataFrame, ranking: Ranking, features: pd.DataFrame
) -> Page:
    leaderboard = Table(
        "leaderboard",
        ranking.leaderboard,
        "Every pipeline, with all five metrics. No score here is corrected.",
    )
    standing = Text(
        f"Against the best, a pipeline is equivalent if its MCC is within {ROPE} in 95% of resamples of the "
        "samples, worse if it is lower by more than that in 95% of them, and otherwise inconclusive."
    )
    expectation: list[Block] = [
        Chart(
            "corrected", _intervals(ranking.tasks), "The best pipeline's MCC, before and after correction."
        ),
        Table("tasks", ranking.tasks, "The best pipeline on each task."),
    ]
    grid = Chart("heat_map", _heat_map(ranking.leaderboard), "Each pair's MCC, with its best resampling.")
    return Page(
        f"Which pipeline suits {_listed(tables)}?",
        answer(ranking.summary, notes),
        [
            Section("Leaderboard", [_shortlist(ranking.leaderboard), standing, grid]),
            Section("What to expect", expectation),
            Section("Chosen features", _features(features, ranking.best)),
            Section("All pipelines", [leaderboard]),
            Section("What was read", [Text(note) for note in notes]),
            Section("Timings", _timings(cells)),
            Section("Failures", _failures(cells)),
        ],
    )


def _shortlist(leaderboard: pd.DataFrame) -> Table:
    top = leaderboard.head(_SHORTLIST)
    shown = top.filter(["mcc", "auc", "average_rank", "against_best"])
    shown.insert(0, "pipeline", [str(Configuration(*row)) for row in top[CONFIGURATION].to_numpy()])
    order = " by average rank" if "average_rank" in shown else ""
    return Table("shortlist", shown, f"The leading pipelines{order}, before correction.", headline=_SHORTLIST)


def _heat_map(leaderboard: pd.DataFrame) -> Figure:
    best = leaderboard.groupby(["reducer", "classifier"])["mcc"].max().unstack("classifier")
    ordered = best.loc[best.max(axis="columns").sort_values(ascending=False, kind="stable").index]
    return heat_map(ordered.rename(index=label, columns=label), "MCC")


def _intervals(tasks: pd.DataFrame) -> Figure:
    figure, axes = new_figure(6, 1.4 + 0.35 * len(tasks))
    rows, centre = range(len(tasks)), tasks["mcc_corrected"]
    spread = [centre - tasks["mcc_low"], tasks["mcc_high"] - centre]
    axes.axvline(0, color=GREY, linestyle=":", label="chance")
    axes.errorbar(centre, rows, xerr=spread, fmt="o", capsize=4, label="corrected, with 95% interval")
    axes.plot(tasks["mcc"], rows, "D", color=PALETTE[1], fillstyle="none", zorder=3, label="cross-validated")
    names = tasks["task" if len(tasks) > 1 else "positive"]
    axes.set_yticks(rows, [plain(name if len(name) < 30 else f"…{name[-28:]}") for name in names])
    axes.set(xlabel="MCC", xlim=(min(0, tasks["mcc_low"].min()) - 0.05, 1.05), ylim=(len(tasks) - 0.5, -0.5))
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=9)
    return figure


def _features(features: pd.DataFrame, best: Configuration) -> list[Block]:
    if features.empty:
        return []
    caption = "The share of folds in which each selector chose each feature. Ties are in the file's order."
    if features["task"].nunique() == 1:  # its name would fill a phone's screen
        features = features[[*features.columns.drop("task"), "task"]]
    in_use = selector_name(*best[:2]) in features
    advice = Text(
        (
            "The best pipeline's selector comes first. "
            if in_use
            else "The best pipeline selects no features. "
        )
        + "A feature that is chosen in few folds was chosen by the luck of the split."
    )
    return [advice, Table("features", features, caption, headline=5)]


def _timings(cells: pd.DataFrame) -> list[Block]:
    fits = cells[cells["reducer"] != NONE].dropna(subset="seconds")
    if fits.empty:
        return []
    seconds = fits.groupby("reducer", as_index=False)["seconds"].mean()
    return [Table("timings", seconds, "Each reducer's mean CPU time per fold.")]


def _failures(cells: pd.DataFrame) -> list[Block]:
    failed = cells[cells["status"] != "ok"]
    if failed.empty:
        return []
    counts = failed.groupby(["task", *CONFIGURATION, "error"]).size().rename("folds").reset_index()
    return [Table("failures", counts, "A pipeline that fails on any fold has no score, and cannot win.")]
