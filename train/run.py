"""One training run from start to checkpoint: the parents, the fit, calibration and the test."""

import time
from dataclasses import asdict
from datetime import UTC, datetime
from importlib import import_module
from types import ModuleType
from typing import Any

import torch

from engine.alignment.registry import ALIGNERS
from engine.completion.evaluation import PROTOCOL, latency_ms, rank_facts, tested_facts
from engine.completion.registry import DEFAULT_KIND, PRESETS, kind_called
from engine.completion.scorer import Scorer
from engine.device import choose_device, using
from engine.errors import LacunaError
from engine.progress import about
from engine.text.encoder import EncoderUnavailable, default_encoder
from engine.workspace.checkpoints import Checkpoint, Manifest
from engine.workspace.lessons import stored_lessons
from engine.workspace.loading import load_scorer
from engine.workspace.workspace import Workspace
from train.calibrate import calibrate
from train.task import NotApplicable, Task, one_of


def script_of(kind: str) -> ModuleType:
    return import_module(f"train.{kind if kind in ALIGNERS else kind_called(kind).module_name}")


def preset_of(kind: str, preset: str) -> Any:
    return script_of(kind).PRESETS[one_of(PRESETS, preset, "preset")]


def train(
    workspace: Workspace,
    name: str,
    kind: str = DEFAULT_KIND,
    preset: str = "standard",
    seed: int = 0,
    device: str = "auto",
    config: Any = None,
) -> Checkpoint:
    """`config` replaces the preset for this model. Its parents keep the preset."""
    kind_called(kind)
    return _Run(workspace, name, preset, seed, device).train(kind, config or preset_of(kind, preset))[0]


class _Run:
    def __init__(self, workspace: Workspace, name: str, preset: str, seed: int, device: str) -> None:
        self._workspace, self._name, self._preset, self._seed = workspace, name, preset, seed
        self._device, self._cache = choose_device(device), workspace.writable("cache")
        self._whole_graph = workspace.graph(name)
        self._graph = self._whole_graph.without_test()
        self._examples = stored_lessons(workspace, name)["question", "answers"].rows()

    def train(self, kind: str, config: Any, part: str = "") -> tuple[Checkpoint, Scorer]:
        parents, scorers, waiting = self._parents(kind, config)
        whole, started = self._whole_graph, time.monotonic()
        graph = self._graph.with_fraction(getattr(config, "fraction", 1), self._seed)
        torch.manual_seed(self._seed)
        with about(f"{kind}, the last part" if parents else kind + part), using(self._device):
            task = Task(graph, self._device, self._seed, self._cache, scorers, self._examples)
            trained = script_of(kind).fit(task, config)
            scorer = kind_called(kind).scorer(trained.weights, graph, graph.train_facts, scorers)
            calibration = calibrate(trained.out_of_fold or scorer, graph, self._seed)
            latency = latency_ms(scorer, graph.train)
            ranks = rank_facts(scorer, tested_facts(scorer, whole.test), whole.facts, calibration)
        tested: dict[str, Any] = {"protocol": PROTOCOL, "test": ranks.metrics()} if len(whole.test) else {}
        manifest = Manifest(
            kind=kind,
            graph=self._name,
            fingerprint=whole.fingerprint,
            created=datetime.now(UTC).isoformat(timespec="microseconds"),
            preset=self._preset,
            settings=asdict(config),
            seed=self._seed,
            device=str(self._device.where),
            seconds=round(time.monotonic() - started + sum(p.manifest.seconds for p in parents.values()), 1),
            parents={kind: parent.name for kind, parent in parents.items()},
            waiting=waiting,
            metrics=tested | {"latency_ms": latency},
        )
        path = self._workspace.new_checkpoint_path(self._name, kind)
        return Checkpoint.write(path, manifest, whole, trained.weights, calibration, ranks), scorer

    def _parents(self, kind: str, own_config: Any) -> tuple[dict[str, Checkpoint], dict[str, Scorer], list[str]]:
        """Each parent is a checkpoint of its own. One that cannot be had for this graph is left out."""
        checkpoints, scorers, waiting = {}, {}, []
        script = script_of(kind)
        kinds = script.parents(self._graph, own_config) if hasattr(script, "parents") else ()
        for number, parent in enumerate(kinds, start=1):
            config, part = preset_of(parent, self._preset), f", part {number} of {len(kinds) + 1}"
            try:
                checkpoints[parent], scorers[parent] = self._earlier(parent, config) or self.train(parent, config, part)
            except NotApplicable:
                pass
            except EncoderUnavailable as error:
                waiting.append(str(error))
        return checkpoints, scorers, waiting

    def _earlier(self, kind: str, config: Any) -> tuple[Checkpoint, Scorer] | None:
        """The same training, already done. So an interrupted run goes on from its last finished parent."""
        wanted = (kind, self._whole_graph.fingerprint, asdict(config), self._seed)
        for checkpoint in self._workspace.checkpoints(self._name):
            found = checkpoint.manifest
            is_beside = checkpoint.folder.parent == self._workspace.writable("checkpoints")
            if (
                is_beside
                and (found.kind, found.fingerprint, found.settings, found.seed) == wanted
                and not found.waiting
            ):
                try:
                    read_by = checkpoint.weights().details.get("encoder")
                    if read_by and read_by != (config.encoder or default_encoder(self._graph.entities)):
                        continue
                    return checkpoint, load_scorer(checkpoint, self._graph, self._graph.train_facts)
                except LacunaError:
                    continue  # damaged, so it is trained again
        return None
