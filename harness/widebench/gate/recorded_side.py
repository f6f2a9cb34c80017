"""R's side of the gate's trials, through the running test's recordings."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from widebench.gate.evidence import Design, Evidence
from widebench.gate.outputs import ABSENT, CRASHED, Output
from widebench.gate.recordings import output_of, question_of, value_of
from widebench.gate.subjects import Subject
from widebench.gate.trials import Trial
from widebench.gate.verdicts import judge
from widebench.parity.check import FAIL
from widebench.parity.replay.recorder import NOT_RECORDED, Recorder
from widebench.parity.replay.running import LIVE, RECORD, REPLAY
from widebench.r.answers import Answer, Question, versions_for
from widebench.r.from_python import from_python
from widebench.r.function import RFunction
from widebench.r.packages import PACKAGES
from widebench.r.worker import RError


@dataclass
class RecordedSide:
    """Runs trials in R with `run`, or replays them. For a built-in method, `original` holds its id."""

    recorder: Recorder
    original: RFunction
    subject: Subject
    design: Design
    run: Callable[[Trial], Output]
    asked: dict[Trial, tuple[Question, Answer]] = field(default_factory=dict)

    def __call__(self, trials: list[Trial]) -> list[Output]:
        __tracebackhide__ = True
        return [self._output(trial) for trial in trials]

    def confirm(self, live: Evidence) -> None:
        """Fail the test if its recordings, in the port's place, would fail against live R."""
        if self.recorder.test.mode != LIVE:
            return
        found = {
            trial: self.recorder.recorded(self.asked[trial][0]) for trial in live.port if trial in self.asked
        }
        recorded = {trial: output_of(answer.value) for trial, answer in found.items() if answer}
        if recorded and (check := judge(self.subject, replace(live, port=recorded))).verdict == FAIL:
            self.recorder.disown(*self.asked[next(iter(recorded))], check.note.replace("port", "recording"))

    def _output(self, trial: Trial) -> Output:
        __tracebackhide__ = True
        question, live = self._question(trial), []
        # Which reruns are wanted depends on the port. Without one, the comparison is only stricter.
        if (
            self.recorder.test.mode == REPLAY
            and trial.rerun
            and not trial.draw
            and not self.recorder.recorded(question)
        ):
            return Output(failure=ABSENT, error=NOT_RECORDED)

        def ask() -> Answer:
            versions = versions_for(self.original.source, PACKAGES.get(self.original.source, ()))
            live.append(self.run(trial))
            return Answer(value_of(live[0], timed=False), versions=versions)

        try:
            answer = self.recorder.answer(question, ask)
        except RError as error:
            return Output(failure=CRASHED, error=str(error))
        self.asked[trial] = question, answer
        return live[0] if live else output_of(answer.value)

    def _question(self, trial: Trial) -> Question:
        prepared, source, seed = self.design.prepare(trial), self.original.source, self.design.seed
        task, arguments = prepared.stages.task.digest, self.original.arguments
        if self.recorder.test.mode != RECORD:
            place = (
                trial.method,
                trial.number,
                str(trial.rerun),
                trial.draw,
                trial.probe.width,
                trial.probe.at_rank,
            )
            in_format_1 = Question(source, from_python((*place, task, prepared.digest, arguments)), seed)
            if self.recorder.recorded(in_format_1):
                return in_format_1
        return question_of(trial, seed, prepared.digest, source, task, arguments)
