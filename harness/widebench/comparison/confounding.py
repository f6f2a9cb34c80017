"""What predicts the classes and is no biology: the samples' totals, or another column about them."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.stats import chi2, kruskal

from widebench.comparison.question import TableQuestion
from widebench.comparison.transforms import LOG_CPM
from widebench.data.readers.names import is_blank, key, some
from widebench.data.readers.notes import Caution
from widebench.numerics.arrays import Floats, Indices

_LEVEL = 0.01
_LEAST_SHARE = 0.05  # of the variance; on many samples, less is significant but explains no score
_PLAIN_TO_SEE = 0.75  # a share that three samples against three can reach, as they cannot the level
_LEAST_RATIO = 1.15
_FEWEST_TO_TOTAL = 10  # features
_MOST_CODES = 12  # whole numbers that may stand for batches


def confounders(question: TableQuestion) -> Iterator[str]:
    """A column that the user has excluded is known to them, and gets a plain note."""
    table = question.table
    yield from _totals(question)
    shares = {name: share_told(cells, question.task.y) for name, cells in table.sample_facts.items()}
    for excluded in (False, True):
        suspects = [
            name for name in shares if shares[name] and (table.roles.get(name) == "excluded") == excluded
        ]
        note = Caution(
            "confounder",
            f"in {table.name}, the class can be predicted from {'the excluded ' * excluded}"
            f"{some(sorted(suspects, key=lambda name: -shares[name]))} alone. If that is a batch or another "
            "accident of the study, the scores may measure it and not the classes. To test on batches that "
            "the model has not seen, name the column with --groups."
            + " To see what the features add to it, use --covariates; if it only restates the class, "
            "--exclude." * (not excluded),
        )
        if suspects:
            yield note.sentence if excluded else note


def _totals(question: TableQuestion) -> Iterator[str]:
    X, truth = question.task.X, question.task.y
    tops = np.fmax.reduce(X)
    is_scaled = np.mean(np.isclose(tops, np.median(tops), atol=0)) > 0.9  # or flags, whose sum is no depth
    if X.shape[1] < _FEWEST_TO_TOTAL or np.nanmin(X) < 0 or is_scaled:
        return
    totals = np.nansum(X, axis=1)
    medians = np.array([np.median(totals[truth == code]) for code in range(len(question.outcomes))])
    high, low = medians.argmax(), medians.argmin()
    if medians[high] >= _LEAST_RATIO * medians[low] and _ranks_tell(totals, truth):
        remedy = (
            "Counts per million remove most of that, but not its effect on rare features."
            if question.transform == LOG_CPM
            else "The scores may measure sequencing depth or loading. Try --transform logcpm, or normalise."
        )
        yield Caution(
            "confounder",
            f"in {question.table.name}, the samples' totals differ between the classes and predict "
            f"them: the median is {medians[high]:,.6g} in {question.outcomes[high]!r} and "
            f"{medians[low]:,.6g} in {question.outcomes[low]!r}. {remedy}",
        )


def share_told(cells: Sequence[str], truth: Indices) -> float:
    """The share of variance that a column and the classes have in common; 0 if luck could explain it."""
    known = np.array([not is_blank(cell) for cell in cells])
    values, truth = pd.Series([key(cell) for cell in cells])[known], truth[known]
    if (levels := values.nunique()) < 2 or len(set(truth)) < 2:
        return 0.0
    numbers = pd.to_numeric(values.str.replace(",", "."), errors="coerce").to_numpy(float)
    share = _ranks_tell(numbers, truth) if np.isfinite(numbers).all() else 0.0
    if levels <= len(values) / 2 and (levels <= _MOST_CODES or not np.isfinite(numbers).all()):
        counts = np.zeros((levels, len(set(truth))))
        np.add.at(counts, (values.factorize()[0], np.unique(truth, return_inverse=True)[1]), 1)
        association = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
        cramer = association / (min(counts.shape) - 1)
        freedom = (levels - 1) * (counts.shape[1] - 1)
        if cramer > 1 - 1e-9 or (
            cramer >= _LEAST_SHARE and chi2.sf(len(values) * association, freedom) < _LEVEL
        ):
            share = max(share, cramer)
    return share


def _ranks_tell(values: Floats, truth: Indices) -> float:
    """Kruskal and Wallis's test."""
    if np.ptp(values) == 0:
        return 0.0
    statistic, p = kruskal(*(values[truth == code] for code in np.unique(truth)))
    share, significant = statistic / (len(values) - 1), p < _LEVEL
    return float(share) if share >= _PLAIN_TO_SEE or (significant and share >= _LEAST_SHARE) else 0.0
