"""The format of a file of recordings: JSON, with a line for each answer."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, Self

from widebench.errors import InputError
from widebench.r.answers import Answer, Question
from widebench.r.value import RVector

FOLDER = "r_recordings"
FORMAT, VERSION = "widebench R answers", 1
_LONGEST_NAME = 80
_DIGEST_LENGTH = 24


@dataclass(frozen=True)
class Key:
    """A question, with its arguments by their digest."""

    source: str
    seed: int
    arguments: str

    @classmethod
    def of(cls, question: Question) -> Self:
        return cls(question.source, question.seed, question.arguments.digest()[:_DIGEST_LENGTH])


def path_for(test_file: Path, test_name: str) -> Path:
    """A name of its own for each test, on a file system that ignores case too."""
    name = re.sub(r"[^a-z0-9_]+", "-", test_name.lower())[:_LONGEST_NAME].strip("-")
    if name != test_name:
        name += "-" + hashlib.sha256(test_name.encode()).hexdigest()[:8]
    return test_file.parent / FOLDER / test_file.stem / f"{name}.json"


def read(path: Path) -> dict[Key, Answer]:
    """The answers in a file, or none if there is no file. Raises InputError for any other kind of file."""
    if not path.exists():
        return {}
    return _parsed(path, path.read_bytes())


@lru_cache(maxsize=4096)  # Any test may look through the others' files.
def _parsed(path: Path, content: bytes) -> dict[Key, Answer]:
    try:
        stored = json.loads(content)
        if stored["format"] != FORMAT:
            raise ValueError
        if stored["version"] <= VERSION:
            return dict(_entry(each, answer) for each in stored["functions"] for answer in each["answers"])
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError(f"{path} is damaged, or is no recording. Remove it, and record again.") from None
    raise InputError(f"{path} has format {stored['version']}, from a newer widebench. Upgrade to use it.")


def _entry(function: dict[str, Any], stored: dict[str, Any]) -> tuple[Key, Answer]:
    key = Key("\n".join(function["source"]), function["seed"], stored["arguments"])
    value = RVector.from_json(stored["value"])
    return key, Answer(
        value, stored.get("error", ""), tuple(stored.get("warnings", ())), function["versions"]
    )


def write(path: Path, answers: dict[Key, Answer]) -> None:
    functions = []
    in_order = sorted(answers, key=lambda key: (key.source, key.seed))
    for (source, seed), group in groupby(in_order, lambda key: (key.source, key.seed)):
        keys = list(group)
        head = _opened({"source": source.split("\n"), "seed": seed, "versions": answers[keys[0]].versions})
        lines = ",\n".join(f"  {_line(key, answers[key])}" for key in keys)
        functions.append(f' {head}, "answers": [\n{lines}\n ]}}')
    text = _opened({"format": FORMAT, "version": VERSION}) + ', "functions": [\n' + ",\n".join(functions)
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".unfinished")
    unfinished.write_text(text + "\n]}\n", encoding="utf-8", newline="\n")
    unfinished.replace(path)


def _opened(fields: dict[str, Any]) -> str:
    return json.dumps(fields).removesuffix("}")


def _line(key: Key, answer: Answer) -> str:
    said = {name: text for name, text in (("error", answer.error), ("warnings", answer.warnings)) if text}
    fields = {"arguments": key.arguments, **said, "value": answer.value.to_json()}
    return json.dumps(fields, separators=(",", ":"), allow_nan=False)
