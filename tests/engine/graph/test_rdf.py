import gzip

import pyoxigraph
import pytest

from engine.errors import LacunaError
from engine.graph.readers.files import files_at
from engine.graph.readers.importing import read_graph
from engine.graph.readers.two_graphs import read_two_graphs

ONTOLOGY = """
@prefix : <http://x.test/o#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix obo: <http://www.geneontology.org/formats/oboInOwl#> .
<http://x.test/o> a owl:Ontology ; owl:imports <http://x.test/other> .
:part_of a owl:ObjectProperty ; rdfs:label "part of" .
:C1 a owl:Class ; rdfs:label "Herz"@de, "heart"@en ; rdfs:subClassOf :Hollow_organ, owl:Thing ; :weight "007" ;
    obo:hasExactSynonym "cor" ; obo:hasRelatedSynonym :genid1 ; obo:hasDefinition [ rdfs:label "It pumps." ] ;
    rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :part_of ; owl:someValuesFrom :C2 ] ,
                    [ a owl:Restriction ; owl:onProperty :part_of ; owl:allValuesFrom :C3 ] .
:genid1 rdfs:label "ticker" .
:C2 a owl:Class ; rdfs:label "body" . :C3 a owl:Class .
[] a owl:Axiom ; owl:annotatedSource :C1 ; rdfs:comment "about an axiom" .
"""


@pytest.mark.parametrize(("name", "syntax"), [("o.ttl", "ttl"), ("o.owl.gz", "rdf"), ("o.nt", "nt")])
def test_an_ontology_becomes_classes_with_aliases_and_edges(tmp_path, name, syntax):
    statements = pyoxigraph.parse(ONTOLOGY, pyoxigraph.RdfFormat.TURTLE)
    data = pyoxigraph.serialize(statements, format=pyoxigraph.RdfFormat.from_extension(syntax))
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    graph, report = read_graph([tmp_path / name])
    assert graph.entities.names.to_list() == ["heart", "body", "C3", "Hollow organ"]
    _, _, aliases, description, types, attributes = graph.entities.table.row(0)
    assert (set(aliases), description, types) == ({"cor", "ticker", "Herz"}, "It pumps.", ["Class"])
    assert attributes == [{"key": "weight", "value": "007"}]
    facts = graph.table(graph.train)["relation_name", "tail_name"].rows()
    assert sorted(facts) == [("part of", "body"), ("subClassOf", "Hollow organ")]
    assert "were not read: 1." in report.doubts[0]


def test_broken_rdf_names_the_place(tmp_path):
    (tmp_path / "o.ttl").write_text("<http://a> <http://b> <http://c> .\n<http://a> nonsense")
    with pytest.raises(LacunaError, match=r"o\.ttl is not well-formed.*line 2"):
        read_graph([tmp_path / "o.ttl"])


def test_a_folder_of_two_graphs(tmp_path):
    files = {
        "ent_ids_1": "5\thttp://x.test/resource/AC/DC\n3\thttp://x.test/resource/Caf%C3%A9_(band)\n",
        "ent_ids_2": "1\thttp://y.test/Q1\n2\thttp://y.test/Q2\n4\thttp://y.test/Q4\n",
        "rel_ids_1": "0\thttp://x.test/property/likes\n",
        "triples_1": "5\t0\t3\n5\t0\t99\n",
        "triples_2": "1\t7\t2\n",
        "sup_ent_ids": "5\t1\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    both = read_two_graphs(files_at([tmp_path]))
    assert both.left.table(both.left.train).row(0)[3:] == ("AC/DC", "likes", "Café (band)")
    assert both.seeds.rows() == [("http://x.test/resource/AC/DC", "http://y.test/Q1")] and both.test.is_empty()
    assert len(both.right.entities) == 3 and [str(p)[:17] for p in both.report.problems] == ["triples_1, line 2"]
    (tmp_path / "triples_2").unlink()
    with pytest.raises(LacunaError, match="needs triples_2"):
        read_two_graphs(files_at([tmp_path]))
