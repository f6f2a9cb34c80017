"""Link what some distributions require, and nothing else, from this Python into a folder of packages.

It stands in for pip's download of them, so that a dependency that is not declared is missed.
Usage: link_dependencies.py SITE_PACKAGES NAME...
"""

import sys
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def link(target, wanted):
    done = set()
    while wanted:
        if (name := canonicalize_name(wanted.pop())) in done:
            continue
        done.add(name)
        installed = next(iter(Distribution.discover(name=name, path=[str(target)])), None)
        found = installed or distribution(name)
        required = map(Requirement, found.requires or ())
        wanted += [each.name for each in required if not each.marker or each.marker.evaluate({"extra": ""})]
        for top in () if installed else {file.parts[0] for file in found.files or ()} - {"..", "__pycache__"}:
            if not (target / top).exists():
                (target / top).symlink_to(found.locate_file(top))
    print(f"{len(done)} packages, in all")


if __name__ == "__main__":
    link(Path(sys.argv[1]), sys.argv[2:])
