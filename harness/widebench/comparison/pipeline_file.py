"""Fitted pipelines on disk: a zip archive of a JSON manifest, plain arrays and skops files. No pickle."""

import json
import os
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from widebench import __version__, classification, reduction
from widebench.classification.calibration import Calibration
from widebench.comparison import foreign_steps
from widebench.comparison.detector import Detector
from widebench.comparison.estimator import Fitting
from widebench.comparison.pipeline import FittedPipeline
from widebench.comparison.question import rest_of
from widebench.comparison.training_range import TrainingRange
from widebench.data.readers import Reading
from widebench.data.readers.names import some
from widebench.errors import InputError, UnfinishedRunWarning
from widebench.evaluation.protocol import Configuration
from widebench.preprocessing.logarithms import Logarithm, LogCountsPerMillion
from widebench.preprocessing.standardiser import Standardiser
from widebench.runner.folder import unfinished_run
from widebench.runner.unit import Json
from widebench.selection.kept_columns import KeptColumns

PIPELINE_FILE = "pipeline.zip"
# Formats 1 and 2 have a detector for each of several classes, and no probabilities. 1 has no skops steps.
FORMAT_VERSION = 3
_MANIFEST = "manifest.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError, OSError, RuntimeError),
    *(LookupError, TypeError, ValueError, AttributeError),
)

# The classes that are saved as plain arrays. Any selector is saved as the columns that it chose.
STEP_CLASSES: dict[str, type] = {
    step.__name__: step
    for step in (
        Logarithm,
        LogCountsPerMillion,
        Standardiser,
        KeptColumns,
        *(getattr(family, name) for family in (reduction, classification) for name in family.__all__),
    )
    if isinstance(step, type) and not hasattr(step, "get_support") and step is not reduction.OutOfSample
}
_RENAMED = {"Columns": "KeptColumns"}  # since format 1
_PLAIN = (np.ndarray, np.generic, str, int, float, type(None))


def save_pipelines(pipelines: Sequence[FittedPipeline], path: Path, unsaved: str = "") -> None:
    """Write one pipeline per table, or why there is none. An earlier file is replaced only by a whole one."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            manifest = {
                "format": FORMAT_VERSION,
                "widebench": __version__,
                "pipelines": [_describe(pipeline, archive) for pipeline in pipelines],
                "unsaved": unsaved,
            }
            archive.writestr(_member(_MANIFEST), json.dumps(manifest))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load_pipeline(
    path: str | os.PathLike[str], table: str | None = None, *, trust: foreign_steps.Trust = ()
) -> FittedPipeline:
    """Load the best pipeline of a comparison. No code is run but widebench's, scikit-learn's and ``trust``.

    Parameters
    ----------
    path : path
        The comparison's folder, or its ``pipeline.zip``.
    table : str, optional
        Which table's pipeline, if several were compared.
    trust : str or list, optional
        Your own classes and functions in the pipeline, or their names as ``"file.py:Name"`` or
        ``"package.module:Name"``. A refusal lists those that are needed.
    """
    file = Path(path) / PIPELINE_FILE if Path(path).is_dir() else Path(path)
    if file.name == PIPELINE_FILE and (unfinished := unfinished_run(file.parent)) and file.is_file():
        warnings.warn(unfinished, UnfinishedRunWarning, stacklevel=2)
    if not file.is_file():
        raise InputError(f"{file} does not exist. Name the --out folder of a finished `widebench compare`.")
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] > FORMAT_VERSION:
                raise InputError(
                    f"{file} has format {manifest['format']}, from a newer widebench; this one reads up to "
                    f"format {FORMAT_VERSION}. Upgrade widebench."
                )
            if manifest.get("unsaved"):
                raise InputError(f"{file} holds no pipeline. {manifest['unsaved']}")
            pipeline = _restore(_one_of(manifest["pipelines"], table), archive, trust)
        _try_out(pipeline)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{file} is damaged, or is not a saved pipeline ({type(error).__name__}: {error}). "
            "Delete it, and run `widebench compare` again to write it."
        ) from None
    return pipeline


def _member(name: str) -> zipfile.ZipInfo:
    """An entry with a fixed date, so that the same pipeline gives the same bytes."""
    member = zipfile.ZipInfo(name)
    member.compress_type = zipfile.ZIP_DEFLATED
    return member


def _describe(pipeline: FittedPipeline, archive: zipfile.ZipFile) -> Json:
    return {
        "table": pipeline.table,
        "configuration": pipeline.configuration._asdict(),
        "feature_names": pipeline.feature_names,
        "classes": pipeline.classes,
        "reading": asdict(pipeline.reading),
        "detectors": [
            {
                "outcomes": each.outcomes,
                "steps": [_describe_step(step, archive) for step in each.steps],
                "calibration": each.calibration and _describe_state(each.calibration._asdict(), archive),
            }
            for each in pipeline.detectors
        ],
        "fitting": {name: value for name, value in vars(pipeline.fitting).items() if name != "recipes"},
        "training_range": pipeline.training_range
        and _describe_state(pipeline.training_range._asdict(), archive),
    }


def why_unsavable(step: Any) -> str:
    """Empty if a fitted step can be saved."""
    return "" if _is_plain(step) else foreign_steps.why_unsavable(step)


def _is_plain(step: Any) -> bool:
    return type(step) in STEP_CLASSES.values() and all(isinstance(v, _PLAIN) for v in vars(step).values())


def _describe_step(step: Any, archive: zipfile.ZipFile) -> Json:
    if not _is_plain(step):
        member = f"steps/{len(archive.filelist)}.skops"
        archive.writestr(_member(member), foreign_steps.dump(step))
        return {"skops": member}
    return {"class": type(step).__name__, **_describe_state(vars(step), archive)}


def _describe_state(state: Json, archive: zipfile.ZipFile) -> Json:
    values, arrays = {}, {}
    for name, value in state.items():
        if isinstance(value, np.ndarray):
            arrays[name] = f"arrays/{len(archive.filelist)}.npy"
            with archive.open(_member(arrays[name]), "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, value, allow_pickle=False)
        else:
            values[name] = value.item() if isinstance(value, np.generic) else value
    return {"values": values, "arrays": arrays}


def _one_of(pipelines: list[Json], table: str | None) -> Json:
    chosen = [pipeline for pipeline in pipelines if table in (None, pipeline["table"])]
    if len(chosen) != 1:
        names = some((pipeline["table"] for pipeline in pipelines), 20)
        raise InputError(f"Say with --table which table's pipeline to use: {names}.")
    return chosen[0]


def _restore(saved: Json, archive: zipfile.ZipFile, trust: foreign_steps.Trust) -> FittedPipeline:
    members = [step["skops"] for each in saved["detectors"] for step in each["steps"] if "skops" in step]
    foreign = iter(foreign_steps.restore([archive.read(member) for member in members], trust))
    detectors = [
        Detector(
            each.get("outcomes") or (rest_of(each["positive"], saved["classes"]), each["positive"]),
            [next(foreign) if "skops" in step else _restore_step(step, archive) for step in each["steps"]],
            each.get("calibration") and Calibration(**_restore_state(each["calibration"], archive)),
        )
        for each in saved["detectors"]
    ]
    configuration = Configuration(**saved["configuration"])
    reading = Reading(**saved.get("reading", {}))
    return FittedPipeline(
        saved["table"],
        configuration,
        saved["feature_names"],
        saved["classes"],
        detectors,
        reading,
        Fitting(**saved.get("fitting", {"has_own_methods": bool(members)})),
        saved.get("training_range") and TrainingRange(**_restore_state(saved["training_range"], archive)),
    )


def _restore_step(saved: Json, archive: zipfile.ZipFile) -> Any:
    kind = _RENAMED.get(saved["class"], saved["class"])
    if kind not in STEP_CLASSES:
        raise ValueError(f"{saved['class']!r} is not one of widebench's estimators")
    step = STEP_CLASSES[kind]()
    vars(step).update(_restore_state(saved, archive))
    return step


def _restore_state(saved: Json, archive: zipfile.ZipFile) -> Json:
    state = dict(saved["values"])
    for name, member in saved["arrays"].items():
        with archive.open(member) as stream:
            state[name] = np.lib.format.read_array(stream, allow_pickle=False)
            stream.read()  # the checksum is compared at the member's end
    return state


def _try_out(pipeline: FittedPipeline) -> None:
    """Steps that do not fit together should fail here, as the file's fault and not the new table's."""
    try:
        for detector in pipeline.detectors:
            if all(type(step) in STEP_CLASSES.values() for step in detector.steps):  # others may need R
                detector.detect(np.full((1, len(pipeline.feature_names)), np.nan))
    except InputError as error:
        raise ValueError(error) from error
