"""Models leaving a workspace, as a zip file or as a table of vectors, and coming into one."""

import io
import zipfile
from pathlib import Path

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.completion.registry import kind_called
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.graph.readers.files import File, members_of
from engine.text.encoder import ENGLISH, own_encoders
from engine.workspace.aligners import AlignerCheckpoint, open_pairing
from engine.workspace.checkpoints import Checkpoint, relabel
from engine.workspace.files import MANIFEST, format_of, reading, sync, workbench
from engine.workspace.loading import load_predictor
from engine.workspace.workspace import ALIGNER_FORMAT, GRAPH_NAME, LEAST_OVERLAP, Workspace

PLAIN_ARCHITECTURES: tuple[str, ...] = ("bert", "roberta", "xlm-roberta", "distilbert", "mpnet", "electra", "albert")


def packed(checkpoint: Checkpoint | AlignerCheckpoint) -> bytes:
    """With the models that it is built on. Unzipped into `checkpoints/`, it works too."""
    folders = [c.folder for c in checkpoint.family()] if isinstance(checkpoint, Checkpoint) else [checkpoint.folder]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for file in (file for folder in folders for file in sorted(folder.iterdir())):
            archive.write(file, f"{file.parent.name}/{file.name}")
    return content.getvalue()


def embedding_table(graph: Graph, vectors: Floats | None) -> pl.DataFrame:
    """An entity that is newer than the model has no row."""
    if vectors is None:
        raise LacunaError("This model has no vectors. Choose one that has, such as blend or complex.")
    columns = pl.DataFrame(vectors, [f"x{number}" for number in range(vectors.shape[1])], orient="row")
    return graph.entities.table.select("id", "name").hstack(columns).filter(np.abs(vectors).max(axis=1) > 0)


def pick_up(workspace: Workspace, name: str, file: File, is_trusted: bool = False) -> list[str]:
    """Take in a zip file of checkpoints for the graph, once each has been loaded. Returns the kinds that were new.

    Only a trusted file may name an encoder of its own, which this machine would then read or download.
    """
    root, graph = workspace.writable("checkpoints"), workspace.graph(name)
    with workbench(root) as aside:
        folders = _unpacked(file, aside)
        try:
            for folder in () if is_trusted else folders:
                _check_encoder(folder)
            kinds = {folder: _tried(workspace, name, graph, folder) for folder in folders}
        except LacunaError as error:
            raise LacunaError(str(error).replace(f"{aside}/", f"{file.name}: ")) from error
        new = [folder for folder in folders if not (root / folder.name).exists()]
        for folder in sorted(new, key=lambda folder: kinds[folder][1]):  # parents first
            sync(folder)
            folder.rename(root / folder.name)
    return [kinds[folder][0] for folder in new]


def _unpacked(file: File, aside: Path) -> list[Path]:
    """Only files beside a manifest are written, and only under names that cannot lead elsewhere."""
    members = members_of(file, whole_paths=True)
    places = {m.location.parent for m in members if m.location.name == MANIFEST}
    if not places:
        raise LacunaError(f"{file.name} holds no Lacuna checkpoint. Give a zip file that the Models page has exported.")
    folders = {place: aside / (place.name or file.location.stem) for place in places}
    for member in (member for member in members if member.location.parent in places):
        folder = folders[member.location.parent]
        if not all(
            GRAPH_NAME.match(part) and part.isprintable() and ":" not in part
            for part in (folder.name, member.location.name)
        ):
            raise LacunaError(f"{file.name} holds a file with the odd name “{member.name}”. Export it again.")
        folder.mkdir(exist_ok=True)
        (folder / member.location.name).write_bytes(member.read())
    return sorted(set(folders.values()))


def _check_encoder(folder: Path) -> None:
    if format_of(folder) != ALIGNER_FORMAT:
        checkpoint = Checkpoint.open(folder)
        with reading(folder):
            details = checkpoint.details()
            if kind_called(checkpoint.manifest.kind).tunes_encoder and not details.get("adapters"):  # it holds all
                wanted, known = details["architecture"]["model_type"], PLAIN_ARCHITECTURES
            else:
                wanted, known = details.get("encoder", ENGLISH), own_encoders()
            if wanted not in known:
                raise LacunaError(
                    f"{folder} needs the encoder “{wanted}”, which an upload may not choose. "
                    "Add it on the server, with `lacuna adopt`."
                )


def _tried(workspace: Workspace, name: str, graph: Graph, folder: Path) -> tuple[str, int]:
    """Its kind and its number of ancestors, if it loads. It then belongs to the graph, whatever that was called."""
    if format_of(folder) == ALIGNER_FORMAT:
        aligner = AlignerCheckpoint.open(folder)
        by_content = {workspace.edition(own).fingerprint: own for own in workspace.graph_names()}
        pairs = zip(aligner.manifest.fingerprints, aligner.manifest.graphs, strict=True)
        left, right = (by_content.get(*pair) for pair in pairs)
        aligner.load(open_pairing(workspace, left, right))
        return aligner.manifest.kind, 0
    checkpoint = Checkpoint.open(folder)
    if checkpoint.vocabulary(graph).overlap < LEAST_OVERLAP:
        trained_on = checkpoint.manifest.graph
        raise LacunaError(f"{folder} is a model of another graph, “{trained_on}”. Import that graph, and add it there.")
    load_predictor(checkpoint, graph)
    with reading(folder):
        _ = checkpoint.test_ranks(), checkpoint.summary(), -checkpoint.manifest.fraction  # as pages will
    relabel(folder, checkpoint.manifest.graph, name)
    return checkpoint.manifest.kind, len(checkpoint.family())
