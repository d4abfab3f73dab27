"""A table's rows as triples: facts to import, triples to check, or queries."""

from dataclasses import dataclass, replace

import polars as pl

from engine.errors import LacunaError
from engine.graph.readers.table import ROWS_ABOVE_HEADER, Header, Layout, Rows, Table, cell, filled_beyond

PARTS = ("head", "relation", "tail")
TITLES = {
    "head": (
        "head", "headid", "subject", "subjectid", "headentity", "entity1", "source", "sourceid", "from", "start",
        "头实体", "主语",
    ),
    "relation": (
        "predicate", "predicateid", "relation", "relationid", "relationship", "property", "rel", "edge", "link", "type",
        "关系", "谓语",
    ),
    "tail": (
        "tail", "tailid", "object", "objectid", "tailentity", "entity2", "target", "targetid", "to", "end",
        "尾实体", "宾语",
    ),
    "label": ("label", "truth"),
    "negated": ("negated", "predicatemodifier"),
}  # fmt: skip
ENDS = (("head", "tail"), ("subject", "object"), ("source", "target"), ("from", "to"), ("start", "end"))
NO_RELATION = r"^([-+]?\d*[.,]\d+|(?i:(un)?directed))$"  # a weight, or Gephi's type of edge
FEWEST_TO_SHOW_AN_ORDER = 20
PLAINEST_TITLES = {*PARTS, "subject", "predicate", "object"}
INITIALS = {"head": ("h", "s"), "relation": ("r", "p"), "tail": ("t", "o")}
LABELS = {"1": True, "+1": True, "1.0": True, "true": True} | dict.fromkeys(
    ("-1", "−1", "-1.0", "0", "0.0", "false"), False
)


@dataclass(frozen=True)
class TripleRows(Rows):
    """The columns are line, head, relation, tail, true and problem."""

    has_header: bool = False

    @classmethod
    def single(cls, head: str, relation: str, tail: str) -> "TripleRows":
        row = {"line": 1, "head": head.strip(), "relation": relation.strip(), "tail": tail.strip(), "true": True}
        return cls("the arguments", pl.DataFrame([row]).with_columns(problem=pl.lit(None, pl.String)))

    @property
    def may_start_with_titles(self) -> bool:
        """Whether there is no known header, and no value of the first row comes again."""
        if self.has_header or self.rows.height < 2:
            return False
        first = self.rows.select(PARTS).row(0)
        return sum(self.rows[part].is_in(first).sum() for part in PARTS) == len(first)


def triple_layout(table: Table) -> Layout:
    header = triple_header(table)
    if (rows := table.below(header)).is_empty():
        raise LacunaError(f"{table.source} has no rows. Give one triple a row: head, relation, tail.")
    return Layout(header, *(_named_columns(table.source, header, rows) if header else _unnamed_columns(table)))


def chosen_layout(table: Table, header: Header | None, columns: dict[str, int]) -> Layout:
    """A column that marks false rows still counts, unless it has been chosen as a part."""
    marks = {"label": max(columns.values()) + 1}
    if header:
        marks = header.titled({role: TITLES[role] for role in ("label", "negated")})
    if "label" in marks and not _holds_labels(table.below(header), marks["label"]):
        del marks["label"]
    return Layout.chosen(
        table, header, columns | {role: at for role, at in marks.items() if at not in columns.values()}
    )


def has_relation_last(table: Table, layout: Layout) -> bool:
    """Whether `layout` is plainly right: its tails are heads too, and its relations are few and neither."""
    heads, relations, tails = table.rows.select(cell(layout.columns[part]).alias(part) for part in PARTS).drop_nulls()
    few, ends = relations.unique(), tails.unique()
    return (
        len(heads) >= FEWEST_TO_SHOW_AN_ORDER
        and 2 * len(few) < len(ends)
        and 4 * ends.is_in(heads.implode()).sum() > len(ends)
        and not few.is_in(pl.concat([heads, ends]).implode()).any()
    )


def triple_rows(table: Table, layout: Layout | None = None) -> TripleRows:
    layout = layout or triple_layout(table)
    header, columns, width, rows = layout.header, layout.columns, layout.width, table.below(layout.header)
    rows = pl.concat([_triples_above(table, header), rows]) if header else rows
    label = cell(columns["label"]).str.to_lowercase() if "label" in columns else pl.lit(None, pl.String)
    problem = pl.coalesce(
        pl.when(pl.col("line") < (header.line if header else 0)).then(pl.lit("a place above the header")),
        pl.when(filled_beyond(width)).then(pl.lit(f"more than {width} cells; a name may hold the separator")),
        *(pl.when(cell(columns[part]).is_null()).then(pl.lit(f"no {part}")) for part in PARTS),
        pl.when(~label.is_in(list(LABELS))).then(pl.format("the label “{}”, which is not 1 or -1", label)),
    )
    parts = {part: cell(columns[part]).fill_null("") for part in PARTS}
    true = label.replace_strict(LABELS, default=True, return_dtype=pl.Boolean)
    if "negated" in columns:
        true &= ~cell(columns["negated"]).str.to_lowercase().is_in(["true", "1", "yes", "not"]).fill_null(False)
    return TripleRows(table.source, rows.select("line", **parts, true=true, problem=problem), header is not None)


def triple_header(table: Table) -> Header | None:
    """Facts can read like titles, so the vaguer a row's titles are, the more of them it needs, and the higher up."""
    header = table.find_header(TITLES, 3) or table.find_header(INITIALS, 3) or table.find_header(TITLES, 2)
    if header is None or len(header.cells) < 3:
        return None
    pairs = (header.titled({"head": [head], "tail": [tail]}) for head, tail in ENDS)  # so a `source` may be provenance
    header = replace(header, columns=header.columns | next((pair for pair in pairs if len(pair) == 2), {}))
    named = {part: header.cells[column].casefold() for part, column in header.columns.items() if part in PARTS}
    plain = {part for part, title in named.items() if title in PLAINEST_TITLES}
    if not _triples_above(table, header).is_empty():
        return header if len(plain) == len(PARTS) else None
    return header if {"head", "tail"} <= named.keys() or ("relation" in plain and len(named) > 1) else None


def _triples_above(table: Table, header: Header) -> pl.DataFrame:
    filled = pl.col("cells").list.eval(pl.element() != "").list.sum()
    return table.rows.head(ROWS_ABOVE_HEADER).filter(pl.col("line") < header.line, filled >= len(PARTS))


def _named_columns(source: str, header: Header, rows: pl.DataFrame) -> tuple[dict[str, int], int]:
    columns = dict(header.columns)
    taken = {columns.get(part) for part in PARTS}
    unclaimed = [number for number, title in enumerate(header.cells) if title and number not in taken]
    for part in (part for part in PARTS if part not in columns):
        if len(unclaimed) != 1 or header.cells[unclaimed[0]].casefold() == "weight":
            raise LacunaError(
                f"{source}, line {header.line}: the header does not say which column is the {part}. Title it “{part}”."
            )
        columns[part] = unclaimed.pop()
    label = columns.pop("label") if "label" in columns and not _holds_labels(rows, columns["label"]) else None
    is_named = header.cells[columns["relation"]].casefold() in PLAINEST_TITLES
    if not is_named and (_values(rows, columns["relation"]).str.contains(NO_RELATION).sum() or 0) * 2 > rows.height:
        if label is None or _values(rows, label).is_empty():
            raise LacunaError(
                f"{source}, line {header.line}: no column seems to name a relation. Add one, titled “relation”."
            )
        columns["relation"] = label
    return columns, len(header.cells)


def _unnamed_columns(table: Table) -> tuple[dict[str, int], int]:
    """Head, relation, tail and perhaps a label, from the first column that holds anything."""
    rows, first = table.rows, table.first_column
    columns = {part: first + offset for offset, part in enumerate(PARTS)}
    if _holds_labels(rows, first + 3):
        columns["label"] = first + 3
    width = first + len(columns)
    if 2 * rows.filter(filled_beyond(width)).height > rows.height:
        raise LacunaError(
            f"{table.source} has more than three columns, and no header that says which to use. "
            "Title them head, relation and tail."
        )
    if rows.filter(cell(first + 2).is_not_null()).is_empty():
        raise LacunaError(
            f"{table.source} has fewer than three columns. "
            "Give head, relation and tail, separated by tabs, commas, semicolons or |."
        )
    return columns, width


def _holds_labels(rows: pl.DataFrame, column: int) -> bool:
    values = _values(rows, column)
    return 2 * values.is_in(list(LABELS)).sum() > len(values)


def _values(rows: pl.DataFrame, column: int) -> pl.Series:
    return rows.select(cell(column).str.to_lowercase().drop_nulls()).to_series()
