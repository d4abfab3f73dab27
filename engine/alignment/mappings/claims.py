"""The rows of a mapping file, whatever its format, as the file has them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple
from xml.parsers import expat

import polars as pl
import yaml

from engine.alignment.decisions import ATTACHED, AUDIT, BULK, FILE, PROPOSED, REVIEW
from engine.alignment.mappings.columns import OPPOSITE, SCORE, VERDICT, PairColumns, pair_columns
from engine.alignment.mappings.verdicts import number_in
from engine.errors import LacunaError
from engine.graph.readers.files import File
from engine.graph.readers.formats import WORKBOOKS, read_table
from engine.graph.readers.rdf import XML_START, is_rdf, parse_statements
from engine.graph.readers.table import cell, parse_table, plain_title

NO_TERM = ("sssom:NoTermFound", "https://w3id.org/sssom/NoTermFound")


class Claim(NamedTuple):
    line: int
    left: str
    right: str
    words: tuple[tuple[str, bool], ...] = ()  # each verdict or predicate, and whether its "yes" means different
    modifier: str = ""
    scores: tuple[str, ...] = ()
    is_judged: bool = False  # whether somebody has given a verdict, rather than a matcher alone
    problem: str = ""

    def swapped(self) -> "Claim":
        return self._replace(left=self.right, right=self.left)


class Claims(NamedTuple):
    rows: list[Claim]
    prefixes: Mapping[str, str] = {}  # SSSOM's
    is_by_graph: bool = False  # whether the file tells the sides by the graphs' names


def read_claims(
    file: File, names: tuple[str, str], is_entity: Callable[[str], bool], told: Mapping[str, str]
) -> Claims:
    """The arguments after `file` are for a table, as in `pair_columns`."""
    source, above = file.name, ""
    if file.plain.suffix in (*WORKBOOKS, ".parquet", ".zip"):
        table = read_table(file)
    elif XML_START.match(text := file.text()) and re.search(r"<(\w+:)?Alignment\b", text):
        return Claims(list(_cells(text, source)))
    elif XML_START.match(text) or is_rdf(file):
        links = parse_statements(file).with_row_index(offset=1).filter(is_literal=False)
        rows = links["index", "subject", "value", "predicate"].rows()
        return Claims([Claim(line, left, right, ((predicate, False),)) for line, left, right, predicate in rows])
    else:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        titles = re.search(r'^(?!"?#).*subject.?id', text, re.IGNORECASE | re.MULTILINE)
        above = text[: titles.start()] if titles else ""
        table = parse_table("\n" * above.count("\n") + text[len(above) :], source)
    if table.rows.is_empty():
        return Claims([])
    columns = pair_columns(table, names, is_entity, told)
    return Claims(list(_table_rows(columns, names)), _prefixes(above, source), columns.is_by_graph)


def _prefixes(above: str, source: str) -> dict[str, str]:
    """SSSOM's `curie_map`, from the YAML in comments. A spreadsheet pads those with separators, and may quote them."""
    lines = (line.rstrip("\t,; ") for line in above.split("\n"))
    plain = (line[1:-1].replace('""', '"') if line.startswith('"') else line for line in lines)
    comments = "".join(f"{line[1:]}\n" for line in plain if line.startswith("#"))
    block = re.search(r"^( *)curie_map:.*\n(\1 .*\n)*", comments, re.MULTILINE)
    try:
        return (
            {key: str(value) for key, value in dict(yaml.load(block[0], yaml.BaseLoader)["curie_map"]).items()}
            if block
            else {}
        )
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise LacunaError(f"The curie_map of {source} is not a YAML table of prefixes. Mend it.") from error


def _table_rows(columns: PairColumns, names: tuple[str, str]) -> Iterator[Claim]:
    """Of Lacuna's own tables, mere candidates and decisions that no longer stand are passed over."""
    verdicts = [(c, meaning == OPPOSITE) for c, meaning in columns.meanings.items() if meaning in (VERDICT, OPPOSITE)]
    units = {c: _unit(columns.rows, c) for c, meaning in columns.meanings.items() if meaning == SCORE}
    graphs = tuple(map(plain_title, names))
    for line, cells in columns.rows.iter_rows():
        cells += [""] * (columns.width - len(cells))
        own = {role: cells[column] for role, column in columns.places.items()}
        words = [(cells[column], is_opposite) for column, is_opposite in verdicts]
        origin, is_candidate = own.get("origin", "").lower(), "rank" in own
        if "true" in (own.get("undone", "").lower(), own.get("replaced", "").lower()):
            continue
        if is_candidate and [word.lower() for word, _ in words] == ["false"]:
            continue
        is_proposal = origin == PROPOSED or (is_candidate and len(words) < 2)
        is_judged = "manual" in origin or (any(word.isalnum() for word, _ in words) and not is_proposal)
        is_decision = origin in (REVIEW, AUDIT, BULK, FILE, ATTACHED)  # its score is from before it was made
        scores = () if is_decision else tuple(_with_unit(cells[c], unit) for c, unit in units.items() if cells[c])
        sources = tuple(plain_title(own.get(role, "")) for role in ("left_graph", "right_graph"))
        problem = ""
        if any(cells[columns.width :]):
            problem = "The row has too many cells; a name may hold the separator."
        elif sources[0] and sources[0] == sources[1]:
            problem = "Both entities are of the same graph."
        elif is_candidate and not words and number_in(own["rank"]) != 1:
            problem = "The row is not its entity's first candidate."
        elif units and not (scores or words or "predicate" in own):
            problem = "The row has no score."
        if "predicate" in own:
            words.append((own["predicate"], False))
        claim = Claim(
            line, own["left"], own["right"], tuple(words), own.get("modifier", ""), scores, is_judged, problem
        )
        yield claim.swapped() if sources[0] and sources == graphs[::-1] else claim


def _unit(rows: pl.DataFrame, column: int) -> str:
    """Scores are percentages if half of those above 0 are above 1. A stray total does not make them so."""
    numbers = list(filter(None, map(number_in, rows.select(cell(column).drop_nulls()).to_series())))
    return "%" if 2 * sum(number > 1.001 for number in numbers) >= max(len(numbers), 1) else ""


def _with_unit(score: str, unit: str) -> str:
    return score if number_in(score) is None or score.endswith("%") else score + unit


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
        if cells and inside[0] in ("relation", "measure"):
            cells[-1][inside[0]] += data.strip()

    parser.StartElementHandler, parser.CharacterDataHandler = start, characters
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise LacunaError(f"{source} is not well-formed XML: {error}. Mend the file.") from error
    for own in cells:
        words, scores = ((own["relation"] or "=", False),), (own["measure"],) if own["measure"] else ()
        yield Claim(int(own["line"]), own["entity1"], own["entity2"], words, scores=scores)
