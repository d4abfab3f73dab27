"""Discover's lists on disk, so that a search is made once. They can be made again, so they may be deleted."""

from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from engine.completion.predictor import Predictor
from engine.discovery.missing import missing_facts
from engine.discovery.suspects import suspect_facts
from engine.discovery.verdicts import MISSING, SUSPECT
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.graph.readers.triples import PARTS
from engine.workspace.checkpoints import Checkpoint
from engine.workspace.decisions import FactLog
from engine.workspace.files import digest_of, write_file
from engine.workspace.loading import load_predictor
from engine.workspace.workspace import Edition, Workspace

VERSION = 2
JUDGE_OF_SUSPECTS = "rules"


@dataclass(frozen=True)
class Findings:
    table: pl.DataFrame
    edition: Edition  # with the verdicts that the search knew of


@dataclass(frozen=True)
class Search:
    listing: str  # `MISSING` or `SUSPECT`
    edition: Edition
    checkpoint: Path
    relation: str = ""  # its id; suspects are sought among all relations at once

    def path(self, workspace: Workspace) -> Path:
        key = digest_of([VERSION, self.edition.fingerprint, self.checkpoint.name, self.relation])
        return workspace.home / "findings" / self.edition.name / f"{self.listing}-{key}.parquet"

    def earlier(self, workspace: Workspace) -> Findings | None:
        """The same search, perhaps made before the latest verdicts."""
        try:
            with self.path(workspace).open("rb") as file:
                verdicts = int(pl.read_parquet_metadata(file)["verdicts"])
                file.seek(0)
                return Findings(pl.read_parquet(file), replace(self.edition, verdicts=verdicts))
        except (OSError, pl.exceptions.PolarsError):
            return None

    def run(self, workspace: Workspace, graph: Graph, predictor: Predictor | None = None) -> Findings:
        """`predictor` is the checkpoint's, if it has been loaded already."""
        checkpoint = Checkpoint.open(self.checkpoint)
        if self.listing == MISSING:
            relation = graph.relations.number(self.relation)
            table = missing_facts(predictor or load_predictor(checkpoint, graph), relation)
        else:
            known = checkpoint.vocabulary(graph).model_graph()
            table = suspect_facts(known, checkpoint.weights())
        if not workspace.read_only:
            metadata = {"verdicts": str(self.edition.verdicts)}
            write_file(self.path(workspace), lambda file: table.write_parquet(file, metadata=metadata))
        return Findings(table, self.edition)


def undecided_findings(
    workspace: Workspace, name: str, suspects: bool = False, relation: str | None = None, kind: str | None = None
) -> pl.DataFrame:
    """`relation` is an id or a name. An earlier search is used if nothing has been decided since."""
    if suspects and kind not in (None, JUDGE_OF_SUSPECTS):
        raise LacunaError(
            f"Suspects are judged by {JUDGE_OF_SUSPECTS} alone, which cannot remember a fact. Name no model."
        )
    edition, graph = workspace.edition(name), workspace.graph(name)
    wanted = graph.relations.id(graph.relation_finder.resolve(relation)) if relation else ""
    checkpoint = workspace.checkpoint(name, JUDGE_OF_SUSPECTS if suspects else kind)
    search = Search(SUSPECT if suspects else MISSING, edition, checkpoint.folder, "" if suspects else wanted)
    findings = search.earlier(workspace)
    table = (findings if findings and findings.edition == edition else search.run(workspace, graph)).table
    table = table.join(FactLog(workspace, name).standing().table(), on=PARTS, how="anti", maintain_order="left")
    return (table.filter(relation=wanted) if wanted else table).with_columns(pl.col("probability").round_sig_figs(5))
