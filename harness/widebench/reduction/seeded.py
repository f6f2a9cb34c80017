"""What the reducers that draw random numbers share."""

from widebench.compat.rng import Seed
from widebench.reduction.base import Reducer


class SeededReducer(Reducer):
    """A reducer with a ``random_state``. An integer means R's ``set.seed`` of that integer."""

    def __init__(
        self, n_components: int | None = None, variant: str = "textbook", random_state: Seed = None
    ) -> None:
        super().__init__(n_components, variant)
        self.random_state = random_state
