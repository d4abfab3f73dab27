"""Tables that describe entities or relations: names, aliases, descriptions, types and attributes."""

from collections.abc import Sequence
from urllib.parse import unquote

import polars as pl

from engine.errors import LacunaError
from engine.graph.catalog import SCHEMA
from engine.graph.readers.table import LIST_SEPARATOR, Header, Layout, Problem, Table, cell, filled_beyond

TITLES = {
    "id": ("id", "identifier", "entityid", "relationid", "iri", "uri", "entity", "relation", "node"),
    "name": ("name", "label", "title"),
    "aliases": ("aliases", "alias", "synonyms", "synonym"),
    "description": ("description", "definition", "comment", "text"),
    "types": ("types", "type", "category", "class"),
}


def description_layout(table: Table) -> Layout:
    """Without a header, the columns are id, name and description."""
    if table.rows.is_empty():
        raise LacunaError(f"{table.source} is empty. Give it the columns id, name and description.")
    if (header := _header(table)) is None:
        return Layout(None, {"id": 0, "name": 1, "description": 2}, 3)
    first = next(number for number, title in enumerate(header.cells) if title)
    first = header.columns.get("name", first) if first in header.columns.values() else first
    return Layout(header, {"id": first} | header.columns, len(header.cells))


def described_rows(table: Table, layout: Layout) -> tuple[pl.DataFrame, list[Problem]]:
    """Rows in the catalog's schema. Any other column that has a title is an attribute."""
    rows, columns, titles = table.below(layout.header), layout.columns, layout.header.cells if layout.header else []
    width = layout.width
    problem = (
        pl.when(cell(columns["id"]).is_null()).then(pl.lit("no id"))
        .when(filled_beyond(width)).then(pl.lit(f"more than {width} cells; a text may hold the separator"))
    )  # fmt: skip
    problems = [Problem(table.source, *row) for row in rows.select("line", problem).drop_nulls().rows()]
    values = {role: _value(role, column) for role, column in columns.items()}
    attributes = [
        pl.struct(key=pl.lit(title), value=cell(column))
        for column, title in enumerate(titles)
        if title and column not in columns.values()
    ]
    if attributes:
        values["attributes"] = pl.concat_list(attributes).list.filter(pl.element().struct["value"].is_not_null())
    return rows.filter(problem.is_null()).select(**values), problems


def text_rows(table: Table, role: str) -> pl.DataFrame:
    """KG-BERT's files of an id and its text. Where most texts read "name, definition", they are parted."""
    rows = table.rows.select(id=cell(0), text=pl.col("cells").list.slice(1).list.join(" ").replace("", None))
    rows = rows.drop_nulls("id")
    if role == "name" and 2 * rows["text"].str.contains(", ").sum() > rows.height:
        parted = pl.col("text").str.splitn(", ", 2).struct.rename_fields(["name", "description"])
        return rows.with_columns(parted).unnest("text")
    return rows.rename({"text": role})


def names_of_iris(iris: pl.Series) -> pl.DataFrame:
    """An id and a name for each: what follows the namespace, decoded. In DBpedia, a name may hold a slash."""
    ids = iris.cast(pl.String).unique()
    ends = ids.str.replace(r"^https?://(?:[^#]*?/(?:resource|property)/|.*[/#])(.)", "$1").str.replace_all("_", " ")
    return pl.DataFrame({"id": ids, "name": pl.Series([unquote(end).strip() or None for end in ends], dtype=pl.String)})


def merged(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One row an id. The first name and description win, other names become aliases, and lists add up."""
    rows = pl.concat([pl.DataFrame(schema=SCHEMA), *parts], how="diagonal_relaxed")

    def gathered(column: str) -> pl.Expr:
        return pl.col(column).explode().drop_nulls().unique(maintain_order=True)

    return (
        rows.group_by("id")
        .agg(
            pl.col("name", "description").drop_nulls().first(),
            *map(gathered, ("aliases", "types", "attributes")),
            other_names=pl.col("name").drop_nulls().unique(maintain_order=True).slice(1),
        )
        .with_columns(aliases=pl.concat_list("aliases", "other_names").list.unique(maintain_order=True))
        .select(SCHEMA.names())
    )


def _header(table: Table) -> Header | None:
    """A row that names two roles, or a first row that begins with the title of an id or a name."""
    if header := table.find_header(TITLES, 2):
        return header
    header = Table(table.source, table.rows.head(1)).find_header(TITLES, 1)
    if header and (header.columns.get("id") == 0 or "name" in header.columns):
        return header
    return None


def _value(role: str, column: int) -> pl.Expr:
    return listed(column) if role in ("aliases", "types") else cell(column)


def listed(column: int) -> pl.Expr:
    items = cell(column).str.split(LIST_SEPARATOR).list.eval(pl.element().str.strip_chars())
    return items.list.filter(pl.element() != "")
