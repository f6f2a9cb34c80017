"""Does `compare` beat the baselines that a reviewer asks for? Run it whole, inside an outer cross-validation.

The tasks are the study's 14, and the five sets of several classes with all of them. Every method sees the
same training rows and is scored on the same held-out ones, by the MCC of its pooled predictions.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import typer
from joblib import Parallel, delayed
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import widebench
from widebench import r
from widebench.data.microarrays import TASK_NAMES, load_task, microarray
from widebench.data.task import Task
from widebench.evaluation.metrics import score
from widebench.report.tables import write_csv
from widebench.runner.folder import writing

BASELINES = ["ridge", "linear SVM", "cv.glmnet"]
_FOLDS = 5
# The folds are stratified, as glmnet stops if a class has under two rows to train on.
_GLMNET = """function(X, y, X_test) {
  folds <- integer(length(y))
  folds[order(y, runif(length(y)))] <- rep_len(1:10, length(y))
  family <- if (max(y) > 1) "multinomial" else "binomial"
  fit <- suppressWarnings(glmnet::cv.glmnet(X, factor(y), family = family, foldid = folds))
  as.integer(predict(fit, X_test, s = "lambda.min", type = "class"))
}"""


def tasks() -> Iterator[tuple[str, Task]]:
    """Each task, with the row of the table in which it counts."""
    for name in TASK_NAMES:
        yield f"{name.partition('_')[0].lower().replace('tox', 'tox171')}, 2 classes", load_task(name)
    for name in ("mll", "srbct", "lung", "leukemia", "tox171"):
        classes, codes = np.unique(microarray(name).labels, return_inverse=True)
        yield f"{name}, {len(classes)} classes", Task(name, microarray(name).X, codes)


def predictions(task: Task, train: np.ndarray, test: np.ndarray) -> pd.DataFrame:
    X, y, new = task.X[train], task.y[train], task.X[test]
    frame = pd.DataFrame(task.X).add_prefix("g")
    winner = widebench.compare(frame.iloc[train].assign(y=y), target="y", jobs=1).estimator
    transform = [type(step)()] if (step := winner.detector_.logarithm) else []
    models = {
        "ridge": make_pipeline(StandardScaler(), RidgeClassifier()),
        "linear SVM": make_pipeline(StandardScaler(), SVC(kernel="linear")),
        "ridge after compare's transform": make_pipeline(*transform, StandardScaler(), RidgeClassifier()),
    }
    return pd.DataFrame(
        {
            "truth": task.y[test],
            "compare": winner.predict(frame.iloc[test]),
            "cv.glmnet": np.asarray(r.evaluate(_GLMNET, X, y, new, random_state=0), int),
            **{name: model.fit(X, y).predict(new) for name, model in models.items()},
        }
    )


def main(out: Annotated[Path, typer.Option()], seed: int = 0, jobs: int = -1) -> None:
    rows = []
    for row, task in tasks():
        folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(task.X, task.y)
        made = pd.concat(Parallel(jobs)(delayed(predictions)(task, *fold) for fold in folds))
        truth = made.pop("truth")
        rows.append(
            {"set": row, "task": task.name, **{name: score(truth, made[name])["mcc"] for name in made}}
        )
        print(rows[-1], flush=True)
    by_task = pd.DataFrame(rows)
    table = by_task.drop(columns="task").groupby("set").mean()
    table.loc["mean"] = table.mean()
    table["lead over the best baseline"] = table["compare"] - table[BASELINES].max(axis="columns")
    table = table[["compare", *BASELINES, *table.columns[-2:]]].round(3).reset_index()
    with writing(out, "baselines", ["baselines.csv", "baselines_by_task.csv"]) as staging:
        write_csv(table, staging / "baselines.csv")
        write_csv(by_task.round(3), staging / "baselines_by_task.csv")
    print(table.to_string(index=False))


if __name__ == "__main__":
    typer.run(main)
