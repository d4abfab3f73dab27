"""Rebuild the demo's models in `checkpoints/`: `python -m train.demo`. It runs `python -m train` once for each."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from engine import demo
from engine.workspace.files import MANIFEST
from engine.workspace.workspace import BUNDLED_CHECKPOINTS, Workspace

ADAPTED = "--preset quick --adapter-rank 16 --learning-rate 0.002 --checks 4"
RECIPES = (
    f"blend {demo.NAME} --preset quick",
    f"lass {demo.NAME} {ADAPTED} --fewest-steps 500",
    f"kg-bert {demo.NAME} {ADAPTED} --fewest-steps 1000 --most-steps 1000 --relation-effort 0.2",
    f"bert-pke {demo.NAME} {ADAPTED} --fewest-steps 1000 --most-steps 1000",
    f"dkrl {demo.NAME} --dimensions 48",
    f"kgt5 {demo.NAME}",
    *(
        f"{kind} {demo.NAME} {demo.PARTNER} --width 64"
        for kind in ("mtranse", "iptranse", "bootea", "naea", "transedge")
    ),
)


def rebuild(target: Path = BUNDLED_CHECKPOINTS, recipes: Sequence[str] = RECIPES) -> None:
    """The earlier models of the demo are replaced only once all new ones are trained."""
    with tempfile.TemporaryDirectory() as home:
        demo.install(workspace := Workspace(home))
        for recipe in recipes:
            command = [sys.executable, "-P", "-m", "train", *recipe.split(), "--cold"]
            subprocess.run(command, env=os.environ | {"LACUNA_HOME": home}, check=True)
        for manifest in target.glob(f"{demo.NAME}-*/{MANIFEST}"):
            trained_on = json.loads(manifest.read_bytes())
            if trained_on.get("graph") == demo.NAME or trained_on.get("graphs") == [demo.NAME, demo.PARTNER]:
                shutil.rmtree(manifest.parent)
        shutil.copytree(workspace.home / "checkpoints", target, dirs_exist_ok=True)


if __name__ == "__main__":
    rebuild()
