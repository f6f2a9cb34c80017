"""Bringing another cohort to the training scale, feature by feature and without its classes."""

import numpy as np

from widebench.comparison.cohort_checks import FEWEST_TO_ADAPT, other_scale
from widebench.comparison.reference import Reference, moments
from widebench.comparison.steps import FittedSteps
from widebench.comparison.transforms import WORDS, suited_transform, transformed
from widebench.data.readers.names import counted
from widebench.errors import InputError
from widebench.numerics.arrays import Floats


def adapted(steps: FittedSteps, usual: Reference, X: Floats) -> tuple[Floats, str]:
    """Values on the model's scale, each feature with its training mean and deviation; and a note on that.

    A cohort on a scale of its own, such as counts for a model of logarithms, gets its own transform.
    """
    if len(X) < FEWEST_TO_ADAPT:
        raise InputError(
            f"--adapt needs at least {FEWEST_TO_ADAPT} samples to learn a cohort's scale, and this one has "
            f"{counted(len(X), 'sample')}. With fewer, it would remove the differences between them."
        )
    if any(other_scale(steps, usual, X)):
        name = suited_transform(X)[0]
        values, after = transformed(name, X), f", after a transform of its own: {WORDS[name]}"
    else:
        values, after = steps.transformed(X), ""
    means, spreads = moments(values)
    note = (
        f"--adapt gave each feature its training mean and standard deviation{after}. No class was used. This "
        "assumes a similar mix of classes in both cohorts, and each prediction now depends on the other "
        "samples."
    )
    return usual.means + (values - means) / np.where(spreads > 0, spreads, np.inf) * usual.spreads, note
