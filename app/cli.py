"""The `lacuna` command. Each command imports what it needs, so that `--help` is quick."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from engine.completion.registry import DEFAULT_KIND, KINDS, PRESETS
from engine.errors import LacunaError
from engine.terminal import errors_as_one_line, fail, printable, progress_shown, say
from engine.wording import counted

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    import polars as pl

    from engine.completion.predictor import Predictor
    from engine.graph.readers.table import Problem
    from engine.graph.readers.triples import TripleRows
    from engine.workspace.workspace import Workspace

PROBLEMS_SHOWN = 20

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

Name = Annotated[str, Argument(help="The graph's name in the workspace.")]
Model = Annotated[str | None, Option(help=f"{', '.join(KINDS)}. Default: the first of these that is trained.")]
Parts = Annotated[list[str] | None, Argument(metavar="[HEAD RELATION TAIL]", help="One triple, instead of a file.")]
Out = Annotated[Path | None, Option(help="A .tsv, .csv or .xlsx file. Default: TSV on standard output.")]
TrainOnly = Annotated[bool, Option("--train-only", help="Draw evidence from the training split alone.")]
Port = Annotated[int, Option(min=1, max=65535)]
Host = Annotated[str, Option(help="A loopback address.")]
ReadOnly = Annotated[bool, Option("--read-only", help="Visitors cannot change anything.")]


@cli.callback(invoke_without_command=True)
def lacuna(context: typer.Context, port: Port = 8501, host: Host = "127.0.0.1", read_only: ReadOnly = False) -> None:
    """Find what a knowledge graph lacks, and see why. With no command, serve the app."""
    if context.invoked_subcommand is None:
        serve(port, host, read_only)
    context.default_map = {"serve": {"port": port, "host": host, "read_only": read_only}}


@cli.command()
def serve(port: Port = 8501, host: Host = "127.0.0.1", read_only: ReadOnly = False) -> None:
    """Serve the app."""
    from app.server import run_server

    run_server(host, port, read_only)


@cli.command("import")
def import_(
    name: Name,
    paths: Annotated[list[Path], Argument(help="Tables of triples, or a folder of them.")],
    entities: Annotated[Path | None, Option(help="A table of id, name, aliases, description, type.")] = None,
    relations: Annotated[Path | None, Option(help="A table of id, name, description.")] = None,
) -> None:
    """Read a graph into the workspace."""
    from engine.graph.readers.importing import read_graph
    from engine.workspace.workspace import check_graph_name

    check_graph_name(name)
    graph, report = read_graph(paths, entities, relations)
    earlier = _workspace().save_graph(name, graph)
    print(f"Imported {name}: {graph.summary}.")
    if len(graph.valid):
        print(f"Splits: {len(graph.train):,} train, {len(graph.valid):,} validation, {len(graph.test):,} test.")
    else:
        print("There is too little to evaluate, so no facts are held out.")
    if false := len(graph.valid_false) + len(graph.test_false):
        print(f"{false:,} triples are labelled false. They are not facts.")
    if report.repeated_facts:
        print(f"Repeated rows, each counted once: {report.repeated_facts:,}.")
    if earlier:
        print(f"This replaces the earlier {name}, names and descriptions included. That is kept in {earlier}.")
    for doubt in report.doubts:
        say(doubt)
    if report.passed_over:
        say(f"Not read: {', '.join(path.name for path in report.passed_over)}")
    _list_problems(report.problems, most=len(report.problems))


@cli.command()
def train(
    name: Name,
    model: Annotated[str, Option(help=", ".join(KINDS))] = DEFAULT_KIND,
    preset: Annotated[str, Option(help=", ".join(PRESETS))] = "standard",
    seed: Annotated[int, Option(min=0)] = 0,
    device: Annotated[str, Option(help="auto, cpu, cuda or cuda:N")] = "auto",
) -> None:
    """Train a model. `python -m train` has every setting."""
    from train import run

    with progress_shown():
        checkpoint = run.train(_workspace(), name, model, preset, seed, device)
    print(checkpoint.summary())


@cli.command()
def evaluate(
    name: Name,
    model: Model = None,
    whole: Annotated[bool, Option("--whole", help="Rank every test fact, even with a language model.")] = False,
) -> None:
    """Measure a model on the test facts, as JSON."""
    from engine.completion import report
    from engine.workspace.loading import load_predictor

    graph, checkpoint = _workspace().graph(name), _workspace().checkpoint(name, model)
    if checkpoint.is_stale(graph):
        raise LacunaError(f"“{name}” has changed since training, so the test would not be fair. Train it again.")
    with progress_shown():
        figures = report.evaluate(load_predictor(checkpoint, graph, train_only=True), whole)
    rounded = {key: round(value, 4) if isinstance(value, float) else value for key, value in figures.items()}
    print(json.dumps({"model": checkpoint.manifest.kind, **rounded}, indent=1))


@cli.command()
def predict(
    name: Name,
    parts: Parts = None,
    queries: Annotated[Path | None, Option(help="A table of head, relation, tail, with ? for what is asked.")] = None,
    model: Model = None,
    top: Annotated[int, Option(min=1, help="New answers for each query.")] = 10,
    of_type: Annotated[str | None, Option("--type", help="Only answers of this type.")] = None,
    include_known: Annotated[bool, Option("--include-known", help="List the known answers first.")] = False,
    train_only: TrainOnly = False,
    out: Out = None,
) -> None:
    """Complete triples in which one part is ?."""
    from engine.completion import questions

    rows = _rows(parts, queries, "--queries", out)
    predictor = _predictor(name, model, train_only)
    answers, problems = questions.predict_in_parts(predictor, rows, top, include_known, of_type)
    if len(problems) == rows.rows.height:
        raise LacunaError(str(problems[0]) if queries else problems[0].reason)
    with progress_shown() if out else nullcontext():
        _write(answers, out)
    _list_problems(problems)


@cli.command()
def classify(
    name: Name,
    parts: Parts = None,
    triples: Annotated[Path | None, Option(help="A table of head, relation, tail.")] = None,
    model: Model = None,
    evidence: Annotated[bool, Option("--evidence", help="Add each triple's strongest reasons.")] = False,
    train_only: TrainOnly = False,
    out: Out = None,
) -> None:
    """Judge whether triples are true."""
    from engine.completion import questions
    from engine.graph.readers.table import Problem

    rows = _rows(parts, triples, "--triples", out)
    with progress_shown():
        predictor = _predictor(name, model, train_only)
        verdicts = questions.classify(predictor, rows)
        verdicts = questions.with_evidence(predictor, verdicts) if evidence else verdicts
    _write([verdicts], out)
    _list_problems([Problem(rows.source, line, note) for line, note in verdicts["line", "note"].rows() if note])


@cli.command("list")
def list_() -> None:
    """Show the workspace's graphs and their models."""
    workspace = _workspace()
    print(f"Workspace: {workspace.home}")
    for name in workspace.graph_names():
        graph = workspace.graph(name)
        print(f"{name}: {graph.summary}")
        for checkpoint in workspace.checkpoints(name):
            manifest, test = checkpoint.manifest, checkpoint.manifest.metrics.get("test")
            remarks = [f"MRR {test['mrr']:.3f}" if test else "not tested", *["stale"] * checkpoint.is_stale(graph)]
            remarks += [f"{manifest.fraction:.0%} of the facts"] * (manifest.fraction < 1)
            print(printable(f"  {manifest.kind:<10} {manifest.preset:<9} {', '.join(remarks):<18} {checkpoint.name}"))
    for problem in workspace.unreadable_checkpoints():
        say(problem)


def _workspace() -> "Workspace":
    from engine.workspace.workspace import Workspace

    return Workspace()


def _predictor(name: str, model: str | None, train_only: bool) -> "Predictor":
    from engine.workspace.loading import load_predictor

    graph, checkpoint = _workspace().graph(name), _workspace().checkpoint(name, model)
    if checkpoint.is_stale(graph):
        say(f"The model is stale: “{name}” has changed since it was trained.")
    return load_predictor(checkpoint, graph, train_only)


def _rows(parts: list[str] | None, file: Path | None, option: str, out: Path | None) -> "TripleRows":
    """The input. `out` is checked now too, rather than after the work."""
    from engine.graph.readers.table import read_table
    from engine.graph.readers.triples import TripleRows, triple_rows

    if out and (out.is_dir() or not out.absolute().parent.is_dir()):
        raise LacunaError(f"Cannot write {out}. Give --out a file in a folder that exists.")
    if out and out.suffix.lower() in (".json", ".parquet", ".xls"):
        raise LacunaError(f"Lacuna does not write {out.suffix} files. End --out in .tsv, .csv or .xlsx.")
    if out and file and out.resolve() == file.resolve():
        raise LacunaError(f"--out would overwrite {file}. Choose another file.")
    if file and not parts:
        return triple_rows(read_table(file))
    if parts and len(parts) == 3 and not file:
        return TripleRows.single(*parts)
    raise LacunaError(f"Give either {option} FILE, or a head, a relation and a tail.")


def _write(parts: "Iterable[pl.DataFrame]", out: Path | None) -> None:
    from engine.graph.writers import write_parts
    from engine.workspace.files import write_file

    if out is None:
        write_parts(parts, sys.stdout.buffer, ".tsv")
    elif out.exists() and not out.is_file():  # a pipe or a device
        with out.open("wb") as file:
            write_parts(parts, file, ".tsv")
    else:
        write_file(out.resolve(), lambda file: write_parts(parts, file, out.suffix.lower()))


def _list_problems(problems: "Sequence[Problem]", most: int = PROBLEMS_SHOWN) -> None:
    if problems:
        say(f"{counted(len(problems), 'row')} could not be used:")
    for problem in problems[:most]:
        say(f"  {problem}")


def main() -> None:
    with errors_as_one_line():
        try:
            sys.exit(cli(standalone_mode=False))
        except typer.TyperException as error:
            fail(f"{error.format_message()} See `lacuna --help`.")
