"""Where an unfinished training stands, on disk, so that the same training goes on from there."""

import itertools
import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from engine.completion.scorer import Weights
from engine.workspace.files import digest_of, write_file
from engine.workspace.home import Home

VERSION = 1


@dataclass(frozen=True)
class Bookmarks:
    folder: Path | None = None  # without one, nothing is kept
    _loops: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1))

    @classmethod
    def of(cls, home: Home, graph: str, *training: Any) -> "Bookmarks":
        """`training` is all that makes one training differ from another."""
        return cls(home.writable("unfinished") / graph / f"{VERSION}-{digest_of(training)}")

    def next_loop(self) -> int:
        """A training may run several loops, always in the same order."""
        return next(self._loops)

    def save(self, name: str, weights: Weights) -> None:
        if self.folder:
            tensors = {key: np.ascontiguousarray(tensor) for key, tensor in weights.tensors.items()}
            content = save(tensors, {"details": json.dumps(weights.details)})
            write_file(self.folder / f"{name}.safetensors", lambda file: file.write(content))

    def load(self, name: str) -> Weights | None:
        """A damaged one is as good as none."""
        if self.folder is None:
            return None
        try:
            with safe_open(self.folder / f"{name}.safetensors", "numpy") as file:
                return Weights(file.get_tensors(), json.loads(file.metadata()["details"]))
        except (FileNotFoundError, SafetensorError):
            return None

    def clear(self) -> None:
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
