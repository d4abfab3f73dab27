import pyoxigraph
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.alignment.aligner import Pairing
from engine.alignment.curation import add_mappings, decide
from engine.alignment.decisions import ALONE, DIFFERENT, REVIEW, SAME, Decision, Standing, Step
from engine.alignment.known import Known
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
    assert added == 2 and "line 5: Ada decided otherwise" in str(problems[0]) and log.standing().holds(rejection)
    assert add_mappings(log, mappings)[0] == 0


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
