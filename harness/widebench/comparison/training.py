"""What a model remembers of the table that it was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from widebench.comparison.reference import Reference
from widebench.data.readers import Reading
from widebench.data.readers.notes import Caution
from widebench.evaluation.probabilities import brier
from widebench.numerics.arrays import Floats, Indices
from widebench.runner.unit import Json


@dataclass(frozen=True)
class Training:
    """A pipeline saved before format 4 lacks the fields after ``reference``.

    Attributes
    ----------
    table : str
    classes : list of str
        All that the table had, which are more than the outcomes if one was set against the rest.
    reading : Reading
        How the table was read. New samples are read alike.
    reference : Reference, optional
    expected : dict
        The scores that cross-validation led one to expect, under their names in ``validation.json``.
    warnings : list of Caution
    samples, groups : list of str
        A short hash of each id, to know them again.
    """

    table: str
    classes: list[str]
    reading: Reading = field(default_factory=Reading)
    reference: Reference | None = None
    expected: Json = field(default_factory=dict)
    warnings: Sequence[Caution] = ()
    samples: Sequence[str] = ()
    groups: Sequence[str] = ()

    @property
    def source(self) -> str:
        return self.reading.file or self.table

    def knowing(self, reference: Reference, unseen: Floats, truth: Indices) -> Self:
        """``unseen`` are the calibrated out-of-fold probabilities."""
        return replace(self, reference=reference, expected=self.expected | {"brier": brier(unseen, truth)})

    def inherited(self) -> list[Caution]:
        """The training table's warnings, as they are told with a prediction."""
        return [Caution(each.kind, f"when this model was trained, {each.message}") for each in self.warnings]
