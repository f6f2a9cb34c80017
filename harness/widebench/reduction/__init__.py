"""Feature reducers, each as published (``variant="textbook"``) and as R computes it (``"rdimtools"``)."""

from widebench.reduction.autoencoder import Autoencoder
from widebench.reduction.base import clear_memo
from widebench.reduction.fisher import FisherScore
from widebench.reduction.lea import LEA
from widebench.reduction.lfda import LFDA
from widebench.reduction.lle import LLE
from widebench.reduction.lpe import LPE
from widebench.reduction.lsls import LSLS
from widebench.reduction.mds import MDS
from widebench.reduction.metric_mds import MetricMDS
from widebench.reduction.mmc import MMC
from widebench.reduction.npe import NPE
from widebench.reduction.out_of_sample import OutOfSample
from widebench.reduction.pca import PCA
from widebench.reduction.pflpp import PFLPP
from widebench.reduction.random_projection import RandomProjection
from widebench.reduction.save import SAVE
from widebench.reduction.slpe import SLPE
from widebench.reduction.sne import SNE

__all__ = [
    "LEA",
    "LFDA",
    "LLE",
    "LPE",
    "LSLS",
    "MDS",
    "MMC",
    "NPE",
    "PCA",
    "PFLPP",
    "SAVE",
    "SLPE",
    "SNE",
    "Autoencoder",
    "FisherScore",
    "MetricMDS",
    "OutOfSample",
    "RandomProjection",
    "clear_memo",
]
