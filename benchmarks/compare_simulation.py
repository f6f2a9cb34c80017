"""Does `compare` tell the truth on small studies? Run it whole, on tables whose truth is known.

Each table has 200 features, correlated in blocks of 10. Under a signal, 20 of them, in 4 blocks, are shifted
in the cases. The true MCC of the advised pipeline is measured on 2,000 new samples.
"""

from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer
from joblib import Parallel, delayed

import widebench
from widebench.comparison.verdict import NO_SIGNAL
from widebench.evaluation.metrics import score
from widebench.report.tables import write_csv
from widebench.runner.folder import writing

DESIGNS = ((3, 3), (6, 6), (10, 10), (10, 30), (50, 50))  # cases and controls
SHIFTS = {"none": 0.0, "weak": 0.8, "strong": 2.0}  # in standard deviations
_FEATURES, _BLOCK, _CORRELATION, _NEW_SAMPLES = 200, 10, 0.3, 2000
_SHIFTED = np.flatnonzero(np.arange(40) % 2)


def draw(is_case: np.ndarray, shift: float, generator: np.random.Generator) -> np.ndarray:
    shared = generator.normal(size=(len(is_case), _FEATURES // _BLOCK)).repeat(_BLOCK, axis=1)
    X = np.sqrt(_CORRELATION) * shared + np.sqrt(1 - _CORRELATION) * generator.normal(size=shared.shape)
    X[:, _SHIFTED] += shift * is_case[:, None]
    return X


def trial(cases: int, controls: int, signal: str, number: int, seed: int) -> dict[str, object]:
    generator = np.random.default_rng([seed, cases, controls, list(SHIFTS).index(signal), number])
    y = generator.permutation(np.repeat([1, 0], [cases, controls]))
    frame = pd.DataFrame(draw(y, SHIFTS[signal], generator)).add_prefix("g")
    result = widebench.compare(frame.assign(y=y), target="y", jobs=1)
    new = np.resize(y, _NEW_SAMPLES)
    true = (
        score(new, result.estimator.predict(draw(new, SHIFTS[signal], generator)))["mcc"]
        if SHIFTS[signal]
        else 0.0
    )
    found = result.summary
    return {
        "signal": signal,
        "samples": f"{cases} + {controls}",
        "claims a signal": found["beats_chance"],
        "says no signal": found["verdict"] == NO_SIGNAL,
        "coverage": found["mcc_low"] <= true <= found["mcc_high"],
        "true MCC": true,
        "bias": found["mcc_corrected"] - true,
    }


def main(
    out: Annotated[Path, typer.Option()],
    tables: Annotated[
        int, typer.Option(help="For each design and signal; twice as many without a signal.")
    ] = 50,
    seed: int = 0,
    jobs: int = -1,
) -> None:
    trials = Parallel(jobs)(
        delayed(trial)(*design, signal, number, seed)
        for signal, design in product(SHIFTS, DESIGNS)
        for number in range(tables if SHIFTS[signal] else 2 * tables)
    )
    by_design = pd.DataFrame(trials).groupby(["signal", "samples"], sort=False)
    table = by_design.size().rename("tables").to_frame().join(by_design.mean().round(2) + 0.0).reset_index()
    with writing(out, "simulation", ["simulation.csv"]) as staging:
        write_csv(table, staging / "simulation.csv")
    print(table.to_string(index=False))


if __name__ == "__main__":
    typer.run(main)
