"""What the report needs to know of a task, beside its cells. It is kept in the store."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from widebench.comparison.question import TableQuestion, resampling_units
from widebench.comparison.transforms import transformed
from widebench.evaluation.permutation import p_association, principal_axes
from widebench.methods import NONE
from widebench.numerics.threads import one_thread
from widebench.preprocessing.standardiser import Standardiser


@dataclass(frozen=True)
class Survey:
    """A store of release 0.1.0 lacks the fields after ``chosen``.

    Attributes
    ----------
    positive : str
        Empty if there are several classes.
    table : int
    units : list of int
        Each sample's group, or else its row.
    chosen : list
        The column and name of each feature that a selector chose.
    p_permutation : float
        Of the test of whether the classes differ at all.
    components : list
        The samples' scores on the first two principal components, and ``explained`` the shares of those.
    """

    name: str
    positive: str
    table: int
    units: Sequence[int]
    chosen: Sequence[tuple[int, str]] = ()
    outcomes: Sequence[str] = ()
    sample_ids: Sequence[str] = ()
    n_features: int = 0
    transform: str = NONE
    p_permutation: float | None = None
    components: Sequence[Sequence[float]] = ()
    explained: Sequence[float] = ()

    @property
    def class_names(self) -> Sequence[str]:
        return self.outcomes or (f"not {self.positive}", self.positive)


def survey(question: TableQuestion, number: int, chosen: Sequence[int], seed: int) -> Survey:
    task, table, units = question.task, question.table, resampling_units(question.task)
    with one_thread():
        rows = Standardiser().fit_transform(transformed(question.transform, task.X))
        axes = principal_axes(rows)
        p = p_association(rows, axes, task.y, units, seed)
    components = axes.directions[:, :2] * np.sqrt(axes.squares[:2])
    return Survey(
        task.name,
        question.positive,
        number,
        units.tolist(),
        [(column, table.feature_names[column]) for column in chosen],
        question.outcomes,
        table.sample_ids,
        task.X.shape[1],
        question.transform,
        p,
        components.T.round(4).tolist(),
        (axes.squares[:2] / axes.squares.sum()).tolist(),
    )
