"""A mapping file as decisions. Only a row that says "the same" becomes a seed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from engine.alignment.alignment import CONFIDENT
from engine.alignment.decisions import ALONE, DIFFERENT, SAME, SKIPPED, Decision, Standing, Step
from engine.alignment.mappings.claims import NO_TERM, Claim, read_claims
from engine.alignment.mappings.columns import SIDES
from engine.alignment.mappings.verdicts import number_in, verdict_of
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


def read_mappings(
    file: File, left: Graph, right: Graph, names: tuple[str, str] = ("", ""), told: Mapping[str, str] | None = None
) -> Mappings:
    """`names` are those of the two graphs. `told` answers `UnclearColumns`: one of `MEANINGS` for each title."""
    plain, source = (Lookup(left, {}), Lookup(right, {})), file.name
    claims = read_claims(file, names, lambda text: any(side.has(text) for side in plain), told or {})
    sides = Lookup(left, claims.prefixes, names[1]), Lookup(right, claims.prefixes, names[0])
    is_swapped = not claims.is_by_graph and _fits_better_swapped(claims.rows[:500], sides)
    rows, problems = dict[Decision, int](), []
    for claim in claims.rows:
        try:
            rows.setdefault(_decision(claim.swapped() if is_swapped else claim, sides), claim.line)
        except LacunaError as error:
            problems.append(Problem(source, claim.line, str(error)))
    consistent = _without_contradictions(rows, source, problems)
    if not consistent:
        cause = "".join(f" {problem}" for problem in sorted(problems)[:3])
        raise LacunaError(f"{source} has no usable pair. Give two columns, with an id or a name of each graph.{cause}")
    return Mappings(source, consistent, sorted(problems))


def _fits_better_swapped(claims: Sequence[Claim], sides: tuple["Lookup", "Lookup"]) -> bool:
    """If the file mostly fails as it stands; or if its ids fit both ways, and the names agree only when swapped."""
    orders = sides, sides[::-1]
    straight, crossed = (sum(a.has(claim.left) + b.has(claim.right) for claim in claims) for a, b in orders)
    if not straight <= crossed <= 2 * straight:
        return crossed > straight
    straight, crossed = (sum(bool(a.names(claim.left) & b.names(claim.right)) for claim in claims) for a, b in orders)
    return crossed > max(2 * straight, len(claims) / 2, 1)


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

    def names(self, text: str) -> set[str]:
        entities = self._graph.entities
        return {entities.name(number).casefold() for number in entities.numbers(self.all(text))} if text else set()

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
        unguarded, whole = text.removeprefix("'"), re.sub(r"^(\d+)\.0$", r"\1", text)  # of spreadsheets, and pandas
        spellings = text, expanded, id_of(expanded), unguarded, whole
        return next((id_ for id_ in spellings if id_ in self._ids), self._by_uri.get(expanded))


def _verdict(claim: Claim) -> str:
    """What all of the row's columns agree on, SSSOM's modifier aside."""
    if claim.problem:
        raise LacunaError(claim.problem)
    if claim.modifier.lower() not in ("", "not"):
        raise LacunaError(f"“{claim.modifier}” does not say whether the two are the same.")
    verdicts = set[str]()
    for word, is_opposite in claim.words:
        if not word:
            raise LacunaError("The row has no verdict.")
        if (verdict := verdict_of(word, is_opposite)) is None or verdict == SKIPPED:
            said = f"{claim.modifier} {word}".strip()
            raise LacunaError(f"“{said}” does not say whether the two are the same.")
        verdicts.add(verdict)
    if len(verdicts) > 1:
        raise LacunaError(f"The row says both {' and '.join(f'“{word}”' for word, _ in claim.words)}.")
    return verdicts.pop() if verdicts else SAME


def _check_scores(claim: Claim) -> None:
    """A matcher's pair must be confident to be a seed. One that somebody has judged must not be unlikely."""
    least = 0.5 if claim.is_judged else CONFIDENT
    for text in claim.scores:
        if (score := number_in(text)) is None or not 0 <= score <= 1.001:
            raise LacunaError(f"The score “{text}” is no probability.")
        if score < least:
            raise LacunaError(f"The score {text} is below the {least:.0%} that a seed needs.")


def _decision(claim: Claim, sides: tuple[Lookup, Lookup]) -> Decision:
    verdict, texts = _verdict(claim), ["" if text in NO_TERM else text for text in claim[1:3]]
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
    elif verdict == SAME:
        _check_scores(claim)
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
