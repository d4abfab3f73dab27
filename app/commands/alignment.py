"""Aligning two graphs, giving them seeds, and merging them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from app.commands.shared import Device, Out, Preset, Seed, check_out, list_problems, with_demo, workspace, write
from engine.alignment.registry import ALIGNERS, DEFAULT_ALIGNER, aligner_called
from engine.errors import LacunaError
from engine.terminal import progress_shown, say

if TYPE_CHECKING:
    from engine.alignment.aligner import Pairing
    from engine.alignment.mappings.reading import Mappings

Left = Annotated[str, Argument(help="The graph whose entities get candidates.", callback=with_demo)]
Right = Annotated[str, Argument(help="The graph that the candidates come from.", callback=with_demo)]
Kind = Annotated[str, Option("--model", help=", ".join(ALIGNERS))]
NoNames = Annotated[bool, Option("--no-names", help="Use the facts alone: no names, aliases or attributes.")]
SEEDS_HELP = "Pairs as a table, SSSOM, OAEI Alignment RDF or owl:sameAs."
Columns = Annotated[
    list[str] | None,
    Option("--column", help="What a further column of the pairs means: TITLE=same, different, score or nothing."),
]
OUT_HELP = "Candidates as .tsv, .csv or .xlsx, or the mapping as .sssom.tsv, .rdf (OAEI), .nt or .ttl (owl:sameAs)."


def align(
    left: Left,
    right: Right,
    seeds: Annotated[Path | None, Option(help=f"{SEEDS_HELP} They stand in for the attached seeds.")] = None,
    no_seeds: Annotated[bool, Option("--no-seeds", help="Start from names alone.")] = False,
    columns: Columns = None,
    model: Kind = DEFAULT_ALIGNER,
    preset: Preset = "standard",
    no_names: NoNames = False,
    many_to_many: Annotated[bool, Option("--many-to-many", help="An entity may have several partners.")] = False,
    candidates: Annotated[Path | None, Option(help="The entities that may be matched, in one or two columns.")] = None,
    top: Annotated[int, Option(min=1, help="Candidates for each left entity.")] = 10,
    seed: Seed = 0,
    device: Device = "auto",
    out: Annotated[Path | None, Option(help=OUT_HELP)] = None,
) -> None:
    """Find the entities of two graphs that are the same."""
    from engine.alignment.curation import for_one_run
    from engine.alignment.decisions import known_from, numbered
    from engine.alignment.evaluation import limited_to, summary
    from engine.alignment.mappings.reading import read_candidates
    from engine.alignment.mappings.writing import MAPPING_FORMATS, mapping_table
    from engine.alignment.tables import candidate_table
    from engine.workspace.aligners import open_pairing
    from engine.workspace.decisions import DecisionLog
    from engine.workspace.files import write_file
    from train.aligning import aligner_for

    check_out(out, seeds, candidates)
    aligner_called(model)
    if seeds and no_seeds:
        raise LacunaError("Give either --seeds or --no-seeds.")
    log, pairing = (
        DecisionLog(workspace(), left, right),
        open_pairing(workspace(), left, right, not no_names, not many_to_many),
    )
    standing, problems = for_one_run(
        log.standing(), _mappings(seeds, pairing, (left, right), columns) if seeds else None, no_seeds
    )
    known = known_from(standing, *pairing.graphs)
    if candidates:
        allowed, unknown = read_candidates(candidates, *pairing.graphs)
        known, problems = limited_to(known, *allowed, pairing.counts), problems + unknown
    list_problems(problems)
    with progress_shown():
        alignment = aligner_for(workspace(), (left, right), pairing, known, model, preset, seed, device).align(known)
    as_mapping = next((f for end, f in MAPPING_FORMATS.items() if out and out.name.lower().endswith(end)), None)
    if out and as_mapping:
        content = as_mapping(mapping_table(pairing, standing, known, alignment), (left, right))
        write_file(out.resolve(), lambda file: file.write(content))
    else:
        write([candidate_table(pairing, alignment, top)], out)
    if pairing.waiting:
        say(f"Aligned without the meaning of names. {pairing.waiting}")
    say(summary(alignment, numbered(log.test_pairs(), *pairing.graphs)))


def seeds(left: Left, right: Right, file: Annotated[Path, Argument(help=SEEDS_HELP)], columns: Columns = None) -> None:
    """Add a mapping file to the decisions about two graphs."""
    from engine.alignment.curation import add_mappings, tally
    from engine.workspace.aligners import open_pairing
    from engine.workspace.decisions import DecisionLog

    log = DecisionLog(workspace(), left, right)
    mappings = _mappings(file, open_pairing(workspace(), left, right), (left, right), columns)
    added, problems = add_mappings(log, mappings)
    print(f"Added {tally(added)}. The history on the Curate page can undo them.")
    list_problems(problems, most=len(problems))


def merge(
    left: Left,
    right: Right,
    model: Kind = DEFAULT_ALIGNER,
    decided_only: Annotated[bool, Option("--decided-only", help="Merge the seeds, and no proposal.")] = False,
    least: Annotated[
        float | None,
        Option("--min-probability", min=0.5, max=1, help="Join the proposals from this probability. Default: 0.9."),
    ] = None,
    added_only: Annotated[bool, Option("--added-only", help="List only the facts that LEFT lacks.")] = False,
    entities: Annotated[Path | None, Option(help="Also write the merged table of entities there.")] = None,
    relations: Annotated[Path | None, Option(help="Also write the merged table of relations there.")] = None,
    out: Out = None,
) -> None:
    """Write the facts of two aligned graphs as one graph."""
    from engine.alignment.alignment import CONFIDENT
    from engine.alignment.decisions import known_from
    from engine.alignment.merging import Merger, pairs_to_join
    from engine.workspace.aligners import open_pairing
    from engine.workspace.decisions import DecisionLog, RelationLog
    from train.aligning import aligner_for

    check_out(out, entities, relations)
    check_out(entities, relations)
    check_out(relations)
    if decided_only and least:
        raise LacunaError("Give either --decided-only or --min-probability.")
    standing, pairing = DecisionLog(workspace(), left, right).standing(), open_pairing(workspace(), left, right)
    known, alignment = known_from(standing, *pairing.graphs), None
    if not decided_only:
        with progress_shown():
            alignment = aligner_for(workspace(), (left, right), pairing, known, model).align(known)
    joined = pairs_to_join(pairing, standing, known, alignment, least or CONFIDENT)
    merger = Merger(pairing, joined, (left, right), RelationLog(workspace(), left, right).standing().decisions)
    write([merger.added_facts() if added_only else merger.facts()], out)
    for file, table in ((entities, merger.entities), (relations, merger.relations)):
        if file:
            write([table()], file)
    say(merger.summary)
    for warning in filter(None, (merger.warning, alignment.warning if alignment else "")):
        say(warning)


def _mappings(file: Path, pairing: "Pairing", names: tuple[str, str], columns: list[str] | None) -> "Mappings":
    from engine.alignment.mappings.reading import read_mappings
    from engine.graph.readers.files import File

    told = dict(column.rpartition("=")[::2] for column in columns or ())
    if "" in told:
        raise LacunaError("Give --column a title and a meaning, such as --column notes=nothing.")
    return read_mappings(File.at(file), pairing.left, pairing.right, names, told)
