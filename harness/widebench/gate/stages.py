"""Where do the engines part? Both get the same input, stage by stage."""

from collections.abc import Callable, Hashable
from dataclasses import asdict, dataclass, replace

import numpy as np

from widebench.data.task import Task
from widebench.evaluation.protocol import Configuration, Protocol, split
from widebench.evaluation.stages import METHOD_FAILURES, Fold, Stages, kept_r_warnings
from widebench.gate.agreement import Agreement, difference
from widebench.gate.outputs import Output, observe
from widebench.gate.subjects import SUBJECTS
from widebench.methods import NONE, is_serial_in_r
from widebench.parity.rules import Rule
from widebench.runner.unit import SERIAL, Json

NO_SINGLE_STAGE = "none alone: rounding adds up"
_ROUNDING = 1e-8

InR = Callable[[str, str, Fold], Output]


def first_difference(native: Stages, configuration: Configuration, in_r: InR) -> str:
    """The first stage whose outputs differ, and how. ``in_r(id, stage, data)`` gives R's output."""
    data = native.standardise()
    for stage, id in configuration._asdict().items():
        if id != NONE:
            theirs = in_r(id, stage, data)
            if how := _how(id, observe(native.estimator(id, stage, data), data), theirs):
                return f"{stage} {id}: {how}"
            data = theirs.passed_on(data)
    return NO_SINGLE_STAGE


def _how(id: str, ours: Output, theirs: Output) -> str:
    exact, signless = (Agreement(rule, _ROUNDING, "") for rule in (Rule.IDENTICAL, Rule.UP_TO_SIGN))
    if difference(ours, theirs, exact).error <= _ROUNDING:
        return ""
    if id in SUBJECTS and SUBJECTS[id].is_noise:
        return "rounding noise"
    if theirs.train is None or theirs.test is None or theirs.ranks is not None:
        return "other output"
    if difference(ours, theirs, signless).error <= _ROUNDING:
        sizes = np.abs(theirs.train).max(axis=0)  # a classifier may rescale a column that is only rounding
        return "signs only" if sizes.min() > _ROUNDING * sizes.max() else "signs, and columns of rounding"
    # With the port as the rerun, the columns that count as compared are those on which the two agree.
    partly = replace(signless, rule=Rule.DETERMINED_PART, as_far_as_r_repeats=True)
    _, alike, total = difference(ours, replace(theirs, laws={}), partly, ours)
    return "another basis" if alike == total else f"{total - alike} of {total} columns"


@dataclass(frozen=True)
class TraceUnit:
    """Traces one cell of a study with live R."""

    task: str
    protocol: Protocol
    configuration: Configuration
    repeat: int
    fold: int
    r_versions: dict[str, str]
    cost = 1.0

    @property
    def batch(self) -> Hashable:
        return SERIAL if is_serial_in_r(self.configuration.reducer) else None

    def spec(self) -> Json:
        return asdict(self) | {"protocol": self.protocol.of_one_fold()}

    def compute(self, task: Task) -> Json:
        native = Stages(task, self.protocol, split(task, self.protocol, self.repeat, self.fold), "native")
        in_r = replace(native, engine="r")
        try:
            with kept_r_warnings():  # the cell itself has reported them
                stage = first_difference(
                    native,
                    self.configuration,
                    lambda id, stage, data: observe(in_r.estimator(id, stage, data), data),
                )
        except METHOD_FAILURES as error:
            return {"stage": f"not traced: {error}", "retry": True}
        return {"stage": stage}
