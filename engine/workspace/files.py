"""Writing so that a reader, or a crash, never meets half a file or half a folder."""

import hashlib
import json
import os
import re
import shutil
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar, get_origin

from engine.errors import LacunaError

MANIFEST = "manifest.json"
ABANDONED_SECONDS = 24 * 3600

Record = TypeVar("Record")


def write_file(path: Path, write: Callable[[IO[bytes]], object]) -> None:
    aside = _aside(path)
    try:
        with _writing(path), aside.open("wb") as file:
            write(file)
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_file(path, lambda file: file.write(json.dumps(content, indent=1).encode()))


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A hidden folder to fill, which becomes `path` once all of it is on disk."""
    with workbench(path.parent) as aside, _writing(path):
        yield aside
        sync(aside)
        aside.rename(path)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """polars and safetensors report a full disk as errors of their own, with the system's number in the text."""
    try:
        yield
    except Exception as error:
        if number := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(number[1]), os.strerror(int(number[1])), str(path)) from error
        raise


@contextmanager
def workbench(parent: Path) -> Iterator[Path]:
    """A hidden folder that is removed afterwards. So is any that a killed process left there over a day ago."""
    for old in parent.glob(".workbench.*"):
        with suppress(FileNotFoundError):
            if time.time() - old.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(old, ignore_errors=True)
    (aside := _aside(parent / "workbench")).mkdir()
    try:
        yield aside
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def sync(folder: Path) -> None:
    for child in folder.iterdir():
        with child.open("rb+") as file:
            os.fsync(file.fileno())


def remove_folder(path: Path) -> None:
    """It vanishes at once, so that nobody finds half of it."""
    with workbench(path.parent) as aside, suppress(FileNotFoundError):
        path.rename(aside / path.name)


def digest_of(content: object) -> str:
    """A short name for anything that JSON holds."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:20]


def format_of(folder: Path) -> str:
    with reading(folder):
        return json.loads((folder / MANIFEST).read_bytes())["format"]


def read_manifest(folder: Path, format_name: str, version: int) -> dict[str, Any]:
    with reading(folder):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest.pop("format") != format_name:
            raise LacunaError(f"{folder} is not a {format_name}. Move it elsewhere.")
        check_version(folder, manifest.pop("version"), version)
    return manifest


def typed(record: Record) -> Record:
    """A dataclass from JSON, once each field is seen to be of its type. Use it inside `reading`."""
    for name, annotation in type(record).__annotations__.items():
        wanted: Any = (int, float) if annotation is float else get_origin(annotation) or annotation
        if not isinstance(getattr(record, name), wanted):
            raise TypeError(f"{name} is of the wrong type")
    return record


def check_version(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise LacunaError(f"{path} was written by a newer Lacuna. Upgrade to open it.")


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Whatever a parser makes of a damaged file becomes one clear message."""
    try:
        yield
    except (LacunaError, MemoryError):
        raise
    except Exception as error:
        raise LacunaError(f"{folder} is damaged or incomplete ({error}). Restore it, or delete it.") from error


def _aside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
