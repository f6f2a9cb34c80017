"""R's answer to a question: live, or from the running test's recordings."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from widebench.errors import InputError
from widebench.parity.functions.gaps import gap_of
from widebench.parity.functions.pairs import Terms, paired
from widebench.parity.functions.rounding import largest_number, lenient
from widebench.parity.replay import files, running
from widebench.parity.replay.files import Key
from widebench.parity.replay.running import LIVE, RECORD, REPLAY, RunningTest
from widebench.r.answers import Answer, Question, ask_r
from widebench.r.worker import RError


def answer_to(question: Question, terms: Terms, required: bool = True) -> Answer:
    """What R answers, or answered when the test was recorded. A live answer must confirm a recorded one.

    Without `required`, an answer that a replay lacks counts as an error in R.
    """
    __tracebackhide__ = True
    if (recorder := current()) is None:
        return ask_r(question)
    if not required and recorder.test.mode == REPLAY:
        return recorder.recorded(question) or Answer(error="Not recorded.")
    answer = recorder.answer(question, lambda: ask_r(question))
    then = recorder.recorded(question) if recorder.test.mode == LIVE else None
    if then and (change := _change(then, answer, terms, largest_number(question.arguments))):
        recorder.disown(question, answer, change)
    return answer


def current() -> "Recorder | None":
    """The running test's recorder, or None outside pytest."""
    __tracebackhide__ = True
    if (test := running.test) is None:
        return None
    try:
        recorder: Recorder = test.recorder or Recorder(test)
    except InputError as error:
        problem = str(error)
    else:
        test.recorder = recorder
        return recorder
    test.fail(problem)


class Recorder:
    """One test's recordings."""

    def __init__(self, test: RunningTest) -> None:
        self.test = test
        self.path = files.path_for(test.file, test.name)
        self.stored = files.read(self.path)
        self.heard: dict[Key, Answer] = {}

    @property
    def is_in_use(self) -> bool:
        """False for a live run beside which nothing is recorded."""
        return self.test.mode != LIVE or bool(self.stored or self._of_other_tests)

    def answer(self, question: Question, ask: Callable[[], Answer]) -> Answer:
        __tracebackhide__ = True
        if self.test.mode == REPLAY:
            return self.recorded(question) or self._fail(self._why_missing(Key.of(question)))
        try:
            answer = ask()
        except RError as error:
            if self.test.mode == LIVE:
                raise
            problem = f"Recording needs R. {error}"
        else:
            if self.test.mode == RECORD:
                self.heard[Key.of(question)] = answer
            return answer
        self.test.fail(problem)

    def recorded(self, question: Question) -> Answer | None:
        key = Key.of(question)
        return self.stored.get(key) or self._of_other_tests.get(key, (None, None))[1]

    def disown(self, question: Question, now: Answer, change: str) -> NoReturn:
        """Fail the test, because R's answer is no longer the recorded one."""
        key = Key.of(question)
        path, then = (self.path, self.stored[key]) if key in self.stored else self._of_other_tests[key]
        self._fail(
            f"R no longer confirms the recording {_shown(path)}. It was made with {_versions(then)}, and "
            f"this is {_versions(now)}. {change} If R is right, record again."
        )

    def finish(self) -> None:
        """What the test asked in this run replaces what it asked before."""
        if self.heard:
            files.write(self.path, self.heard)

    @cached_property
    def _of_other_tests(self) -> dict[Key, tuple[Path, Answer]]:
        """A shared fixture's answers are kept with the test that used it first, and tests get renamed."""
        found: dict[Key, tuple[Path, Answer]] = {}
        for path in sorted(self.path.parent.parent.glob("*/*.json")):
            with suppress(InputError):  # Its own test reports that.
                found |= {key: (path, answer) for key, answer in files.read(path).items()}
        return found

    def _why_missing(self, key: Key) -> str:
        if not self.stored:
            return f"There is no recording of R for this test: {_shown(self.path)} is missing."
        changed = "the R source has changed"
        if replace(key, seed=0) in {replace(each, seed=0) for each in self.stored}:
            changed = "the seed has changed"
        elif key.source in {each.source for each in self.stored}:
            changed = "the arguments have changed, if only in their last digits"
        return f"The recording {_shown(self.path)} is outdated: {changed}."

    def _fail(self, problem: str) -> NoReturn:
        command = f"pytest --r-mode record {_shown(self.test.file)}"
        self.test.fail(f"{problem} Where R is installed, run `{command}`, and commit {files.FOLDER}/.")


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _versions(answer: Answer) -> str:
    return ", ".join(f"{name} {version}" for name, version in answer.versions.items())


def _change(then: Answer, now: Answer, terms: Terms, scale: float) -> str:
    if bool(then.error) != bool(now.error):
        return f"R now stops: {now.error}" if now.error else f"R no longer stops with: {then.error}"
    # Another processor rounds otherwise, so every tiny difference is put down to that.
    gaps = (gap_of(lenient(pair, scale)) for pair in paired(then.value, now.value, terms))
    return next((gap.text.replace("the port", "the recording") for gap in gaps if gap.kind), "")
