"""The rows of a mapping file, whatever its format, as the file has them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from xml.parsers import expat

import polars as pl
import yaml

from engine.alignment.decisions import ALONE, DIFFERENT, SAME
from engine.errors import LacunaError
from engine.graph.readers.files import File
from engine.graph.readers.formats import WORKBOOKS, read_table
from engine.graph.readers.rdf import XML_START, is_rdf, parse_statements
from engine.graph.readers.table import Table, cell, filled_beyond, parse_table

SIDES = {
    "left": ("left", "leftid", "subjectid", "subject", "entity1", "id1", "source", "sourceid"),
    "right": ("right", "rightid", "objectid", "object", "entity2", "id2", "target", "targetid"),
}
TITLES = SIDES | {
    "predicate": ("predicateid", "predicate", "predicatelabel", "relation", "verdict", "match", "decision"),
    "modifier": ("predicatemodifier",),
    "rank": ("rank",),
    "undone": ("isundone",),
    "replaced": ("isreplaced",),
}
SAYS_SAME = (
    "=",
    SAME,
    "true",
    "yes",
    "y",
    "1",
    "exactmatch",
    "exact match",
    "sameas",
    "equivalentclass",
    "equivalentproperty",
)
SAYS_DIFFERENT = (DIFFERENT, "false", "no", "n", "0", "-1", "differentfrom")
VERDICTS = dict.fromkeys(SAYS_SAME, SAME) | dict.fromkeys(SAYS_DIFFERENT, DIFFERENT) | {ALONE: ALONE}
NO_TERM = ("sssom:NoTermFound", "https://w3id.org/sssom/NoTermFound")


class Claim(NamedTuple):
    line: int
    left: str
    right: str
    predicate: str
    modifier: str = ""
    problem: str = ""


def read_claims(file: File) -> tuple[list[Claim], dict[str, str]]:
    """The rows, and SSSOM's prefixes."""
    if file.plain.suffix in (*WORKBOOKS, ".parquet", ".zip"):
        return list(_table_rows(read_table(file))), {}
    text, source = file.text(), file.name
    if XML_START.match(text) and re.search(r"<(\w+:)?Alignment\b", text):
        return list(_cells(text, source)), {}
    if XML_START.match(text) or is_rdf(file):
        links = parse_statements(file).with_row_index(offset=1).filter(is_literal=False)
        return [Claim(*row) for row in links["index", "subject", "value", "predicate"].rows()], {}
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    titles = re.search(r'^(?!"?#).*subject.?id', text, re.IGNORECASE | re.MULTILINE)
    above = text[: titles.start()] if titles else ""
    table = parse_table("\n" * above.count("\n") + text[len(above) :], source)
    return list(_table_rows(table)), _prefixes(above, source)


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


def _table_rows(table: Table) -> Iterator[Claim]:
    """Of Lacuna's own tables, mere candidates and decisions that no longer stand are passed over."""
    if table.rows.is_empty():
        return
    rows, columns, width = _layout(table)
    values = {role: cell(column).fill_null("") for role, column in columns.items()}
    if "rank" in columns and "predicate" in columns:
        rows = rows.filter(values["predicate"].str.to_lowercase() != "false")
    for role in columns.keys() & {"undone", "replaced"}:
        rows = rows.filter(values[role].str.to_lowercase() != "true")
    values = {"predicate": pl.lit(SAME), "modifier": pl.lit("")} | values
    problem = pl.when(filled_beyond(width)).then(pl.lit("The row has too many cells; a name may hold the separator."))
    claims = rows.select("line", **values, problem=problem.fill_null("")).select(Claim._fields)
    yield from map(Claim._make, claims.iter_rows())


def _layout(table: Table) -> tuple[pl.DataFrame, dict[str, int], int]:
    """The rows, where each role stands, and the width. A column of yes and no counts, whatever its title."""
    header, first = table.find_header(SIDES, 2), table.first_column
    if header:
        named = Table(table.source, table.rows.filter(line=header.line)).find_header(TITLES, 2) or header
        rows, columns, width = table.below(header), dict(named.columns), len(header.cells)
    else:
        rows, columns, width = table.rows, {"left": first, "right": first + 1}, first + 2
    for column in (c for c in range(max(width, first + 3)) if c not in columns.values()):
        said = rows.select(cell(column).str.to_lowercase().drop_nulls()).to_series()
        if "predicate" not in columns and len(said) and said.is_in(list(VERDICTS)).all():
            columns["predicate"], width = column, max(width, column + 1)
    if not header and 2 * rows.filter(filled_beyond(width)).height > rows.height:
        raise LacunaError(f"{table.source} does not say which columns hold the pairs. Title them left and right.")
    return rows, columns, width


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
    return (Claim(int(c["line"]), c["entity1"], c["entity2"], c["relation"] or "=") for c in cells)
