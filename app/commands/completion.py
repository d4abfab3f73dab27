"""Training, measuring and asking the completion models."""

import json
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from app.commands.shared import (
    Device,
    Model,
    Name,
    Out,
    Preset,
    Seed,
    check_out,
    list_problems,
    predictor_of,
    workspace,
    write,
)
from engine.completion.registry import DEFAULT_KIND, KINDS, SPARABLE_SIGNALS
from engine.errors import LacunaError
from engine.terminal import progress_shown

if TYPE_CHECKING:
    from engine.graph.readers.triples import TripleRows

Parts = Annotated[list[str] | None, Argument(metavar="[HEAD RELATION TAIL]", help="One triple, instead of a file.")]
TrainOnly = Annotated[bool, Option("--train-only", help="Draw evidence from the training split alone.")]


def train(
    name: Name,
    model: Annotated[str, Option(help=", ".join(KINDS))] = DEFAULT_KIND,
    preset: Preset = "standard",
    seed: Seed = 0,
    device: Device = "auto",
    also: Annotated[str, Option(help="Trained models for the blend to hear as well, such as lass,dkrl.")] = "",
    without: Annotated[str, Option(help=f"Signals for the blend to leave out: {', '.join(SPARABLE_SIGNALS)}.")] = "",
    cold: Annotated[bool, Option("--cold", help="Do not start from a model of the graph as it was before.")] = False,
) -> None:
    """Train a model. `python -m train` has every setting."""
    from train import run
    from train.shared.scripts import preset_of

    config = preset_of(model, preset) if model in KINDS else None
    if also or without:
        if config is None or not hasattr(config, "also"):
            raise LacunaError(f"Only {DEFAULT_KIND} has --also and --without. Leave them out, or --model.")
        config = replace(config, also=also, without=without)
    with progress_shown():
        checkpoint = run.train(workspace(), name, model, preset, seed, device, config, cold)
    print(checkpoint.summary())


def evaluate(
    name: Name,
    model: Model = None,
    whole: Annotated[
        bool, Option("--whole", help="Rank every test fact, even with a language model or in a large graph.")
    ] = False,
) -> None:
    """Measure a model on the test facts, as JSON."""
    from engine.completion import report
    from engine.workspace.loading import load_predictor

    graph, checkpoint = workspace().graph(name), workspace().checkpoint(name, model)
    if checkpoint.is_stale(graph):
        raise LacunaError(f"“{name}” has changed since training, so the test would not be fair. Train it again.")
    with progress_shown():
        figures = report.evaluate(load_predictor(checkpoint, graph, train_only=True), whole)
    rounded = {key: round(value, 4) if isinstance(value, float) else value for key, value in figures.items()}
    print(json.dumps({"model": checkpoint.manifest.kind, **rounded}, indent=1))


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
    predictor = predictor_of(name, model, train_only)
    answers, problems = questions.predict_in_parts(predictor, rows, top, include_known, of_type)
    if len(problems) == rows.rows.height:
        raise LacunaError(str(problems[0]) if queries else problems[0].reason)
    with progress_shown() if out else nullcontext():
        write(answers, out)
    list_problems(problems)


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
    from engine.completion.verdicts import UNKNOWN
    from engine.graph.readers.table import Problem

    rows = _rows(parts, triples, "--triples", out)
    with progress_shown():
        predictor = predictor_of(name, model, train_only)
        verdicts = questions.classify(predictor, rows)
        verdicts = questions.with_evidence(predictor, verdicts) if evidence else verdicts
    write([verdicts], out)
    list_problems([Problem(rows.source, *row) for row in verdicts.filter(verdict=UNKNOWN)["line", "note"].rows()])


def _rows(parts: list[str] | None, file: Path | None, option: str, out: Path | None) -> "TripleRows":
    from engine.graph.readers.formats import read_table
    from engine.graph.readers.triples import TripleRows, triple_rows

    check_out(out, file)
    if file and not parts:
        return triple_rows(read_table(file))
    if parts and len(parts) == 3 and not file:
        return TripleRows.single(*parts)
    raise LacunaError(f"Give either {option} FILE, or a head, a relation and a tail.")


def discover(
    name: Name,
    suspects: Annotated[bool, Option("--suspects", help="List the stored facts that look wrong instead.")] = False,
    relation: Annotated[str | None, Option(help="Only facts of this relation.")] = None,
    model: Model = None,
    top: Annotated[int, Option(min=1)] = 200,
    out: Out = None,
) -> None:
    """List the facts that the whole graph most likely lacks."""
    from engine.workspace.findings import undecided_findings

    check_out(out)
    with progress_shown():
        write([undecided_findings(workspace(), name, suspects, relation, model).head(top)], out)
