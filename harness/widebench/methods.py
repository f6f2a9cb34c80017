"""The one table of methods. The command line, the studies and the parity run all follow from its rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from widebench import classification, r, reduction, resampling, selection
from widebench.errors import InputError
from widebench.names import choose

Kind = Literal["reducer", "resampler", "classifier"]
ENGINES = ("native", "r")
VARIANTS = ("rdimtools", "textbook", "default")
NONE = "none"


@dataclass(frozen=True)
class Setup:
    """What a factory may know: the shape of its training matrix, and the run's settings.

    ``variant="default"`` leaves each estimator its own variant and, unless one is given, its own width.
    """

    n_rows: int
    n_features: int
    width: int | None = None
    variant: str = "rdimtools"
    seed: int = 0

    @property
    def kept(self) -> int:
        """The paper's width for a selector."""
        return min(self.width or self.n_rows, self.n_features)

    @property
    def linear(self) -> int:
        """The paper's width for a projection. R gives at most p − 1 columns."""
        return max(1, min(self.kept, self.n_features - 1))

    @property
    def nonlinear(self) -> int:
        """The paper's width for an embedding of the training rows."""
        return min(self.linear, self.n_rows - 1)


Factory = Callable[[Setup], Any]


@dataclass(frozen=True)
class Method:
    id: str
    kind: Kind
    label: str
    native: Factory
    r: Factory | None = None
    cost: float = 1.0  # native time relative to the others, to start the longest work first


def _seeded(estimator: Any, setup: Setup) -> Any:
    return (
        estimator.set_params(random_state=setup.seed)
        if "random_state" in estimator.get_params()
        else estimator
    )


def _reducer(id: str, label: str, port: str, width: str, cost: float = 1.0) -> Method:
    def native(setup: Setup) -> Any:
        estimator = getattr(reduction, port)
        if setup.variant == "default":
            return _seeded(estimator(n_components=getattr(setup, width) if setup.width else None), setup)
        if id == "mmc" and setup.variant == "textbook" and not setup.width:
            return estimator(variant="textbook")  # the published method keeps its positive directions only
        variant = "paper" if (id, setup.variant) == ("mmc", "rdimtools") else setup.variant
        return _seeded(estimator(n_components=getattr(setup, width), variant=variant), setup)

    def in_r(setup: Setup) -> Any:
        return r.RReducer(id, getattr(setup, width), random_state=setup.seed, full_width=width != "nonlinear")

    return Method(id, "reducer", label, native, in_r, cost)


def _resampler(id: str, label: str, port: str) -> Method:
    return Method(
        id,
        "resampler",
        label,
        lambda setup: getattr(resampling, port)(random_state=setup.seed),
        lambda setup: r.RResampler(id, random_state=setup.seed),
    )


def _classifier(id: str, label: str, port: str) -> Method:
    return Method(
        id,
        "classifier",
        label,
        lambda setup: _seeded(getattr(classification, port)(), setup),
        lambda setup: r.RClassifier(id, random_state=setup.seed),
    )


def _swarm(id: str) -> Method:
    return Method(
        id,
        "reducer",
        id.upper(),
        lambda setup: selection.SwarmSelector(optimiser=id, random_state=setup.seed),
        cost=300,
    )


_ROWS = (
    _reducer("pca", "PCA", "PCA", "linear"),
    _reducer("lpe", "LPE", "LPE", "linear"),
    _reducer("pflpp", "PFLPP", "PFLPP", "linear", cost=10),
    _reducer("rndproj", "RNDPROJ", "RandomProjection", "linear"),
    _reducer("fscore", "FSCORE", "FisherScore", "kept"),
    _reducer("lsls", "LSLS", "LSLS", "kept"),
    _reducer("lfda", "LFDA", "LFDA", "linear", cost=10),
    _reducer("mmc", "MMC", "MMC", "linear"),
    _reducer("save", "SAVE", "SAVE", "linear"),
    _reducer("slpe", "SLPE", "SLPE", "linear", cost=10),
    _reducer("mds", "MDS", "MDS", "nonlinear"),
    _reducer("mmds", "MMDS", "MetricMDS", "nonlinear"),
    _reducer("lle", "LLE", "LLE", "nonlinear"),
    _reducer("npe", "NPE", "NPE", "nonlinear", cost=20),
    _reducer("lea", "LEA", "LEA", "nonlinear", cost=10),
    _reducer("sne", "SNE", "SNE", "nonlinear", cost=10),
    _reducer("autoencoder", "Autoencoder", "Autoencoder", "nonlinear", cost=20),
    Method(
        "svmrfe",
        "reducer",
        "SVM-RFE",
        lambda setup: selection.SVMRFE(n_features_to_select=setup.kept),
        lambda setup: r.RSVMRFE(n_features_to_select=setup.kept),
        cost=20,
    ),
    *map(_swarm, ("pso", "abc", "iwo", "ba", "gwo")),
    _resampler("ros", "ROS", "RandomOverSampler"),
    _resampler("rus", "RUS", "RandomUnderSampler"),
    _resampler("smote", "SMOTE", "SMOTE"),
    _classifier("knn", "KNN", "NearestNeighbor"),
    _classifier("svmg", "SVM-G", "GaussianSVM"),
    _classifier("c45", "C4.5", "C45"),
    _classifier("rf", "RF", "RandomForest"),
    _classifier("nbayes", "NBayes", "NaiveBayes"),
)
METHODS = {method.id: method for method in _ROWS}


def ids(kind: Kind) -> list[str]:
    """Every id of one kind, with ``none`` first where a stage can be left out."""
    found = [method.id for method in _ROWS if method.kind == kind]
    return found if kind == "classifier" else [NONE, *found]


def resolve(names: str | Iterable[str], kind: Kind) -> list[str]:
    """The ids that a user's list names."""
    return choose(names, ids(kind), kind)


def label(id: str) -> str:
    """A method's name as the papers print it."""
    return NONE if id == NONE else METHODS[id].label


def r_factory(id: str) -> Factory:
    if (factory := METHODS[id].r) is None:
        raise InputError(f"{label(id)} has no R original. Run it with --engine native.")
    return factory


def build(id: str, engine: str, setup: Setup) -> Any:
    """An unfitted estimator."""
    return (r_factory(id) if engine == "r" else METHODS[id].native)(setup)
