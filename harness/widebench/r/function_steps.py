"""A user's R function as an estimator that can be a step of a pipeline. `RFunction` has the contract."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin

from widebench.errors import InputError, StepError
from widebench.numerics.arrays import Floats, Indices
from widebench.r.function import RFunction
from widebench.r.session import evaluate
from widebench.r.worker import RCrash, RError, RTimeout

DECLINED = "cannot fit"  # an R error that begins so fails its fold; any other stops the run
_TAKES_A_FOLD = """function(source) {
  last <- eval(parse(text = source, keep.source = FALSE), new.env(parent = globalenv()))
  is.function(last) && (length(formals(last)) >= 3 || "..." %in% names(formals(last)))
}"""
_USES = """function(source) {
  uses <- function(code) {
    if (!is.call(code) && !is.expression(code)) return(character())
    parts <- as.list(code)
    head <- if (is.call(code) && length(parts) > 1) deparse(parts[[1]])[1] else ""
    own <- if (head %in% c("::", ":::", "library", "require") && !is.call(parts[[2]])) {
      package <- as.character(parts[[2]])
      if (nzchar(system.file(package = package))) paste(package, utils::packageVersion(package))
    } else if (head == "source" && is.character(parts[[2]]) && file.exists(parts[[2]])) {
      c(tools::md5sum(parts[[2]]), uses(parse(parts[[2]], keep.source = FALSE)))
    }
    c(own, unlist(lapply(Filter(is.call, parts), uses)))
  }
  paste(uses(parse(text = source, keep.source = FALSE)), collapse = ", ")
}"""


def dependencies(source: str) -> str:
    """The version of each package that R source names, and a hash of each file that it sources."""
    return evaluate(_USES, source)[0]


def check_source(source: str, file: str) -> None:
    """Refuse R source that does not parse, does not run or does not end with a function of a fold."""
    try:
        usable = evaluate(_TAKES_A_FOLD, source)[0]
    except RError as error:
        raise InputError(f"Cannot load {file} in R: {error}") from None
    if not usable:
        raise InputError(f"{file} must end with the definition of a function(X, y, X_test).")


class _RFunctionStep(BaseEstimator):
    """The function fits and applies in one call, so fitting only keeps the training rows."""

    def __init__(self, source: str, random_state: int | None = None) -> None:
        self.source = source
        self.random_state = random_state

    def fit(self, X: Floats, y: Indices) -> Self:
        self.rows_, self.codes_ = X, y
        return self

    @contextmanager
    def _on(self, X_test: Floats) -> Iterator[Any]:
        fold = SimpleNamespace(X_train=self.rows_, y_train=self.codes_, X_test=X_test)
        try:
            yield RFunction(self.source).like(self, fold, self.random_state or 0)
        except (RCrash, RTimeout):
            raise
        except (RError, InputError) as error:
            raise (InputError if str(error).startswith(DECLINED) else StepError)(f"In R: {error}") from None


class RFunctionReducer(_RFunctionStep):
    def transform_fold(self, X: Floats, y: Indices, X_test: Floats) -> tuple[Floats, Floats]:
        """The reduced training and test rows, from one call."""
        with self.fit(X, y)._on(X_test) as called:
            return called.fit_transform(X, y), called.transform(X_test)

    def transform(self, X: Floats) -> Floats:
        return self.transform_fold(self.rows_, self.codes_, X)[1].reshape(len(X), -1)


class RFunctionResampler(_RFunctionStep):
    def fit_resample(self, X: Floats, y: Indices) -> tuple[Floats, Indices]:
        with self.fit(X, y)._on(X[:0]) as called:
            return called.fit_resample(X, y)


class RFunctionClassifier(ClassifierMixin, _RFunctionStep):
    def predict(self, X: Floats) -> Indices:
        with self._on(X) as called:
            return called.predict(X)
