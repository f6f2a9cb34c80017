"""The steps that a comparison's configurations stand for."""

from copy import copy
from dataclasses import replace
from typing import Self

from widebench.classification import GaussianSVM
from widebench.comparison.transforms import transform_steps
from widebench.errors import InputError
from widebench.evaluation.catalogue import Catalogue
from widebench.evaluation.fingerprint import fingerprint
from widebench.evaluation.protocol import Configuration, Protocol
from widebench.evaluation.steps import Pipeline, Step
from widebench.methods import NONE, Setup
from widebench.selection import SVMRFE

SVMRFE_SHARE = 0.25
_VARIANTS = {"native": "default", "r": "rdimtools"}


def _svmrfe(setup: Setup) -> SVMRFE:
    return SVMRFE(setup.kept, step=SVMRFE_SHARE)


def _gaussian_svm(setup: Setup) -> GaussianSVM:
    return GaussianSVM(solver="libsvm")


# Unlike the study, a comparison need not equal R step for step, and should not wait for a compiler.
_QUICKER = {"svmrfe": _svmrfe, "svmg": _gaussian_svm}


def protocol_of(engine: str, seed: int, repeats: int, folds: int, width: int | None) -> Protocol:
    return Protocol(seed, repeats, folds, width, _VARIANTS[engine])


class Recipes(Catalogue):
    """A catalogue whose pipelines begin with a table's transform."""

    _transform = NONE

    def after(self, transform: str) -> Self:
        same = copy(self)
        same._transform = transform
        return same

    def pipeline(self, configuration: Configuration, engine: str = "native") -> Pipeline:
        steps: list[Step] = []
        for step in super().pipeline(configuration, engine):
            if step.name == "best columns" and steps[-1].make is _svmrfe:  # it stops at the width by itself
                steps[-1] = replace(steps[-1], keep=step.keep)
            elif step.name in _QUICKER and not (step.own or step.in_r):
                make = _QUICKER[step.name]
                steps.append(replace(step, make=make, key=fingerprint([step.key, make(Setup(1, 1))])))
            else:
                steps.append(step)
        return *transform_steps(self._transform), *steps

    def is_built_in(self, configuration: Configuration, engine: str = "native") -> bool:
        """Whether its names alone say what its steps are."""
        if any(step.own for step in self.pipeline(configuration, engine)):
            return False
        try:
            return Catalogue().pipeline(configuration, engine) == super().pipeline(configuration, engine)
        except InputError:  # a name that the user gave to an id
            return False
