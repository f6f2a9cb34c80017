"""The worker's side: embed R and answer calls. Run as a script, so that it starts without scikit-learn."""

import os
import shutil
import signal
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

if np.__version__.startswith("1."):  # A system's Python. The caller's NumPy 2 pickles arrays by these names.
    for _part in ("", ".multiarray", ".numeric"):
        sys.modules[f"numpy._core{_part}"] = sys.modules[f"numpy.core{_part}"]


def fork_guard(lifeline: int, channel: int, scratch: str) -> None:
    """Leave behind a process that kills this process group once the caller has gone.

    The lifeline is a pipe that only the caller can write to, so it closes however the caller ends. A thread
    could not do this job: it would die with a crashed R and leave h2o running.
    """
    if os.fork() == 0:
        os.close(channel)
        os.read(lifeline, 1)
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(0, signal.SIGKILL)


def start_r() -> tuple[Any, Any]:
    """Start R, and return rpy2's low-level interface and the R environment that holds the adapters."""
    from rpy2 import rinterface
    from rpy2.rinterface_lib import callbacks, embedded

    callbacks.consolewrite_print = callbacks.consolewrite_warnerror = sys.stderr.write
    # RWeka's formula interface overflows the default protection stack at about 17,000 columns.
    embedded.set_initoptions(("rpy2", "--quiet", "--vanilla", "--max-ppsize=500000"))
    rinterface.initr(interactive=False)
    # Not in the global environment, where they would hide the functions of a user's packages.
    adapters = rinterface.baseenv["new.env"](parent=rinterface.globalenv)
    for adapter in sorted(Path(__file__).with_name("adapters").glob("*.R")):
        rinterface.baseenv["source"](str(adapter), local=adapters)
    return rinterface, adapters


def to_r(r: Any, value: Any) -> Any:
    """A number, string, array or None as an R vector or matrix; a tuple as a list."""
    if value is None:
        return r.NULL
    if isinstance(value, tuple):
        return r.baseenv["list"](*(to_r(r, item) for item in value))
    array = np.asarray(value)
    flat = array.ravel(order="F")
    if array.dtype.kind == "U":
        vector = r.StrSexpVector(flat.tolist())
    elif array.dtype.kind == "b":
        vector = r.BoolSexpVector(flat.tolist())
    elif array.dtype.kind in "iu":
        vector = r.IntSexpVector(flat.tolist())
    else:
        vector = r.FloatSexpVector.from_memoryview(memoryview(flat.astype(np.float64)))
    if array.ndim > 1:
        vector.do_slot_assign("dim", r.IntSexpVector(array.shape))
    return vector


def from_r(r: Any, value: Any) -> Any:
    """An R vector or matrix as an array, strings as a list, and a list as a dict if it has names."""
    if value.typeof == r.RTYPES.NILSXP:
        return None
    if value.typeof == r.RTYPES.VECSXP:
        items = [from_r(r, item) for item in value]
        names = from_r(r, r.baseenv["names"](value))
        return items if names is None else dict(zip(names, items, strict=True))
    if value.typeof == r.RTYPES.STRSXP:
        return [str(text) for text in value]
    dtype = {r.RTYPES.REALSXP: float, r.RTYPES.INTSXP: int, r.RTYPES.LGLSXP: bool}[value.typeof]
    flat: np.ndarray = np.array(value.memoryview() if len(value) else [], dtype).ravel(order="F")
    shape = from_r(r, r.baseenv["dim"](value))
    return flat if shape is None else np.ascontiguousarray(flat.reshape(shape, order="F"))


def serve(channel: Connection) -> None:
    """Answer each (function, arguments, folder) with its value or error, R's warnings and the CPU time."""
    r, adapters = start_r()
    while True:
        function, arguments, folder = channel.recv()
        os.chdir(folder)
        converted = to_r(r, arguments)
        started = time.process_time()
        answer = adapters["answer_call"](function, converted)
        seconds = time.process_time() - started
        channel.send({**from_r(r, answer), "seconds": seconds})


if __name__ == "__main__":
    fork_guard(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
    serve(Connection(int(sys.argv[2])))
