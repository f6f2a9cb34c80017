"""Calling a function of the R files that harvest cases and trace statements."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from widebench.r.answers import Question, ask_r
from widebench.r.from_python import from_python
from widebench.r.value import RVector
from widebench.r.worker import RError

HERE = Path(__file__).parent


@cache
def _source(files: tuple[Path, ...]) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in files)


def call_in(files: Sequence[Path], function: str, *arguments: Any) -> RVector:
    """Raises RError with R's message. An argument is a Python value or an `RVector`."""
    # Below base, so that nothing an example defines or attaches hides what these files call.
    source = f"local({{\n{_source(tuple(files))}\n{function}\n}}, new.env(parent = baseenv()))"
    values = [each if isinstance(each, RVector) else from_python(each) for each in arguments]
    answer = ask_r(Question(source, RVector.of("list", values), 0))
    if answer.error:
        raise RError(answer.error)
    return answer.value


def parts_of(value: RVector) -> dict[str, RVector]:
    """The elements of a named list."""
    return dict(zip(value.attribute("names") or (), value.elements, strict=True))


def items_of(value: RVector) -> list[Any]:
    """A vector's elements, with None for NA."""
    return [None if na else item for item, na in zip(value.elements.tolist(), value.na, strict=True)]
