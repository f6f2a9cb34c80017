"""Stochastic neighbour embedding: the published optimisation, and Rdimtools' jittered descent."""

import numpy as np
from numba import njit
from scipy.spatial.distance import pdist, squareform
from scipy.special import entr, log_softmax, softmax

from widebench.numerics.arrays import Floats
from widebench.numerics.graph import laplacian
from widebench.numerics.polar import fill_polar_normals
from widebench.numerics.rng import Stream

_FLOOR = 1e-10
_JITTERED_STEPS = 2000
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


def smooth_descent(affinities: Floats, start: Floats) -> Floats:
    """Lower the summed Kullback-Leibler divergence along the spectral direction of Vladymyrov et al. (2012).

    The step never grows and there is no momentum, so a small change of input stays small.
    """
    attraction = laplacian(affinities + affinities.T)
    preconditioner = np.linalg.inv(attraction + 0.01 * np.eye(len(start)))
    points, step = start, 0.5
    cost, modelled = _cross_entropy(affinities, points)
    for _ in range(_SMOOTH_STEPS):
        gradient = (attraction - laplacian(modelled + modelled.T)) @ points
        direction = preconditioner @ gradient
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


@njit(cache=True, error_model="numpy")
def _floor_probabilities(kernel: Floats) -> None:
    """Scale each row to sum to 1. A row that underflowed gets the floor, as before RcppArmadillo 0.10.7."""
    for i in range(len(kernel)):
        total = kernel[i].sum()
        for j in range(len(kernel)):
            share = kernel[i, j] / total
            kernel[i, j] = share if share > _FLOOR else _FLOOR


@njit(cache=True, error_model="numpy")
def _fill_kernel(points: Floats, kernel: Floats) -> None:
    gram = points @ points.T
    for i in range(len(points)):
        kernel[i, i] = 0
        for j in range(i):
            # R takes this exponential in single precision, and the descent amplifies any other rounding.
            kernel[i, j] = kernel[j, i] = np.exp(np.float32(2 * gram[i, j] - gram[i, i] - gram[j, j]))


@njit(cache=True, error_model="numpy")
def jittered_descent(squared_distances: Floats, width: int, state: Stream) -> Floats:
    """Rdimtools' 2,000 steps, with every bandwidth at 1, momentum, and a fading jitter from ``state``."""
    n_rows = len(squared_distances)
    affinities = np.exp(-squared_distances / 2)
    np.fill_diagonal(affinities, 0)
    _floor_probabilities(affinities)
    affinities = affinities + affinities.T

    jitter = np.empty((n_rows, width))
    fill_polar_normals(state, jitter.reshape(-1))
    points, velocity = 1e-4 * jitter, np.zeros_like(jitter)
    modelled, forces = np.empty_like(affinities), np.empty_like(affinities)
    spread = 0.3
    for _ in range(_JITTERED_STEPS):
        _fill_kernel(points, modelled)
        _floor_probabilities(modelled)
        for i in range(n_rows):
            for j in range(n_rows):
                forces[i, j] = modelled[i, j] + modelled[j, i] - affinities[i, j]
            forces[i, i] = 0
            forces[i, i] = -forces[i].sum()
        half_gradient = forces @ points
        fill_polar_normals(state, jitter.reshape(-1))
        total = np.zeros(width)
        for i in range(n_rows):
            for k in range(width):
                velocity[i, k] = 0.5 * velocity[i, k] - 0.1 * half_gradient[i, k]
                points[i, k] += velocity[i, k] + spread * jitter[i, k]
                total[k] += points[i, k]
        total /= n_rows
        for i in range(n_rows):
            for k in range(width):
                points[i, k] -= total[k]
        spread *= 0.99
    return points
