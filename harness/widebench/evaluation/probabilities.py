"""How good predicted probabilities are: their error, their calibration and their use for decisions."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from widebench.evaluation.intervals import Interval
from widebench.numerics.arrays import Floats, Indices, Mask

Z = 1.959964
_SUREST = 1e-12


def squared_errors(probabilities: Floats, truth: Indices) -> Floats:
    """Halved, so that with two classes each is that of the positive class's probability."""
    return np.square(probabilities - np.eye(probabilities.shape[1])[truth]).sum(axis=1) / 2


def brier(probabilities: Floats, truth: Indices) -> float:
    """The mean squared error of the probabilities.

    Examples
    --------
    >>> brier(np.array([[0.5, 0.5], [0.0, 1.0]]), np.array([0, 1]))
    0.125
    """
    return float(squared_errors(probabilities, truth).mean())


def calibration_line(risks: Floats, inside: Mask, worth: float = 1.0) -> tuple[Interval, Interval]:
    """The slope of a logistic regression on the log-odds, and its intercept with the slope held at 1.

    They are 1 and 0 for risks that are right. What cannot be estimated is NaN. Where the risks part the
    classes wholly no slope is the likeliest, and Platt's softened targets give a finite one.

    References
    ----------
    B. Van Calster et al., "A calibration hierarchy for risk models was defined", Journal of Clinical
    Epidemiology 74, 2016.
    """
    unknown = Interval(np.nan, np.nan, np.nan)
    if inside.all() or not inside.any():
        return unknown, unknown
    odds, ones = logit(np.clip(risks, _SUREST, 1 - _SUREST)), np.ones((len(risks), 1))
    intercept = _last_coefficient(ones, odds, inside.astype(float), worth)
    if (spread := odds.std()) < 1e-9:
        return unknown, intercept
    targets = inside.astype(float)
    if odds[inside].min() >= odds[~inside].max() or odds[inside].max() <= odds[~inside].min():
        targets = np.where(inside, 1 - 1 / (inside.sum() + 2), 1 / ((~inside).sum() + 2))
    design = np.column_stack([ones, (odds - odds.mean()) / spread])
    slope = _last_coefficient(design, np.zeros(len(risks)), targets, worth)
    return Interval(*(float(each / spread) for each in slope)), intercept


def _last_coefficient(design: Floats, offset: Floats, targets: Floats, worth: float) -> Interval:
    """Of a logistic regression, with Wald's interval."""

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        odds = offset + design @ coefficients
        return float(np.sum(np.logaddexp(0, odds) - targets * odds)), (expit(odds) - targets) @ design

    start = np.append(-np.median(offset), np.zeros(design.shape[1] - 1))
    found = minimize(loss, start, jac=True, method="BFGS").x
    fitted = expit(offset + design @ found)
    information = worth * (design.T * fitted * (1 - fitted)) @ design + 1e-12 * np.eye(len(found))
    margin = Z * np.sqrt(np.linalg.inv(information)[-1, -1])
    return Interval(float(found[-1]), float(found[-1] - margin), float(found[-1] + margin))


def net_benefit(risks: Floats, inside: Mask, thresholds: Floats) -> Floats:
    """For each threshold, of acting on the risks that reach it: true less weighted false calls, per sample.

    References
    ----------
    A. Vickers and E. Elkin, "Decision curve analysis", Medical Decision Making 26, 2006.
    """
    called = risks >= thresholds[:, None]
    return (called & inside).mean(axis=1) - (called & ~inside).mean(axis=1) * thresholds / (1 - thresholds)
