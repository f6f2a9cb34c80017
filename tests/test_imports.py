"""Imports point one way."""

import ast
from pathlib import Path

import widebench

ROOT = Path(widebench.__file__).parent
# A part may import from the layers below its own, and from no other part of its own layer.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"__init__"},
    {"studies", "comparison", "bench", "study"},
    {"parity"},
    {"report"},
    {"runner"},
    {"evaluation"},
    {"methods"},
    {"reduction", "selection", "resampling", "classification", "preprocessing", "r", "data"},
    {"compat"},
    {"numerics"},
    {"names"},
    {"errors"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


def imports():
    """Each part of the package, with each dotted name that it imports."""
    for path in ROOT.rglob("*.py"):
        part = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((part, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from ((part, [*node.module.split("."), alias.name]) for alias in node.names)


def test_imports_point_one_way():
    edges = {(part, name[1]) for part, name in imports() if name[0] == "widebench" and len(name) > 1}
    edges = {(part, target) for part, target in edges if target not in (part, "__version__")}
    assert ("evaluation", "methods") in edges
    assert {(part, target) for part, target in edges if DEPTH[target] <= DEPTH[part]} == set()


def test_only_the_r_engine_imports_rpy2():
    assert {part for part, name in imports() if name[0] == "rpy2"} == {"r"}
