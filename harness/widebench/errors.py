"""The errors and warnings that users are meant to see."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause."""


class DataUnavailable(InputError):
    """A data set that is not in the cache and could not be downloaded."""


class StoreError(InputError):
    """A result store that cannot be opened or written."""


class UnfinishedRunWarning(UserWarning):
    """A folder's results are from an earlier run, as a later one did not finish."""


class FewerColumnsWarning(UserWarning):
    """A reducer gives fewer columns than it was asked for."""


class CheckFailed(RuntimeError):
    """A run that ended and wrote its report, but found a port at fault."""


class NoiseWarning(UserWarning):
    """A method whose output on this input is decided by rounding error."""


class ParityWarning(UserWarning):
    """What a parity test that does not fail has to say, such as that R is not the recorded version."""


class StepError(RuntimeError):
    """A fault in the code of a pipeline's step. It stops the run, and no result is kept for it."""
