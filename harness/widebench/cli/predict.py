"""``widebench predict``."""

import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from widebench.cli.console import say
from widebench.errors import InputError, UnfinishedRunWarning


def predict(
    run: Annotated[Path, typer.Argument(metavar="RUN_DIR", help="The --out folder of `widebench compare`.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="New samples, with the same features.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A .csv file, or a folder for predictions.csv. Default: print."),
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose pipeline, if several tables were compared.")
    ] = None,
    trust: Annotated[
        list[str] | None,
        typer.Option(metavar="LIST", help="Your own code that the pipeline may run, as in mine.py:Name."),
    ] = None,
) -> None:
    """Classify new samples with the best pipeline of a comparison."""
    from widebench.comparison.pipeline_file import load_pipeline
    from widebench.data.readers.names import counted
    from widebench.report.tables import write_csv
    from widebench.runner.folder import writing, writing_file
    from widebench.runner.result_names import PREDICTIONS_HEADER

    if out and out.suffix.lower() in (".tsv", ".txt", ".xlsx", ".xls", ".gz") and not out.is_dir():
        raise InputError(f"--out {out}: predictions are written as CSV. Name a .csv file or a folder.")
    if run.is_file() and file.is_dir():
        raise InputError(f"The folder comes first: widebench predict {file} {run}")
    destination = out if out is None or out.suffix.lower() == ".csv" else out / "predictions.csv"
    if destination and destination.resolve() == file.resolve():
        raise InputError(f"--out would overwrite {file}. Choose another path.")
    with warnings.catch_warnings(record=True, action="always", category=UnfinishedRunWarning) as caught:
        pipeline = load_pipeline(run, table, trust=",".join(trust or []))
    samples = pipeline.read(file)
    for line in (
        f"{file.name}: {counted(len(samples.X), 'sample')}; {pipeline.configuration}, "
        f"trained on {pipeline.reading.file or pipeline.table!r}.",
        *samples.notes,
        *(f"Warning: {each.message}" for each in caught),
    ):
        say(line, error=True)
    predictions = pipeline.predict(samples)
    if out is None:
        return write_csv(predictions, sys.stdout)
    if destination == out:
        with writing_file(out, PREDICTIONS_HEADER) as partial:
            write_csv(predictions, partial)
    else:
        with writing(out, "predict", ["predictions.csv"], stale=["*"]) as staging:
            write_csv(predictions, staging / "predictions.csv")
    say(f"Predictions: {destination}", error=True)
