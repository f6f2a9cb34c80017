"""Stochastic neighbour embedding: the published affinities and their optimisation."""

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.special import entr, log_softmax, softmax

from widebench.numerics.arrays import Floats, Indices
from widebench.numerics.graph import laplacian

_SMOOTH_STEPS = 300
_BISECTIONS = 60


def calibrated_affinities(squared_distances: Floats, perplexity: float) -> Floats:
    """Each row's Gaussian probabilities of the other rows, at the bandwidth that gives ``perplexity``."""
    scaled = squared_distances / squared_distances.mean()
    np.fill_diagonal(scaled, np.inf)
    # Bounds on the log precision. The upper one holds where tied neighbours put the perplexity out of reach.
    low, high = np.full((len(scaled), 1), -20.0), np.full((len(scaled), 1), 14.0)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        affinities = softmax(-np.exp(middle) * scaled, axis=1)
        too_wide = entr(affinities).sum(axis=1, keepdims=True) > np.log(perplexity)
        low, high = np.where(too_wide, middle, low), np.where(too_wide, high, middle)
    return affinities


def smooth_descent(affinities: Floats, start: Floats, twins: Indices) -> Floats:
    """Lower the summed Kullback-Leibler divergence along the spectral direction of Vladymyrov et al. (2012).

    The step never grows and there is no momentum, so a small change of input stays small. Each row stays
    with the row that ``twins`` names: repeated rows sit on a saddle, and rounding would decide how they part.
    """
    attraction = laplacian(affinities + affinities.T)
    preconditioner = np.linalg.inv(attraction + 0.01 * np.eye(len(start)))
    points, step = start[twins], 0.5
    cost, modelled = _cross_entropy(affinities, points)
    for _ in range(_SMOOTH_STEPS):
        gradient = (attraction - laplacian(modelled + modelled.T)) @ points
        direction = (preconditioner @ gradient)[twins]
        promised = 2 * step * np.vdot(gradient, direction)
        if promised < 1e-10 * len(points):
            break
        trial = points - step * direction
        trial_cost, trial_modelled = _cross_entropy(affinities, trial)
        if cost - trial_cost >= promised / 2:
            points, cost, modelled = trial, trial_cost, trial_modelled
        else:
            step /= 2
    return points


def _cross_entropy(affinities: Floats, points: Floats) -> tuple[float, Floats]:
    closeness = -squareform(pdist(points, "sqeuclidean"))
    np.fill_diagonal(closeness, -np.finfo(float).max)
    logs = log_softmax(closeness, axis=1)
    return -float(np.vdot(affinities, logs)), np.exp(logs)
