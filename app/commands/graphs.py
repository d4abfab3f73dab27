"""Bringing graphs in, looking at them, and taking them out again."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from app.commands.shared import Model, Name, check_out, list_problems, predictor_of, workspace, write
from engine.errors import LacunaError
from engine.terminal import printable, say


def import_(
    name: Annotated[str, Argument(help="What the graph is to be called.")],
    paths: Annotated[list[Path], Argument(help="Tables, RDF files, a folder or a zip file.")],
    entities: Annotated[Path | None, Option(help="A table of id, name, aliases, description, type.")] = None,
    relations: Annotated[Path | None, Option(help="A table of id, name, description.")] = None,
    columns: Annotated[str | None, Option(help="The titles or numbers of head,relation,tail, with commas.")] = None,
    language: Annotated[str, Option(help="The preferred language of RDF labels.")] = "en",
    add: Annotated[bool, Option("--add", help="Add to the graph instead of replacing it.")] = False,
    preview: Annotated[bool, Option("--preview", help="Show how the files are read, and store nothing.")] = False,
) -> None:
    """Read a graph into the workspace."""
    from engine.graph.readers.files import files_at
    from engine.graph.readers.importing import graph_from
    from engine.graph.readers.sources import guess_sources
    from engine.graph.readers.two_graphs import holds_two_graphs
    from engine.workspace.importing import Import
    from engine.workspace.workspace import check_graph_name

    check_graph_name(name)
    if holds_two_graphs(files := files_at(paths)):
        if entities or relations or columns or add:
            raise LacunaError("A folder of two graphs is read as it is. Leave out --entities and the other options.")
        prepared = Import.of_two(workspace(), name, files)
    else:
        sources = guess_sources(files, entities, relations)
        sources = sources.with_columns([title.strip() for title in columns.split(",")]) if columns else sources
        for source in sources.tables if preview else ():
            print(printable(str(source)))
        prepared = Import.of_one(workspace(), name, *graph_from(sources, language, add), add)
    if not preview:
        prepared.store(workspace(), paths[0].name)
    print("\n".join(prepared.summary("Would import " if preview else "Imported ")))
    for remark in prepared.report.remarks:
        say(remark)
    list_problems(prepared.report.problems, most=len(prepared.report.problems))


def health(name: Name) -> None:
    """Describe a graph, and what in it deserves a look. The table of relations comes last."""
    from engine.graph.health import health_of

    report = health_of(workspace().graph(name))
    print(", ".join(f"{title} {count:,}" for title, count in report.sizes.items()), *report.findings, "", sep="\n")
    sys.stdout.flush()
    write([report.relations], None)


def export(
    name: Name,
    entities: Annotated[bool, Option("--entities", help="The table of entities instead of the facts.")] = False,
    embeddings: Annotated[bool, Option("--embeddings", help="A model's entity vectors instead.")] = False,
    model: Model = None,
    out: Annotated[Path | None, Option(help="A table; .nt or .ttl for RDF; .zip for the model itself.")] = None,
) -> None:
    """Write a graph with its accepted facts and their provenance, or a model."""
    from engine.discovery.exporting import RDF_ENDINGS, as_rdf, facts_with_provenance
    from engine.graph.writers import entity_table
    from engine.workspace.decisions import FactLog
    from engine.workspace.files import write_file
    from engine.workspace.transfer import embedding_table, packed

    check_out(out)
    store, ending = workspace(), out.suffix.lower() if out else ""
    graph, verdicts = store.stored_graph(name), FactLog(store, name).standing()
    if entities + embeddings + (ending in (".zip", *RDF_ENDINGS)) > 1 or ending in (".rdf", ".owl", ".xml", ".jsonld"):
        raise LacunaError("Ask for one thing: a table as .tsv, .csv or .xlsx, RDF as .nt or .ttl, or a model as .zip.")
    if out and ending in (".zip", *RDF_ENDINGS):
        content = packed(store.checkpoint(name, model)) if ending == ".zip" else as_rdf(graph, verdicts, name)
        write_file(out.resolve(), lambda file: file.write(content))
    elif embeddings:
        write([embedding_table(graph, predictor_of(name, model).scorer.entity_vectors())], out)
    else:
        write([entity_table(graph.entities) if entities else facts_with_provenance(graph, verdicts)], out)


def adopt(name: Name, file: Annotated[Path, Argument(help="A zip file from `lacuna export`.")]) -> None:
    """Add a model that was trained elsewhere."""
    from engine.graph.readers.files import File
    from engine.workspace.transfer import pick_up

    kinds = pick_up(workspace(), name, File.at(file), is_trusted=True)
    print(f"Added {', '.join(kinds)}." if kinds else "That model is here already.")


def rename(name: Name, new_name: str) -> None:
    """Rename a graph. Its models and decisions go with it."""
    from engine.workspace.housekeeping import rename_graph

    rename_graph(workspace(), name, new_name)


def delete(
    name: Name,
    checkpoint: Annotated[str | None, Option(help="Only this model, as `lacuna list` names it.")] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete a graph with its models and decisions, or one model."""
    from engine.workspace.housekeeping import belongings, delete_checkpoint, delete_graph

    store = workspace()
    folders = {own.name: own.folder for own in store.checkpoints(name)} if checkpoint else {}
    if checkpoint and checkpoint not in folders:
        raise LacunaError(f"“{name}” has no model called “{checkpoint}”. See `lacuna list`.")
    doomed = checkpoint or f"{name} with its {belongings(store, name)}"
    if not (yes or (sys.stdin.isatty() and typer.confirm(f"Delete {doomed}?"))):
        raise LacunaError(f"Nothing was deleted. To delete {doomed}, add --yes.")
    if checkpoint:
        delete_checkpoint(store, folders[checkpoint])
    else:
        delete_graph(store, name)


def list_() -> None:
    """Show the workspace's graphs and their models."""
    store = workspace()
    print(f"Workspace: {store.home}")
    for name in store.graph_names():
        graph = store.graph(name)
        print(f"{name}: {graph.summary}")
        for checkpoint in store.checkpoints(name):
            manifest, test = checkpoint.manifest, checkpoint.manifest.metrics.get("test")
            remarks = [f"MRR {test['mrr']:.3f}" if test else "not tested", *["stale"] * checkpoint.is_stale(graph)]
            remarks += [f"{manifest.fraction:.0%} of the facts"] * (manifest.fraction < 1)
            print(printable(f"  {manifest.kind:<10} {manifest.preset:<9} {', '.join(remarks):<18} {checkpoint.name}"))
    for problem in store.unreadable_checkpoints().values():
        say(problem)
