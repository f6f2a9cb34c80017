"""What a porter pays: the import beside pandas', and one small check, in CPU time with R's included."""

import os
import statistics
import subprocess
import sys

import numpy as np
import psutil

from widebench.parity import assert_function_parity

IMPORTS = ("import pandas", "from widebench.parity import assert_function_parity, find_counterexample")
CHECKS = 500


def seconds_of(code: str) -> float:
    before = sum(os.times()[2:4])
    subprocess.run([sys.executable, "-c", code], check=True)
    return sum(os.times()[2:4]) - before


def seconds_so_far() -> float:
    process = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True)))


def check(times: int) -> None:
    for _ in range(times):
        assert_function_parity(lambda x: np.std(x, ddof=1), "sd", np.sqrt(np.arange(20)))


if __name__ == "__main__":
    ratios = [seconds_of(IMPORTS[1]) / seconds_of(IMPORTS[0]) for _ in range(7)]
    print(f"The import takes {statistics.median(ratios):.2f} times as long as pandas'.")
    check(20)
    started = seconds_so_far()
    check(CHECKS)
    print(f"A check takes {1000 * (seconds_so_far() - started) / CHECKS:.1f} ms.")
