"""The wide-data study: 17 reducers against SVM-RFE."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd

from widebench import r
from widebench.data.microarrays import TASK_NAMES, available_tasks, missing_sentences
from widebench.evaluation.metrics import METRICS, score_cells
from widebench.evaluation.protocol import Configuration, Protocol
from widebench.methods import ENGINES, ids, resolve
from widebench.names import choose
from widebench.parity.engines import first_differing_cells
from widebench.parity.engines_report import engines_answer, engines_section
from widebench.parity.stages import TraceUnit
from widebench.report.failures import failure_sentences, failures_section
from widebench.report.page import Page, write_csv, write_page
from widebench.runner.grid import CELL_KEYS, R_TIME_LIMIT, cells, grid_units
from widebench.runner.run import Execution, StoredRun, open_run, read_run
from widebench.studies.wide import design as wide
from widebench.studies.wide import report as sections
from widebench.studies.wide.claims import judge
from widebench.studies.wide.results import WideResults


@dataclass(frozen=True)
class Settings:
    """The options of ``widebench replicate``. A list may be one string with commas; None is the paper's."""

    tasks: str | Sequence[str] | None = None
    reducers: str | Sequence[str] | None = None
    classifiers: str | Sequence[str] | None = None
    engine: str = "native"
    variant: str = "rdimtools"
    seed: int = 0
    repeats: int = 5
    width: int | None = None
    max_features: int | None = None
    full_grid: bool = False
    time_limit: float = R_TIME_LIMIT


def run_replicate(settings: Settings, out: Path, execution: Execution) -> Page:
    """Run the study, or resume it, and write its results into ``out``."""
    (engine,) = choose([settings.engine], [*ENGINES, "both"], "engine")
    (variant,) = choose([settings.variant], ["rdimtools", "textbook"], "variant")
    reducers = resolve(wide.REDUCERS if settings.reducers is None else settings.reducers, "reducer")
    classifiers = resolve(
        ids("classifier") if settings.classifiers is None else settings.classifiers, "classifier"
    )
    protocol = Protocol(settings.seed, settings.repeats, width=settings.width, variant=variant)
    tasks, missing = available_tasks(settings.tasks, None)
    if settings.max_features and all(task.X.shape[1] <= settings.max_features for task in tasks):
        settings = replace(settings, max_features=None)  # it cuts nothing, so the run is at full width
    tasks = [task.first_columns(settings.max_features) for task in tasks]
    names = [task.name for task in tasks]
    settings = replace(
        settings, tasks=names, reducers=reducers, classifiers=classifiers, engine=engine, variant=variant
    )

    configurations = wide.configurations(reducers, classifiers, settings.full_grid)
    with open_run(out, "replicate", asdict(settings), execution) as run:
        units = {
            name: grid_units(tasks, configurations, protocol, name, settings.time_limit)
            for name in (ENGINES if engine == "both" else [engine])
        }
        if "r" in units:
            run.versions.update(r.r_versions())
        run.save("missing", missing)
        records = [record for name in units for record in run.compute(name, units[name], tasks)]
        if engine == "both":
            differing = first_differing_cells(cells(records))
            partings = [
                TraceUnit(row.task, protocol, Configuration(*row[:4]), row.repeat, row.fold, r.r_versions())
                for row in differing.itertuples(index=False)
            ]
            run.compute("where they part", partings, tasks)
    return publish(read_run(out), out)


def _scope(stored: StoredRun, scores: pd.DataFrame) -> str:
    settings = stored.settings
    columns = f"the first {settings['max_features']} columns" if settings["max_features"] else "every column"
    engines = {
        "native": "the native engine",
        "r": "the R engine",
        "both": "both engines (the tables are native)",
    }
    scope = (
        f"This run: {len(settings['tasks'])} of the {len(TASK_NAMES)} tasks, {columns}, "
        f"{settings['repeats']} × 2 folds, the {settings['variant']} variant, {engines[settings['engine']]}."
    )
    implementations = sorted(scores["implementation"].dropna().unique())
    return f"{scope} R's SVM-RFE: {', '.join(implementations)}." if implementations else scope


def publish(stored: StoredRun, out: Path) -> Page:
    """Write the scores, tables, figures and report of a stored run."""
    scores = score_cells(cells([record for engine in ENGINES for record in stored.records(engine)]))
    write_csv(scores[[*CELL_KEYS, "status", *METRICS]], out / "scores.csv")
    by_engine = {engine: WideResults(part) for engine, part in scores.groupby("engine")}
    results = next(iter(by_engine.values()))
    claims = judge(results, by_engine.get("r"), stored.settings["max_features"])
    both = len(by_engine) > 1
    traced = stored.records("where they part")
    partings = {Configuration(*spec["configuration"]): result["stage"] for spec, result in traced}
    page = Page(
        "Feature reduction against feature selection",
        [
            *sections.finalist_answer(results),
            *sections.agreement_answer(results),
            *([engines_answer(scores)] if both else []),
            _scope(stored, scores),
            *missing_sentences(stored.saved("missing")),
            *failure_sentences(scores),
        ],
        [
            sections.claims_section(claims, headline=not stored.settings["max_features"]),
            sections.ranks_section(results),
            sections.finalists_section(results),
            *([engines_section(scores, partings)] if both else []),
            sections.times_section(by_engine),
            sections.other_metrics_section(results),
            failures_section(scores),
            sections.method_notes(scores),
        ],
    )
    write_page(page, out, stored.info)
    return page
