"""The folder that holds a user's graphs, checkpoints and jobs."""

import re
import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from engine.completion.predictor import Predictor
from engine.completion.registry import KINDS, kind_called
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.workspace.checkpoints import Checkpoint, relabel
from engine.workspace.decisions import FactLog
from engine.workspace.files import format_of, new_folder
from engine.workspace.graphs import kept_share, open_graph, stored_fingerprint, write_graph
from engine.workspace.home import Home
from engine.workspace.loading import load_predictor

BUNDLED_CHECKPOINTS = Path(__file__).parents[2] / "checkpoints"
LEAST_OVERLAP = 0.5  # the share of a model's entities that a graph must have for the model to be one of that graph
DEMO_GRAPHS = "world", "cldr-zh"
GRAPH_NAME = re.compile(r"\w[\w.-]{0,59}")
ALIGNER_FORMAT = "Lacuna aligner"

Opened = TypeVar("Opened")


@dataclass(frozen=True)
class Edition:
    """A graph at one moment: a stored version, and the verdicts on its facts up to a step of the log."""

    name: str
    folder: Path
    fingerprint: str
    verdicts: int


class Workspace(Home):
    def graph_names(self) -> list[str]:
        return sorted({version.parent.name for version in self.home.glob("graphs/*/[0-9]*")})

    def versions(self, name: str) -> list[Path]:
        """Each import adds one, and earlier ones are left as they are."""
        if name not in (names := self.graph_names()):
            choices = f"Choose from {', '.join(names)}, or import" if names else "Import"
            raise LacunaError(f"There is no graph called “{name}”. {choices} it with `lacuna import`.")
        return sorted((self.home / "graphs" / name).glob("[0-9]*"))

    def graph_folder(self, name: str) -> Path:
        return self.versions(name)[-1]

    def edition(self, name: str) -> Edition:
        folder = self.graph_folder(name)
        return Edition(name, folder, stored_fingerprint(folder), FactLog(self, name).standing().version)

    def stored_graph(self, name: str) -> Graph:
        """As it was imported."""
        return open_graph(self.graph_folder(name))

    def graph(self, name: str) -> Graph:
        """With the facts that people have accepted, and without those that they have found wrong."""
        return FactLog(self, name).standing().applied_to(self.stored_graph(name))

    def save_graph(self, name: str, graph: Graph) -> None:
        check_graph_name(name)
        earlier = self.graph_folder(name) if name in self.graph_names() else None
        with suppress(LacunaError):  # a damaged version is simply superseded
            if earlier and open_graph(earlier).fingerprint == graph.fingerprint:
                return
        write_graph(graph, self.writable("graphs") / name / f"{int(earlier.name[:5]) + 1 if earlier else 1:05}")

    def changing_graphs(self) -> FileLock:
        return FileLock(self.writable("graphs") / ".lock")

    def checkpoints(self, name: str) -> list[Checkpoint]:
        """The graph's models: current before stale, then the best kind, then the user's own, then the newest."""
        fingerprint, kinds = stored_fingerprint(self.graph_folder(name)), list(KINDS)
        found = self.opened(Checkpoint.open)[0]
        own = [c for c in found if self.is_graph_of(name, c.folder, c.manifest.graph, c.manifest.fingerprint)]
        own.sort(key=lambda c: (not is_bundled(c.folder), c.manifest.created), reverse=True)
        return sorted(
            own,
            key=lambda c: (c.manifest.fingerprint != fingerprint, kinds.index(c.manifest.kind), -c.manifest.fraction),
        )

    def is_graph_of(self, name: str, checkpoint: Path, trained_as: str, fingerprint: str) -> bool:
        """A checkpoint belongs to the graph that has its fingerprint, or the name that it was trained under.

        A user's own graph may be called as the demo is, so the demo's models go by content: that of the graph, or
        of an earlier version whose entities it mostly still has.
        """
        *earlier, newest = self.versions(name)
        if fingerprint == stored_fingerprint(newest):
            return True
        if not (is_bundled(checkpoint) and trained_as in DEMO_GRAPHS):
            return name == trained_as
        for version in earlier:
            with suppress(LacunaError):  # a damaged version has been superseded
                if stored_fingerprint(version) == fingerprint:
                    return kept_share(version, newest, fingerprint, stored_fingerprint(newest)) >= LEAST_OVERLAP
        return False

    def newest_checkpoints(self, name: str) -> dict[str, Checkpoint]:
        """The first of each kind."""
        newest: dict[str, Checkpoint] = {}
        for checkpoint in self.checkpoints(name):
            newest.setdefault(checkpoint.manifest.kind, checkpoint)
        return newest

    def unreadable_checkpoints(self) -> dict[Path, str]:
        return self.opened(Checkpoint.open)[1]

    def checkpoint(self, name: str, kind: str | None = None) -> Checkpoint:
        """The graph's best model, or its newest of one kind."""
        wanted = [c for c in self.checkpoints(name) if kind is None or c.manifest.kind == kind_called(kind).name]
        if not wanted:
            option = f" --model {kind_called(kind).name}" if kind else ""
            raise LacunaError(f"“{name}” has no trained {kind or 'model'} yet. Run `lacuna train {name}{option}`.")
        return wanted[0]

    def new_checkpoint_path(self, name: str, kind: str) -> Path:
        return self.writable("checkpoints") / f"{name}-{kind}-{datetime.now(UTC):%Y%m%d}-{uuid.uuid4().hex[:6]}"

    def take_copy(self, name: str, checkpoint: Checkpoint) -> Checkpoint:
        """A parent has to lie beside its child, so a bundled one is copied into the workspace, with its own."""
        root = self.writable("checkpoints")
        for member in (member for member in reversed(checkpoint.family()) if not (root / member.name).exists()):
            with new_folder(root / member.name) as folder:
                for file in member.folder.iterdir():
                    shutil.copyfile(file, folder / file.name)
                relabel(folder, member.manifest.graph, name)
        return Checkpoint.open(root / checkpoint.name)

    def predictor(self, name: str, kind: str | None = None, train_only: bool = False) -> Predictor:
        return load_predictor(self.checkpoint(name, kind), self.graph(name), train_only)

    def opened(self, open_: Callable[[Path], Opened], aligners: bool = False) -> tuple[list[Opened], dict[Path, str]]:
        """The checkpoints of completion models, or else of aligners, and why any could not be opened."""
        checkpoints, problems = [], {}
        roots = BUNDLED_CHECKPOINTS, self.home / "checkpoints"
        by_name = {folder.name: folder for root in roots for folder in root.glob("[!.]*/")}  # a user's copy wins
        for folder in map(by_name.__getitem__, sorted(by_name)):
            try:
                if (format_of(folder) == ALIGNER_FORMAT) == aligners:
                    checkpoints.append(open_(folder))
            except LacunaError as error:
                problems[folder] = str(error)
        return checkpoints, problems


def is_bundled(checkpoint: Path) -> bool:
    return checkpoint.parent == BUNDLED_CHECKPOINTS


def check_graph_name(name: str) -> None:
    if not GRAPH_NAME.fullmatch(name):
        raise LacunaError(f"“{name}” cannot name a graph. Use up to 60 letters, digits, dots, dashes or underscores.")
