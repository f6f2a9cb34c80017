"""``--with-r``: the two finalists in R on every fold, and the gate for the methods that ran."""

from collections.abc import Sequence

from widebench import r
from widebench.data.task import Task
from widebench.evaluation.catalogue import Catalogue
from widebench.evaluation.finalists import finalist_tests
from widebench.evaluation.protocol import Configuration, Protocol
from widebench.gate import report as gate_report
from widebench.gate.engines import finalists_side_by_side
from widebench.gate.subjects import OUT_OF_SAMPLE, SUBJECTS
from widebench.gate.workflow import run_gate_within
from widebench.parity.check import FAIL
from widebench.r.packages import NONLINEAR
from widebench.report.page import Block, Section, Table, Text
from widebench.runner.run import Run, StoredRun
from widebench.studies.wide.in_r import routes
from widebench.studies.wide.in_r.results import RoutedRun
from widebench.studies.wide.rankings import sharing_one_ranking

_WITHOUT_R = "without R"
_MMC_WITHOUT_MARGIN = (
    " Some are MMC's. If it finds no direction that parts the classes, as where equal samples have different "
    "classes, its output is rounding noise in both."
)


def why_r_cannot_run() -> str:
    """Empty if it can."""
    try:
        r.r_versions()
    except r.RError as error:
        return str(error)
    return ""


def confirm(
    run: Run,
    tasks: Sequence[Task],
    configurations: Sequence[Configuration],
    protocol: Protocol,
    catalogue: Catalogue,
    time_limit: float,
    at_full_width: bool,
) -> None:
    used = {step.name for each in configurations for step in catalogue.pipeline(each) if not step.own}
    methods = [id for id in SUBJECTS if id in used or (id == OUT_OF_SAMPLE and used & set(NONLINEAR))]
    run.save(_WITHOUT_R, absent := why_r_cannot_run())
    if not absent and set(routes.FINALISTS) <= set(configurations):
        units, ran, sampled = routes.plan(tasks, routes.FINALISTS, protocol, None, time_limit, catalogue)
        run.saved.update(methods=ran, sampled=sampled)
        ports = run.compute(routes.BESIDE, sharing_one_ranking(units[routes.BESIDE]), tasks)
        run.compute(routes.FAST, routes.auditing_known_rankings(units[routes.FAST], ports), tasks)
    run_gate_within(run, methods, time_limit, at_full_width, absent)


class Confirmation:
    """What R made of a stored run. ``failures`` holds the sentences of ``answer`` that are bad news."""

    def __init__(self, stored: StoredRun) -> None:
        self._absent = stored.saved(_WITHOUT_R)
        self._routed = RoutedRun(stored) if stored.records(routes.FAST) else None
        self._methods = gate_report.method_agreement(stored)
        self.failures: list[str] = []
        if self._absent:
            self.answer = [
                f"Not compared with R: the two finalists, and the {len(self._methods)} ports. {self._absent}"
            ]
        else:
            self.answer = [self._on_finalists(), self._on_ports()]

    def _bad(self, sentence: str) -> str:
        self.failures.append(sentence)
        return sentence

    def _on_finalists(self) -> str:
        if (run := self._routed) is None:
            return "The finalists were not compared with R, as this run does not hold both."
        if run.audit.differing:
            return self._bad(f"R does not confirm it: the port of SVM-RFE failed its audit. {run.audit}")
        if len(failed := run.scores[run.scores["status"] != "ok"]):
            return (
                f"R has not confirmed it: it gave no result in {len(failed)} of {len(run.scores)} fits of "
                f"the finalists. {failed['error'].iloc[0]}"
            )
        tests = [finalist_tests(part).get("mcc") for _, part in run.both.groupby("engine")]
        differing, total = run.differences[["differing", "predictions"]].sum()
        counted = (
            f"on all {len(run.scores) // 2} folds, {differing or 'none'} of the two pipelines' {total:,} "
            f"predictions differ{'s' * (differing < 2)} between R and Python."
        )
        if run.differences.query("reducer == 'mmc'")["differing"].any():
            counted += _MMC_WITHOUT_MARGIN
        if len({test and test.outcome for test in tests}) > 1:
            return self._bad(f"R does not confirm it, but comes to another conclusion: {counted}")
        return f"R {'comes to the same conclusion' if differing else 'confirms this answer'}: {counted}"

    def _on_ports(self) -> str:
        said = " ".join(gate_report.ports_answer(self._methods))
        return self._bad(said) if (self._methods["verdict"] == FAIL).any() else said

    @property
    def section(self) -> Section:
        blocks: list[Block] = []
        if run := self._routed:
            how = (
                "R ran both finalists on the same folds as the ports, by two shortcuts. It reduced rows that "
                "were turned into fewer columns, which keeps every distance. SVM-RFE's ranking is the "
                f"port's, and R repeated a sample of its steps. {run.audit}"
            )
            side_by_side = finalists_side_by_side(run.both)
            blocks += [
                Text(how),
                Table("engine_bayes", side_by_side, "The test on each metric, in both engines.", linked=True),
                Table("routes", run.routes, "How each step of the finalists reached R.", linked=True),
            ]
        return Section("Does R agree?", [*blocks, *gate_report.agreement_blocks(self._methods)])
