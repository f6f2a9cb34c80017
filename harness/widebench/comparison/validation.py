"""How well a saved pipeline does on another cohort, whose classes are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from widebench.comparison import charts
from widebench.comparison.class_scores import CLASS_HEADERS, confusion_table, limits, per_class
from widebench.comparison.pipeline import UNDECIDED, FittedPipeline
from widebench.data.readers import TableSource
from widebench.data.readers.labelled import read_classes
from widebench.data.readers.names import counted, is_blank, key, some
from widebench.data.readers.table import WARNING
from widebench.errors import InputError
from widebench.evaluation.intervals import Uncertainty, around
from widebench.evaluation.metrics import confusion, from_confusion
from widebench.evaluation.roc import class_areas
from widebench.numerics.arrays import Floats, Indices
from widebench.report.page import Block, Chart, Page, Section, Table, Text, write_page
from widebench.runner.store import to_json
from widebench.runner.unit import Json
from widebench.runner.versions import python_versions

VALIDATION_FORMAT = 1


@dataclass(frozen=True, repr=False)
class Validation:
    """Scores on another cohort. Printing it gives them in words.

    Attributes
    ----------
    summary : dict
        As ``validation.json``: ``mcc``, ``auc`` and ``balanced_accuracy`` with their limits, and ``classes``.
    predictions : DataFrame
    notes : list of str
    """

    summary: Json
    predictions: pd.DataFrame
    notes: list[str]
    names: list[str]
    truth: Indices
    scores: Floats | None
    uncertainty: Uncertainty

    def __repr__(self) -> str:
        return "\n".join(self.answer)

    @property
    def answer(self) -> list[str]:
        found, rows = self.summary, self.summary["classes"]
        wrong = sum(row["false_negatives"] for row in rows)
        first = (
            f"Classified {found['n_samples'] - wrong:,} of {counted(found['n_samples'], 'new sample')} "
            "correctly."
        )
        if found["mcc"] is None:
            first += " All are of one class, so there is no MCC and no ROC curve."
        else:
            first += (
                f" The MCC (Matthews correlation, 1 if perfect and 0 at chance) is {_in_words(found, 'mcc')}."
            )
        if found["auc"] is not None:
            first += f" The area under the ROC curve is {_in_words(found, 'auc')}."
        rates = [
            f"For {row['class']}, "
            + " and ".join(
                f"{name} is {_in_words(row, name)}"
                for name in ("sensitivity", "specificity")
                if row[name] is not None
            )
            + "."
            for row in (rows[1:] if len(rows) == 2 else rows)
        ]
        return [first, *(note for note in self.notes if note.startswith(WARNING)), " ".join(rates)]


def _in_words(scores: Json, name: str) -> str:
    return f"{scores[name]:z.2f} (95% interval {scores[f'{name}_low']:z.2f} to {scores[f'{name}_high']:z.2f})"


def validate(
    pipeline: FittedPipeline,
    data: TableSource,
    target: str | None = None,
    *,
    labels: TableSource | pd.Series | None = None,
) -> Validation:
    """Predict new samples whose classes are known, and score the predictions.

    Parameters
    ----------
    pipeline : FittedPipeline
    data : DataFrame or path
    target : str, optional
        The column of classes, in `data` or else in `labels`.
    labels : DataFrame, Series or path, optional
        Classes to join by sample id.
    """
    ids, classes, part = read_classes(data, target, labels)
    samples = pipeline.read(data)
    if part and (samples.sample_ids != ids or ids == _row_numbers(ids)):  # perhaps of another worksheet
        samples = replace(pipeline, reading=replace(pipeline.reading, part=part, other_parts=())).read(data)
    notes, predictions = list(samples.notes), pipeline.predict(samples)
    codes = _codes(pipeline, samples.sample_ids, _aligned(samples.sample_ids, ids, classes), notes)
    known, names = codes >= 0, pipeline.outcomes
    scored, truth = predictions[known], codes[known]
    shown = names + [UNDECIDED] * bool(set(scored["prediction"]) - set(names))
    counts = confusion(truth, [shown.index(name) for name in scored["prediction"]], len(shown)).astype(float)
    uncertainty = Uncertainty(counts, np.ones(len(counts)))
    scores = scored[[f"p_{name}" for name in names]].to_numpy() if f"p_{names[0]}" in scored else None

    present = counts.sum(axis=1) > 0
    both = np.concatenate([counts[None], uncertainty.matrices])
    recalls = (np.diagonal(both, 0, 1, 2)[:, present] / counts.sum(axis=1)[present]).mean(axis=1)
    mcc = around(
        from_confusion(counts)["mcc"].item() if present.sum() > 1 else np.nan, uncertainty.metrics["mcc"]
    )
    area = around(np.nan, recalls) if scores is None else uncertainty.area(class_areas(scores, truth))
    summary = {
        "format": VALIDATION_FORMAT,
        "pipeline": str(pipeline.configuration),
        "n_samples": len(truth),
        **_without_nan(limits("mcc", mcc)),
        **_without_nan(limits("auc", area)),
        **limits("balanced_accuracy", around(recalls[0], recalls[1:])),
        "classes": [_without_nan(row) for row in per_class(uncertainty, names).to_dict("records")],
        "confusion": counts[: len(names)].astype(int).tolist(),
        "warnings": [note.removeprefix(WARNING) for note in notes if note.startswith(WARNING)],
    }
    return Validation(summary, predictions, notes, shown, truth, scores, uncertainty)


def _without_nan(values: Json) -> Json:
    return {name: None if pd.isna(value) else value for name, value in values.items()}


def _row_numbers(ids: Sequence[str]) -> list[str]:
    return [str(row + 1) for row in range(len(ids))]


def _aligned(wanted: Sequence[str], ids: Sequence[str], classes: Sequence[str]) -> Sequence[str]:
    """By id, or by position where a reading of the same table has found no ids."""
    if len(wanted) == len(ids) and (wanted == ids or _row_numbers(ids) in (wanted, ids)):
        return classes
    by_id = dict(zip(map(key, ids), classes, strict=True))
    return [by_id.get(key(name), "") for name in wanted]


def _codes(pipeline: FittedPipeline, ids: Sequence[str], classes: Sequence[str], notes: list[str]) -> Indices:
    """Each sample's outcome, or −1 if it has none that the pipeline knows."""
    outcomes = pipeline.outcomes
    exact = dict.fromkeys(pipeline.classes, 0) | {name: code for code, name in enumerate(outcomes)}
    loose = {key(name).rstrip("."): code for name, code in exact.items()}
    codes = np.array([exact.get(name, loose.get(key(name).rstrip("."), -1)) for name in classes])
    blank = np.array([is_blank(name) for name in classes]) & (codes < 0)
    strange = list(dict.fromkeys(compress(classes, (codes < 0) & ~blank)))
    if (codes < 0).all():
        has = f"have the classes {some(strange)}" if strange else "have no class"
        raise InputError(
            f"The new samples {has}, but the pipeline knows {some(pipeline.classes, 20)}. Rename them."
        )
    if blank.any():
        notes.append(
            f"Predicted but did not score {counted(int(blank.sum()), 'sample')} with no class: "
            f"{some(compress(ids, blank))}."
        )
    if strange:
        notes.append(
            f"{WARNING}{counted(int(((codes < 0) & ~blank).sum()), 'sample')} of {some(strange)} had to be "
            f"left out of the scores, as the pipeline knows only {some(pipeline.classes, 20)}."
        )
    return codes


def write_validation(found: Validation, pipeline: FittedPipeline, cohort: str, out: Path) -> None:
    (out / "validation.json").write_text(to_json(found.summary, indent=2) + "\n", encoding="utf-8")
    blocks: list[Block] = [
        Chart("confusion", charts.confusion(found.uncertainty.counts, found.names), "Confusion matrix."),
        Table("confusion", confusion_table(found.uncertainty, found.names), "The same counts.", folded=True),
        Table(
            "per_class",
            per_class(found.uncertainty, pipeline.outcomes),
            "Errors for each class, with 95% intervals.",
            headers=CLASS_HEADERS,
        ),
    ]
    if found.summary["auc"] is not None and found.scores is not None:
        blocks.insert(
            0, Chart("roc", charts.roc(found.scores[None], found.truth, pipeline.outcomes), "ROC curve.")
        )
    trained_on = pipeline.reading.file or pipeline.table
    method = Text(
        f"The pipeline {pipeline.configuration} was fitted and calibrated on {trained_on}, and applied "
        "unchanged. The intervals take the new samples to be independent of each other and of the training "
        "samples. They come from a Dirichlet posterior of the confusion matrix, and for the ROC area from "
        "Newcombe's (2006) score interval."
    )
    page = Page(
        f"How well does the pipeline do on {cohort}?",
        found.answer,
        [
            Section("Scores", blocks),
            Section("Method", [method]),
            Section("What was read", list(map(Text, found.notes))),
        ],
    )
    settings = {"cohort": cohort, "trained on": trained_on, "transform": pipeline.fitting.transform}
    write_page(page, out, {"command": "predict", "settings": settings, "versions": python_versions()})
