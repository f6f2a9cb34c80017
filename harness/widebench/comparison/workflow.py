"""Which pipeline suits a user's table, and how well it will really do."""

import os
import tempfile
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from widebench.comparison.chosen_features import chosen_columns, frequencies
from widebench.comparison.grid import default_folds, grid, resampling_units
from widebench.comparison.leaderboard import Ranking, rank
from widebench.comparison.pipeline import FittedPipeline, fit_pipeline
from widebench.comparison.pipeline_file import PIPELINE_FILE
from widebench.comparison.report import answer, compare_page
from widebench.comparison.saving import save_winner, unsavable_methods
from widebench.data.microarrays import microarray
from widebench.data.readers import Table, TableSource, read_table
from widebench.data.readers.names import counted, make_unique
from widebench.errors import InputError
from widebench.evaluation.catalogue import Catalogue, Methods
from widebench.evaluation.protocol import Protocol
from widebench.evaluation.tables import check_table
from widebench.methods import ENGINES
from widebench.names import choose
from widebench.report.page import Page, write_page
from widebench.runner.grid import cells, grid_units, r_versions_of
from widebench.runner.result_names import table_names
from widebench.runner.run import Execution, StoredRun, open_run, protect_inputs, read_run
from widebench.runner.store import to_json
from widebench.runner.unit import Json

EXAMPLES = ("colon", "srbct", "lung")
_LABEL = "Cross-validating"
_VARIANTS = {"native": "default", "r": "rdimtools"}
_IN_R = (
    "The R packages compute the built-in methods, with Rdimtools' faults and the study's widths. "
    "Beyond a few thousand features, most of their reducers take hours."
)

LabelSource: TypeAlias = TableSource | pd.Series


@dataclass(frozen=True)
class Plan:
    """What to compare, and how. None stands for the default."""

    positive: str | None = None
    reducers: Methods = None
    resamplers: Methods = None
    classifiers: Methods = None
    repeats: int = 2
    folds: int | None = None
    width: int | None = None
    seed: int = 0
    engine: str = "native"


@dataclass(frozen=True, repr=False)
class CompareResult:
    """What `compare` found. Printing it gives the answer in words.

    Attributes
    ----------
    leaderboard : DataFrame
        One row per pipeline, the best first; as ``leaderboard.csv``.
    summary : dict
        As ``summary.json``: ``best``, ``mcc``, ``mcc_corrected``, ``mcc_low``, ``mcc_high``, ...
    features : DataFrame
        The share of folds in which each selector chose each feature; as ``features.csv``.
    pipelines : list of FittedPipeline
        The best pipeline, fitted on all samples of each table.
    notes : list of str
        What was read, and what was left out, merged or renamed.
    """

    leaderboard: pd.DataFrame
    summary: Json
    features: pd.DataFrame
    pipelines: list[FittedPipeline]
    notes: list[str]

    def __repr__(self) -> str:
        return "\n".join([*self.notes, *answer(self.summary)])


def compare(
    data: TableSource | Sequence[TableSource],
    target: str | None = None,
    *,
    labels: LabelSource | Sequence[LabelSource] | None = None,
    groups: str | None = None,
    positive: str | None = None,
    reducers: Methods = None,
    resamplers: Methods = None,
    classifiers: Methods = None,
    repeats: int = Plan.repeats,
    folds: int | None = None,
    width: int | None = None,
    seed: int = Plan.seed,
    jobs: int = -1,
    out: str | os.PathLike[str] | None = None,
    engine: str = Plan.engine,
    scheduler: str | None = None,
) -> CompareResult:
    """Cross-validate a grid of pipelines, and estimate without bias how well the best will do.

    Parameters
    ----------
    data : DataFrame or path, or a list of them
        Several tables are ranked together.
    target : str, optional
        The column of classes, in `data` or else in `labels`.
    labels : DataFrame, Series or path, or one per table, optional
        Classes to join by sample id.
    groups : str, optional
        The column whose equal values stay in one fold.
    positive : str, optional
        The positive class. By default the smaller of two, or each of several in turn.
    reducers, resamplers, classifiers : str, estimator, list or dict, optional
        Ids, chains such as ``"svmrfe+mmc"``, estimators, ``"file.py:Name"`` or ``"file.R"``. A dict names
        them.
    repeats, folds : int
        Of the cross-validation. By default 5 folds, or fewer for a very small class.
    width : int, optional
        The most columns that a reducer gives.
    seed, jobs : int
        Results depend on the seed, never on the number of worker processes.
    out : path, optional
        A folder for the report and the saved pipeline. Without it, no file is left.
    engine : {"native", "r"}
        The ports, or the R packages themselves.
    scheduler : str, optional
        The address of a Dask scheduler to use in place of ``jobs``.

    References
    ----------
    I. Tsamardinos, E. Greasidou and G. Borboudakis, "Bootstrapping the out-of-sample predictions for
    efficient and accurate cross-validation", Machine Learning 107, 2018.

    Examples
    --------
    >>> frame = pd.DataFrame({"TP53": [0.1, 0.3, 0.2, 2.1, 2.4] * 4, "class": list("aaabb") * 4})
    >>> result = compare(frame, target="class", reducers="none", classifiers="knn", jobs=1)
    >>> result.summary["mcc_corrected"]
    1.0
    >>> result.pipelines[0].predict(pd.DataFrame({"TP53": [2.2]}))["prediction"].tolist()
    ['b']
    """
    tables = read_tables(_listed(data), target, _listed(labels), groups)
    if out is not None:
        protect_inputs([*_listed(data), *_listed(labels)], Path(out), table_names("compare"))
    plan = Plan(positive, reducers, resamplers, classifiers, repeats, folds, width, seed, engine)
    with tempfile.TemporaryDirectory() if out is None else nullcontext(out) as folder:
        pipelines, _ = run_compare(
            tables, plan, Path(folder), Execution(jobs, scheduler), warn=_warn, report=out is not None
        )
        stored = read_run(Path(folder))
    _, ranking, features = _analyse(stored)
    return CompareResult(ranking.leaderboard, ranking.summary, features, pipelines, stored.saved("notes"))


def read_tables(
    sources: Sequence[TableSource], target: str | None, labels: Sequence[LabelSource], groups: str | None
) -> list[Table]:
    """The tables under distinct names. ``labels`` has no source, one for all the tables, or one for each."""
    if not sources:
        raise InputError("Name a FILE to compare on, or try --example colon.")
    if len(labels) not in (0, 1, len(sources)):
        raise InputError(f"Give --labels once, or once for each of the {len(sources)} files.")
    tables = [
        read_table(source, target=target, labels=labels[i % len(labels)] if labels else None, groups=groups)
        for i, source in enumerate(sources)
    ]
    names = make_unique([table.name for table in tables])
    return [replace(table, name=name) for table, name in zip(tables, names, strict=True)]


def example_table(name: str) -> Table:
    """One of the microarray sets that ship in the package."""
    (name,) = choose([name], EXAMPLES, "example")
    X, labels, feature_names = microarray(name)
    frame = pd.DataFrame(X, columns=feature_names or [f"feature_{j + 1}" for j in range(X.shape[1])])
    return replace(read_table(frame.assign(**{"class": labels}), target="class"), name=name)


def run_compare(
    tables: Sequence[Table],
    plan: Plan,
    out: Path,
    execution: Execution,
    tell: Callable[[str], None] = lambda line: None,
    warn: Callable[[str], None] = lambda line: None,
    report: bool = True,
) -> tuple[list[FittedPipeline], Page]:
    """Cross-validate into the store in ``out``, fit and save the winner, and write the ``report``.

    ``tell`` hears every note as it arises, and ``warn`` those that a caller must not miss before the run.
    """
    notes = [line for table in tables for line in table.describe()]
    for line in notes:
        tell(line)
    (engine,), catalogue = choose([plan.engine], ENGINES, "engine"), Catalogue()
    configurations, remarks = grid(tables, plan.reducers, plan.resamplers, plan.classifiers, catalogue)
    protocol = Protocol(plan.seed, plan.repeats, width=plan.width, variant=_VARIANTS[engine])
    remarks += [_IN_R] if engine == "r" else []
    tasks, units, about = [], [], list[Json]()
    for number, table in enumerate(tables):
        check_table(table, plan.positive)
        for positive, task in zip(
            table.positives(plan.positive), table.binary_tasks(plan.positive), strict=True
        ):
            folds = default_folds(task) if plan.folds is None else plan.folds
            tasks.append(task)
            units += grid_units(
                [task],
                configurations,
                replace(protocol, folds=folds),
                engine,
                catalogue=catalogue,
                with_scores=True,
            )
            about.append(
                {"name": task.name, "positive": positive, "table": number, "units": resampling_units(task)}
            )
            remarks.append(
                f"Task {task.name!r}: {positive!r} is positive; {counted(len(configurations), 'pipeline')}, "
                f"{plan.repeats} × {folds}-fold cross-validation."
            )
    steps = {each: catalogue.pipeline(each, engine) for each in configurations}
    unsavable = unsavable_methods(tasks[0], steps.values(), protocol)
    for line in remarks + unsavable:
        tell(line)
    for line in unsavable:
        warn(line)

    settings = {
        "tables": [table.name for table in tables],
        "positive": [task["positive"] for task in about],
        "grouped": any(table.groups is not None for table in tables),
        "reducers": sorted({each.reducer for each in configurations}),
        "resamplers": sorted({each.resample_after for each in configurations}),
        "classifiers": sorted({each.classifier for each in configurations}),
        **{name: getattr(plan, name) for name in ("repeats", "folds", "width", "seed")},
        "engine": engine,
    }
    with open_run(out, "compare", settings, execution, publish if report else None) as run:
        run.versions.update(r_versions_of(units))
        done = cells(run.compute(_LABEL, units, tasks))
        for task, described in zip(tasks, about, strict=True):
            names = tables[described["table"]].feature_names
            described["chosen"] = [(column, names[column]) for column in chosen_columns(done, task.name)]
        run.save("tasks", about)
        best = rank(done, about, plan.seed).best
        pipelines = [fit_pipeline(table, best, steps[best], protocol, plan.positive) for table in tables]
        unsaved = save_winner(pipelines, run.folder / PIPELINE_FILE)
        for line in unsaved:
            tell(line)
        run.save("notes", notes + remarks + unsavable + unsaved)
    return pipelines, run.published


def publish(stored: StoredRun, out: Path) -> Page:
    """Write the summary, the tables and the report."""
    done, ranking, features = _analyse(stored)
    (out / "summary.json").write_text(to_json(ranking.summary, indent=2) + "\n", encoding="utf-8")
    page = compare_page(stored.settings["tables"], stored.saved("notes"), done, ranking, features)
    write_page(page, out, stored.info)
    return page


def _analyse(stored: StoredRun) -> tuple[pd.DataFrame, Ranking, pd.DataFrame]:
    done, tasks = cells(stored.records(_LABEL)), stored.saved("tasks")
    ranking = rank(done, tasks, stored.settings["seed"])
    names = {task["name"]: dict(task["chosen"]) for task in tasks}
    return done, ranking, frequencies(done, names, ranking.best)


def _warn(line: str) -> None:
    warnings.warn(line, stacklevel=4)


def _listed(given: LabelSource | Sequence[LabelSource] | None) -> list:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
