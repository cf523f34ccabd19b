"""Imports run one way, and a summary takes a short path."""

import ast
import graphlib
import inspect
from pathlib import Path

import pytest

from aspectsum import PointerGenerator
from aspectsum.decoding import Constraint
from tests.toys import prepared

PACKAGE = Path(__file__).parents[1] / "aspectsum"
MODULES = {path.relative_to(PACKAGE).with_suffix("").parts: path for path in sorted(PACKAGE.rglob("*.py"))}
LAYERS = [
    {"devices", "errors", "local_modules", "progress", "samples", "text"},
    {"specs", "configs", "hub"},
    {"data", "helpers", "mechanisms"},
    {"losses", "decoding", "metrics"},
    {"networks"},
    {"training", "storage", "pipeline"},
    {"models", "report"},
    {"baselines", "jobs", "study"},
    {"cli"},
    {"__main__"},
]
HEIGHTS = {name: height for height, layer in enumerate(LAYERS) for name in layer}
# What each part of `models` may import beside itself and the base. TWAG is made of the pointer-generator's parts.
FAMILIES = {"salas": set(), "pointer": set(), "baselines": {"pointer"}}


def imported_names(path):
    """Each as its dotted path in pieces, wherever in the file it stands: in a function or under TYPE_CHECKING too."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "a relative import"
            for alias in node.names:
                yield tuple(".".join(filter(None, [getattr(node, "module", None), alias.name])).split("."))


def imported_modules(path):
    for package, *name in imported_names(path):
        if package == "aspectsum" and name:
            candidates = ((*name[:depth], *end) for depth in range(len(name), -1, -1) for end in ([], ["__init__"]))
            yield next(filter(MODULES.__contains__, candidates))


@pytest.mark.parametrize("module", MODULES, ids="/".join)
def test_a_module_imports_only_from_below(module):
    layer, part, *_ = *module, None
    for other, other_part, *_ in ([*names, None] for names in imported_modules(MODULES[module])):
        assert other == layer or HEIGHTS[other] < HEIGHTS[layer]
        if layer == other == "models" and other_part in FAMILIES:
            assert other_part == part or other_part in FAMILIES.get(part, ())


def test_imports_have_no_cycle():
    graph = {module: set(imported_modules(path)) for module, path in MODULES.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_networks_and_steps_know_nothing_of_lightning():
    for module, path in MODULES.items():
        if module[0] in ("networks", "pipeline", "decoding"):
            assert not [name for name, *_ in imported_names(path) if "lightning" in name], module


def test_the_beam_search_is_at_most_six_frames_from_summarize():
    stacks = []

    class Look(Constraint):
        def __call__(self, log_probs, hypotheses):
            stacks.append([frame.function for frame in inspect.stack(0)][::-1])

    prepared(PointerGenerator()).summarize("It is fair.", "price", absent="write", max_tokens=2, constraints=[Look()])
    assert len(stacks[0][stacks[0].index("summarize") : stacks[0].index("beam_search") + 1]) <= 6
