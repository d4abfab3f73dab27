"""Neo4j's CSV files as plain tables: those of `neo4j-admin import`, and APOC's export of a whole graph."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

import polars as pl

from engine.errors import LacunaError
from engine.graph.readers.table import LIST_SEPARATOR, ROWS_ABOVE_HEADER, Table, cell, filled_beyond

FIELD = re.compile(
    r"(?P<name>.*?):(?P<kind>\w+)(?P<array>\[\])?(?:\((?P<space>[^)]*)\))?(?:\{.*\})?(?:\((?P<later>[^)]*)\))?"
)
ROLES = {"ID": "id", "LABEL": "type", "START_ID": "head", "END_ID": "tail", "TYPE": "relation"}
APOC = {"_id": "id", "_labels": "type", "_start": "head", "_end": "tail", "_type": "relation"}
HEADER_FILE = re.compile(r"[-_. ]?headers?$")


class Field(NamedTuple):
    title: str
    values: pl.Expr
    is_role: bool = False


def is_neo4j(table: Table) -> bool:
    return _is_header(table.first_row)


def _is_header(titles: list[str]) -> bool:
    kinds = {found["kind"].upper() for title in titles if "://" not in title and (found := FIELD.fullmatch(title))}
    has_id = any(re.search(r":ID\b", title) for title in titles)  # `schema:id` may be a relation
    return (has_id and "ID" in kinds) or bool(kinds & {"START_ID", "END_ID"}) or {"_start", "_end"} <= set(titles)


def _from_its_header(table: Table) -> Table:
    """Without a title above it."""
    line = next((line for line, cells in table.rows.head(ROWS_ABOVE_HEADER).rows() if _is_header(cells)), 0)
    is_title = pl.col("line") < line
    return (
        table
        if table.rows.filter(is_title, filled_beyond(2)).height
        else Table(table.source, table.rows.filter(~is_title))
    )


def with_headers(tables: list[tuple[str, Table]]) -> list[tuple[str, Table]]:
    """A header in a file of its own, `people_header.csv`, goes above `people.csv` and `people-part2.csv`."""
    tables = [(title, _from_its_header(table)) for title, table in tables]
    headers = {HEADER_FILE.sub("", title): t for title, t in tables if t.rows.height == 1 and is_neo4j(t)}
    joined = []
    for title, table in tables:
        own = max((stem for stem in headers if title.startswith(stem)), key=len, default=None)
        if own is None or (is_neo4j(table) and table.rows.height > 1):
            joined.append((title, table))
        elif table is not headers[own]:
            above = headers[own].rows.with_columns(line=pl.lit(0, pl.UInt32))
            joined.append((title, Table(table.source, pl.concat([above, table.rows]))))
    for stem, header in headers.items():
        if not any(title.startswith(stem) and table is not header for title, table in tables) and HEADER_FILE.search(
            PurePosixPath(header.source).stem
        ):
            raise LacunaError(f"{header.source} is the header of no file here. Begin that file's name with “{stem}”.")
    return joined


def plain_tables(table: Table) -> dict[str, Table]:
    """By role. Edges without a type are named after their file."""
    fields = [_field(title, column) for column, title in enumerate(table.first_row)]
    roles = {field.title: field.values for field in fields if field.is_role}
    if ("head" in roles) != ("tail" in roles):
        raise LacunaError(f"{table.source} has only one of the columns :START_ID and :END_ID. Add the other.")
    rows, tables = table.rows.slice(1), {}

    def retitled(wanted: dict[str, pl.Expr], own: pl.DataFrame) -> Table:
        header = table.rows.head(1).with_columns(cells=pl.lit(list(wanted)))
        cells = pl.concat_list(values.fill_null("") for values in wanted.values())
        return Table(table.source, pl.concat([header, own.with_columns(cells=cells)]))

    is_node = roles["id"].is_not_null() if {"id", "head"} <= roles.keys() else pl.lit("id" in roles)
    if "id" in roles:
        own = {role: roles[role] for role in ("id", "type") if role in roles}
        properties = {f.title + " (property)" * (f.title in own): f.values for f in fields if f.title and not f.is_role}
        tables["entities"] = retitled(own | properties, rows.filter(is_node))
    if {"head", "tail"} <= roles.keys():
        relation = roles.get("relation", pl.lit(PurePosixPath(table.source.removesuffix(".gz")).stem))
        ends = {"head": roles["head"], "relation": relation, "tail": roles["tail"]}
        tables["facts"] = retitled(ends, rows.filter(~is_node))
    return tables


def _field(title: str, column: int) -> Field:
    """Ids of different id spaces are different entities, so the space becomes part of the id."""
    values = cell(column)
    if title in APOC:
        labels = values.str.strip_prefix(":").str.replace_all(":", LIST_SEPARATOR)
        return Field(APOC[title], labels if title == "_labels" else values, is_role=True)
    if not (found := FIELD.fullmatch(title)):
        return Field(title, values)
    kind, space = found["kind"].upper(), found["space"] or found["later"]
    if kind == "LABEL" or found["array"]:
        values = values.str.replace_all(";", LIST_SEPARATOR)
    if kind in ROLES:
        return Field(ROLES[kind], pl.lit(f"{space}:") + values if space else values, is_role=True)
    return Field("" if kind == "IGNORE" else found["name"], values)
