"""Renaming and deleting, with all that hangs on a graph or a checkpoint."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import LacunaError
from engine.wording import counted
from engine.workspace.aligners import AlignerCheckpoint
from engine.workspace.checkpoints import Checkpoint, relabel
from engine.workspace.decisions import DecisionLog, FactLog, RelationLog, partners_of
from engine.workspace.files import remove_folder
from engine.workspace.jobs import all_jobs, forget
from engine.workspace.lessons import lessons_file
from engine.workspace.log import connected, move_topics
from engine.workspace.workspace import Workspace, check_graph_name, is_bundled


def rename_graph(workspace: Workspace, name: str, new_name: str) -> None:
    """Its decisions, models and taught questions go with it."""
    check_graph_name(new_name)
    with _at_rest(workspace, name) as folder:
        if new_name in workspace.graph_names():
            raise LacunaError(f"There is a graph called “{new_name}” already. Choose another name.")
        with connected(workspace, to_write=True) as database:
            move_topics(database, new_name, None)  # of a graph whose folder was removed by hand
            move_topics(database, name, new_name)
            folder.rename(folder.with_name(new_name))
        if (lessons := lessons_file(workspace, name)).exists():
            lessons.replace(lessons_file(workspace, new_name))
        for checkpoint in _trained_under(workspace, name):
            relabel(checkpoint, name, new_name)


def delete_graph(workspace: Workspace, name: str) -> None:
    with _at_rest(workspace, name) as folder:
        others = [other for other in workspace.graph_names() if other != name]
        users = {c.folder: other for other in others for model in _models_of(workspace, other) for c in model.family()}
        with connected(workspace, to_write=True) as database:
            move_topics(database, name, None)
            remove_folder(folder)
        lessons_file(workspace, name).unlink(missing_ok=True)
        for checkpoint in _trained_under(workspace, name):
            if checkpoint in users:
                relabel(checkpoint, name, users[checkpoint])
            else:
                remove_folder(checkpoint)


def belongings(workspace: Workspace, name: str) -> str:
    """What `delete_graph` would take, in words."""
    decisions = len(FactLog(workspace, name).standing().held)
    partners = set(partners_of(workspace, name)) & set(workspace.graph_names())
    logs = (kind(workspace, name, other) for other in partners for kind in (DecisionLog, RelationLog))
    decisions += sum(len(log.standing().held) for log in logs)
    versions, models = len(workspace.versions(name)), len(_trained_under(workspace, name))
    return f"{counted(versions, 'version')}, {counted(models, 'model')} and {counted(decisions, 'decision')}"


def dependants(workspace: Workspace, folder: Path) -> list[Checkpoint]:
    beside = (c for c in workspace.opened(Checkpoint.open)[0] if c.folder.parent == folder.parent)
    return [checkpoint for checkpoint in beside if folder.name in checkpoint.manifest.parents.values()]


def delete_checkpoint(workspace: Workspace, folder: Path) -> None:
    with workspace.changing_graphs():
        if is_bundled(folder):
            raise LacunaError("This model comes with Lacuna, and cannot be deleted.")
        if needing := dependants(workspace, folder):
            raise LacunaError(f"{needing[0].name} is built on this model. Delete that first.")
        graphs = {c.manifest.graph for c in workspace.opened(Checkpoint.open)[0] if c.folder == folder}
        if any(job.is_active and graphs & set(job.graphs) for job in all_jobs(workspace)):
            raise LacunaError("A training that is under way may build on this model. Wait for it, or cancel it.")
        remove_folder(folder)


def _models_of(workspace: Workspace, name: str) -> list[Checkpoint]:
    with suppress(LacunaError):  # a damaged graph must not keep another from being deleted
        return workspace.checkpoints(name)
    return []


def _trained_under(workspace: Workspace, name: str) -> list[Path]:
    models = [c.folder for c in workspace.opened(Checkpoint.open)[0] if c.manifest.graph == name]
    models += [
        c.folder for c in workspace.opened(AlignerCheckpoint.open, aligners=True)[0] if name in c.manifest.graphs
    ]
    return [folder for folder in models if not is_bundled(folder)]


@contextmanager
def _at_rest(workspace: Workspace, name: str) -> Iterator[Path]:
    """The folder of the graph's versions, while no job is at work on it. Afterwards its jobs and drafts are dropped."""
    with workspace.changing_graphs():
        jobs = [job for job in all_jobs(workspace) if name in job.graphs]
        if any(job.is_active for job in jobs):
            raise LacunaError(f"A model of “{name}” is being trained. Wait for it, or cancel it on the Models page.")
        yield workspace.graph_folder(name).parent
        for job in jobs:
            forget(workspace, job)
        for part in ("unfinished", "findings"):
            shutil.rmtree(workspace.home / part / name, ignore_errors=True)
