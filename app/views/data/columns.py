"""One uploaded table: its first rows, and what it and its columns are taken for, all of which can be changed."""

from dataclasses import replace

import polars as pl
import streamlit as st

from app.widgets.text import escape, plain
from engine.errors import LacunaError
from engine.graph.readers.descriptions import TITLES
from engine.graph.readers.sources import DESCRIBING, OF_FACTS, UNUSED, Source
from engine.graph.readers.table import ROWS_ABOVE_HEADER, Header, Layout, Table, cell
from engine.graph.readers.triples import PARTS
from engine.wording import counted

ROLES = {
    "facts": "Facts", "entities": "Entities", "relations": "Relations",
    "train": "Training facts", "valid": "Validation facts", "test": "Test facts",
    "valid_false": "False triples, for validation", "test_false": "False triples, for the test",
    "entity_names": "Entities' names", "entity_descriptions": "Entities' descriptions",
    "relation_names": "Relations' names", UNUSED: "Nothing: leave it out",
}  # fmt: skip
LABELS = {"label": "True or false", "negated": "Negated", "types": "Type", "id": "Id"}
ROWS_SHOWN = 4


def correct(source: Source, key: str) -> Source | None:
    """The source with the visitor's changes, or None while a column that it needs is not chosen."""
    table = source.table
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            with st.container(gap=None):
                plain(table.source, "lacuna-lead")
                plain(counted(table.rows.height, "row"), "lacuna-quiet")
            role = st.selectbox(
                "It holds", ROLES, list(ROLES).index(source.role), ROLES.__getitem__, f"role:{key}", width=170
            )
            source = source if role == source.role else Source(role, table)
            if role not in OF_FACTS | DESCRIBING:
                return source
            guess, doubt = _guess(source)
            header = _header(table, guess.header, key := f"{key}:{role}")
        titles = _titles(table, header)
        columns = _columns(role, guess, titles, key)
        shown = {f"{number}": cell(number).fill_null("") for number in range(len(titles))}
        config = {str(number): title for number, title in enumerate(titles)}
        st.dataframe(table.below(header).head(ROWS_SHOWN).select(**shown), column_config=config, height="content")
        if not columns.keys() >= set(PARTS if role in OF_FACTS else ["id"]):
            st.warning(escape(doubt or "A column is still to be chosen."))
            return None
        if role in OF_FACTS and len(set(columns.values())) < len(columns):
            st.warning("One column is chosen twice.")
            return None
    is_guess = not doubt and (header, columns) == (guess.header, guess.columns)
    return source if is_guess else replace(source, chosen=Layout.chosen(table, header, columns))


def _guess(source: Source) -> tuple[Layout, str]:
    """Where there is none, and why, the first row is most likely a header in unknown words."""
    try:
        return source.layout(), ""
    except LacunaError as error:
        rows = source.table.rows.filter(pl.col("cells").list.len() == source.table.width)
        header = Header(rows["line"][0], rows["cells"][0].to_list(), {}) if rows.height > 1 else None
        return Layout(header, {}, 0), f"{error} Or choose the columns above."


def _header(table: Table, guess: Header | None, key: str) -> Header | None:
    rows = dict(table.rows.head(ROWS_ABOVE_HEADER).rows())
    lines = [-1, *rows]
    line = st.selectbox(
        "Header", lines, lines.index(guess.line) if guess else 0,
        lambda line: "None" if line < 0 else f"Line {line}" if line else "Its own", f"header:{key}", width=110,
    )  # fmt: skip
    return guess if guess and guess.line == line else Header(line, rows[line], {}) if line >= 0 else None


def _titles(table: Table, header: Header | None) -> list[str]:
    cells = header.cells if header else [""] * max(table.width, len(PARTS))
    return [title or f"Column {number}" for number, title in enumerate(cells, start=1)]


def _columns(role: str, guess: Layout, titles: list[str], key: str) -> dict[str, int]:
    wanted = [*PARTS, "label", *guess.columns.keys() & {"negated"}] if role in OF_FACTS else list(TITLES)
    columns = {}
    for part, place in zip(wanted, st.columns(len(wanted), gap="xsmall"), strict=True):
        guessed = guess.columns.get(part, len(titles))
        columns[part] = place.selectbox(
            LABELS.get(part, part.title()), range(-1, len(titles)), guessed + 1 if guessed < len(titles) else 0,
            [*titles, "(none)"].__getitem__, f"{part}:{key}:{titles}",
        )  # fmt: skip
    return {part: column for part, column in columns.items() if column >= 0}
