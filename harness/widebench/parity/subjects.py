"""The methods that parity covers, and the probes of each."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from widebench import r
from widebench.methods import METHODS
from widebench.names import choose
from widebench.numerics.arrays import Floats
from widebench.parity.rules import Agreement, Rerun, Rule
from widebench.parity.trials import Prepared, Probe
from widebench.reduction import OutOfSample

OUT_OF_SAMPLE = "outofsample"
STAGES = {"reducer": "reducer", "resampler": "resample_before", "classifier": "classifier"}
# On more columns than about this, a whole row of SNE's probabilities underflows and R stops.
_SNE_COLUMNS = 200
_PLAIN, _OVERSAMPLED = Probe(), Probe(before="ros")


@dataclass(frozen=True)
class Subject:
    """``known_failure`` explains the folds on which R stops by itself; they are then left out."""

    id: str
    agreement: Agreement
    probes: tuple[Probe, ...] = (_PLAIN,)
    known_failure: str = ""

    @property
    def is_noise(self) -> bool:
        return self.agreement.rule == Rule.IN_DISTRIBUTION


_DISTURBED, _PERMUTED, _RESEEDED = Rerun
_PREDICTIONS = Agreement(Rule.IDENTICAL, 0, "no prediction may differ", (_DISTURBED, _PERMUTED, _RESEEDED))
_CHOSEN_ROWS = Agreement(Rule.IDENTICAL, 0, "the same random stream picks the same rows", (_RESEEDED,))
_CHOSEN_COLUMNS = Agreement(Rule.IDENTICAL, 0, "the same columns in the same order", (_PERMUTED, _DISTURBED))
_RANKING = Agreement(Rule.IDENTICAL, 0, "every rank that R keeps on permuted columns", (_PERMUTED,), True)
_SEEDED = Agreement(
    Rule.IDENTICAL, 1e-8, "the same random stream; only the order of sums differs", (_DISTURBED, _RESEEDED)
)
_CHAOTIC = Agreement(
    Rule.IDENTICAL, 1e-3, "2,000 steps in single precision magnify rounding", (_DISTURBED, _RESEEDED), True
)
_EIGENVECTORS = Agreement(
    Rule.UP_TO_SIGN, 1e-8, "an eigenvector has no sign; rounding grows as gaps shrink", (_PERMUTED,), True
)
_PARTLY = Agreement(
    Rule.DETERMINED_PART, 1e-8, "the basis within a repeated eigenvalue is arbitrary", (_PERMUTED,), True
)
_NOISE = Agreement(Rule.IN_DISTRIBUTION, 3, "R's output is rounding noise; standard errors of the mean MCC")

_AGREEMENTS = {
    **dict.fromkeys(["pca", "lpe", "mmc", "save", "lle"], _PARTLY),
    **dict.fromkeys(["pflpp", "lsls", "lfda", "slpe", "lea"], _NOISE),
    **dict.fromkeys(["rndproj", "autoencoder", "smote"], _SEEDED),
    "fscore": _CHOSEN_COLUMNS,
    "npe": replace(_EIGENVECTORS, reruns=(_DISTURBED,)),  # R's NPE depends on the order of the columns
    "sne": _CHAOTIC,
    "svmrfe": _RANKING,
}
_BY_KIND = {"reducer": _EIGENVECTORS, "resampler": _CHOSEN_ROWS, "classifier": _PREDICTIONS}


def _subject(id: str) -> Subject:
    agreement = _AGREEMENTS.get(id, _BY_KIND[METHODS[id].kind])
    if id == "sne":
        probes = (Probe(2, columns=_SNE_COLUMNS), Probe(10, columns=_SNE_COLUMNS), Probe(gated=False))
        compared = f"Compared at widths 2 and 10, on at most {_SNE_COLUMNS} columns."
        return Subject(id, agreement, probes, f"{compared} R is known to stop at the paper's width")
    if id == "svmrfe" or METHODS[id].kind == "classifier":
        return Subject(id, agreement, (_PLAIN, _OVERSAMPLED))  # repeated rows bring ties
    return Subject(id, agreement)


SUBJECTS = {id: _subject(id) for id, method in METHODS.items() if method.r} | {
    OUT_OF_SAMPLE: Subject(
        OUT_OF_SAMPLE, Agreement(Rule.IDENTICAL, 1e-8, "a regression; only the order of sums differs")
    )
}


def resolve_subjects(names: str | Iterable[str] | None) -> list[Subject]:
    return [SUBJECTS[id] for id in (SUBJECTS if names is None else choose(names, SUBJECTS, "method"))]


def estimator_of(id: str, engine: str, prepared: Prepared) -> Any:
    """One of widebench's own estimators, with the width and seed that the study gives it."""
    if id == OUT_OF_SAMPLE:
        return _GivenEmbedding(engine, prepared.stages.protocol.width)
    return replace(prepared.stages, engine=engine).estimator(id, STAGES[METHODS[id].kind], prepared.data)


class _GivenEmbedding:
    """The out-of-sample estimator alone: both engines extend one fixed, nonlinear embedding."""

    def __init__(self, engine: str, width: int | None) -> None:
        self.engine, self.width = engine, width

    def fit_transform(self, X: Floats, y: Any = None) -> Floats:
        self.rows, self.embedding = X, np.tanh(X[:, : self.width or min(X.shape) - 1])
        return self.embedding

    def transform(self, X: Floats) -> Floats:
        if self.engine == "r":
            return r.out_of_sample(self.rows, self.embedding, X)
        return OutOfSample("rdimtools").fit(self.rows, self.embedding).transform(X)
