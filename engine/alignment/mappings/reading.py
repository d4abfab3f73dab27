"""A mapping file as decisions. Only a row that says "the same" becomes a seed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

import yaml

from engine.alignment.decisions import ALONE, DIFFERENT, SAME, Decision, Standing, Step
from engine.alignment.mappings.iris import id_of
from engine.arrays import Ints
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.graph.readers.rdf import is_rdf, parse_statements
from engine.graph.readers.table import Problem, cell, decode, filled_beyond, parse_table, read_table

TITLES = {
    "left": ("left", "leftid", "subjectid", "subject", "entity1", "id1", "source", "sourceid"),
    "right": ("right", "rightid", "objectid", "object", "entity2", "id2", "target", "targetid"),
    "predicate": ("predicateid", "predicate", "relation", "verdict", "match"),
    "modifier": ("predicatemodifier",),
}
SAYS_SAME = {"", "=", "same", "true", "yes", "1", "exactmatch", "sameas", "equivalentclass", "equivalentproperty"}
VERDICTS = dict.fromkeys(SAYS_SAME, SAME) | {DIFFERENT: DIFFERENT, "differentfrom": DIFFERENT, ALONE: ALONE}
NO_TERM = ("sssom:NoTermFound", "https://w3id.org/sssom/NoTermFound")
MOST_SUGGESTIONS = 20


class Claim(NamedTuple):
    """A row as the file has it."""

    line: int
    left: str
    right: str
    predicate: str = ""
    modifier: str = ""
    problem: str = ""


@dataclass(frozen=True)
class Mappings:
    source: str
    rows: list[tuple[int, Decision]]  # each after its line
    problems: list[Problem]

    @property
    def decisions(self) -> list[Decision]:
        return [decision for _, decision in self.rows]


def read_mappings(data: bytes, source: str, left: Graph, right: Graph) -> Mappings:
    """The two columns may come in either order."""
    claims, prefixes = read_claims(data, source)
    sides = Lookup(left, prefixes), Lookup(right, prefixes)
    straight, crossed = (
        sum(first.has(claim.left) + second.has(claim.right) for claim in claims[:500])
        for first, second in (sides, sides[::-1])
    )
    rows, problems = dict[Decision, int](), []
    for claim in claims:
        try:
            turned = claim._replace(left=claim.right, right=claim.left) if crossed > straight else claim
            if decision := _decision(turned, sides):
                rows.setdefault(decision, claim.line)
        except LacunaError as error:
            problems.append(Problem(source, claim.line, str(error)))
    consistent = _without_contradictions(rows, source, problems)
    if not consistent:
        cause = f" {min(problems)}" if problems else ""
        raise LacunaError(f"{source} has no usable pair. Give two columns, with an id or a name of each graph.{cause}")
    return Mappings(source, consistent, sorted(problems))


def read_candidates(path: Path, left: Graph, right: Graph) -> tuple[tuple[Ints, Ints], list[Problem]]:
    """Entities in two columns, left and right, or in one column that may mix both graphs'."""
    table, sides = read_table(path), (Lookup(left, {}), Lookup(right, {}))
    header = table.find_header({**TITLES, "id": ("id", "entity", "candidate", "candidates")}, 1)
    found, problems = (set[str](), set[str]()), []
    for line, cells in (table.below(header) if header and header.line == table.rows["line"][0] else table.rows).rows():
        texts = [text for text in cells if text]
        for place, text in enumerate(texts):
            own = [side for side in ([place % 2] if len(texts) == 2 else (0, 1)) if sides[side].has(text)]
            for side in own:
                found[side].update(sides[side].all(text))
            if not own:
                problems.append(Problem(table.source, line, f"No entity is called “{text}”."))
    if not any(found):
        raise LacunaError(f"{path.name} names no entity of the two graphs. Give their ids or names.")
    return (left.entities.numbers(list(found[0])), right.entities.numbers(list(found[1]))), problems


def read_claims(data: bytes, source: str) -> tuple[list[Claim], dict[str, str]]:
    """The rows, and SSSOM's prefixes."""
    if is_rdf(Path(source)) and not re.search(rb"<(\w+:)?Alignment\b", data.replace(b"\0", b"")):
        links = parse_statements(data, source).with_row_index(offset=1).filter(is_literal=False)
        return [Claim(*row) for row in links["index", "subject", "value", "predicate"].rows()], {}
    text = decode(data, source).removeprefix("\ufeff")
    if re.match(r"\s*<(\?xml|rdf:RDF)", text):
        return list(_cells(text, source)), {}
    comments = re.match(r'(?:"?#.*(?:\r\n|\r|\n))*', text.replace("\r\n", "\n")) if "subject_id" in text else None
    header = comments[0] if comments else ""
    body = "\n" * header.count("\n") + text.replace("\r\n", "\n")[len(header) :]
    return list(_table_rows(body, source)), _prefixes(header, source)


def _prefixes(header: str, source: str) -> dict[str, str]:
    """A spreadsheet pads these lines with separators, and may quote them."""
    lines = (line.rstrip("\t,; ") for line in header.splitlines())
    plain = (line[1:-1].replace('""', '"') if line.startswith('"') else line for line in lines)
    try:
        metadata = yaml.load("\n".join(line[1:] for line in plain), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise LacunaError(f"The lines of {source} that begin with # are not the YAML that SSSOM asks for.") from error
    prefixes = metadata.get("curie_map") if isinstance(metadata, dict) else None
    return {key: str(value) for key, value in prefixes.items()} if isinstance(prefixes, dict) else {}


def _table_rows(text: str, source: str) -> Iterator[Claim]:
    table = parse_table(text, source)
    if table.rows.is_empty():
        return
    header = table.find_header({side: TITLES[side] for side in ("left", "right")}, 2)
    header = header and table.find_header(TITLES, 2)
    first = table.first_column
    if header:
        rows, columns, width = table.below(header), header.columns, len(header.cells)
    else:
        rows, columns, width = table.rows, {"left": first, "right": first + 1}, first + 2
    if not {"left", "right"} <= columns.keys() or (
        not header and 2 * rows.filter(filled_beyond(width)).height > len(rows)
    ):
        raise LacunaError(f"{source} does not say which columns hold the pairs. Title them left and right.")
    values = (cell(columns.get(role, width + 1)).fill_null("").alias(role) for role in TITLES)
    for *row, is_too_wide in rows.select("line", *values, filled_beyond(width).alias("wide")).iter_rows():
        yield Claim._make([*row, "The row has too many cells; a name may hold the separator." * is_too_wide])


def _cells(text: str, source: str) -> Iterator[Claim]:
    """OAEI's format. Its files disagree about the namespace, so only the local names count."""
    parser, cells, inside = expat.ParserCreate(), list[dict[str, str]](), [""]

    def start(tag: str, attributes: dict[str, str]) -> None:
        inside[0] = name = tag.rpartition(":")[2]
        if name == "Cell":
            cells.append(defaultdict(str, line=str(parser.CurrentLineNumber)))
        elif cells and name in ("entity1", "entity2"):
            cells[-1][name] = next((value for key, value in attributes.items() if key.endswith("resource")), "")

    def characters(data: str) -> None:
        if cells and inside[0] == "relation":
            cells[-1]["relation"] += data.strip()

    parser.StartElementHandler, parser.CharacterDataHandler = start, characters
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise LacunaError(f"{source} is not well-formed XML: {error}. Mend the file.") from error
    return (Claim(int(c["line"]), c["entity1"], c["entity2"], c["relation"]) for c in cells)


class Lookup:
    """From what a file calls an entity to its id: the id itself, a CURIE or an IRI for it, or an unambiguous name."""

    def __init__(self, graph: Graph, prefixes: Mapping[str, str]) -> None:
        self._graph, self._prefixes, self._ids, self._failures = graph, prefixes, set(graph.entities.ids), 0

    def has(self, text: str) -> int:
        """2 for an id and 1 for a name."""
        return 2 if self._id(text) else int(bool(text and self._graph.entity_finder.matches(text)))

    def all(self, text: str) -> list[str]:
        if id_ := self._id(text):
            return [id_]
        return [self._graph.entities.id(number) for number in self._graph.entity_finder.matches(text)]

    def __call__(self, text: str) -> str:
        if id_ := self._id(text):
            return id_
        try:
            return self._graph.entities.id(self._graph.entity_finder.resolve(text, self._failures < MOST_SUGGESTIONS))
        except LacunaError:
            self._failures += 1
            raise

    def _id(self, text: str) -> str | None:
        prefix, _, local = text.partition(":")
        expanded = self._prefixes[prefix] + local if prefix in self._prefixes else text.strip("<>")
        return next((id_ for id_ in (text, expanded, id_of(expanded)) if id_ in self._ids), None)


def _decision(claim: Claim, sides: tuple[Lookup, Lookup]) -> Decision | None:
    """None for a mere candidate in Lacuna's own output."""
    predicate = re.split("[#:/]", claim.predicate)[-1].lower()
    verdict, texts = VERDICTS.get(predicate), ["" if text in NO_TERM else text for text in claim[1:3]]
    if claim.problem:
        raise LacunaError(claim.problem)
    if predicate == "false":
        return None
    if verdict is None or claim.modifier.lower() not in ("", "not"):
        said = f"{claim.modifier} {claim.predicate}".strip()
        raise LacunaError(f"“{said}” does not say whether the two are the same.")
    if verdict == ALONE or any(text in NO_TERM for text in claim[1:3]):
        if claim.modifier or all(texts) or not any(texts):
            raise LacunaError("The row does not say which entity has no partner.")
        verdict = ALONE
    elif not all(texts):
        raise LacunaError("The row names only one entity.")
    elif claim.modifier:
        if verdict != SAME:
            raise LacunaError("The row negates a difference. State that the two are the same instead.")
        verdict = DIFFERENT
    left, right = (side(text) if text else "" for side, text in zip(sides, texts, strict=True))
    return Decision(verdict, left, right)


def _without_contradictions(
    lines: Mapping[Decision, int], source: str, problems: list[Problem]
) -> list[tuple[int, Decision]]:
    """Where two rows contradict each other, neither is taken."""
    standing, rivals = Standing(), dict[Decision, int]()
    for decision, line in lines.items():
        for held in (earlier := standing.against(decision, one_to_one=False)):
            rivals |= {decision: held.step.number, held.decision: line}
        if not earlier:
            standing.take(decision, Step(line, "", "", "", "", None, []))
    problems += [Problem(source, lines[decision], f"Line {line} says otherwise.") for decision, line in rivals.items()]
    return [(line, decision) for decision, line in lines.items() if decision not in rivals]
