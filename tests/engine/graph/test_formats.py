"""Every format gives the graph that a clean TSV file gives."""

import datetime
import gzip
import io
import json
import zipfile

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import LacunaError
from engine.graph.readers import files
from engine.graph.readers.files import File
from engine.graph.readers.importing import graph_from
from engine.graph.readers.sources import guess_sources
from engine.graph.readers.two_graphs import holds_two_graphs, read_two_graphs

FACTS = [("007", "knows", "7"), ("NA", "knows", "null"), ("9e42", "born", "1990"), ('"big', "knows", "nan")]
HEADER = ("head", "relation", "tail")


def held(contents):
    return [File.holding(data.encode() if isinstance(data, str) else data, name) for name, data in contents.items()]


def read(contents, **options):
    return graph_from(guess_sources(held(contents)), **options)


def facts_of(graph):
    return set(graph.table(graph.triples).select(HEADER).rows())


def entity(graph, id_):
    return graph.entities.table.row(graph.entities.number(id_), named=True)


def tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


def zipped(contents):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)
    return file.getvalue()


def saved_as(facts):
    records = [dict(zip(("subject", "predicate", "object"), fact, strict=True)) for fact in facts]
    return {
        "a.xlsx": workbook(Sheet1=[["My facts"], [], HEADER, *facts], Empty=[]),
        "a.parquet": parquet(pl.DataFrame(facts, HEADER, orient="row")),
        "a.json": json.dumps({"nodes": [], "edges": records}),
        "a.jsonl.gz": gzip.compress("\n".join(map(json.dumps, records)).encode()),
        "a.zip": zipped({"a/b/facts.parquet": parquet(pl.DataFrame(records)), "__MACOSX/._x": "?", "a/.DS_Store": "?"}),
    }


names = st.text(st.characters(categories=("L", "N", "P", "S"), max_codepoint=0x2FF), min_size=1, max_size=8)


@given(st.lists(st.tuples(names, names, names), max_size=5))
def test_values_survive_every_format(more):
    for name, data in saved_as(FACTS + more).items():
        assert facts_of(read({name: data})[0]) == {*FACTS, *more}, name


def test_numbers_and_dates_read_as_a_spreadsheet_shows_them():
    values = [1990, 0.1234567890123, 9e42, 1e-12, datetime.date(2020, 1, 2)]
    graph, report = read({"a.xlsx": workbook(S=[[], HEADER, *(("a", "r", value) for value in values), ("b", "r")])})
    assert {fact[2] for fact in facts_of(graph)} == {"1990", "0.1234567890123", "9e42", "1e-12", "2020-01-02"}
    assert list(map(str, report.problems)) == ["a.xlsx, line 8: no tail"]
    frame = pl.DataFrame({"head": [7, 8], "relation": ["r", "r"], "tail": [1990.0, None]})
    graph, report = read({"a.parquet": parquet(frame)})
    assert facts_of(graph) == {("7", "r", "1990")} and report.problems[0].line == 2


def test_a_merged_cell_holds_for_each_of_its_rows():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:A2", "a")
        sheet.write_column("B1", "rs")
        sheet.write_column("C1", "bc")
    assert facts_of(read({"a.xlsx": file.getvalue()})[0]) == {("a", "r", "b"), ("a", "s", "c")}


def test_a_stray_cell_in_a_sheets_far_corner_is_named_as_the_cause():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", "arb")
        sheet.write("XFD1048576", "x")
    with pytest.raises(LacunaError, match="A stray cell"):
        read({"a.xlsx": file.getvalue()})


def test_a_workbook_holds_facts_and_entities_in_its_sheets():
    graph, _ = read({"a.xlsx": workbook(People=[("ID", "Name", "Age"), (7, "Ada", 36)], Links=[HEADER, *FACTS])})
    assert facts_of(graph) == set(FACTS)
    assert (entity(graph, "7")["name"], entity(graph, "7")["attributes"]) == ("Ada", [{"key": "Age", "value": "36"}])


def test_kgx_is_read_by_its_predicate_and_a_negated_edge_is_no_fact():
    edges = [
        ("id", "subject", "object", "predicate", "relation", "negated"),
        ("e1", "A:1", "B:2", "b:treats", "RO:1", ""),
    ]
    edges.append(("e2", "B:2", "A:1", "b:treats", "RO:1", "True"))
    graph, _ = read({"g_nodes.tsv": "id\tname\tcategory\nA:1\tAspirin\tb:Drug|b:Thing\n", "g_edges.tsv": tsv(edges)})
    assert facts_of(graph) == {("A:1", "b:treats", "B:2")} and entity(graph, "A:1")["types"] == ["b:Drug", "b:Thing"]


def test_neo4j_keeps_id_spaces_apart_and_finds_header_files():
    graph, _ = read({
        "people_header.csv": "id:ID(Person),name,born:int,x:IGNORE,:LABEL\n",
        "people-part1.csv": "1,Keanu,1964,?,Person;Actor\n",
        "films.csv": "filmId:ID(Film),title:string\n1,The Matrix\n",
        "roles.csv": "Who played whom\n:START_ID(Person),role,:END_ID(Film),:TYPE\n1,Neo,1,ACTED_IN\n",
        "LIKES.csv": ":START_ID(Person),:END_ID(Film)\n1,1\n",
    })  # fmt: skip
    assert facts_of(graph) == {("Person:1", "ACTED_IN", "Film:1"), ("Person:1", "LIKES", "Film:1")}
    keanu = entity(graph, "Person:1")
    assert (keanu["name"], keanu["types"], keanu["attributes"]) == (
        "Keanu",
        ["Person", "Actor"],
        [{"key": "born", "value": "1964"}],
    )
    assert entity(graph, "Film:1")["name"] == "The Matrix"


def test_apoc_exports_nodes_and_edges_in_one_file():
    graph, report = read({"all.csv": "_id,_labels,name,_start,_end,_type\n0,:A:B,Ann,,,\n1,:A,Bo,,,\n,,,0,1,KNOWS\n"})
    assert (
        facts_of(graph) == {("0", "KNOWS", "1")} and entity(graph, "0")["types"] == ["A", "B"] and not report.problems
    )


def test_openke_runs_head_tail_relation():
    folder = {
        "k/entity2id.txt": "3\nnew york\t0\n007\t1\nidle\t2\n",
        "k/relation2id.txt": "1\nlikes\t0\n",
        "k/train2id.txt": "2\n1 0 0\n1 9 0\n",
        "k/test2id.txt": "1\n0\t1\t0\n",
        "k/1-1.txt": "0\n",
    }
    graph, report = read({"k.zip": zipped(folder)})
    assert facts_of(graph) == {("007", "likes", "new york"), ("new york", "likes", "007")}
    assert (len(graph.test), len(graph.entities), report.passed_over) == (1, 3, ["1-1.txt"])
    assert list(map(str, report.problems)) == ["train2id.txt, line 3: no tail"]


def test_a_table_without_a_header_that_plainly_ends_in_its_relation_is_read_so():
    facts = [(f"e{n}", "next", f"e{n + 1}") for n in range(30)]
    assert facts_of(read({"a.tsv": tsv((h, t, r) for h, r, t in facts)})[0]) == set(facts)
    towns = [(f"p{n}", f"r{n % 7}", "town") for n in range(30)]
    assert facts_of(read({"a.tsv": tsv(towns)})[0]) == set(towns)


def test_openea_gives_two_graphs_with_attributes_and_its_first_fold():
    folder = {
        f"d/rel_triples_{n}": tsv((f"http://{n}/{e}", f"http://{n}/r", f"http://{n}/z") for e in "ab") for n in "12"
    }
    folder["d/attr_triples_1"] = 'http://1/a\thttp://1/born\t"1990"^^<http://www.w3.org/2001/XMLSchema#gYear>\n'
    folder["d/ent_links"] = "http://1/a\thttp://2/a\nhttp://1/b\thttp://2/b\n"
    for fold, (seed, test) in {"1": "ab", "2": "ba"}.items():
        folder[f"d/721_5fold/{fold}/train_links"] = f"http://1/{seed}\thttp://2/{seed}\n"
        folder[f"d/721_5fold/{fold}/test_links"] = f"http://1/{test}\thttp://2/{test}\n"
    uploaded = held({"d.zip": zipped(folder)})
    assert holds_two_graphs(uploaded)
    both = read_two_graphs(uploaded)
    assert (both.seeds.rows(), both.test.rows()) == ([("http://1/a", "http://2/a")], [("http://1/b", "http://2/b")])
    assert entity(both.left, "http://1/a")["attributes"] == [{"key": "born", "value": "1990"}]


@pytest.mark.parametrize(("language", "name"), [("en", "Vienna"), ("DE", "Wien"), ("fr", "Vienna")])
def test_json_ld_is_named_in_the_preferred_language(language, name):
    labels = [{"@value": "Wien", "@language": "de-AT"}, {"@value": "Vienna", "@language": "en"}]
    content = {
        "@context": {"@vocab": "https://schema.org/"},
        "@id": "http://x/v",
        "name": labels,
        "in": {"name": "Austria"},
    }
    graph, _ = read({"a.json": json.dumps(content)}, language=language)
    assert graph.table(graph.train).select("head_name", "relation_name", "tail_name").rows() == [
        (name, "in", "Austria")
    ]


@pytest.mark.parametrize("titles", [("Who", "does", "what"), ("2", "3", "4")])
def test_columns_can_be_chosen(titles):
    header = "n,who,does,what\n" * (not titles[0].isdecimal())
    sources = guess_sources(held({"a.csv": header + "1,a,r,b\n2,c,r,d\n"}))
    assert facts_of(graph_from(sources.with_columns(titles))[0]) == {("a", "r", "b"), ("c", "r", "d")}


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.jsonld", '{"@context": "https://schema.org", "name": "x"}', "fetches nothing"),
        ("a.json", '{"a": 1}', "neither JSON-LD"),
        ("a.json", "[1", "not well-formed"),
        ("a.xlsx", "a,r,b", "Save it again"),
        ("a.parquet", "a,r,b", "Parquet"),
        ("a.zip", "a,r,b", "Cannot read a.zip"),
        ("a.zip", zipped({"a.png": "", "b.png": ""}), "no table of facts"),
        ("a.xlsx", workbook(S=[]), "no rows"),
        ("nodes.csv", "id,name\na,Ann\n", "no table of facts"),
    ],
)
def test_what_cannot_be_read_says_why(name, data, message):
    with pytest.raises(LacunaError, match=message):
        read({name: data})


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
def test_what_would_unpack_beyond_the_limit_is_refused(name, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10_000)
    with pytest.raises(LacunaError, match="limit"):
        read({name: zipped({"a.tsv": "a\tr\tb\n" * 1000, "b.tsv": "a\tr\tb\n" * 1000})})


def test_a_folder_may_hold_narrower_tables_beside_its_facts():
    graph, report = read({"a.zip": zipped({"kb.txt": "a|r|b", "questions.tsv": "who?\tb"})})
    assert (facts_of(graph), report.passed_over) == ({("a", "r", "b")}, ["questions.tsv"])


@pytest.mark.parametrize(
    "contents",
    [
        {"a.csv": "from,relation,to,source\na,r,b,wikipedia\n"},
        {"a.csv": "Source,Target,Type,Id,Label\na,b,Directed,0,r\n"},
        {"a.csv": "a,r,b", "people.csv": "Our people\ntype,name,description\nPoet,a,wrote\n"},
        {"a.csv": "a,r,b", "wars.csv": "id,name,type,start,end\na,Ann,War,1914,1918\n"},
        {"a.csv": "a,r,b", "relations.csv": "relation,name,description,subject,object\nr,is,,Person,City\n"},
        {"a.xlsx": workbook(Notes=[["Made in May"]], Data=[HEADER, "arb"])},
        {"a.zip": zipped({"README.md": "", "data/train.tsv": "a\tr\tb"})},
        {"a.parquet": parquet(pl.DataFrame({"head": ["a"], "relation": ["r"], "tail": ["b"], "photo": [b"\xff"]}))},
    ],
)
def test_what_only_looks_like_facts_is_not_read_as_such(contents):
    graph, _ = read(contents)
    assert facts_of(graph) == {("a", "r", "b")} and len(graph.entities) == 2


@pytest.mark.parametrize(("header", "titles"), [("id,person,type,label\n", "id,type,person"), ("", "1,3,2")])
def test_chosen_columns_leave_false_rows_false(header, titles):
    sources = guess_sources(held({"a.csv": header + "a,b,r,1\na,c,r,-1\n"})).with_columns(titles.split(","))
    assert facts_of(graph_from(sources)[0]) == {("a", "r", "b")}


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"a.csv": "source,target,score\na,b,0.5\n"}, "seems to name a relation"),
        ({"a.csv": "role,:END_ID,:TYPE\nNeo,1,ACTED_IN"}, "only one of the columns"),
        ({"rels_header.csv": ":START_ID,:END_ID,:TYPE", "links.csv": "1,2,KNOWS"}, "header of no file"),
    ],
)
def test_what_is_ambiguous_is_refused(contents, message):
    with pytest.raises(LacunaError, match=message):
        read(contents)
