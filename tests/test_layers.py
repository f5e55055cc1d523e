"""Imports go one way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import onnx_array

LAYERS = [
    "_base",
    "_graph",
    "_runtime",
    "_primitives",
    "_execution",
    "_tensor",
    "_ops",
    "special",
    "fft",
    "linalg",
    "interop",
    "_programs",
    "npx",
    "_debugging",
    "_integrations",
    "sklearn",
    "dask",
]
ROOT = Path(onnx_array.__file__).parent
MODULES = [
    path.relative_to(ROOT) for path in sorted(ROOT.rglob("*.py")) if path != ROOT / "__init__.py"
]


def imports_of(module):
    package = ".".join(["onnx_array", *module.parts[:-1]])
    for node in ast.walk(ast.parse((ROOT / module).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{source}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("module", MODULES, ids=str)
def test_a_module_imports_only_from_its_own_layer_and_those_before(module):
    layer = module.parts[0].removesuffix(".py")
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for name in imports_of(module):
        package, *path = name.split(".")
        assert package != "onnx_array" or path[0] in allowed, name
        assert package != "onnxruntime" or layer == "_runtime", name
