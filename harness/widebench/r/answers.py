"""A call of a user's R function on whole values, and R's answer to it."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from widebench.r.session import call, r_seed, seconds_used
from widebench.r.value import NULL, RVector
from widebench.r.worker import RError, RWarning

_PACKAGE = re.compile(r"""([A-Za-z][\w.]*)(?=::)|(?:library|require|Namespace)\(\s*["']?([A-Za-z][\w.]*)""")


@dataclass(frozen=True)
class Question:
    """All that decides R's answer.

    `arguments` is a list, whose names are the parameters' if it has any. Its other attributes say how to
    call: see ``call_packed`` in ``adapters/values.R``.
    """

    source: str
    arguments: RVector
    seed: int


@dataclass(frozen=True)
class Answer:
    """A value or an error, with the versions of R and of the packages that the source names.

    A recorder adds the name of R's `installation`. `format` is that of the recording in which the answer was
    first kept, or 0 if it is live.
    """

    value: RVector = NULL
    error: str = ""
    warnings: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)
    seconds: float = np.nan
    installation: str = ""
    format: int = 0


def versions_for(source: str, others: Iterable[str] = ()) -> dict[str, str]:
    """The versions of R, of the packages that the source names, and of these others."""
    packages = tuple(sorted({*others, *(one or other for one, other in _PACKAGE.findall(source))}))
    return {name: version for name, (version,) in call("installed_versions", packages).items()}


def ask_r(question: Question) -> Answer:
    """Raises RError only if R does not start. An error, crash or hang of the function is an answer."""
    versions = versions_for(question.source)
    value, error, before = NULL, "", seconds_used()
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always", RWarning)
        try:
            packed = call("call_packed", question.source, question.arguments.packed(), r_seed(question.seed))
            value = RVector.unpacked(packed)
        except RError as failure:
            error = str(failure) or "R stopped without a message."
    said = tuple(str(each.message) for each in heard if each.category is RWarning)
    return Answer(value, error, said, versions, seconds_used() - before)
