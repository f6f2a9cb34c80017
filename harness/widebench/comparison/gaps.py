"""Missing values that follow the classes."""

from collections.abc import Iterator

import numpy as np

from widebench.comparison.question import TableQuestion, resampling_units
from widebench.comparison.recipes import LOW
from widebench.data.readers.names import counted, some
from widebench.data.readers.notes import Caution
from widebench.evaluation.permutation import p_association, principal_axes
from widebench.preprocessing.standardiser import Standardiser

_LEVEL = 0.02
_PLAIN_GAP = 0.5  # between the classes' shares of missing values in one feature


def telling_gaps(question: TableQuestion, seed: int) -> Iterator[Caution]:
    """Filled with the median, such gaps can hide a signal; and a model may learn the filling itself."""
    task, missing = question.task, np.isnan(question.task.X)
    if not len(columns := np.flatnonzero(missing.any(axis=0))):
        return
    rows = Standardiser().fit_transform(missing[:, columns].astype(float))
    totals = Standardiser().fit_transform(missing.sum(axis=1, keepdims=True).astype(float))
    if (
        not rows.any()
        or p_association(rows, principal_axes(rows), task.y, resampling_units(task), seed, totals) > _LEVEL
    ):
        return
    shares = np.array([missing[task.y == code].mean(axis=0) for code in range(len(question.outcomes))])
    overall, gaps = shares.mean(axis=1), np.ptp(shares, axis=0)
    finding = " and ".join(
        f"{overall[code]:.1%} of the cells in {question.outcomes[code]!r}"
        for code in np.argsort(-overall, kind="stable")[[0, -1]]
    )
    if plain := [
        question.table.feature_names[j] for j in np.argsort(-gaps, kind="stable") if gaps[j] > _PLAIN_GAP
    ]:
        finding += f", with most of the difference for {counted(len(plain), 'feature')}: {some(plain)}"
    remedy = (
        "--impute low lets the model use that, which is right only if a gap means too little to measure."
        if question.impute == LOW
        else "If a gap means too little to measure, the median hides a real signal: add --impute low."
    )
    yield Caution(
        "missing values",
        f"in {question.table.name}, which values are missing predicts the class: {finding}. {remedy} If gaps "
        "come from the batch or the samples' quality, the scores may measure that: remove those features or "
        "samples.",
    )
