"""Imports run one way."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "aspectsum"
LAYERS = [
    {"devices", "errors", "progress"},
    {"specs", "hub"},
    {"data", "mechanisms"},
    {"losses", "decoding", "metrics"},
    {"models", "report"},
    {"baselines"},
    {"cli"},
    {"__main__"},
]
HEIGHTS = {name: height for height, layer in enumerate(LAYERS) for name in layer}
# What each part of `models` may import beside itself and the base. TWAG is made of the pointer-generator's parts.
FAMILIES = {"salas": set(), "pointer": set(), "baselines": {"pointer"}}


def imports(path):
    """Each as its path below the package, wherever in the file it stands."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "a relative import"
            names = (".".join(filter(None, [getattr(node, "module", None), alias.name])) for alias in node.names)
            yield from (name.split(".")[1:] for name in names if name.startswith("aspectsum."))


@pytest.mark.parametrize("path", sorted(PACKAGE.rglob("*.py")), ids=lambda path: str(path.relative_to(PACKAGE)))
def test_a_module_imports_only_from_below(path):
    layer, part, *_ = *path.relative_to(PACKAGE).with_suffix("").parts, None
    for other, other_part, *_ in ([*names, None] for names in imports(path)):
        assert other == layer or HEIGHTS[other] < HEIGHTS[layer]
        if layer == other == "models" and other_part in FAMILIES:
            assert other_part == part or other_part in FAMILIES.get(part, ())
