import subprocess
import sys

# The timer counts CPU time, so it fires inside the compiled loop however busy the machine is.
INTERRUPTED_FIT = """
import signal
import numpy as np
from widebench.classification import RandomForest

X, y = np.random.default_rng(0).normal(size=(1000, 50)), np.arange(1000) % 2
RandomForest(2).fit(X, y)
signal.signal(signal.SIGVTALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
try:
    while True:
        RandomForest().fit(X, y)
except KeyboardInterrupt:
    print("interrupted")
"""


def test_ctrl_c_while_a_forest_grows_is_an_ordinary_interrupt():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_FIT], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "interrupted\n")
