"""Start h2o from its jar, on loopback only.

``h2o.init`` is not used to start it: that cannot switch off multicast discovery, and it joins whatever
already answers on its port.
"""

import contextlib
import shutil
import socket
import time

from widebench.r.installation import find_r, r_environment
from widebench.r.worker import RCrash, Worker

LOOPBACK = "127.0.0.1"
_START_SECONDS = 300


def find_java() -> str | None:
    """The Java program that the R engine uses."""
    return shutil.which("java", path=r_environment(find_r()).get("PATH"))


def start_h2o(worker: Worker, jar: str) -> int:
    """Start a one-node h2o that ends with the worker, and return its port."""
    java = find_java()
    if java is None:
        raise RCrash("The autoencoder needs Java. `widebench doctor` says how to install it.")
    port = _free_port_pair()
    nodes, ready = worker.scratch / "h2o-nodes", worker.scratch / f"h2o-ready-{port}"
    nodes.write_text(f"{LOOPBACK}:{port}\n")
    options = {
        "-ip": LOOPBACK,
        "-web_ip": LOOPBACK,
        "-port": port,
        "-name": worker.scratch.name,
        "-flatfile": nodes,
        "-notify_local": ready,
        "-ice_root": worker.scratch,
        "-nthreads": 1,
        "-log_level": "WARN",
    }
    java_options = [
        "-XX:+UseSerialGC",
        "-XX:-UsePerfData",
        f"-XX:ErrorFile={worker.scratch}/h2o-crash.log",
        f"-Djava.io.tmpdir={worker.scratch}",
        "-Dsys.ai.h2o.ext.core.toggle.XGBoost=false",
    ]
    worker.h2o = worker.launch_beside(
        [java, *java_options, "-jar", jar, *(str(word) for option in options.items() for word in option)]
    )
    deadline = time.monotonic() + _START_SECONDS
    while not ready.exists():
        if worker.h2o.poll() is not None or time.monotonic() > deadline:
            raise RCrash(f"h2o did not start.{worker.last_output()}")
        time.sleep(0.1)
    return port


def _free_port_pair() -> int:
    """h2o listens on the port that it is given and on the next."""
    while True:
        with socket.socket() as first, socket.socket() as second:
            first.bind((LOOPBACK, 0))
            port: int = first.getsockname()[1]
            with contextlib.suppress(OSError, OverflowError):
                second.bind((LOOPBACK, port + 1))
                return port
