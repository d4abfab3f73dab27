import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import LacunaError
from engine.graph.readers import files
from engine.graph.readers.formats import read_table
from engine.graph.readers.table import parse_table
from engine.graph.readers.triples import PARTS, triple_rows

FACTS = [("Zoë", "lives in", "Besançon"), ("007", "knows", "7"), ("NA", "is", "null"), ("9e42", "is", "1990")]
CLEAN = "head,relation,tail\n" + "".join(",".join(fact) + "\n" for fact in FACTS)

letters = st.characters(categories=["L", "N", "P", "S"])
cells = st.text(st.one_of(letters, st.sampled_from(" ,;|\"'")), min_size=1, max_size=12).map(str.strip).filter(bool)
triples = st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=8).filter(lambda rows: PARTS not in rows)


def read(content):
    data = content.encode() if isinstance(content, str) else content
    return triple_rows(read_table(files.File.holding(data, "facts.csv")))


def facts_in(content):
    return read(content).usable.select(PARTS).rows()


@given(
    triples, st.sampled_from(",;\t"), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
def test_whatever_a_csv_writer_wrote_is_read_back_exactly(rows, delimiter, newline, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=newline).writerows([PARTS, *rows])
    assert facts_in(text.getvalue().encode(encoding)) == rows


@given(triples)
def test_no_row_of_an_unquoted_tsv_is_lost(rows):
    rows = [("a", "r", '"big'), *rows]
    assert facts_in("".join("\t".join(row) + "\n" for row in [PARTS, *rows])) == rows


@given(st.binary(max_size=200) | st.text(st.sampled_from('ab1 ,;\t|"\n\r'), max_size=60).map(str.encode))
def test_any_bytes_give_rows_or_a_message(data):
    try:
        rows = read(data)
    except LacunaError as error:
        assert "facts.csv" in str(error)
    else:
        assert rows.usable.height + len(rows.problems) == rows.rows.height > 0


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "|"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        "".join("," + line for line in CLEAN.splitlines(keepends=True)),
        f"```csv\n{CLEAN}```\n",
        "Our facts, 2026\n\n" + CLEAN,
        CLEAN.replace("head,relation,tail", "SUBJECT,Predicate,Object"),
        CLEAN.replace("head,relation,tail\n", ""),
        CLEAN + "head,relation,tail\n",
        "subject\tobject\tnote\tpredicate\n" + "".join(f"{h}\t{t}\tx\t{r}\n" for h, r, t in FACTS),
    ],
)
def test_ordinary_files_read_like_clean_ones(content):
    assert facts_in(content) == FACTS


def test_quotation_marks_that_are_part_of_a_name_stay():
    assert facts_in('"Heroes"\tby\tBowie\n') == [('"Heroes"', "by", "Bowie")]


def test_a_fact_that_resembles_a_header_is_kept():
    assert len(facts_in("a,r,b\nhead,part of,object\nsource,type,thing\n")) == 3
    assert len(facts_in("arm,part of,body\nstart,link,end\n")) == len(facts_in("head,type,body part\na,r,b\n")) == 2


def test_a_triple_above_the_header_is_reported():
    assert [problem.line for problem in read("a,r,b\n" + CLEAN).problems] == [1]


def test_unusable_rows_are_listed_by_line():
    rows = read('a,r,b\n"two\nlines",r,c\na,,b\na,r\nx,y,z,w\nc,r,d\n')
    assert [(problem.line, problem.reason[:11]) for problem in rows.problems] == [
        (4, "no relation"),
        (5, "no tail"),
        (6, "more than 3"),
    ]
    assert rows.usable.height == 3


def test_a_fourth_column_labels_rows():
    assert read("a\tr\tb\t1\na\tr\tc\t-1\n").usable["true"].to_list() == [True, False]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("a,b\nc,d\n", "fewer than three columns"),
        ("a,b,c,d\ne,f,g,h\n", "no header"),
        ('a,r,b\n"open,r,b\nc,r,d\n', "line 2: a quotation mark"),
        (b"PK\x03\x04\0\0\0\x01\xff\xfe\x80\0" * 9, "not a text table"),
        ("a\tr\t" + "x" * 100_001, "over the limit"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_cannot_be_read_names_the_cause(content, cause):
    with pytest.raises(LacunaError, match=cause):
        read(content)


def test_gzip_is_unpacked_up_to_the_limit(tmp_path, monkeypatch):
    path = tmp_path / "facts.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.encode() * 50))
    assert read_table(path).rows.equals(parse_table(CLEAN * 50, "").rows)
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with pytest.raises(LacunaError, match="limit"):
        read_table(path)
