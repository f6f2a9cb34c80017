"""The design of the wide-data study (Ramos-Pérez et al. 2024)."""

from collections.abc import Sequence
from itertools import product

from widebench.evaluation.finalists import FR_FINALIST, FS_FINALIST
from widebench.evaluation.protocol import Configuration
from widebench.methods import METHODS, NONE, ids

_RESAMPLERS = [id for id in ids("resampler") if id != NONE]
STRATEGIES = [(NONE, NONE), *((id, NONE) for id in _RESAMPLERS), *((NONE, id) for id in _RESAMPLERS)]
REDUCERS = [id for id in ids("reducer") if id == NONE or METHODS[id].r is not None]


def is_finalist(reducer: str, classifier: str) -> bool:
    return any(
        (reducer, classifier) == (each.reducer, each.classifier) for each in (FS_FINALIST, FR_FINALIST)
    )


def configurations(
    reducers: Sequence[str], classifiers: Sequence[str], full_grid: bool
) -> list[Configuration]:
    """Every pair without resampling, and all seven strategies for the finalists or for every pair."""
    return [
        Configuration(before, reducer, after, classifier)
        for reducer, classifier in product(reducers, classifiers)
        for before, after in (STRATEGIES if full_grid or is_finalist(reducer, classifier) else STRATEGIES[:1])
    ]
