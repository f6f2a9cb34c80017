"""The wide-data study: 17 reducers against SVM-RFE."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd

from widebench import r
from widebench.data.microarrays import TASK_NAMES, available_tasks, missing_sentences
from widebench.data.readers import Table, TableSource, read_table
from widebench.data.readers.table import WARNING
from widebench.data.task import Task
from widebench.errors import CheckFailed, InputError
from widebench.evaluation.bayes import few_tasks_notes
from widebench.evaluation.catalogue import Catalogue, Methods
from widebench.evaluation.finalists import FR_FINALIST, FS_FINALIST
from widebench.evaluation.metrics import METRICS, score_cells
from widebench.evaluation.protocol import Configuration, Protocol, splits
from widebench.evaluation.steps import built_in
from widebench.evaluation.tables import check_table
from widebench.gate.engines import first_differing_cells
from widebench.gate.engines_report import engines_answer, engines_section
from widebench.gate.stages import TraceUnit
from widebench.methods import ENGINES
from widebench.names import choose
from widebench.report.failures import failure_sentences, failures_section
from widebench.report.page import Page, Section, Text, write_csv, write_page
from widebench.runner.grid import (
    CELL_KEYS,
    R_TIME_LIMIT,
    GridUnit,
    cells,
    grid_units,
    has_enough_rows,
    r_versions_of,
)
from widebench.runner.result_names import table_names
from widebench.runner.run import Execution, StoredRun, open_run, protect_inputs
from widebench.studies.claims import claims_answer
from widebench.studies.wide import design as wide
from widebench.studies.wide import report as sections
from widebench.studies.wide.challengers import (
    WHOLE_PAPER,
    challengers,
    challengers_answer,
    challengers_section,
)
from widebench.studies.wide.claims import judge, literal_times
from widebench.studies.wide.in_r import report as r_sections
from widebench.studies.wide.in_r import routes, timing
from widebench.studies.wide.in_r.results import RoutedResults, RoutedRun, audits
from widebench.studies.wide.results import WideResults

_AS_PUBLISHED = "the finalists, with MMC as published"


@dataclass(frozen=True)
class ReplicateSettings:
    """The options of ``widebench replicate``. A list may be one string with commas; None is the paper's."""

    tasks: str | Sequence[str] | None = None
    reducers: Methods = None
    classifiers: Methods = None
    engine: str = "native"
    variant: str = "rdimtools"
    seed: int = 0
    repeats: int = 5
    width: int | None = None
    max_features: int | None = None
    full_grid: bool = False
    time_limit: float = R_TIME_LIMIT
    positive: str | None = None
    table4_repeats: int | None = None
    time_r: bool = False
    time_mmc_up_to: int | None = None


def own_table(
    source: TableSource | None, target: str | None, labels: TableSource | pd.Series | None, groups: str | None
) -> Table | None:
    """The table that takes the place of the study's tasks, if one is named."""
    if source is not None:
        return read_table(source, target=target, labels=labels, groups=groups)
    if any(each is not None for each in (target, labels, groups)):
        raise InputError("--target, --labels and --groups describe a FILE, and none is given.")
    return None


def run_replicate(
    settings: ReplicateSettings,
    out: Path,
    execution: Execution,
    table: Table | None = None,
    inputs: Sequence[object] = (),
    tell: Callable[[str], None] = lambda line: None,
) -> Page:
    """Run the study, or resume it, and write its results into ``out``. ``tell`` hears what is read."""
    (engine,) = choose([settings.engine], [*ENGINES, "both", routes.FAST], "engine")
    if settings.table4_repeats is not None and (engine != routes.FAST or settings.table4_repeats < 0):
        raise InputError("--table4-repeats is a count of 0 or more, and needs --engine r-fast.")
    if settings.time_mmc_up_to is not None and not settings.time_r:
        raise InputError("--time-mmc-up-to needs --time-r.")
    (variant,) = choose([settings.variant], ["rdimtools", "textbook"], "variant")
    protocol = Protocol(settings.seed, settings.repeats, width=settings.width, variant=variant)
    catalogue, reducers, classifiers = Catalogue(), None, None
    if settings.reducers is not None:
        reducers = catalogue.add(settings.reducers, "reducer", reserved=wide.REDUCERS)
    if settings.classifiers is not None:
        classifiers = catalogue.add(settings.classifiers, "classifier", reserved=wide.CLASSIFIERS)
    configurations = wide.configurations(reducers, classifiers, settings.full_grid)

    tasks, missing = _tasks(settings, table)
    if settings.max_features and all(task.X.shape[1] <= settings.max_features for task in tasks):
        settings = replace(settings, max_features=None)  # it cuts nothing, so the run is at full width
    tasks = [task.first_columns(settings.max_features) for task in tasks]
    notes = [] if table is None else table.describe()
    if table is not None and not _smote_can_run(tasks, protocol):
        configurations = [each for each in configurations if "smote" not in each]
        notes.append(f"{WARNING}a class is too small for SMOTE, so the strategies with it are left out.")
    for line in notes:
        tell(line)
    if wide.is_challenge(reducers, classifiers):
        tell(WHOLE_PAPER)
    settings = replace(
        settings,
        tasks=[task.name for task in tasks],
        reducers=list(dict.fromkeys(each.reducer for each in configurations)),
        classifiers=list(dict.fromkeys(each.classifier for each in configurations)),
        engine=engine,
        variant=variant,
    )
    saved: dict[str, object] = {"missing": missing, "notes": notes}
    if engine == routes.FAST:
        units, saved["methods"], saved["sampled"] = routes.plan(
            tasks, configurations, protocol, settings.table4_repeats, settings.time_limit, catalogue
        )
    else:
        units = {
            name: grid_units(tasks, configurations, protocol, name, settings.time_limit, catalogue)
            for name in (ENGINES if engine == "both" else [engine])
        }
    as_published = _as_published(tasks, configurations, protocol)
    timed = (
        timing.timing_units(tasks, settings.seed, settings.time_limit, settings.time_mmc_up_to)
        if settings.time_r
        else []
    )
    protect_inputs(inputs, out, table_names("replicate"))
    with open_run(
        out, "replicate", asdict(settings) | {"table": table and table.name}, execution, publish
    ) as run:
        run.versions.update(r_versions_of(unit for name in units for unit in units[name]))
        run.saved.update(saved)
        records = {name: run.compute(name, units[name], tasks) for name in units}
        if as_published:
            run.compute(_AS_PUBLISHED, as_published, tasks)
        if timed:
            run.versions.update(r.r_versions())
            run.save("widths", [task.X.shape[1] for task in tasks])
            run.compute(timing.TIMINGS, timed, tasks)
        if engine == "both":
            differing = first_differing_cells(cells([*records["native"], *records["r"]]))
            partings = [
                TraceUnit(row.task, protocol, Configuration(*row[:4]), row.repeat, row.fold, r.r_versions())
                for row in differing[wide.in_the_paper(differing)].itertuples(index=False)
            ]
            run.compute("where they part", partings, tasks)
    if (audit := audits(records.get(routes.FAST, []))).differing:
        raise CheckFailed(f"The port of SVM-RFE failed its audit. {audit} Report: {out / 'report.html'}")
    return run.published


def _as_published(
    tasks: Sequence[Task], configurations: Sequence[Configuration], protocol: Protocol
) -> list[GridUnit]:
    """The ports of both finalists, if MMC's other variant is not what this run is about already."""
    if protocol.variant == "textbook" or not {FS_FINALIST, FR_FINALIST} <= set(configurations):
        return []
    textbook = replace(protocol, variant="textbook")
    return [*grid_units(tasks, [FS_FINALIST], protocol), *grid_units(tasks, [FR_FINALIST], textbook)]


def _tasks(settings: ReplicateSettings, table: Table | None) -> tuple[list[Task], dict[str, str]]:
    if table is None:
        if settings.positive is not None:
            raise InputError("--positive describes a FILE, and none is given.")
        return available_tasks(settings.tasks, None)
    if settings.tasks is not None:
        raise InputError("Give either a FILE or --tasks, not both.")
    check_table(table, settings.positive)
    return table.binary_tasks(settings.positive), {}


def _smote_can_run(tasks: Sequence[Task], protocol: Protocol) -> bool:
    smote = built_in("smote")
    return all(has_enough_rows(task, made, smote) for task in tasks for made in splits(task, protocol))


def _scope(stored: StoredRun, scores: pd.DataFrame) -> str:
    settings = stored.settings
    columns = f"the first {settings['max_features']} columns" if settings["max_features"] else "every column"
    engines = {
        "native": "the native engine",
        "r": "the R engine",
        "both": "both engines (the tables are native)",
        routes.FAST: "R by the routes of routes.csv",
    }
    data = settings.get("table") or f"{len(settings['tasks'])} of the {len(TASK_NAMES)} tasks"
    scope = (
        f"This run: {data}, {columns}, "
        f"{settings['repeats']} × 2 folds, the {settings['variant']} variant, {engines[settings['engine']]}."
    )
    if (fewer := settings.get("table4_repeats")) is not None and fewer < settings["repeats"]:
        scope += f" The ranks are of the first {fewer} × 2 folds." if fewer else " Only the finalists ran."
    implementations = sorted(scores["implementation"].dropna().unique())
    return f"{scope} R's SVM-RFE: {', '.join(implementations)}." if implementations else scope


def scored(stored: StoredRun) -> pd.DataFrame:
    if stored.settings["engine"] == routes.FAST:
        return RoutedRun(stored).scores
    return score_cells(cells([record for engine in ENGINES for record in stored.records(engine)]))


def scores_table(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.filter([*CELL_KEYS, "status", *METRICS, "route", "determined"])


def _r_times(stored: StoredRun, in_r: WideResults | None) -> tuple[pd.DataFrame | None, list[Section]]:
    """R's times for W7: those of the R engine if it ran all three methods, or else the ladder's."""
    estimates, shown = None, []
    if records := stored.records(timing.TIMINGS):
        timed = timing.timings(records)
        estimates = timing.estimates(timed, stored.saved("widths"), 2 * stored.settings["repeats"])
        shown = [r_sections.timings_section(timed, estimates)]
    if in_r is not None and (literal := literal_times(in_r)).notna().all(axis=None):
        return literal, shown
    return estimates, shown


def publish(stored: StoredRun, out: Path) -> Page:
    """Write the scores, tables, figures and report of a stored run."""
    settings, table, notes = stored.settings, stored.settings.get("table"), stored.saved("notes") or []
    routed = RoutedRun(stored) if settings["engine"] == routes.FAST else None
    scores = routed.scores if routed else scored(stored)
    write_csv(scores_table(scores), out / "scores.csv")
    by_engine = {engine: WideResults(part, bool(table)) for engine, part in scores.groupby("engine")}
    results = RoutedResults(routed) if routed else next(iter(by_engine.values()))
    r_times, timings_sections = _r_times(stored, by_engine.get("r"))
    claims = judge(results, r_times, settings["max_features"], table)
    as_published = stored.records(_AS_PUBLISHED)
    finalists_alone = settings.get("table4_repeats") == 0
    standings = challengers(results)
    both = len(by_engine) > 1
    traced = stored.records("where they part")
    partings = {Configuration(*spec["configuration"]): result["stage"] for spec, result in traced}
    page = Page(
        "Feature reduction against feature selection",
        [
            *challengers_answer(standings),
            *([] if finalists_alone else [claims_answer(claims, sections.PAPER)]),
            *sections.finalist_answer(results),
            *(few_tasks_notes(len(results.tasks)) if results.finalists or len(standings) else []),
            *(sections.caveat_answer(score_cells(cells(as_published))) if as_published else []),
            *(note for note in notes if note.startswith(WARNING)),
            *sections.agreement_answer(results),
            *([engines_answer(scores)] if both else []),
            *([*r_sections.engines_answer(routed), *r_sections.routes_answer(routed)] if routed else []),
            _scope(stored, scores),
            *missing_sentences(stored.saved("missing")),
            *failure_sentences(scores),
        ],
        [
            *([challengers_section(standings, results)] if len(standings) else []),
            sections.claims_section(claims, not (settings["max_features"] or table or finalists_alone)),
            *([r_sections.routes_section(routed), r_sections.engines_section(routed)] if routed else []),
            sections.ranks_section(results),
            *([] if len(standings) else [challengers_section(standings, results)]),
            sections.finalists_section(results, headline=not routed),
            *([engines_section(scores, partings)] if both else []),
            *([] if routed else [sections.times_section(by_engine)]),  # a shortcut's time is not R's
            *timings_sections,
            sections.other_metrics_section(results),
            failures_section(scores),
            sections.method_notes(scores),
            Section("What was read", [Text(note) for note in notes]),
        ],
    )
    write_page(page, out, stored.info)
    return page
