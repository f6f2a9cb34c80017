"""From a classifier's scores to probabilities."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from widebench.numerics.arrays import Floats, Indices


class Calibration(NamedTuple):
    """Platt's sigmoid for any number of classes: the softmax of ``slope * scores + offsets``.

    References
    ----------
    J. Platt, "Probabilistic outputs for support vector machines", 1999.
    """

    slope: float
    offsets: Floats

    @classmethod
    def fit(cls, scores: Floats, codes: Indices, least_slope: float = 0.0, copies: int = 1) -> Self:
        """``scores`` (n_samples, n_classes) must be of rows that the classifier had not seen.

        Each sample may stand ``copies`` times, which makes no probability bolder.
        """
        members = np.eye(scores.shape[1])[codes]
        # Platt's targets: a class of m samples justifies no more certainty than (m + 1) / (m + 2).
        sizes = members.sum(axis=0)[codes, None] / copies
        targets = (members * (sizes + 1) + (1 - members) / (scores.shape[1] - 1)) / (sizes + 2)
        centre = scores.mean(axis=0)
        unit = float((scores - centre).std()) or 1.0
        scaled = (scores - centre) / unit

        def loss(parameters: Floats) -> tuple[float, Floats]:
            logits = parameters[0] * scaled + parameters[1:]
            logits -= np.logaddexp.reduce(logits, axis=1, keepdims=True)
            errors = np.exp(logits) - targets
            return -np.vdot(targets, logits), np.append(np.vdot(errors, scaled), errors.sum(axis=0))

        start = np.append(1.0, np.log(members.mean(axis=0)))
        bounds = [(least_slope * unit, None), *[(None, None)] * scores.shape[1]]
        found = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x
        return cls(float(found[0] / unit), found[1:] - found[0] / unit * centre)

    def probabilities(self, scores: Floats) -> Floats:
        return softmax(self.slope * scores + self.offsets, axis=1)
