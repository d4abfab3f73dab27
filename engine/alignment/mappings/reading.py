"""A mapping file as decisions. Only a row that says "the same" becomes a seed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from engine.alignment.decisions import ALONE, DIFFERENT, SAME, Decision, Standing, Step
from engine.alignment.mappings.claims import NO_TERM, SIDES, VERDICTS, Claim, read_claims
from engine.arrays import Ints
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.graph.iris import id_of, namespace_of, uri_of
from engine.graph.readers.files import File
from engine.graph.readers.formats import read_table
from engine.graph.readers.table import Problem

MOST_SUGGESTIONS = 20


@dataclass(frozen=True)
class Mappings:
    source: str
    rows: list[tuple[int, Decision]]  # each after its line
    problems: list[Problem]

    @property
    def decisions(self) -> list[Decision]:
        return [decision for _, decision in self.rows]


def read_mappings(file: File, left: Graph, right: Graph, names: tuple[str, str] = ("", "")) -> Mappings:
    """The columns are swapped if the file mostly fails as it stands. `names` are those of the two graphs."""
    (claims, prefixes), source = read_claims(file), file.name
    claims = [claim for claim in claims if {claim.left, claim.right} != set(names) or not any(names)]  # a header
    sides = Lookup(left, prefixes, names[1]), Lookup(right, prefixes, names[0])
    straight, crossed = (
        sum(first.has(claim.left) + second.has(claim.right) for claim in claims[:500])
        for first, second in (sides, sides[::-1])
    )
    rows, problems = dict[Decision, int](), []
    for claim in claims:
        try:
            turned = claim._replace(left=claim.right, right=claim.left) if crossed > 2 * straight else claim
            rows.setdefault(_decision(turned, sides), claim.line)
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
    header = table.find_header({**SIDES, "id": ("id", "entity", "candidate", "candidates")}, 1)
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


class Lookup:
    """From what a file calls an entity to its id: the id itself, a CURIE or an IRI for it, or an unambiguous name."""

    def __init__(self, graph: Graph, prefixes: Mapping[str, str], other_graph: str = "") -> None:
        self._foreign = namespace_of(other_graph)
        self._graph, self._prefixes, self._ids, self._failures = graph, prefixes, set(graph.entities.ids), 0

    def has(self, text: str) -> int:
        """3 for an id and 1 for a name."""
        return 3 if self._id(text) else int(bool(text and self._graph.entity_finder.matches(text)))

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

    @cached_property
    def _by_uri(self) -> dict[str, str]:
        return {uri_of(id_): id_ for id_ in self._ids if not id_.isascii()}

    def _id(self, text: str) -> str | None:
        prefix, _, local = text.partition(":")
        expanded = self._prefixes[prefix] + local if prefix in self._prefixes else text.strip("<>")
        if expanded.startswith(self._foreign):
            return None
        spellings = text, expanded, id_of(expanded), text.removeprefix("'")  # as a CSV for spreadsheets guards it
        return next((id_ for id_ in spellings if id_ in self._ids), self._by_uri.get(expanded))


def _decision(claim: Claim, sides: tuple[Lookup, Lookup]) -> Decision:
    predicate = re.split("[#:/]", claim.predicate)[-1].lower()
    verdict, texts = VERDICTS.get(predicate), ["" if text in NO_TERM else text for text in claim[1:3]]
    if claim.problem:
        raise LacunaError(claim.problem)
    if not predicate:
        raise LacunaError("The row has no verdict.")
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
