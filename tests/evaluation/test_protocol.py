from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from widebench.data.task import Task
from widebench.errors import InputError
from widebench.evaluation.protocol import Protocol, splits, stage_seed
from widebench.preprocessing.standardiser import Standardiser


def task_of(minority, majority, name="task"):
    y = np.random.default_rng(0).permutation([1] * minority + [0] * majority)
    return Task(name, np.zeros((len(y), 3)), y)


@given(st.integers(5, 20), st.integers(5, 40), st.integers(2, 5), st.integers(0, 99))
def test_the_folds_of_a_repeat_share_out_each_class_evenly(minority, majority, folds, seed):
    task = task_of(minority, majority)
    made = splits(task, Protocol(seed, repeats=1, folds=folds))
    assert sorted(np.concatenate([each.test for each in made])) == list(range(len(task.y)))
    assert all(sorted([*each.train, *each.test]) == list(range(len(task.y))) for each in made)
    assert np.ptp([np.bincount(task.y[each.test]) for each in made], axis=0).max() <= 1


def test_folds_depend_on_the_seed_and_the_repeat_but_not_on_the_name():
    def tests(task, seed):
        return [tuple(each.test) for each in splits(task, Protocol(seed))]

    task = task_of(10, 20)
    assert tests(task, 0) == tests(replace(task, name="other"), 0)
    assert len({*tests(task, 0), *tests(task, 1)}) == 20


def test_every_stage_of_every_fold_has_its_own_seed():
    task = task_of(10, 20)
    places = [(repeat, fold, stage) for repeat in range(5) for fold in (0, 1) for stage in "abc"]
    assert len({stage_seed(0, task, *place) for place in places}) == len(places)


def test_a_class_too_small_to_split():
    with pytest.raises(InputError, match=r"rare: a class with 3 sample\(s\) is too small to split"):
        splits(task_of(3, 20, "rare"), Protocol())


def test_an_infinite_value_is_named():
    with pytest.raises(InputError, match="sample 2 has an infinite value in feature b"):
        Task("task", [[0, 0], [0, np.inf]], [0, 1], ["a", "b"])


@given(arrays(float, (9, 4), elements=st.integers(-5, 5)))
def test_standardised_columns_have_r_s_unit_deviation_or_are_zero(X):
    scaled = Standardiser().fit(X).transform(X)
    np.testing.assert_allclose(scaled.mean(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(scaled.std(axis=0, ddof=1), np.ptp(X, axis=0) > 0)


def test_a_missing_cell_gets_the_training_median():
    scaler = Standardiser().fit(np.array([[0.0], [1], [9], [np.nan]]))
    missing, median = scaler.transform(np.array([[np.nan], [1]]))
    assert missing == median
