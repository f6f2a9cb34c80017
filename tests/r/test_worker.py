"""R is disposable: whatever happens to it costs one call and leaves no process behind."""

import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

from widebench import r
from widebench.r import session

pytestmark = pytest.mark.r
X, Y = np.arange(24.0).reshape(12, 2), np.arange(12) // 6


def survivors(processes):
    return [each for each in psutil.wait_procs(processes, timeout=20)[1] if each.status() != "zombie"]


def test_arrays_keep_their_orientation_and_text_stays_text():
    text = '"); stop("ran") #'
    answer = r.evaluate("function(X, text) list(row = X[2, ], X = X, text = text)", X, text)
    assert (list(answer["row"]), answer["text"]) == ([2, 3], [text])
    np.testing.assert_array_equal(answer["X"], X)


def test_errors_and_warnings_carry_r_s_own_message():
    with pytest.raises(r.RError, match=r"^it is singular$"):
        r.evaluate('function() stop("it is singular")')
    with pytest.warns(r.RWarning, match="mind the gap"):
        r.evaluate('function() warning("mind the gap")')


def test_a_crash_shows_r_s_last_words_and_a_fitted_model_outlives_it():
    model = r.RClassifier("knn", 0).fit(X, Y)
    with pytest.raises(r.RCrash, match=r"(?s)signal SIGKILL.*going down"):
        r.evaluate('function() { message("going down"); tools::pskill(Sys.getpid(), tools::SIGKILL) }')
    np.testing.assert_array_equal(model.predict(X), Y)


@pytest.mark.parametrize("hang", ["function() Sys.sleep(600)", "function() repeat {}"])
def test_a_hang_is_stopped(hang):
    stuck = psutil.Process(int(r.evaluate("Sys.getpid")[0]))
    with pytest.raises(r.RTimeout, match=r"0\.5 seconds"), r.time_limit(0.5):
        r.evaluate(hang)
    assert not survivors([stuck])
    assert r.evaluate("function() 1 + 1") == 2


def test_weka_s_java_machine_is_replaced_when_it_ends():
    model = r.RClassifier("c45", 0).fit(X, Y)
    # rJava intercepts the exit, which leaves R waiting for a machine that has gone.
    with pytest.raises((r.RCrash, r.RTimeout)), r.time_limit(2):
        r.evaluate('function() rJava::.jcall("java/lang/System", "V", "exit", 7L)')
    np.testing.assert_array_equal(model.predict(X), Y)


def test_h2o_keeps_to_loopback_and_is_replaced_when_it_ends():
    model = r.RReducer("autoencoder", 1, random_state=1)
    before = model.fit_transform(X)
    java = psutil.Process(session._session.worker.h2o.pid)
    addresses = {each.laddr.ip.removeprefix("::ffff:") for each in java.net_connections()}
    assert addresses == {"127.0.0.1"}
    java.kill()
    java.wait()
    np.testing.assert_array_equal(model.transform(X), before)
    java = psutil.Process(session._session.worker.h2o.pid)
    r.shutdown()
    assert not survivors([java])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_r_or_java_outlives_its_caller(ending):
    script = """
import signal
from widebench.r import session
signal.signal(signal.SIGINT, signal.default_int_handler)
session.call("identity", 1, packages=["h2o"])
print(flush=True)
session.evaluate("function() repeat {}")
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as caller:
        caller.stdout.readline()
        started = psutil.Process(caller.pid).children(recursive=True)
        assert "java" in {each.name() for each in started}
        caller.send_signal(ending)
    assert not survivors(started)
