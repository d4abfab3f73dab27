"""The options, input and output that commands share."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from engine.completion.registry import KINDS, PRESETS
from engine.errors import LacunaError
from engine.terminal import say
from engine.wording import counted

if TYPE_CHECKING:
    import polars as pl

    from engine.completion.predictor import Predictor
    from engine.graph.readers.table import Problem
    from engine.workspace.workspace import Workspace

PROBLEMS_SHOWN = 20


def with_demo(name: str) -> str:
    from engine import demo

    demo.install_if_meant(workspace(), name)
    return name


Name = Annotated[str, Argument(help="The graph's name in the workspace.", callback=with_demo)]
Model = Annotated[str | None, Option(help=f"{', '.join(KINDS)}. Default: the first of these that is trained.")]
Out = Annotated[Path | None, Option(help="A .tsv, .csv or .xlsx file. Default: TSV on standard output.")]
Preset = Annotated[str, Option(help=", ".join(PRESETS))]
Seed = Annotated[int, Option(min=0)]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N")]


def workspace() -> "Workspace":
    from engine.workspace.workspace import Workspace

    return Workspace()


def predictor_of(name: str, model: str | None, train_only: bool = False) -> "Predictor":
    from engine.workspace.loading import load_predictor

    graph, checkpoint = workspace().graph(name), workspace().checkpoint(name, model)
    for caution in checkpoint.cautions(name, graph):
        say(caution)
    return load_predictor(checkpoint, graph, train_only)


def check_out(out: Path | None, *inputs: Path | None) -> None:
    """Before the work, rather than after it."""
    if out and (out.is_dir() or not out.absolute().parent.is_dir()):
        raise LacunaError(f"Cannot write {out}. Give --out a file in a folder that exists.")
    if out and out.suffix.lower() in (".json", ".parquet", ".xls", ".html"):
        raise LacunaError(f"Lacuna does not write {out.suffix} files. End --out in .tsv, .csv or .xlsx.")
    for file in inputs:
        if out and file and out.resolve() == file.resolve():
            raise LacunaError(f"--out would overwrite {file}. Choose another file.")


def write(parts: Iterable["pl.DataFrame"], out: Path | None) -> None:
    from engine.graph.writers import write_parts
    from engine.workspace.files import write_file

    if out is None:
        write_parts(parts, sys.stdout.buffer, ".tsv")
    elif out.exists() and not out.is_file():  # a pipe or a device
        with out.open("wb") as file:
            write_parts(parts, file, ".tsv")
    else:
        write_file(out.resolve(), lambda file: write_parts(parts, file, out.suffix.lower()))


def list_problems(problems: Sequence["Problem"], most: int = PROBLEMS_SHOWN) -> None:
    if problems:
        say(f"{counted(len(problems), 'row')} could not be used:")
    for problem in problems[:most]:
        say(f"  {problem}")
