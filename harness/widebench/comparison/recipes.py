"""The steps that a comparison's configurations stand for."""

from copy import copy
from dataclasses import replace
from functools import partial
from typing import Self

from widebench.classification import GaussianSVM, RidgeBlend
from widebench.comparison.transforms import transform_steps
from widebench.errors import InputError
from widebench.evaluation.catalogue import Catalogue
from widebench.evaluation.fingerprint import fingerprint
from widebench.evaluation.protocol import Configuration, Protocol
from widebench.evaluation.steps import STANDARDISE, Pipeline, Step
from widebench.methods import NONE, Setup
from widebench.preprocessing.standardiser import Standardiser
from widebench.selection import SVMRFE

SVMRFE_SHARE = 0.25
MEDIAN, LOW = IMPUTATIONS = "median", "low"
_VARIANTS = {"native": "default", "r": "rdimtools"}


def _svmrfe(setup: Setup) -> SVMRFE:
    return SVMRFE(setup.kept, step=SVMRFE_SHARE)


def _gaussian_svm(setup: Setup) -> GaussianSVM:
    return GaussianSVM(solver="libsvm")


def _blend(setup: Setup) -> RidgeBlend:
    return RidgeBlend(setup.n_covariates)


def _standardiser(impute: str, setup: Setup) -> Standardiser:
    return Standardiser(impute, setup.n_covariates)


# Unlike the study, a comparison need not equal R step for step, and should not wait for a compiler.
_IN_A_COMPARISON = {"svmrfe": _svmrfe, "svmg": _gaussian_svm, "blend": _blend}


def protocol_of(engine: str, seed: int, repeats: int, folds: int, width: int | None) -> Protocol:
    return Protocol(seed, repeats, folds, width, _VARIANTS[engine])


class Recipes(Catalogue):
    """A catalogue whose pipelines begin with a table's transform, and fill its missing cells in its way."""

    _transform, _impute = NONE, MEDIAN

    def after(self, transform: str, impute: str = MEDIAN) -> Self:
        same = copy(self)
        same._transform, same._impute = transform, impute
        return same

    def pipeline(self, configuration: Configuration, engine: str = "native") -> Pipeline:
        steps: list[Step] = []
        for step in super().pipeline(configuration, engine):
            if step == STANDARDISE:
                scaling = partial(_standardiser, self._impute)
                steps.append(replace(step, make=scaling, key=fingerprint(scaling(Setup(1, 1)))))
            elif step.name == "best columns" and steps[-1].make is _svmrfe:  # it stops at the width by itself
                steps[-1] = replace(steps[-1], keep=step.keep)
            elif step.name in _IN_A_COMPARISON and not (step.own or step.in_r):
                make = _IN_A_COMPARISON[step.name]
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


class UnsavedRecipes(Recipes):
    """What a loaded pipeline has in place of a user's own methods, of which only the fit was saved."""

    def pipeline(self, configuration: Configuration, engine: str = "native") -> Pipeline:
        raise InputError("A loaded pipeline with a method of your own can predict, but not be fitted again.")
