"""Rdimtools' stochastic neighbour embedding: every bandwidth at 1, momentum, and a fading jitter."""

import numpy as np

from widebench.compat.polar import polar_normals
from widebench.compat.rng import Stream
from widebench.numerics.arrays import Floats
from widebench.numerics.compiled import compiled, inlined, unguarded
from widebench.numerics.lanes import add_in_any_order

_FLOOR = 1e-10
_STEPS = 2000
_CACHED_DRAWS = 30_000
# The single-precision exponential of minus this squared distance, or of any greater, is exactly 0.
_OUT_OF_REACH = 105.0


def jittered_descent(squared_distances: Floats, width: int, state: Stream) -> Floats:
    """The points after 2,000 steps, of shape (n, width)."""
    n_rows = len(squared_distances)
    affinities = np.exp(-squared_distances / 2)
    np.fill_diagonal(affinities, 0)
    _floor_probabilities(affinities)
    affinities = affinities + affinities.T

    points = 1e-4 * polar_normals(state, 1, n_rows * width).reshape(n_rows, width)
    velocity, forces, clearance = np.zeros_like(points), np.empty_like(affinities), 0.0
    spreads = np.cumprod(np.append(0.3, np.full(_STEPS - 1, 0.99)))
    at_once = _CACHED_DRAWS // points.size + 1
    for some in np.split(spreads, range(at_once, _STEPS, at_once)):
        jitters = np.ascontiguousarray(polar_normals(state, len(some), points.size))
        clearance = _descend(affinities, points, velocity, forces, clearance, some, jitters)
    return points


@unguarded
def _descend(
    affinities: Floats,
    points: Floats,
    velocity: Floats,
    forces: Floats,
    clearance: float,
    spreads: Floats,
    jitters: Floats,
) -> float:
    """One step for each jitter. ``forces`` hold for as long as ``clearance`` is positive."""
    n_rows, width = points.shape
    half_gradient, centre = np.zeros_like(points), np.empty(width)
    for step, spread in enumerate(spreads):
        if not clearance > 0:
            clearance = _update_forces(affinities, points, forces)
        if _any(forces):
            np.dot(forces, points, half_gradient)
        else:
            half_gradient[:] = 0
        jitter, longest = jitters[step].reshape(n_rows, width), 0.0
        centre[:] = 0
        for i in range(n_rows):
            longest = max(longest, _move(points[i], velocity[i], half_gradient[i], spread, jitter[i], centre))
        clearance -= 2 * np.sqrt(longest)
        centre /= n_rows
        for i in range(n_rows):
            for k in range(width):
                points[i, k] -= centre[k]
    return clearance


@inlined
def _move(
    point: Floats, velocity: Floats, half_gradient: Floats, spread: float, jitter: Floats, sums: Floats
) -> float:
    """Move one point, add it to ``sums`` and return the squared length of its move."""
    length = 0.0
    for k in range(len(point)):
        velocity[k] = 0.5 * velocity[k] - 0.1 * half_gradient[k]
        move = velocity[k] + spread * jitter[k]
        point[k] += move
        sums[k] += point[k]
        length = add_in_any_order(length, move * move)
    return length


@compiled
def _any(forces: Floats) -> bool:
    found = 0
    for force in forces.ravel():
        found += force != 0
    return found > 0


@unguarded
def _update_forces(affinities: Floats, points: Floats, forces: Floats) -> float:
    """Fill ``forces``, and return how much nearer the closest pair must come to have any effect on them."""
    n_rows = len(points)
    gram, modelled, closest = points @ points.T, np.zeros((n_rows, n_rows)), np.inf
    for i in range(n_rows):
        for j in range(i):
            closeness = 2 * gram[i, j] - gram[i, i] - gram[j, j]
            closest = min(closest, -closeness)
            if closeness > -_OUT_OF_REACH:
                # R takes this exponential in single precision, and the descent amplifies any other rounding.
                modelled[i, j] = modelled[j, i] = np.exp(np.float32(closeness))
    _floor_probabilities(modelled)
    for i in range(n_rows):
        for j in range(n_rows):
            forces[i, j] = modelled[i, j] + modelled[j, i] - affinities[i, j]
        forces[i, i] = 0
        forces[i, i] = -_sum(forces[i])
    return np.sqrt(max(closest, 0.0)) - np.sqrt(_OUT_OF_REACH)


@unguarded
def _floor_probabilities(kernel: Floats) -> None:
    """Scale each row to sum to 1. A row that underflowed gets the floor, as before RcppArmadillo 0.10.7."""
    for i in range(len(kernel)):
        total = _sum(kernel[i])
        for j in range(len(kernel)):
            share = kernel[i, j] / total
            kernel[i, j] = share if share > _FLOOR else _FLOOR


@inlined
def _sum(values: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total = add_in_any_order(total, values[i])
    return total
