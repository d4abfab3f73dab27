"""What each of the given files is for, and which column is what: guessed here, for a person to correct."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from engine.errors import LacunaError
from engine.graph.readers import neo4j
from engine.graph.readers.descriptions import TITLES, description_layout
from engine.graph.readers.files import File, unzipped
from engine.graph.readers.formats import TABLE_ENDINGS, parse_json, read_table, table_of_records, tables_in
from engine.graph.readers.numbered import OPENKE_NEEDS, OPENKE_SPLITS, openke_tables
from engine.graph.readers.rdf import is_rdf
from engine.graph.readers.table import DELIMITERS, Layout, Table, filled_beyond, plain_title
from engine.graph.readers.triples import PARTS, chosen_layout, has_relation_last, triple_header, triple_layout

# Each role of a table, and the titles that give it away.
OF_FACTS = {
    "facts": r"facts|triples|edges",
    "train": r"train(ing)?",
    "valid": r"dev|val|valid|validation",
    "test": r"test",
    "valid_false": r"(dev|val|valid|validation)_negatives",
    "test_false": r"test_negatives",
}
DESCRIBING = {"entities": r"(.*[-_. ])?(entities|nodes)", "relations": r"relations"}
OF_TEXTS = {"entity_names": "entity2text", "entity_descriptions": "entity2textlong", "relation_names": "relation2text"}
ID_TITLES = ("id", "identifier", "iri", "uri")
UNUSED = "unused"
NOT_DATA = r"readme|licen[cs]e|credits|(entity|relation)2id"


@dataclass(frozen=True)
class Source:
    role: str
    table: Table
    chosen: Layout | None = None  # in place of the guess

    def layout(self) -> Layout:
        """It raises if there is no choice, and the table does not allow a guess."""
        return self.chosen or (triple_layout if self.role in OF_FACTS else description_layout)(self.table)

    def __str__(self) -> str:
        if self.role not in OF_FACTS | DESCRIBING:
            return f"{self.table.source}: {self.role.replace('_', ' ')}"
        layout = self.layout()
        titles = dict(enumerate(layout.header.cells)) if layout.header else {}
        columns = (
            f"{part} from " + (f"“{titles[c]}”" if c in titles else f"column {c + 1}")
            for part, c in layout.columns.items()
        )
        return f"{self.table.source}: {self.role.replace('_', ' ')}; {', '.join(columns)}"


@dataclass(frozen=True)
class Sources:
    tables: list[Source] = field(default_factory=list)
    rdf: list[File] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # files of a folder or an archive

    def of(self, *roles: str) -> list[Source]:
        return [source for role in roles for source in self.tables if source.role == role]

    def with_columns(self, titles: Sequence[str]) -> "Sources":
        """`titles` are those of the head, the relation and the tail in each table of facts, or their numbers from 1."""
        if len(titles) != len(PARTS) or len(set(titles)) < len(PARTS):
            raise LacunaError("Name three different columns: those of the head, the relation and the tail.")
        tables = (
            self.tables
            if self.of(*OF_FACTS) or len(self.tables) > 1
            else [replace(s, role="facts") for s in self.tables]
        )
        tables = [replace(s, chosen=_chosen_layout(s.table, titles)) if s.role in OF_FACTS else s for s in tables]
        return replace(self, tables=tables)


def guess_sources(files: Sequence[File], entities: Path | None = None, relations: Path | None = None) -> Sources:
    """`entities` and `relations` are known to be those tables. Of a folder, the top level with data is read."""
    files = sorted(unzipped(files), key=lambda file: (not file.is_given, "" if file.is_given else file.name))
    told = {role: File.at(path) for role, path in (("entities", entities), ("relations", relations)) if path}
    files = [file for file in files if not any(file.is_same(other) for other in told.values())]
    wanted = _wanted(files)
    sources = [Source(role, table) for role, file in told.items() for table in tables_in(file).values()]
    tables, rdf = _read(wanted)
    sources += tables
    if len(sources) == len(files) == 1 and not rdf and not told:
        sources = [_as_only_table(sources[0])]
    sources = _without_strays(sources, {file.name for file in wanted if file.is_given}, bool(rdf))
    return Sources(_with_relations_last(sources), rdf, [file.name for file in files if file not in wanted])


def _read(files: Sequence[File]) -> tuple[list[Source], list[File]]:
    """Their tables, each with the role that it seems to have, and the files that are RDF."""
    stems, rdf, titled = {file.plain.stem: file for file in files}, [], []
    taken = {*OPENKE_NEEDS, *OPENKE_SPLITS} if stems.keys() >= OPENKE_NEEDS else set()
    sources = [Source(*pair) for pair in (openke_tables(stems) if taken else ())]
    for file in (file for file in files if file.plain.stem not in taken):
        if file.plain.suffix == ".json" and (lists := _json_tables(file)):
            titled += lists
        elif is_rdf(file):
            rdf.append(file)
        else:
            titled += tables_in(file, "\t" if file.plain.stem in OF_TEXTS.values() else DELIMITERS).items()
    for title, table in neo4j.with_headers(titled):
        by_role = neo4j.plain_tables(table) if neo4j.is_neo4j(table) else {_role(title, table): table}
        sources += [Source(*pair) for pair in by_role.items()]
    return sources, rdf


def _without_strays(sources: list[Source], given: set[str], has_rdf: bool) -> list[Source]:
    """A sheet, or a folder's file, that is too narrow for facts is left out if there are facts elsewhere."""
    strays = [
        s.table.source for s in sources if s.role == "facts" and s.table.source not in given and s.table.width < 3
    ]
    if has_rdf or any(source.table.source not in strays and source.role in OF_FACTS for source in sources):
        return [replace(source, role=UNUSED) if source.table.source in strays else source for source in sources]
    return sources


def _wanted(files: Sequence[File]) -> list[File]:
    """Every file that was given, and those of a folder that seem to belong to its graph."""
    data = [f for f in files if not f.is_given and (is_rdf(f) or f.plain.suffix in TABLE_ENDINGS)]
    data = [file for file in data if not re.fullmatch(NOT_DATA, file.plain.stem) or file.plain.stem in OPENKE_NEEDS]
    depth = min((len(file.location.parts) for file in data), default=0)
    found = [file for file in data if len(file.location.parts) == depth]
    if len(folders := sorted({str(file.location.parent) for file in found})) > 1:
        raise LacunaError(f"There is data in several folders: {', '.join(folders[:5])}. Give the one that you mean.")
    stems = {file.plain.stem for file in found}
    tables = [file for file in found if file.plain.suffix in TABLE_ENDINGS]
    if stems >= OPENKE_NEEDS:
        tables = [f for f in tables if f.plain.stem in {*OPENKE_NEEDS, *OPENKE_SPLITS, *OF_TEXTS.values()}]
    elif any(_role_by_title(file.plain.stem) == "train" for file in tables):
        tables = [file for file in tables if _role_by_title(file.plain.stem) not in (None, "facts")]
    else:
        tables = [file for file in tables if not re.fullmatch(NOT_DATA, file.plain.stem)]
    rdf = [file for file in found if is_rdf(file)]
    if rdf and all(
        file.plain.suffix == ".txt" and _role_by_title(file.plain.stem) is None and read_table(file).width < 3
        for file in tables
    ):
        tables = []  # mere notes
    return [file for file in files if file.is_given] + (tables or rdf)


def _role_by_title(title: str) -> str | None:
    return next((role for role, name in (OF_FACTS | DESCRIBING | OF_TEXTS).items() if re.fullmatch(name, title)), None)


def _role(title: str, table: Table) -> str:
    """A header says more than a file's name."""
    role = _role_by_title(title)
    if role in OF_TEXTS or role in OF_FACTS:
        return role
    header, describing = triple_header(table), table.find_header(TITLES | {"id": ID_TITLES}, 2)
    has_text = bool(describing and describing.titled({"text": ("name", "description", "definition")}))
    if header and {"head", "tail"} <= header.columns.keys():
        is_of_dates = header.titled({"head": ["start"], "name": ["name"]}).keys() == {"head", "name"}
        return (role or "entities") if has_text and (role or is_of_dates) else "facts"
    is_first = describing and not table.rows.filter(pl.col("line") < describing.line, filled_beyond(1)).height
    return role or ("entities" if describing and is_first and (has_text or "id" in describing.columns) else "facts")


def _as_only_table(source: Source) -> Source:
    """Whatever its name, a single table without a header is one of facts."""
    has_header = source.role in DESCRIBING and source.layout().header is not None
    return source if has_header or source.role in OF_FACTS else replace(source, role="facts")


def _json_tables(file: File) -> list[tuple[str, Table]]:
    """KGX's lists of nodes and edges, or one list of facts. Other JSON is JSON-LD."""
    text = file.text()
    if re.search(r'"@(context|id|graph)"', text):
        return []
    content = parse_json(text, file.name)
    if isinstance(content, list):
        return [(file.plain.stem, table_of_records(content, file.name))]
    keys = [
        key
        for key in ("nodes", "edges", "links")
        if isinstance(content, dict) and content.get(key) and isinstance(content[key], list)
    ]
    if not keys:
        raise LacunaError(f"{file.name} is neither JSON-LD nor lists of nodes and edges. Save it as one of those.")
    return [(key, table_of_records(content[key], f"{file.name}, {key}")) for key in keys]


def _with_relations_last(sources: list[Source]) -> list[Source]:
    """Some files without a header run head, tail, relation. Splits follow their training file."""

    def turned(source: Source) -> Layout | None:
        with suppress(LacunaError):
            if source.role in OF_FACTS and (layout := source.layout()).header is None:
                columns = layout.columns
                return replace(layout, columns={**columns, "relation": columns["tail"], "tail": columns["relation"]})
        return None

    layouts = [turned(source) for source in sources]
    is_last = [bool(layout and has_relation_last(s.table, layout)) for s, layout in zip(sources, layouts, strict=True)]
    in_training = any(last for source, last in zip(sources, is_last, strict=True) if source.role == "train")
    return [
        replace(source, chosen=layout) if (last if source.role == "facts" else in_training) and layout else source
        for source, layout, last in zip(sources, layouts, is_last, strict=True)
    ]


def _chosen_layout(table: Table, titles: Sequence[str]) -> Layout:
    plain = {part: [plain_title(title)] for part, title in zip(PARTS, titles, strict=True)}
    if all(title.isdecimal() and int(title) for title in titles):
        header, columns = (
            triple_header(table),
            {part: int(title) - 1 for part, title in zip(PARTS, titles, strict=True)},
        )
    elif header := table.find_header(plain, len(PARTS)):
        columns = header.columns
    else:
        found = ", ".join(table.first_row[:12])
        raise LacunaError(f"{table.source} has no columns titled {', '.join(titles)}. Its first row is: {found}.")
    return chosen_layout(table, header, columns)
