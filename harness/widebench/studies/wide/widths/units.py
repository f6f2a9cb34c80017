"""The two finalists on one fold, with SVM-RFE cut at several widths from a single ranking."""

import re
from dataclasses import asdict, dataclass

from widebench.data.task import Task
from widebench.errors import InputError
from widebench.evaluation.finalists import FR_FINALIST, FS_FINALIST
from widebench.evaluation.protocol import Protocol, split
from widebench.evaluation.stages import Fold, Stages
from widebench.runner.unit import Json


def parse_widths(text: str) -> tuple[str, ...]:
    """A list of ``n`` (the training rows), shares of the features such as ``5%``, and counts."""
    widths = tuple(dict.fromkeys(part.strip().lower() for part in text.split(",")))
    for width in widths:
        is_share = re.fullmatch(r"\d+(\.\d+)?%", width) and 0 < float(width[:-1]) <= 100
        if not (width == "n" or is_share or re.fullmatch(r"[1-9]\d*", width)):
            raise InputError(f"Cannot keep {width!r} features. Give n, a share up to 100%, or a count.")
    return widths


def features_kept(width: str, n_rows: int, n_features: int) -> int:
    if width.endswith("%"):
        return max(1, round(float(width[:-1]) / 100 * n_features))
    return min(n_rows if width == "n" else int(width), n_features)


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
        stages = Stages(task, self.protocol, split(task, self.protocol, self.repeat, self.fold), "native")
        data = stages.standardise()
        fr = stages.classify(FR_FINALIST.classifier, stages.reduce(FR_FINALIST.reducer, data)[0])
        data = stages.resample(FS_FINALIST.resample_before, "resample_before", data)
        ranking = stages.reduce(FS_FINALIST.reducer, data)[1].ranking_
        fs = {}
        for width in self.widths:
            kept = ranking <= features_kept(width, *data.X_train.shape)
            cut = Fold(data.X_train[:, kept], data.y_train, data.X_test[:, kept])
            fs[width] = stages.classify(FS_FINALIST.classifier, cut)
        return {"truth": task.y[stages.split.test], "fr": fr, "fs": fs}
