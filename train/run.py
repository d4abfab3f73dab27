"""One training run from start to checkpoint: the parents, the fit, calibration and the test."""

import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import torch

from engine.completion.calibration import Calibration
from engine.completion.evaluation import PROTOCOL, latency_ms, rank_facts, tested_facts
from engine.completion.registry import DEFAULT_KIND, kind_called
from engine.completion.scorer import Scorer, Weights
from engine.device import choose_device, using
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.progress import about
from engine.text.encoder import EncoderUnavailable, default_encoder
from engine.workspace.checkpoints import Checkpoint, Manifest
from engine.workspace.lessons import stored_lessons
from engine.workspace.loading import load_scorer
from engine.workspace.workspace import Workspace, is_bundled
from train.shared.bookmarks import Bookmarks
from train.shared.calibrate import calibrate
from train.shared.estimates import estimate
from train.shared.scripts import preset_of, script_of, shares_work
from train.shared.task import NotApplicable, Task, has_same_encoder
from train.shared.team import Team
from train.shared.warmth import WarmStart, warm_start

CALIBRATION = {"quick": 0.4, "standard": 1, "full": 1.5}  # the effort that each preset spends on it
OF_A_PART = 0.5  # a member's share of that effort


def train(
    workspace: Workspace,
    name: str,
    kind: str = DEFAULT_KIND,
    preset: str = "standard",
    seed: int = 0,
    device: str = "auto",
    config: Any = None,
    cold: bool = False,
    team: Team | None = None,
) -> Checkpoint:
    """`config` replaces the preset for this model. Its parents keep the preset. `cold` builds on no earlier model."""
    kind_called(kind)
    run, config = _Run(workspace, name, preset, seed, device, cold, team or Team()), config or preset_of(kind, preset)
    estimate([run.whole_graph], kind, preset, config).check(choose_device(device))
    return run.train(kind, config)[0]


def assist(team: Team, device: str) -> None:
    """What the other processes do meanwhile. They need no workspace, since the leader sends the graph."""
    if (order := team.told()) is not None:
        kind, config, graph, examples, seed = order
        torch.manual_seed(seed)
        task = Task(graph, choose_device(device), seed, Path(), examples=examples, kind=kind, team=team)
        with using(task.device):
            script_of(kind).fit(task, config)


class _Run:
    def __init__(
        self, workspace: Workspace, name: str, preset: str, seed: int, device: str, cold: bool, team: Team
    ) -> None:
        self._workspace, self._name, self._preset, self._seed = workspace, name, preset, seed
        self._device, self._cache = choose_device(device), workspace.writable("cache")
        self._is_cold, self._team = cold, team
        self.whole_graph = workspace.graph(name)
        self._graph = self.whole_graph.without_test()
        self._examples = stored_lessons(workspace, name)["question", "answers"].rows()

    def train(self, kind: str, config: Any, part: str = "") -> tuple[Checkpoint, Scorer]:
        parents, scorers, waiting = self._parents(kind, config)
        whole, started = self.whole_graph, time.monotonic()
        graph = self._graph.with_fraction(getattr(config, "fraction", 1), self._seed)
        warm, settings = self._warm_start(kind, config), asdict(config)
        sources = whole.fingerprint, whole.revision, [parent.name for parent in parents.values()], self._examples
        encoder = default_encoder(graph.entities) if "encoder" in settings else ""
        bookmarks = Bookmarks.of(self._workspace, self._name, kind, settings, self._seed, sources, encoder, bool(warm))
        team = self._team if shares_work(kind) else Team()
        task = Task(graph, self._device, self._seed, self._cache, scorers, self._examples, bookmarks, warm, kind, team)
        with about(f"{kind}, the last part" if parents else kind + part), using(self._device):
            effort = CALIBRATION[self._preset] * (OF_A_PART if part and kind != DEFAULT_KIND else 1)
            weights, scorer, calibration = _fitted(task, config, parents, whole, effort)
            latency = latency_ms(scorer, graph.train)
            ranks = rank_facts(scorer, tested_facts(scorer, whole.test), whole.facts)
        tested: dict[str, Any] = {"protocol": PROTOCOL, "test": ranks.metrics()} if len(whole.test) else {}
        manifest = Manifest(
            kind=kind,
            graph=self._name,
            fingerprint=whole.fingerprint,
            created=datetime.now(UTC).isoformat(timespec="microseconds"),
            preset=self._preset,
            settings=settings,
            seed=self._seed,
            device=str(self._device.where),
            seconds=round(time.monotonic() - started + sum(p.manifest.seconds for p in parents.values()), 1),
            parents={kind: parent.name for kind, parent in parents.items()},
            waiting=waiting,
            metrics=tested | {"latency_ms": latency},
            revision=whole.revision,
            warm_from=warm.seen if warm else [],
        )
        path = self._workspace.new_checkpoint_path(self._name, kind)
        checkpoint = Checkpoint.write(path, manifest, whole, weights, calibration, ranks)
        bookmarks.clear()
        return checkpoint, scorer

    def _warm_start(self, kind: str, config: Any) -> WarmStart | None:
        allows = getattr(script_of(kind), "can_start_from", None)
        if self._is_cold or not allows or config.fraction < 1:
            return None
        warm = warm_start(self._workspace, self._name, self.whole_graph, kind, asdict(config))
        return warm if warm and allows(warm.weights, self._graph, config) else None

    def _parents(self, kind: str, own_config: Any) -> tuple[dict[str, Checkpoint], dict[str, Scorer], list[str]]:
        """Each parent is a checkpoint of its own. One that cannot be had for this graph is left out."""
        checkpoints, scorers, waiting = {}, {}, []
        script = script_of(kind)
        kinds = script.parents(self._graph, own_config) if hasattr(script, "parents") else ()
        for parent in script.borrowed(own_config) if hasattr(script, "borrowed") else ():
            checkpoints[parent] = self._borrowed(parent)
            scorers[parent] = load_scorer(checkpoints[parent], self._graph, self._graph.train_facts)
        for number, parent in enumerate(kinds, start=1):
            config, part = preset_of(parent, self._preset), f", part {number} of {len(kinds) + 1}"
            try:
                checkpoints[parent], scorers[parent] = self._earlier(parent, config) or self.train(parent, config, part)
            except NotApplicable:
                pass
            except EncoderUnavailable as error:
                waiting.append(str(error))
        return checkpoints, scorers, waiting

    def _borrowed(self, kind: str) -> Checkpoint:
        checkpoint = self._workspace.checkpoint(self._name, kind)
        if checkpoint.is_stale(self.whole_graph):
            raise LacunaError(f"The {kind} model was not trained on “{self._name}” as it is now. Train it again first.")
        return self._workspace.take_copy(self._name, checkpoint)

    def _earlier(self, kind: str, config: Any) -> tuple[Checkpoint, Scorer] | None:
        """The same training, already done. So an interrupted run goes on from its last finished parent."""
        wanted = (kind, self.whole_graph.fingerprint, self.whole_graph.revision, asdict(config), self._seed)
        for checkpoint in self._workspace.checkpoints(self._name):
            found = checkpoint.manifest
            if (
                not is_bundled(checkpoint.folder)
                and (found.kind, found.fingerprint, found.revision, found.settings, found.seed) == wanted
                and not found.waiting
                and not (self._is_cold and found.warm_from)
            ):
                try:
                    weights = checkpoint.weights()
                    if "encoder" in weights.details and not has_same_encoder(weights, self._graph, config):
                        continue
                    return checkpoint, load_scorer(checkpoint, self._graph, self._graph.train_facts)
                except LacunaError:
                    continue  # damaged, so it is trained again
        return None


def _fitted(
    task: Task, config: Any, parents: Mapping[str, Checkpoint], whole: Graph, effort: float
) -> tuple[Weights, Scorer, Calibration]:
    """The weights are on disk before anything is measured, so that a run which dies there need not train again."""
    graph, bookmarks, out_of_fold = task.graph, task.bookmarks, None
    weights = bookmarks.load("weights")
    task.team.told(None if weights else (task.kind, config, replace(graph), task.examples, task.seed))
    if weights is None:
        torch.manual_seed(task.seed)
        trained = script_of(task.kind).fit(task, config)
        weights, out_of_fold = trained.weights, trained.out_of_fold
        if out_of_fold is None:  # or else they are of no use without their calibration
            bookmarks.save("weights", weights)
    scorer = kind_called(task.kind).scorer(weights, graph, graph.train_facts, task.parents)
    if saved := bookmarks.load("calibration"):
        return weights, scorer, Calibration.from_json(dict(saved.details))

    def unbiased(scorer: Scorer) -> Scorer:
        return out_of_fold(scorer) if out_of_fold else scorer

    def bind(other: Graph) -> Scorer:
        members = {kind: load_scorer(parent, other, other.facts) for kind, parent in parents.items()}
        return unbiased(kind_called(task.kind).scorer(weights, other, other.facts, members))

    calibration = calibrate(unbiased(scorer), bind, whole, task.seed, effort, task.kind == DEFAULT_KIND)
    bookmarks.save("calibration", Weights(details=asdict(calibration)))
    if out_of_fold:
        bookmarks.save("weights", weights)
    return weights, scorer, calibration
