"""What each column of a table of pairs means. One that may speak against a pair is never passed over."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from engine.alignment.mappings.verdicts import number_in, verdict_of
from engine.errors import LacunaError, one_of
from engine.graph.readers.table import Header, Table, cell, filled_beyond, plain_title

SIDES = {
    "left": ("left", "leftid", "subjectid", "subject", "entity1", "id1", "uniqueidl", "idl", "ltableid", "ida",
             "srcentity", "source", "sourceid", "leftname"),
    "right": ("right", "rightid", "objectid", "object", "entity2", "id2", "uniqueidr", "idr", "rtableid", "idb",
              "tgtentity", "target", "targetid", "rightname"),
}  # fmt: skip
# Columns of SSSOM, Splink and Lacuna's own exports, each with a part of its own.
SPECIAL = {
    "predicate": ("predicateid", "predicate", "predicatelabel", "relation"),
    "modifier": ("predicatemodifier",),
    "origin": ("mappingjustification", "origin"),
    "rank": ("rank",),
    "undone": ("isundone",),
    "replaced": ("isreplaced",),
    "left_graph": ("sourcedatasetl",),
    "right_graph": ("sourcedatasetr",),
}
VERDICT, OPPOSITE, SCORE, NOTHING = "same", "different", "score", "nothing"
MEANINGS = {
    VERDICT: "Yes means that the two are the same",
    OPPOSITE: "Yes means that the two are different",
    SCORE: "How likely the two are to be the same",
    NOTHING: "Nothing about whether they are the same",
}

# Titles, as `plain_title` spells them.
OF_VERDICT = re.compile(r"(is)?(match|same|correct|duplicate)|verdict|decision|status|label|clericalmatchscore")
OF_SCORE = re.compile(r"(match|similarity|confidence)?(score|probability|confidence|similarity)|prob|conf|sim|measure")
OF_NOTE = re.compile(r"(comment|note|remark|reason)s?")
OF_ROW_NUMBER = re.compile(r"|unnamed\d*|index|row|line|id|pairid|no|nr|number")
OF_PROVENANCE = re.compile(
    r".*(name|description)[12ablr]?|(left|right|source|target)(label|type|title)|label[12ablr]|source|who|by|step|known"
    r"|(author|creator|reviewer|curator|annotator|user)(id|label)?|(reviewed|checked|created|added)by"
)
OF_SSSOM = re.compile(
    r"(subject|object|predicate|mapping|curation|similarity|publication|issuetracker|record).*|match(string|type)"
    r"|license|seealso|other|comment"
)
# Words of a title under which "yes" may speak against the pair.
NEGATING = re.compile(
    r"\b(no|not|non|un|bad|flag|drop|skip|veto)\b|diff|distinct|wrong|reject|false|error|incorrect|invalid|mismatch"
    r"|no[nt]?(match|same|dup)|unmatch|exclu|ignor|delet|remov|unsure|uncertain|doubt|disput|conflict|needs|obsolete"
    r"|deprecat|negat|overrul"
)
DATE = r"^(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4})\b|^\d{4}-\d\d-\d\dT"
LOGMAP_TYPES = ["CLS", "DPROP", "OPROP", "INST"]


class UnclearColumns(LacunaError):
    def __init__(self, source: str, examples: Mapping[str, Sequence[str]]) -> None:
        """`examples` has some values of each such column, by its title or else its number."""
        self.examples = examples
        title, values = next(iter(examples.items()))
        super().__init__(
            f"In {source}, the column “{title}” ({', '.join(values)}) may say that a pair is not the same, so nothing "
            f'was added. Say what it means: --column "{title}={"|".join(MEANINGS)}".'
        )


@dataclass(frozen=True)
class PairColumns:
    rows: pl.DataFrame  # `line` and `cells`
    width: int
    places: dict[str, int]  # of the two sides, and of the `SPECIAL` columns
    meanings: dict[int, str]  # of the other columns
    is_by_graph: bool  # whether the header tells the sides by the graphs' names


def pair_columns(
    table: Table, names: tuple[str, str], is_entity: Callable[[str], bool], told: Mapping[str, str]
) -> PairColumns:
    """`names` are the graphs'. `told` has the user's word on columns, by title or by number from 1."""
    by_graph = _header_by_graph(table, names, is_entity)
    found = filter(None, (by_graph, table.find_header(SIDES, 2), _header_above_row_numbers(table)))
    header = min(found, key=lambda header: header.line, default=None)
    rows, first = table.below(header), table.first_column
    if header:
        titles, places, width = header.cells, dict(header.columns), len(header.cells)
    else:  # a first row of unfamiliar titles is listed as no pair, and still titles the further columns
        titles = [] if any(map(is_entity, table.first_row[first : first + 2])) else table.first_row
        places, width = {"left": first, "right": first + 1}, first + 2
    while 2 * rows.filter(filled_beyond(width)).height > rows.height or _holds_only_verdicts(rows, width):
        width += 1
    titles = [*titles, *[""] * width][:width]
    labels = [title or str(column + 1) for column, title in enumerate(titles)]
    meanings = {
        _column_called(label, labels, table.source): one_of(MEANINGS, meaning, "meaning of a column")
        for label, meaning in told.items()
    }
    special = Header(0, titles, {}).titled(SPECIAL)
    places |= {role: column for role, column in special.items() if column not in (*places.values(), *meanings)}
    below = rows if header or not any(titles) else rows.slice(1)
    values = {
        column: below.select(cell(column).drop_nulls()).to_series()
        for column in range(width)
        if column not in (*places.values(), *meanings)
    }
    guessed = _meanings(titles, values, is_sssom=plain_title(titles[places["left"]]) == "subjectid")
    if values and not header and not any(is_entity(text) for row in rows["cells"][:100] for text in row[first:][:2]):
        raise LacunaError(f"{table.source} does not say which columns hold the pairs. Title them left and right.")
    if unclear := [column for column in values if column not in guessed]:
        examples = {labels[c]: values[c].str.head(30).unique(maintain_order=True).head(3).to_list() for c in unclear}
        raise UnclearColumns(table.source, examples)
    return PairColumns(rows, width, places, meanings | guessed, header is not None and header is by_graph)


def _header_by_graph(table: Table, names: tuple[str, str], is_entity: Callable[[str], bool]) -> Header | None:
    """Such as "depot, shop id". Of two columns, one that names a graph is enough."""
    own, other = map(plain_title, names)
    if not own or not other or own == other:
        return None
    titles = {
        side: [form.format(name) for form in ("{}id", "id{}", "{}", "{}entity", "{}key", "{}iri", "{}uri", "{}name")]
        for side, name in zip(SIDES, (own, other), strict=True)
    }
    header = table.find_header(titles, 2) or Table(table.source, table.rows.head(1)).find_header(titles, 1)
    if header is None:
        return None
    columns = header.columns
    if len(columns) == 1 and len(header.cells) == 2:
        columns = dict.fromkeys(SIDES, 1 - min(columns.values())) | columns
    if len(set(columns.values())) < 2 or all(is_entity(header.cells[column]) for column in columns.values()):
        return None
    return Header(header.line, header.cells, columns)


def _header_above_row_numbers(table: Table) -> Header | None:
    """As pandas and R write a table: the first column has no title, and numbers the rows."""
    titles, numbers = table.first_row, table.rows.slice(1).select(cell(0).fill_null("")).to_series()
    if len(titles) > 2 and not titles[0] and len(numbers) and _are_row_numbers(numbers):
        return Header(table.rows["line"][0], titles, {"left": 1, "right": 2})
    return None


def _are_row_numbers(values: pl.Series) -> bool:
    return bool(values.str.contains(r"^\d+$").all() and values.is_unique().all())


def _holds_only_verdicts(rows: pl.DataFrame, column: int) -> bool:
    values = rows.select(cell(column).drop_nulls().unique()).to_series()
    return len(values) > 0 and all(map(verdict_of, values))


def _column_called(label: str, labels: Sequence[str], source: str) -> int:
    for column, own in enumerate(labels):
        if label.casefold() in (own.casefold(), str(column + 1)):
            return column
    raise LacunaError(f"{source} has no column “{label}”. Choose from {', '.join(labels)}.")


def _meanings(titles: Sequence[str], values: Mapping[int, pl.Series], is_sssom: bool) -> dict[int, str]:
    """For those columns whose title and filled cells leave no doubt."""
    found = {column: _meaning(titles[column], own, column == 0, is_sssom) for column, own in values.items()}
    for column in values if VERDICT in found.values() else ():
        if OF_NOTE.fullmatch(plain_title(titles[column])):
            found[column] = found[column] or NOTHING
        elif not titles[column] and values[column].is_in(LOGMAP_TYPES).all():  # LogMap: relation, score, type
            found[column] = NOTHING
            if len(values[column]) and found.get(column - 2) == VERDICT:
                found[column - 1] = SCORE
    return {column: meaning for column, meaning in found.items() if meaning}


def _meaning(title: str, values: pl.Series, is_first: bool, is_sssom: bool) -> str | None:
    plain = plain_title(title)
    if OF_SCORE.fullmatch(plain):
        return SCORE if len(values) else NOTHING
    if values.is_empty():
        return VERDICT if OF_VERDICT.fullmatch(plain) else NOTHING
    if OF_PROVENANCE.fullmatch(plain) and (plain in ("known", "step") or not all(map(verdict_of, values))):
        return NOTHING
    if (is_sssom and OF_SSSOM.fullmatch(plain)) or values.str.contains(DATE).all():
        return NOTHING
    if is_first and OF_ROW_NUMBER.fullmatch(plain) and _are_row_numbers(values):
        return NOTHING
    if NEGATING.search(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", title).lower()):
        return None
    familiar = sum(verdict_of(text) is not None for text in values)
    if OF_VERDICT.fullmatch(plain):
        return VERDICT if familiar else None
    has_other_numbers = any(number_in(text) is not None and not verdict_of(text) for text in values.unique())
    return VERDICT if 2 * familiar >= len(values) and not has_other_numbers else None
