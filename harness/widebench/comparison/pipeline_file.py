"""Fitted pipelines on disk: a zip archive of one JSON manifest and plain arrays. Nothing is pickled."""

import json
import os
import tokenize
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from widebench import __version__, classification, reduction
from widebench.comparison.pipeline import Columns, Detector, FittedPipeline
from widebench.data.readers.names import some
from widebench.errors import InputError
from widebench.evaluation.protocol import Configuration
from widebench.preprocessing.standardiser import Standardiser
from widebench.runner.unit import Json

PIPELINE_FILE = "pipeline.zip"
FORMAT_VERSION = 1
_MANIFEST = "manifest.json"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError, OSError, RuntimeError),
    *(LookupError, TypeError, ValueError, AttributeError),
)

# The only classes that a file can name. Any selector is saved as the columns that it chose.
STEP_CLASSES: dict[str, type] = {
    step.__name__: step
    for step in (
        Standardiser,
        Columns,
        *(getattr(family, name) for family in (reduction, classification) for name in family.__all__),
    )
    if isinstance(step, type) and not hasattr(step, "get_support") and step is not reduction.OutOfSample
}


def save_pipelines(pipelines: Sequence[FittedPipeline], path: Path) -> None:
    """Write one pipeline per table. An earlier file is replaced only by a complete one."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            manifest = {
                "format": FORMAT_VERSION,
                "widebench": __version__,
                "pipelines": [_describe(pipeline, archive) for pipeline in pipelines],
            }
            archive.writestr(_member(_MANIFEST), json.dumps(manifest))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load_pipeline(path: str | os.PathLike[str], table: str | None = None) -> FittedPipeline:
    """Load the best pipeline of a comparison. No code from the file is run.

    Parameters
    ----------
    path : path
        The comparison's folder, or its ``pipeline.zip``.
    table : str, optional
        Which table's pipeline, if several were compared.
    """
    file = Path(path) / PIPELINE_FILE if Path(path).is_dir() else Path(path)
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
            pipeline = _restore(_one_of(manifest["pipelines"], table), archive)
        _try_out(pipeline)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{file} is damaged, or is not a saved pipeline ({type(error).__name__}: {error}). "
            "Run `widebench compare` again to write it."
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
        "detectors": [
            {"positive": each.positive, "steps": [_describe_step(step, archive) for step in each.steps]}
            for each in pipeline.detectors
        ],
    }


def _describe_step(step: Any, archive: zipfile.ZipFile) -> Json:
    values, arrays = {}, {}
    for name, value in vars(step).items():
        if isinstance(value, np.ndarray):
            arrays[name] = f"arrays/{len(archive.filelist)}.npy"
            with archive.open(_member(arrays[name]), "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, value, allow_pickle=False)
        else:
            values[name] = value.item() if isinstance(value, np.generic) else value
    return {"class": type(step).__name__, "values": values, "arrays": arrays}


def _one_of(pipelines: list[Json], table: str | None) -> Json:
    chosen = [pipeline for pipeline in pipelines if table in (None, pipeline["table"])]
    if len(chosen) != 1:
        names = some((pipeline["table"] for pipeline in pipelines), 20)
        raise InputError(f"Say with --table which table's pipeline to use: {names}.")
    return chosen[0]


def _restore(saved: Json, archive: zipfile.ZipFile) -> FittedPipeline:
    detectors = [
        Detector(each["positive"], [_restore_step(step, archive) for step in each["steps"]])
        for each in saved["detectors"]
    ]
    configuration = Configuration(**saved["configuration"])
    return FittedPipeline(saved["table"], configuration, saved["feature_names"], saved["classes"], detectors)


def _restore_step(saved: Json, archive: zipfile.ZipFile) -> Any:
    if saved["class"] not in STEP_CLASSES:
        raise ValueError(f"{saved['class']!r} is not one of widebench's estimators")
    step = STEP_CLASSES[saved["class"]]()
    state = dict(saved["values"])
    for name, member in saved["arrays"].items():
        with archive.open(member) as stream:
            state[name] = np.lib.format.read_array(stream, allow_pickle=False)
            stream.read()  # the checksum is compared at the member's end
    vars(step).update(state)
    return step


def _try_out(pipeline: FittedPipeline) -> None:
    """Steps that do not fit together should fail here, as the file's fault and not the new table's."""
    try:
        for detector in pipeline.detectors:
            detector.detects(np.full((1, len(pipeline.feature_names)), np.nan))
    except InputError as error:
        raise ValueError(error) from error
