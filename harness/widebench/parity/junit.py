"""Parity checks as JUnit XML, which CI services show as tests."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from widebench.parity.check import FAIL, NOT_RUN, Check

# A method that did not run is an error, not a skip: a skip would leave CI green.
_TAGS = {FAIL: "failure", NOT_RUN: "error"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def write_junit(suites: Mapping[str, Sequence[Check]], path: Path) -> None:
    root = ElementTree.Element("testsuites")
    for name, checks in suites.items():
        if not checks:
            continue
        counts = {
            f"{tag}s": sum(each.verdict == verdict for each in checks) for verdict, tag in _TAGS.items()
        }
        attributes = {key: str(count) for key, count in {"tests": len(checks), **counts}.items()}
        suite = ElementTree.SubElement(root, "testsuite", attributes, name=name)
        for check in checks:
            seconds = np.nansum([check.port_seconds, check.r_seconds])
            case = ElementTree.SubElement(
                suite, "testcase", classname=name, name=check.method, time=f"{seconds:.3f}"
            )
            text = _NOT_XML.sub(" ", str(check))
            if check.passed:
                ElementTree.SubElement(case, "system-out").text = text
            else:
                ElementTree.SubElement(case, _TAGS[check.verdict], message=text).text = text
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
