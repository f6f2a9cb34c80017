"""Run the checks of occasional.toml whose inputs have changed since they last passed.

A check's inputs are the ``contents`` of some files, the ``names`` of some that are not Python, and what some
``imports`` from other packages. A pass writes their hash into passed.json, which is committed.
"""

import argparse
import ast
import hashlib
import json
import subprocess
import tomllib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]
CHECKS, PASSED = ROOT / ".ci/occasional.toml", ROOT / ".ci/passed.json"


def files(patterns: list[str]) -> list[Path]:
    found = {path for pattern in patterns for path in ROOT.glob(pattern) if path.is_file()}
    return sorted(path for path in found if "__pycache__" not in path.parts)


def imported(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            home = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (home + alias.name for alias in node.names)


def fingerprint(check: dict[str, list[str]]) -> str:
    contents, names, sources = (files(check.get(key, [])) for key in ("contents", "names", "imports"))
    inputs = [
        check,
        [hashlib.sha256(path.read_bytes()).hexdigest() for path in contents],
        [path.relative_to(ROOT).as_posix() for path in names if path.suffix != ".py"],
        sorted({name for path in sources for name in imported(path) if not name.startswith("widebench")}),
    ]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:16]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--everything", action="store_true", help="run the unchanged ones too")
    everything = parser.parse_args().everything
    passed = json.loads(PASSED.read_text()) if PASSED.exists() else {}
    for name, check in tomllib.loads(CHECKS.read_text()).items():
        now = fingerprint(check)
        if now == passed.get(name) and not everything:
            print(f"{name}: not run, as it has passed on these inputs.", flush=True)
            continue
        failed = subprocess.run(check["command"], cwd=ROOT).returncode
        passed[name] = None if failed else now
        PASSED.write_text(json.dumps(passed, indent=2) + "\n")
        if failed:
            raise SystemExit(f"{name}: failed.")
        print(f"{name}: passed. Commit .ci/passed.json if it has changed.", flush=True)


if __name__ == "__main__":
    main()
