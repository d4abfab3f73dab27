"""The example questions that a graph has been taught: one Parquet file, replaced whole."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl
from filelock import FileLock

from engine.answering.lessons import SCHEMA, without_wordings
from engine.workspace.files import check_version, reading, write_file
from engine.workspace.workspace import Workspace

VERSION = 1


def lessons_file(workspace: Workspace, name: str) -> Path:
    return workspace.home / "lessons" / f"{name}.parquet"


def stored_lessons(workspace: Workspace, name: str) -> pl.DataFrame:
    path = lessons_file(workspace, name)
    if not path.exists():
        return pl.DataFrame(schema=SCHEMA)
    with reading(path), path.open("rb") as file:
        check_version(path, int(pl.read_parquet_metadata(file)["version"]), VERSION)
        return pl.read_parquet(path, glob=False)


def add_lessons(workspace: Workspace, name: str, lessons: pl.DataFrame, replace: bool = False) -> None:
    with FileLock(workspace.writable("lessons") / ".lock"):
        table = pl.concat([lessons] if replace else [stored_lessons(workspace, name), lessons])
        _store(workspace, name, table.unique("question", keep="last", maintain_order=True))


def remove_lessons(workspace: Workspace, name: str, questions: Sequence[str]) -> None:
    """Forget the wordings of these taught questions."""
    with FileLock(workspace.writable("lessons") / ".lock"):
        _store(workspace, name, without_wordings(stored_lessons(workspace, name), questions))


def _store(workspace: Workspace, name: str, table: pl.DataFrame) -> None:
    path = lessons_file(workspace, name)
    write_file(path, lambda file: table.write_parquet(file, metadata={"version": str(VERSION)}))
