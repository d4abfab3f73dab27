import ast
from pathlib import Path

import pytest

from engine.completion.registry import KINDS, PRESETS
from train.shared.scripts import script_of

ROOT = Path(__file__).parents[1]


def imported_by(folder):
    names = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                names |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module.split(".")[0])
    return names


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("engine", {"app", "train", "streamlit"}),
        ("train", {"app", "streamlit"}),
        ("app/views", {"train"}),
        ("app/widgets", {"train"}),
    ],
)
def test_imports_run_one_way(folder, forbidden):
    imported = imported_by(folder)
    assert "engine" in imported
    assert not imported & forbidden


@pytest.mark.parametrize("kind", KINDS)
def test_every_model_has_a_script_with_every_preset(kind):
    assert tuple(script_of(kind).PRESETS) == PRESETS
