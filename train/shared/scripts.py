"""Each kind's training script, found by its name."""

from importlib import import_module
from types import ModuleType
from typing import Any

from engine.alignment.registry import ALIGNERS
from engine.completion.registry import PRESETS, kind_called
from engine.errors import one_of


def script_of(kind: str) -> ModuleType:
    return import_module(f"train.{kind if kind in ALIGNERS else kind_called(kind).module_name}")


def preset_of(kind: str, preset: str) -> Any:
    return script_of(kind).PRESETS[one_of(PRESETS, preset, "preset")]


def shares_work(kind: str) -> bool:
    """Whether several processes can train it together."""
    return getattr(script_of(kind), "SHARES_WORK", False)
