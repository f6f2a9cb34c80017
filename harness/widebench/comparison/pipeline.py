"""The winner of a comparison, applied to new samples."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from widebench.comparison.detector import Detector
from widebench.comparison.estimator import Fitting, PipelineClassifier
from widebench.comparison.training_range import TrainingRange
from widebench.data.readers import NewSamples, Reading, TableSource, read_samples
from widebench.data.readers.names import counted
from widebench.data.readers.table import WARNING
from widebench.errors import InputError
from widebench.evaluation.protocol import Configuration
from widebench.preprocessing.logarithms import LogCountsPerMillion
from widebench.r import RError

UNDECIDED = "undecided"
_MOST_OF_TOTAL_ABSENT = 0.5


@dataclass(frozen=True)
class FittedPipeline:
    """The best pipeline of a comparison, fitted on every sample of one table.

    Attributes
    ----------
    table : str
        The name of that table.
    configuration : Configuration
    feature_names : list of str
        That table's features. A new table must hold the `needed_features`, in any order.
    classes : list of str
    detectors : list of Detector
        One; or in a pipeline of release 0.1.0, one for each of several classes.
    reading : Reading
        How that table was read. New samples are read alike.
    """

    table: str
    configuration: Configuration
    feature_names: list[str]
    classes: list[str]
    detectors: Sequence[Detector]
    reading: Reading = field(default_factory=Reading)
    fitting: Fitting = field(default_factory=Fitting)
    training_range: TrainingRange | None = None

    @cached_property
    def needed_features(self) -> list[str]:
        """The features that the model uses."""
        columns = np.unique(np.concatenate([each.used_columns() for each in self.detectors]))
        return [self.feature_names[column] for column in columns]

    @property
    def outcomes(self) -> list[str]:
        """What a prediction can be."""
        return list(self.detectors[0].outcomes) if len(self.detectors) == 1 else self.classes

    @property
    def estimator(self) -> PipelineClassifier:
        """The same model as a fitted scikit-learn classifier."""
        if len(self.detectors) > 1:
            raise InputError("This pipeline sets each class against the rest. Run `widebench compare` again.")
        return PipelineClassifier(self.configuration, self.fitting).adopt(
            self.detectors[0], self.feature_names
        )

    def read(self, source: TableSource) -> NewSamples:
        """New samples, with a column for each of `feature_names`, and notes that put them in doubt."""
        detector = self.detectors[0]
        others = set(self.feature_names).difference(self.needed_features)
        if isinstance(detector.logarithm, LogCountsPerMillion):
            samples = read_samples(source, self.feature_names, self.reading, optional=others)
            samples.notes.extend(_note_on_totals(samples, detector.logarithm))
        else:
            samples = read_samples(source, self.feature_names, self.reading, unused=others)
        usual = self.training_range or TrainingRange.guessed(detector)
        return replace(samples, notes=[*samples.notes, *usual.doubts(detector, samples.X)])

    def predict(self, source: TableSource | NewSamples) -> pd.DataFrame:
        """The columns ``sample``, ``prediction`` and ``p_<class>``, for a file's or a DataFrame's samples.

        With more than two classes, ``is_<class>`` is 1 for the predicted one. A pipeline of release 0.1.0 has
        no probabilities, and its prediction is ``undecided`` unless exactly one class claims the sample.
        """
        samples = source if isinstance(source, NewSamples) else self.read(source)
        for note in samples.notes if samples is not source else ():
            if note.startswith(WARNING):
                warnings.warn(note.removeprefix(WARNING), stacklevel=2)
        try:
            (codes, probabilities), *others = (each.detect(samples.X) for each in self.detectors)
        except RError as error:
            raise InputError(f"{self.configuration} runs in R, which gave no prediction: {error}") from error
        names = [each.outcomes[1] for each in self.detectors] if others else self.outcomes
        claims = (
            np.column_stack([codes, *(more for more, _ in others)])
            if others
            else np.eye(len(names), dtype=int)[codes]
        )
        columns = {
            "sample": samples.sample_ids,
            "prediction": np.where(
                claims.sum(axis=1) == 1, np.array(names)[claims.argmax(axis=1)], UNDECIDED
            ),
        }
        for prefix, values in (("is_", claims if len(names) > 2 else None), ("p_", probabilities)):
            if values is not None:
                columns |= {prefix + name: column for name, column in zip(names, values.T, strict=True)}
        return pd.DataFrame(columns)


def against_the_odds(predictions: pd.DataFrame) -> list[str]:
    """A note, if the predicted class of some sample is not its most probable one."""
    odds = predictions.filter(regex="^p_")
    count = 0 if odds.empty else int((odds.idxmax(axis="columns") != "p_" + predictions["prediction"]).sum())
    note = (
        f"For {counted(count, 'sample')}, the prediction is not the most probable class. Those are close "
        "calls: the probabilities allow for how rare each class was in training, more than the model does."
    )
    return [note] if count else []


def _note_on_totals(samples: NewSamples, step: LogCountsPerMillion) -> list[str]:
    absent = np.isnan(samples.X).all(axis=0)
    share = step.shares_[absent].sum()
    note = (
        f"{WARNING if share > _MOST_OF_TOTAL_ABSENT else ''}each sample's total, for counts per million, was "
        f"estimated without {counted(int(absent.sum()), 'feature')} that held {share:.1%} of the training "
        "counts."
    )
    return [note[0].upper() + note[1:]] if absent.any() else []
