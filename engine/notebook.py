"""Lacuna from Python: names go in, and polars tables come out. It shares its workspace with the app."""

import io
import time
import warnings
from collections.abc import Mapping, Sequence, Set
from functools import cache, cached_property
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from engine import demo
from engine.alignment.decisions import known_from
from engine.alignment.registry import DEFAULT_ALIGNER
from engine.alignment.tables import candidate_table
from engine.answering import answers
from engine.answering.interpreter import Interpreter
from engine.completion import comparison, questions
from engine.completion.predictor import Predictor
from engine.completion.registry import DEFAULT_KIND, PRESETS, kind_called
from engine.errors import LacunaError, one_of
from engine.graph.readers.files import File, files_at
from engine.graph.readers.formats import read_table
from engine.graph.readers.importing import graph_from
from engine.graph.readers.questions import QuestionRows
from engine.graph.readers.sources import guess_sources
from engine.graph.readers.table import Problem
from engine.graph.readers.triples import PARTS, TripleRows, triple_header, triple_rows
from engine.progress import tell
from engine.terminal import progress_shown
from engine.workspace import jobs
from engine.workspace.aligners import open_pairing, untrained
from engine.workspace.checkpoints import current
from engine.workspace.decisions import DecisionLog
from engine.workspace.findings import undecided_findings
from engine.workspace.importing import Import
from engine.workspace.lessons import stored_lessons
from engine.workspace.loading import load_predictor
from engine.workspace.measurements import current_ranks
from engine.workspace.workspace import Workspace

Data = Any  # a path, a polars or pandas table, or a list of rows
POLL_SECONDS = 0.2


def open_graph(name: str, home: Path | str | None = None) -> "OpenGraph":
    """A graph of the workspace, or of the one in `home`. The demo's are there without an import."""
    demo.install_if_meant(workspace := Workspace(home), name)
    return OpenGraph(workspace, name)


def import_graph(name: str, facts: Data, entities: Data = None, home: Path | str | None = None) -> "OpenGraph":
    """One graph, as `lacuna import` reads it. `facts` may also be RDF, a folder or a zip file."""
    files, described = _files(facts, "facts"), [] if entities is None else _files(entities, "entities")
    sources = guess_sources(files + described, described[0].path if len(described) == 1 else None)
    prepared = Import.of_one(workspace := Workspace(home), name, *graph_from(sources))
    prepared.store(workspace)
    _warn([*filter(None, [prepared.note]), *prepared.report.remarks, *prepared.report.problems])
    return OpenGraph(workspace, name)


class OpenGraph:
    """The graph as it was when it was opened, with the decisions made until then."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace, self.name, self.graph = workspace, name, workspace.graph(name)

    def __repr__(self) -> str:
        kinds = ", ".join(self.workspace.newest_checkpoints(self.name)) or "none yet"
        return f"{self.name}: {self.graph.summary}. Models: {kinds}."

    @property
    def facts(self) -> pl.DataFrame:
        return self.graph.table(self.graph.facts.triples)

    def search(self, text: str, top: int = 8) -> pl.DataFrame:
        """Entities by name, alias or id. Typos are forgiven."""
        return self.graph.entities.table[self.graph.entity_finder.search(text, top)]

    def model(self, kind: str | None = None) -> "Model":
        """The best trained model, or the newest of one kind."""
        if not (kind or self.workspace.checkpoints(self.name)):
            raise LacunaError(f"“{self.name}” has no trained model yet. Call its `train` first.")
        checkpoint = self.workspace.checkpoint(self.name, kind)
        _warn(checkpoint.cautions(self.name, self.graph))
        return Model(load_predictor(checkpoint, self.graph), checkpoint.name)

    def train(self, kind: str = DEFAULT_KIND, preset: str = "standard") -> "Model":
        """It runs as a job, which the Models page shows too. An interrupt cancels it."""
        one_of(PRESETS, preset, "preset")
        job = jobs.start_job(self.workspace, [self.name], kind_called(kind).name, preset)
        try:
            with progress_shown():
                while (job := jobs.latest(self.workspace, job)).is_active:
                    tell(job.step)
                    time.sleep(POLL_SECONDS)
        except KeyboardInterrupt:
            jobs.cancel(self.workspace, job)
            raise
        if job.state != jobs.DONE:
            raise LacunaError(job.error or "The training was cancelled.")
        _warn(self.workspace.checkpoint(self.name, kind).manifest.waiting)
        return self.model(kind)

    def ask(self, question: str) -> pl.DataFrame:
        """In plain words. Where the graph holds no answer, the best model predicts one."""
        has_model = self.workspace.checkpoints(self.name)
        load_model = cache(lambda: self.model().predictor if has_model else None)
        table, problems = answers.ask(self._interpreter, QuestionRows.single(question), load_model)
        if problems:
            raise LacunaError(problems[0].reason)
        return table

    def discover(self, relation: str | None = None, suspects: bool = False) -> pl.DataFrame:
        """The facts that the graph most likely lacks, or the stored ones that look wrong."""
        return _names_first(undecided_findings(self.workspace, self.name, suspects, relation))

    def leaderboard(self) -> pl.DataFrame:
        """The current models on the same test facts."""
        if not len(self.graph.test):
            raise LacunaError(f"“{self.name}” has no test facts to measure on. Import it with more facts.")
        models = current(self.workspace.newest_checkpoints(self.name), self.graph)
        with progress_shown():
            ranks = {kind: current_ranks(self.workspace, model, self.graph) for kind, model in models.items()}
        return comparison.leaderboard(comparison.shared_cases(self.graph, ranks))

    def align(self, other: "str | OpenGraph", top: int = 1) -> pl.DataFrame:
        """Each entity's best candidates in another graph, from the decisions that stand."""
        other = (other if isinstance(other, OpenGraph) else open_graph(other, self.workspace.home)).name
        log, pairing = DecisionLog(self.workspace, self.name, other), open_pairing(self.workspace, self.name, other)
        alignment = untrained(DEFAULT_ALIGNER, pairing).align(known_from(log.standing(), *pairing.graphs))
        _warn([warning for warning in (pairing.waiting, alignment.warning) if warning])
        return candidate_table(pairing, alignment, top)

    @cached_property
    def _interpreter(self) -> Interpreter:
        return Interpreter(self.graph, stored_lessons(self.workspace, self.name))


class Model:
    """Each method takes a head, a relation and a tail, or else one table or file of them."""

    def __init__(self, predictor: Predictor, name: str) -> None:
        self.predictor, self.name = predictor, name

    def __repr__(self) -> str:
        return f"The model {self.name}"

    def predict(self, *query: Data, top: int = 10, known: bool = False, of_type: str | None = None) -> pl.DataFrame:
        """The best new answers, where one part is "?". With `known`, the graph's own come first."""
        if top < 1:
            raise LacunaError("Ask for at least one answer.")
        table, problems = questions.predict(self.predictor, rows := _rows(query), top, known, of_type)
        if len(problems) == rows.rows.height:
            raise LacunaError(problems[0].reason)
        _warn(problems)
        return _names_first(table)

    def classify(self, *triple: Data, evidence: bool = False) -> pl.DataFrame:
        """Whether each is true. The note says why there is no verdict, or what else it rests on."""
        verdicts = questions.classify(self.predictor, _rows(triple))
        verdicts = questions.with_evidence(self.predictor, verdicts) if evidence else verdicts
        return _names_first(verdicts.drop("line"))


def _rows(given: Sequence[Data]) -> TripleRows:
    if len(given) == 3:
        return TripleRows.single(*("?" if part is None else str(part) for part in given))
    if len(given) == 1 and len(files := _files(given[0], "table", "?")) == 1:
        return triple_rows(read_table(files[0]))
    raise LacunaError("Give a head, a relation and a tail, or one table or file of them.")


def _files(data: Data, title: str, blank: str = "") -> list[File]:
    """A table in memory is read as a file is, so that the same rules hold for both. `blank` stands for None in rows."""
    if isinstance(data, str | PathLike):
        return files_at([Path(data).expanduser()])
    if isinstance(data, Sequence | Set) and not any(isinstance(row, Mapping) for row in data):
        rows = [[blank if cell is None else str(cell) for cell in row] for row in data]
        data = {f"{number}": list(cells) for number, cells in enumerate(zip_longest(*rows, fillvalue=""))}
    if (table := pl.DataFrame(data, strict=False, infer_schema_length=None)).is_empty():
        raise LacunaError(f"There are no rows in the {title}. Give at least one.")
    if title != "entities" and triple_header(read_table(_as_file(table.head(), title))) is None:
        table = table.rename(dict(zip(table.columns, map(str, range(table.width)), strict=True)))  # titles are no fact
    return [_as_file(table, title)]


def _as_file(table: pl.DataFrame, title: str) -> File:
    table.write_parquet(content := io.BytesIO())
    return File.holding(content.getvalue(), f"{title}.parquet")


def _names_first(table: pl.DataFrame) -> pl.DataFrame:
    """polars shows only the first and the last four columns, so the ids go between."""
    leading = [*(f"{part}_name" for part in PARTS), "probability"]
    return table.select(*leading, pl.exclude(leading))


def _warn(notes: Sequence[Problem | str]) -> None:
    if notes:
        warnings.warn("\n".join(map(str, notes)), stacklevel=3)
