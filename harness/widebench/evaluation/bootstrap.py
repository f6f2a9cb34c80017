"""How well the best of many configurations will really do.

Tsamardinos, Greasidou and Borboudakis, "Bootstrapping the out-of-sample predictions for efficient and
accurate cross-validation", Machine Learning 107, 2018. Each draw resamples the samples, picks the winner
on those drawn and scores it on those left out. No model is fitted again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom, rankdata

from widebench.evaluation.bayes import DECISIVE, EQUIVALENT, INCONCLUSIVE, ROPE
from widebench.evaluation.metrics import from_confusion

Floats = NDArray[np.float64]

DRAWS = 2000
WORSE = "worse"
_BEYOND_LUCK = 0.001  # strict, as the predictions of one cross-validation are not independent
_DECIMALS = 10  # equal scores must not be parted by the order of a sum


@dataclass(frozen=True)
class OutOfFold:
    """One task's predictions, each made by a model that never saw the sample.

    Attributes
    ----------
    truth : ndarray of shape (n_samples,)
    predictions : ndarray of shape (n_configurations, n_repeats, n_samples)
    units : ndarray of shape (n_samples,)
        What is resampled: each sample's group, or its own row, numbered from 0.
    table : int
        Tasks cut from one table have the same number, and are resampled together.
    """

    truth: NDArray[np.int64]
    predictions: NDArray[np.int8]
    units: NDArray[np.int64]
    table: int = 0

    def metrics(self, weights: Floats | None = None) -> dict[str, Floats]:
        """Each metric per row of sample weights and configuration: pooled over folds, mean over repeats."""
        weights = np.ones((1, len(self.truth))) if weights is None else weights
        codes = range(int(self.truth.max()) + 1)
        flat = self.predictions.reshape(-1, len(self.truth)).T
        members = np.stack([weights * (self.truth == code) for code in codes])
        counts = np.stack([members @ (flat == code).astype(float) for code in codes])
        shape = (len(weights), *self.predictions.shape[:2])
        # Transposed, not copied: the sums over the classes then run along the long axes.
        found = from_confusion(counts.transpose(2, 3, 1, 0))
        return {name: value.reshape(shape).mean(axis=2) for name, value in found.items()}

    def has_both_classes(self, weights: Floats) -> NDArray[np.bool_]:
        return (weights @ self.truth > 0) & (weights @ (1 - self.truth) > 0)

    def p_guessing(self, configuration: int) -> float:
        """Fisher's exact test on one sample of each unit, in the median repeat, times the configurations."""
        _, rows = np.unique(self.units, return_index=True)
        truth, called = self.truth[rows], self.predictions[configuration][:, rows]
        p = hypergeom.sf(called @ truth - 1, len(rows), truth.sum(), called.sum(axis=1))
        return float(np.median(p)) * len(self.predictions)


@dataclass(frozen=True)
class Estimate:
    """A corrected MCC and its 95% interval."""

    mcc: float
    low: float
    high: float
    beats_chance: bool


@dataclass(frozen=True)
class Selection:
    """The winner, what to expect of it, and how each configuration stands to it.

    ``p_equivalent`` is the share of draws in which a configuration's MCC is within the ROPE of the
    winner's, and ``p_worse`` the share in which it is lower by more.
    """

    order: NDArray[np.intp]  # best first
    average_ranks: Floats
    overall: Estimate
    per_task: list[Estimate]
    p_equivalent: Floats
    p_worse: Floats

    @property
    def standings(self) -> list[str]:
        called = np.select(
            [self.p_equivalent >= DECISIVE, self.p_worse >= DECISIVE], [EQUIVALENT, WORSE], INCONCLUSIVE
        ).tolist()
        called[self.order[0]] = "best"
        return called


def select(tasks: Sequence[OutOfFold], seed: int, draws: int = DRAWS) -> Selection:
    """Choose by average rank of MCC over the tasks, and bootstrap that choice.

    A tie goes to the higher mean MCC, and then to the earlier configuration.
    """
    observed = np.stack([task.metrics()["mcc"] for task in tasks], axis=1)
    (order,) = _best_first(observed)
    best = order[0]

    drawn, left_out = [], []
    for task in tasks:
        counts = _draw(task, seed, draws)
        spared = (counts == 0).astype(float)
        usable = task.has_both_classes(counts) & task.has_both_classes(spared)
        drawn.append(task.metrics(counts)["mcc"])
        left_out.append(np.where(usable[:, None], task.metrics(spared)["mcc"], np.nan))
    in_bag, out_of_bag = np.stack(drawn, axis=1), np.stack(left_out, axis=1)  # draw, task, configuration
    scores = out_of_bag[np.arange(draws), :, _best_first(in_bag)[:, 0]]

    scored = ~np.isnan(scores).all(axis=1)
    centres = np.nanmean(scores, axis=0)
    # As deviations, so that a draw which cannot score a hard task does not look like a lucky one.
    overall = centres.mean() + np.nanmean(scores[scored] - centres, axis=1)
    behind = (in_bag[scored][:, :, [best]] - in_bag[scored]).mean(axis=1)
    p_guessing = [task.p_guessing(best) for task in tasks]
    return Selection(
        order,
        _average_ranks(observed)[0],
        _estimate(overall, observed[0, :, best].mean(), max(p_guessing)),
        [_estimate(scores[:, t], observed[0, t, best], p_guessing[t]) for t in range(len(tasks))],
        (np.abs(behind) <= ROPE).mean(axis=0),
        (behind > ROPE).mean(axis=0),
    )


def _draw(task: OutOfFold, seed: int, draws: int) -> Floats:
    """How often each draw holds each sample."""
    n_units = int(task.units.max()) + 1
    generator = np.random.default_rng([seed % 2**64, task.table])
    return generator.multinomial(n_units, np.full(n_units, 1 / n_units), draws)[:, task.units].astype(float)


def _average_ranks(scores: Floats) -> Floats:
    return rankdata(-scores.round(_DECIMALS), axis=2).mean(axis=1)


def _best_first(scores: Floats) -> NDArray[np.intp]:
    return np.lexsort((-scores.mean(axis=1).round(_DECIMALS), _average_ranks(scores).round(_DECIMALS)))


def _estimate(scores: Floats, uncorrected: float, p_guessing: float) -> Estimate:
    # Choosing can only flatter a score, so a correction upwards is the noise of MCC on few samples.
    mcc = min(float(np.nanmean(scores)), float(uncorrected))
    low, high = np.nanpercentile(scores, [2.5, 97.5])
    mcc, low, high = (round(float(value), _DECIMALS) for value in (mcc, min(low, mcc), max(high, mcc)))
    # Of a rare class, some draws leave out only the samples that were missed. The interval then reaches 0
    # however many of the others were found.
    return Estimate(mcc, low, high, low > 0 or p_guessing < _BEYOND_LUCK)
