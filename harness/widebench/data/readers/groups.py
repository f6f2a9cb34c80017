"""Which samples belong together, such as one patient's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from widebench.data.readers.names import counted, is_blank, key, one_spelling, some
from widebench.data.readers.notes import Caution
from widebench.errors import InputError


def grouping(columns: Mapping[str, list[str]], sample_ids: list[str], notes: list[str]) -> np.ndarray | None:
    """Each sample's group. Samples that share a value in any of the columns are in one."""
    for name, cells in columns.items():
        if lacking := [sample for sample, cell in zip(sample_ids, cells, strict=True) if is_blank(cell)]:
            raise InputError(f"--groups: no group is given for the sample {some(lacking)} in {name!r}.")
    each = [one_spelling(cells, "group", notes) for cells in columns.values()]
    if len(each) < 2:
        return each[0] if each else None
    firsts = [first[codes] for _, first, codes in (np.unique(cells, True, True) for cells in each)]
    joined = linked([np.tile(np.arange(len(sample_ids)), len(each)), np.concatenate(firsts)], len(sample_ids))
    if not joined.any():
        raise InputError(
            f"--groups: no folds can keep the samples of each of {some(columns)} together, as these columns "
            "cross: shared values link every sample to every other. Keep the one that says who was sampled, "
            "such as the patient, and give a batch to --covariates instead."
        )
    notes.append(
        f"Samples that share a value of any of {some(columns)} stay in one fold, which makes "
        f"{counted(joined.max() + 1, 'group')}."
    )
    return each[0][np.unique(joined, return_index=True)[1]][joined]


def linked(pairs: Sequence[np.ndarray], n_samples: int) -> np.ndarray:
    """Each sample's cluster, from 0, where these pairs of samples are linked."""
    links = coo_array((np.ones(len(pairs[0])), tuple(pairs)), (n_samples, n_samples))
    return connected_components(links, directed=False)[1]


def repeated_ids(columns: Mapping[str, Sequence[str]], groups: np.ndarray | None) -> Iterator[Caution]:
    """A warning for each column of ids in which samples of different groups share a value."""
    for heading, cells in columns.items():
        groups_of = defaultdict(set)
        for cell, group in zip(cells, range(len(cells)) if groups is None else groups, strict=True):
            if not is_blank(cell):
                groups_of[key(cell)].add(group)
        repeated = [cell for cell in cells if len(groups_of.get(key(cell), ())) > 1]
        if repeated and len(groups_of) > 1:  # what all samples share is the study's id
            where = "" if groups is None else " across the groups, and so across the folds"
            yield Caution(
                "related samples",
                f"{heading!r} repeats {repeated[0]!r}{where}. If such samples are related, name the column "
                "with --groups, or the scores will look better and surer than they are.",
            )
