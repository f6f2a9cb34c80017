"""Claim W5 against the width that SVM-RFE keeps and the seed of the folds."""

from collections.abc import Sequence

import pandas as pd

from widebench.evaluation.finalists import compare_finalists, probabilities
from widebench.evaluation.metrics import METRICS, score
from widebench.runner.unit import Record
from widebench.studies.claims import verdict
from widebench.studies.wide.claims import finalist_parts


def width_tests(records: Sequence[Record]) -> pd.DataFrame:
    """A row per width, seed and metric: both mean scores, the Bayesian test, and W5's verdict."""
    rows = [
        {"keep": width, "seed": spec["protocol"]["seed"], "side": side}
        | {key: spec[key] for key in ("task", "repeat", "fold")}
        | score(result["truth"], predictions)
        for spec, result in records
        for width in spec["widths"]
        for side, predictions in (("fs", result["fs"][width]), ("fr", result["fr"]))
    ]
    table = []
    for (width, seed), part in pd.DataFrame(rows).groupby(["keep", "seed"], sort=False):
        pairs = {
            metric: part.pivot(index=["task", "repeat", "fold"], columns="side", values=metric)[["fs", "fr"]]
            for metric in METRICS
        }
        tests = {metric: compare_finalists(pair) for metric, pair in pairs.items()}
        w5 = verdict(finalist_parts(tests))
        table += [
            {
                "keep": width,
                "seed": seed,
                "metric": metric,
                **pairs[metric].mean(),
                **probabilities(test),
                "w5": w5,
            }
            for metric, test in tests.items()
        ]
    return pd.DataFrame(table)
