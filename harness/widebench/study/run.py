"""The address at which release 0.1.0 offered ``widebench.runner.run``."""

from widebench.runner.run import Execution, Run, StoredRun, lock, open_run, protect_inputs, read_run

__all__ = ["Execution", "Run", "StoredRun", "lock", "open_run", "protect_inputs", "read_run"]
