"""Run linear algebra on one thread, where its rounding is the same in every process."""

from contextlib import AbstractContextManager
from functools import cache

import scipy.linalg  # noqa: F401  The controller sees only libraries that are loaded already.
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    """A context in which BLAS uses one thread."""
    return _controller().limit(limits=1, user_api="blas")
