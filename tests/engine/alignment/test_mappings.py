import pyoxigraph
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.alignment.aligner import Pairing
from engine.alignment.curation import add_mappings, decide
from engine.alignment.decisions import ALONE, DIFFERENT, REVIEW, SAME, Decision, Standing, Step
from engine.alignment.known import Known
from engine.alignment.mappings.columns import UnclearColumns
from engine.alignment.mappings.reading import read_mappings
from engine.alignment.mappings.writing import MAPPING_FORMATS, mapping_table
from engine.errors import LacunaError
from engine.graph.readers.files import File
from engine.graph.writers import as_tsv
from engine.workspace.decisions import DecisionLog
from tests import planted

OBO = "http://purl.obolibrary.org/obo/"
SSSOM = f"""#curie_map:
#  A: {OBO}A_
#  B: "{OBO}B_"
subject_id\tpredicate_id\tpredicate_modifier\tobject_id
A:1\tskos:exactMatch\t\tB:1
A:2\towl:equivalentClass\tNot\tB:2
A:3\tskos:broadMatch\t\tB:3
A:3\tskos:narrowMatch\tNot\tB:4
A:4\tskos:exactMatch\t\tsssom:NoTermFound
A:5\tskos:exactMatch\t\tB:5
A:5\tskos:exactMatch\tNot\tB:5
A:9\tskos:exactMatch\t\tB:3
"""
AWKWARD = st.one_of(
    st.text("ab:/#%<>&\"'=,; é语_", min_size=1, max_size=6).filter(lambda text: text == text.strip()),
    st.sampled_from(["007", "NA", "http://x.test/resource/AC/DC_(é)", "http://x.test/a b", f"{OBO}A_1", "http://x/"]),
)


def read(data, name, *graphs_and_names):
    return read_mappings(File.holding(data, name), *graphs_and_names)


def graphs(folder, lefts, rights):
    return [planted.graph_of(folder, [(id_, "r", id_) for id_ in ids]) for ids in (lefts, rights)]


@pytest.fixture
def ontologies(tmp_path):
    return graphs(tmp_path, *([f"{OBO}{side}_{n}" for n in range(1, 6)] for side in "AB"))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\t\r\n").encode("utf-16")])
def test_only_an_exact_match_becomes_a_seed(ontologies, order, saved):
    mappings = read(saved(SSSOM), "m.sssom.tsv", *ontologies[::order])
    expected = [Decision(SAME, f"{OBO}A_1", f"{OBO}B_1"), Decision(DIFFERENT, f"{OBO}A_2", f"{OBO}B_2")]
    assert mappings.decisions == [
        d.flipped() if order < 0 else d for d in [*expected, Decision(ALONE, f"{OBO}A_4", "")]
    ]
    assert [problem.line for problem in mappings.problems] == [7, 8, 10, 11, 12]
    assert "A:9" in mappings.problems[-1].reason


@pytest.mark.parametrize(
    "text",
    [
        "007\tx\n7\tNA\n",
        "Seeds\n\nRight;Left\r\n x ;007\r\nNA;7\r\n",
        "left\tright\trank\tmatch\n007\tx\t1\ttrue\n007\tNA\t2\tfalse\n7\tNA\t1\ttrue\n",
        "x,007\nNA,7\n",
    ],
)
def test_plain_tables(tmp_path, text):
    mappings = read(text.encode(), "seeds.csv", *graphs(tmp_path, ["007", "7"], ["x", "NA"]))
    assert (mappings.decisions, mappings.problems) == ([Decision(SAME, "007", "x"), Decision(SAME, "7", "NA")], [])


def test_oaei_without_its_namespace_and_with_a_subsumption(ontologies):
    cell = '<map><Cell><entity1 rdf:resource="{0}A_{1}"/><entity2 rdf:resource="{0}B_{1}"/><relation>{2}</relation></Cell></map>\n'  # noqa: E501
    text = f"<rdf:RDF><Alignment>\n{cell.format(OBO, 1, '=')}{cell.format(OBO, 2, '&lt;')}</Alignment></rdf:RDF>"
    mappings = read(text.encode(), "m.rdf", *ontologies)
    assert len(mappings.decisions) == 1 and [problem.line for problem in mappings.problems] == [3]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.tsv", "", "no usable pair"),
        ("m.tsv", "p\tq\n", "line 1: No entity is called “p”"),
        ("m.tsv", "a\tb\tc\n", "which columns"),
        ("m.rdf", "<rdf:RDF><Alignment>", "not well-formed"),
        ("m.ttl", "<a> <b", "not well-formed"),
    ],
)
def test_what_is_no_mapping_gets_a_message(ontologies, name, text, message):
    with pytest.raises(LacunaError, match=message):
        read(text.encode(), name, *ontologies)


@settings(max_examples=30)
@given(st.lists(AWKWARD, min_size=3, max_size=3, unique=True))
def test_every_format_gives_back_what_it_can_hold(tmp_path_factory, ids):
    folder = tmp_path_factory.mktemp("ids")
    pairing = Pairing(*graphs(folder, [*ids, '"'], ['"', "only right", *ids]))
    decisions = [Decision(SAME, ids[0], "only right"), Decision(DIFFERENT, ids[1], ids[2])]
    decisions += [Decision(ALONE, ids[2], ""), Decision(ALONE, "", ids[0])]
    table = mapping_table(pairing, Standing([Step(1, "", "", REVIEW, "", None, decisions)]), Known(), None)
    files = {ending: write(table, ("a", "b.1")) for ending, write in MAPPING_FORMATS.items()} | {".tsv": as_tsv(table)}
    for ending, count in {".tsv": 4, ".sssom.tsv": 4, ".nt": 2, ".ttl": 2, ".rdf": 1}.items():
        assert read(files[ending], f"m{ending}", *pairing.graphs).decisions == decisions[:count]
    for ending in ("nt", "rdf"):
        assert list(pyoxigraph.parse(files[f".{ending}"], pyoxigraph.RdfFormat.from_extension(ending)))


def test_a_file_never_overwrites_a_person(workspace, ontologies):
    log = DecisionLog(workspace, "a", "b")
    decide(log, [rejection := Decision(DIFFERENT, f"{OBO}A_1", f"{OBO}B_1")], REVIEW, "", who="Ada")
    mappings = read(SSSOM.encode(), "m.sssom.tsv", *ontologies)
    added, problems = add_mappings(log, mappings)
    assert len(added) == 2 and "line 5: Ada decided otherwise" in str(problems[0]) and log.standing().holds(rejection)
    assert add_mappings(log, mappings)[0] == []


@pytest.mark.parametrize("header", ["left,right,correct\n", "id1,id2,match\n", ""])
def test_a_half_reviewed_sheet(tmp_path, header):
    text = f"{header}a,x,Yes\nb,y,no\nc,z,\n"
    mappings = read(text.encode(), "m.csv", *graphs(tmp_path, "abc", "xyz"))
    assert mappings.decisions == [Decision(SAME, "a", "x"), Decision(DIFFERENT, "b", "y")]
    assert "no verdict" in mappings.problems[0].reason


def test_graphs_that_share_ids_are_swapped_only_when_the_file_says_so(tmp_path):
    both = graphs(tmp_path, "123", "1234")
    assert read(b"1,2\n2,3\n4,1\n", "m.csv", *both).decisions == [Decision(SAME, *ids) for ids in ("12", "23")]
    same_as = b"<urn:lacuna:y:1> <http://www.w3.org/2002/07/owl#sameAs> <urn:lacuna:x:2> ."
    assert read(same_as, "m.nt", *both, ("x", "y")).decisions == [Decision(SAME, "2", "1")]


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    """Two graphs with the same ids, so that a misread column still names entities."""
    return graphs(tmp_path_factory.mktemp("numbers"), "01234", "01234")


def said(text, both, told=None, name="m.csv"):
    """The decisions in short, such as "1=2 3≠4", and the lines that are listed."""
    mappings = read(text.encode(), name, *both, ("shop", "depot"), told)
    pairs = " ".join(f"{d.left}{'=' if d.verdict == SAME else '≠'}{d.right}" for d in mappings.decisions)
    return pairs, [problem.line for problem in mappings.problems]


@pytest.mark.parametrize(
    ("text", "pairs", "listed"),
    [
        ("left,right,ok?\n3,1,Y\n1,4,No.\n2,2,later\n4,0,n/a\n", "3=1 1≠4", [4, 5]),
        ("left,right,label\n3,1,1.0\n1,4,0.0\n2,2,0.5\n", "3=1 1≠4", [4]),
        ("left;right;Ergebnis\n3;1;WAHR\n1;4;FALSCH\n", "3=1 1≠4", []),
        ("left,right,status\n3,1,Match\n1,4,not a match\n2,2,non-match\n4,0,yes?\n", "3=1 1≠4 2≠2", [5]),
        ("left,right,Ada,Bo\n3,1,✓,yes\n1,4,✗,no\n2,2,✓,no\n", "3=1 1≠4", [4]),
        ("left,right,match,notes\n3,1,yes,same logo\n1,4,no,\n", "3=1 1≠4", []),
        ("left,right,confidence\n3,1,0.95\n1,4,0.6\n2,2,high\n4,0,\n", "3=1", [3, 4, 5]),
        ("left,right,score\n3,1,0.99\n1,4,0.95\nTotal,,1.94\n", "3=1 1=4", [4]),
        ("left;right;Score\n3;1;97,5\n1;4;1\n", "3=1", [3]),
        ("left,right,score,correct\n3,1,0.6,yes\n1,4,0.99,no\n2,2,0.01,yes\n", "3=1 1≠4", [4]),
        ("left,right,rank,probability,match\n3,1,1,0.99,true\n1,4,1,0.6,true\n", "3=1", [3]),
        ("left,right,verdict,probability,origin\n3,1,same,0.2,review\n1,4,same,0.6,proposed\n", "3=1", [3]),
        ("left,right,rank\n3,1,1\n3,4,2\n", "3=1", [3]),
        ("id,left,right,left_name,reviewer,when\n7,3,1,Fig,Ada,2024-05-01\n", "3=1", []),
        (",0,1\n0,3,1\n1,4,0\n", "3=1 4=0", []),
        ("3.0\t1.0\n", "3=1", []),
        ("3|1|=|0.97|CLS\n1|4|>|0.99|CLS\n2|2|=|0.3|CLS\n", "3=1", [2, 3]),
        ("depot,shop\n1,3\n", "3=1", []),
        ("Our pairs\nok,Depot ID,shop_id\nyes,1,3\nno,4,1\n", "3=1 1≠4", []),
        ("depot,ours\n1,3\n", "3=1", []),
        (
            "source_dataset_l,unique_id_l,source_dataset_r,unique_id_r,clerical_match_score\n"
            "shop,3,depot,1,1.0\ndepot,4,shop,1,0.0\nshop,2,shop,0,1.0\n",
            "3=1 1≠4",
            [4],
        ),
    ],
)
def test_further_columns_and_headers_are_read(numbers, text, pairs, listed):
    assert said(text, numbers) == (pairs, listed)


@pytest.mark.parametrize(
    ("text", "title", "meaning", "pairs"),
    [
        ("left,right,is_wrong\n3,1,no\n1,4,yes\n", "is_wrong", "different", "3=1 1≠4"),
        ("ours,theirs,rejected\n3,1,0\n1,4,1\n", "rejected", "different", "3=1 1≠4"),
        ("left,right,notes\n3,1,\n1,4,probably two shops\n", "notes", "nothing", "3=1 1=4"),
        ("left,right,status\n3,1,A\n1,4,B\n", "status", "nothing", "3=1 1=4"),
        ("3,1,0.98\n1,4,0.1\n", "3", "score", "3=1"),
    ],
)
def test_a_column_that_may_say_otherwise_is_asked_about(numbers, text, title, meaning, pairs):
    with pytest.raises(UnclearColumns, match=f"“{title}”") as asked:
        said(text, numbers)
    assert list(asked.value.examples) == [title] and said(text, numbers, {title: meaning})[0] == pairs


@settings(max_examples=60)
@given(
    st.sampled_from(["match", "status", "score", "Ada", "notes", "distance", ""]),
    st.lists(st.sampled_from(["yes", "1", "0.95", "", "hm", "2024", "x", "unsure"]), min_size=1, max_size=3),
    st.sampled_from(["no", "N", "FALSE", "0", "0.0", "0.02", "distinct", "nope", "not these two"]),
)
def test_a_row_that_says_no_is_no_seed_whatever_stands_in_the_other_rows(numbers, title, others, no):
    text = f"left,right,{title}\n" + "".join(f"{n},{n},{word}\n" for n, word in enumerate(others)) + f"4,3,{no}\n"
    try:
        pairs, listed = said(text, numbers)
    except LacunaError:
        return
    assert "4≠3" in pairs or len(others) + 2 in listed


def test_an_oaei_cell_needs_a_high_measure(numbers):
    cell = '<Cell><entity1 rdf:resource="{0}"/><entity2 rdf:resource="{0}"/><measure>{1}</measure></Cell>\n'
    text = f"<rdf:RDF><Alignment>\n{cell.format(1, '1.0')}{cell.format(2, '0.0')}</Alignment></rdf:RDF>"
    assert said(text, numbers, name="m.rdf") == ("1=1", [3])


def test_columns_whose_ids_fit_both_ways_are_swapped_if_only_then_the_names_agree(tmp_path):
    both = [
        planted.graph(
            tmp_path, [("1", "r", "2")], [(id_, name, "", "") for id_, name in zip("123", names, strict=True)]
        )
        for names in (["Oak", "Elm", "Fir"], ["Fir", "Oak", "Elm"])
    ]
    assert said("left,right\n2,1\n3,2\n", both) == said("1,2\n2,3\n", both) == ("1=2 2=3", [])
