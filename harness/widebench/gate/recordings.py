"""R's outputs, recorded so that the ports can be checked where there is no R."""

import json
import lzma
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from widebench.errors import InputError
from widebench.gate.evidence import Design, Evidence, Outputs
from widebench.gate.outputs import ABSENT, Output
from widebench.gate.subjects import Subject
from widebench.gate.trials import Probe, Trial
from widebench.gate.verdicts import judge
from widebench.parity.check import NOT_RUN, Check
from widebench.runner.store import to_json
from widebench.runner.unit import Json

RECORDINGS = Path(__file__).with_name("recordings.json.xz")
FORMAT_VERSION = 1
RECORDED_TASKS = ("Colon", "SRBCT_1", "SRBCT_4")
RECORDED_FOLDS = 3


def _identities(trials: Iterable[Trial], design: Design) -> dict[Trial, Json]:
    return {
        trial: {**asdict(trial), "seed": design.seed, "input_sha256": digest}
        for trial, digest in design.input_digests(trials).items()
    }


def _key(identity: Json) -> str:
    """A setting that a trial did not have when it was recorded counts as its default."""
    return to_json({"attempt": 0} | identity | {"probe": asdict(Probe()) | identity["probe"]})


@dataclass(frozen=True)
class Recordings:
    """Each output is filed under its trial and the hash of its input. ``versions`` are those of R."""

    versions: dict[str, str]
    entries: list[Json]

    @classmethod
    def of(cls, outputs: Outputs, design: Design, versions: dict[str, str]) -> Self:
        identities = _identities(outputs, design)
        # Like outputs side by side compress better.
        ordered = sorted(outputs, key=lambda trial: (trial.task, trial.number, trial.method))
        return cls(
            versions, [{"trial": identities[each], "output": asdict(outputs[each])} for each in ordered]
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = json.loads(lzma.decompress(path.read_bytes()))
        if stored["format"] != FORMAT_VERSION:
            raise InputError(f"{path} has format {stored['format']}; this widebench reads {FORMAT_VERSION}.")
        return cls(stored["versions"], stored["entries"])

    def save(self, path: Path) -> None:
        content = to_json({"format": FORMAT_VERSION, "versions": self.versions, "entries": self.entries})
        path.write_bytes(lzma.compress(content.encode(), preset=9))

    def find(self, trials: Iterable[Trial], design: Design) -> Outputs:
        """The outputs of those trials that were recorded on exactly this input."""
        filed = {_key(entry["trial"]): entry["output"] for entry in self.entries}
        keys = {trial: _key(identity) for trial, identity in _identities(trials, design).items()}
        return {trial: Output.from_json(filed[key]) for trial, key in keys.items() if key in filed}

    def against(self, subjects: Sequence[Subject], live: Evidence) -> list[Check]:
        """The recordings judged in the port's place, for the methods that live R ran on the same input."""
        evidence = replace(live, port=self.find(live.port, live.design) if self.entries else {})
        exact = [
            replace(subject, criteria=tuple(each for each in subject.criteria if not each.is_statistical))
            for subject in subjects
        ]
        checks = [judge(subject, evidence) for subject in exact if evidence.trials(subject)]
        return [check for check in checks if check.verdict != NOT_RUN]

    def replay(self, trials: list[Trial], design: Design) -> list[Output]:
        found = self.find(trials, design)
        absent = Output(failure=ABSENT, error="This input is not among the recordings.")
        return [found.get(trial, absent) for trial in trials]
