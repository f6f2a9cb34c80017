from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from widebench.data.task import Task
from widebench.evaluation.group_folds import find_folds
from widebench.evaluation.protocol import Protocol, splits


def is_valid(counts, fold_of, folds):
    held = np.array([counts[np.equal(fold_of, fold)].sum(axis=0) for fold in range(folds)])
    return held.any(axis=1).all() and (counts.sum(axis=0) - held).min() >= 2


@settings(max_examples=150)
@given(
    st.lists(st.tuples(*[st.sampled_from([0, 0, 1, 1, 2, 9])] * 2).filter(any), min_size=3, max_size=6),
    st.integers(2, 3),
)
def test_folds_are_found_exactly_when_there_are_any(groups, folds):
    counts = np.array(groups)
    found = find_folds(counts, folds, 2)
    if found is None:
        assert not any(is_valid(counts, each, folds) for each in product(range(folds), repeat=len(counts)))
    else:
        assert is_valid(counts, found, folds)


@pytest.mark.parametrize("seed", range(3))
def test_two_sites_with_all_the_cases_are_parted(seed):
    sizes = [8, 2, 10, 10, 2]
    y, sites = np.repeat([0, 1, 1, 0, 0], sizes), np.repeat(list("aabcd"), sizes)
    made = splits(Task("sites", np.zeros((32, 1)), y, groups=sites), Protocol(seed, repeats=2, folds=2))
    assert [len({"a", "b"} & set(sites[each.test])) for each in made] == [1] * 4
    assert not any(set(sites[each.test]) & set(sites[each.train]) for each in made)
