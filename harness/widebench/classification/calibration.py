"""From a classifier's scores to probabilities."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import chdtrc, softmax

from widebench.numerics.arrays import Floats, Indices

_LEVEL = 0.01


class Calibration(NamedTuple):
    """Platt's sigmoid for any number of classes: the softmax of ``slope * scores + offsets``.

    References
    ----------
    J. Platt, "Probabilistic outputs for support vector machines", 1999.
    """

    slope: float
    offsets: Floats

    @classmethod
    def fit(
        cls,
        scores: Floats,
        codes: Indices,
        least_slope: float = 0.0,
        copies: int = 1,
        keeps_calls: bool = False,
    ) -> Self:
        """``scores`` (n_samples, n_classes) must be of rows that the classifier had not seen.

        Each sample may stand ``copies`` times, which makes no probability bolder. With
        ``keeps_calls``, classes of equal size get no offsets unless the scores plainly need them, so that
        the class with the highest score is also the most probable.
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
        free = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B")
        if keeps_calls and np.ptp(sizes) == 0:
            along = np.append(1.0, centre / unit)  # the parameters at which every offset is 0

            def tied_loss(slope: Floats) -> tuple[float, Floats]:
                value, gradient = loss(slope * along)
                return value, np.array([gradient @ along])

            tied = minimize(tied_loss, free.x[:1], jac=True, bounds=bounds[:1], method="L-BFGS-B")
            if chdtrc(len(centre) - 1, max(2 * (tied.fun - free.fun) / copies, 0)) > _LEVEL:
                return cls(float(tied.x[0] / unit), np.zeros(len(centre)))
        return cls(float(free.x[0] / unit), free.x[1:] - free.x[0] / unit * centre)

    def probabilities(self, scores: Floats) -> Floats:
        return softmax(self.slope * scores + self.offsets, axis=1)
