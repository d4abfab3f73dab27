"""One run of an aligner from a paper, from the seeds to a checkpoint. torch is imported only for that."""

import time
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from engine.alignment.aligner import Aligner, Pairing
from engine.alignment.aligners.embedded import PRIOR, Embedded
from engine.alignment.decisions import numbered
from engine.alignment.evaluation import PROTOCOL, limited_to, metrics
from engine.alignment.known import Known
from engine.alignment.registry import DEFAULT_ALIGNER, aligner_called
from engine.errors import LacunaError
from engine.progress import about
from engine.workspace.aligners import (
    AlignerCheckpoint,
    AlignerManifest,
    aligner_checkpoints,
    digest,
    fingerprints,
    untrained,
)
from engine.workspace.decisions import DecisionLog
from engine.workspace.workspace import Workspace

VALIDATION_SHARE, MOST_VALIDATION, FEWEST_VALIDATION = 0.1, 300, 10


def aligner_for(
    workspace: Workspace,
    names: tuple[str, str],
    pairing: Pairing,
    known: Known,
    kind: str = DEFAULT_ALIGNER,
    preset: str = "standard",
    seed: int = 0,
    device: str = "auto",
) -> Aligner:
    """One that needs training is trained now, unless it has been on these very graphs and seeds."""
    if not aligner_called(kind).is_trained:
        return untrained(kind, pairing)
    for checkpoint in aligner_checkpoints(workspace, *names):
        found = checkpoint.manifest
        if (found.kind, found.preset, found.seed) == (kind, preset, seed) and checkpoint.is_current(pairing, known):
            return checkpoint.load(pairing)
    return train_aligner(workspace, names, pairing, known, kind, preset, seed, device).load(pairing)


def train_aligner(
    workspace: Workspace,
    names: tuple[str, str],
    pairing: Pairing,
    known: Known,
    kind: str,
    preset: str = "standard",
    seed: int = 0,
    device: str = "auto",
    config: Any = None,
) -> AlignerCheckpoint:
    import torch

    from engine.device import choose_device
    from train.shared.bookmarks import Bookmarks
    from train.shared.estimates import estimate
    from train.shared.joint import AlignTask
    from train.shared.scripts import preset_of, script_of

    if not len(known.same):
        raise LacunaError(f"{kind} learns from seeds, and there are none. Accept some pairs first, or use propagate.")
    config, chosen, started = config or preset_of(kind, preset), choose_device(device), time.monotonic()
    estimate(list(pairing.graphs), kind, preset, config).check(chosen)
    is_enough = VALIDATION_SHARE * known.checked_count >= FEWEST_VALIDATION
    taught, validation = known.holding_back(VALIDATION_SHARE * is_enough, MOST_VALIDATION, seed)
    bookmarks = Bookmarks.of(workspace, names[0], kind, fingerprints(pairing), digest(known), asdict(config), seed)
    torch.manual_seed(seed)
    with about(kind):
        left, right = script_of(kind).fit(AlignTask(pairing, taught, validation, chosen, seed, bookmarks, kind), config)
    weights = Embedded(pairing, left, right, PRIOR, 0).fitted(taught, validation)
    aligner = Embedded(pairing, left, right, weights, len(validation))
    test = numbered(DecisionLog(workspace, *names).test_pairs(), *pairing.graphs)
    figures = {
        "protocol": PROTOCOL,
        "test": metrics(aligner.align(known), test),
        "among_test_entities": metrics(aligner.align(limited_to(known, test[:, 0], test[:, 1], pairing.counts)), test),
    }
    manifest = AlignerManifest(
        kind=kind,
        graphs=list(names),
        fingerprints=fingerprints(pairing),
        seeds=len(known.same),
        seeds_digest=digest(known),
        created=datetime.now(UTC).isoformat(timespec="microseconds"),
        preset=preset if config == preset_of(kind, preset) else "custom",
        settings=asdict(config),
        seed=seed,
        device=str(chosen.where),
        seconds=round(time.monotonic() - started, 1),
        weights=dict(weights),
        checked_on=len(validation),
        metrics=figures,
    )
    checkpoint = AlignerCheckpoint.write(
        workspace.new_checkpoint_path("-".join(names), kind), manifest, pairing, (left, right)
    )
    bookmarks.clear()
    return checkpoint
