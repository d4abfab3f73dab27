"""Rebuild the demo's models in `checkpoints/`: `python -m train.demo`. It runs `python -m train` once for each."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from engine import demo
from engine.workspace.workspace import BUNDLED_CHECKPOINTS, Workspace

LISTING = "demo.txt"  # the folders that a rebuild replaces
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
    """The earlier models go only once all new ones are in place. They are trained with the default encoder."""
    earlier = (target / LISTING).read_text().split() if (target / LISTING).exists() else []
    with tempfile.TemporaryDirectory() as home:
        demo.install(Workspace(home))
        for recipe in recipes:
            command = [sys.executable, "-P", "-m", "train", *recipe.split(), "--cold"]
            subprocess.run(command, env=os.environ | {"LACUNA_HOME": home, "LACUNA_ENCODER": ""}, check=True)
        made = sorted(Path(home).glob("checkpoints/[!.]*/"))
        for folder in made:
            shutil.copytree(folder, target / folder.name)
    (target / LISTING).write_text("".join(f"{folder.name}\n" for folder in made))
    for name in earlier:
        shutil.rmtree(target / name, ignore_errors=True)


if __name__ == "__main__":
    rebuild()
