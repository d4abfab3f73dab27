"""The example questions that a graph has been taught: one Parquet file, replaced whole."""

from pathlib import Path

import polars as pl
from filelock import FileLock

from engine.answering.lessons import SCHEMA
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
        table = table.unique("question", keep="last", maintain_order=True)
        write_file(
            lessons_file(workspace, name), lambda file: table.write_parquet(file, metadata={"version": str(VERSION)})
        )
