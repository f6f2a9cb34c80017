"""The two finalists on one fold, with SVM-RFE cut at several widths from a single ranking."""

from dataclasses import asdict, dataclass

from widebench.data.task import Task
from widebench.errors import InputError
from widebench.evaluation.catalogue import Catalogue
from widebench.evaluation.finalists import FR_FINALIST, FS_FINALIST
from widebench.evaluation.fitting import FittedStep
from widebench.evaluation.protocol import Configuration, Protocol, split
from widebench.evaluation.stages import Stages
from widebench.evaluation.steps import parse_width
from widebench.runner.unit import Json


def parse_widths(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(parse_width, text.split(","))))


@dataclass(frozen=True)
class WidthUnit:
    task: str
    protocol: Protocol
    repeat: int
    fold: int
    widths: tuple[str, ...]
    cost = 1.0
    batch = None

    def spec(self) -> Json:
        return asdict(self) | {"protocol": self.protocol.of_one_fold()}

    def compute(self, task: Task) -> Json:
        stages = Stages(task, self.protocol, split(task, self.protocol, self.repeat, self.fold))
        catalogue, latest = Catalogue(), list[FittedStep]()

        def predicted(configuration: Configuration) -> object:
            latest[:] = stages.fit(catalogue.pipeline(configuration), latest)
            if latest[-1].prediction is None:
                raise InputError(f"{configuration} failed on {task.name}: {latest[-1].error}")
            return latest[-1].prediction.labels

        fs = {width: predicted(FS_FINALIST._replace(reducer=f"svmrfe@{width}")) for width in self.widths}
        return {"truth": task.y[stages.split.test], "fr": predicted(FR_FINALIST), "fs": fs}
