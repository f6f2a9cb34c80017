import numpy as np
import pytest

from widebench.data.microarrays import BUNDLED_TASK_NAMES, TASK_NAMES, load_task
from widebench.data.task import Task
from widebench.errors import InputError

# Samples, features and positive samples.
SHAPES = {
    "Colon": (62, 2000, 22),
    "MLL_ALL": (72, 12582, 24),
    "MLL_AML": (72, 12582, 28),
    "MLL_MLL": (72, 12582, 20),
    "SRBCT_1": (83, 2308, 29),
    "SRBCT_4": (83, 2308, 25),
    "Lung_1": (203, 12600, 64),
    "Lung_4": (203, 12600, 21),
    "Lung_5": (203, 12600, 20),
    "Leukemia_BM": (72, 7129, 21),
    "TOX_171_1": (171, 5748, 45),
    "TOX_171_2": (171, 5748, 45),
    "TOX_171_3": (171, 5748, 39),
    "TOX_171_4": (171, 5748, 42),
}


def test_there_are_fourteen_tasks_and_six_need_no_download():
    assert list(TASK_NAMES) == list(SHAPES)
    assert len(BUNDLED_TASK_NAMES) == 6


@pytest.mark.parametrize("name", SHAPES)
def test_each_task_has_its_shape_and_its_minority_as_positive(name, request):
    if name not in BUNDLED_TASK_NAMES:
        request.getfixturevalue("downloads")
    task = load_task(name)
    assert (*task.X.shape, task.y.sum()) == SHAPES[name]
    assert np.isfinite(task.X).all()


def test_an_unknown_task_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"'Liver'.*Colon"):
        load_task("Liver")


def test_an_infinite_value_is_refused_by_place():
    with pytest.raises(InputError, match="sample 2 has an infinite value in feature MYC"):
        Task("t", np.array([[0, 0], [0, np.inf]]), np.array([0, 1]), ["TP53", "MYC"])
