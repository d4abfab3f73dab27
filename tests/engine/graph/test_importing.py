import random

import numpy as np
import pytest

from engine.errors import LacunaError
from engine.graph.readers.importing import read_graph
from tests import planted


def folder_of(path, files):
    for name, text in files.items():
        (path / name).write_text(text, encoding="utf-8")
    return path


def ids(graph, triples):
    return graph.table(triples).select("head", "relation", "tail").rows()


def test_a_benchmark_folder_keeps_its_splits_texts_and_negatives(tmp_path):
    files = {
        "train.tsv": "01\tr\t02\n01\tr\t02\n",
        "dev.tsv": "02\tr\t03\t1\n02\tr\t01\t-1\n",
        "test.tsv": "03\tr\t04\n",
        "test_negatives.txt": "04\tr\t01\n",
        "entity2text.txt": "01\tdog, a pet, often loyal\n02\tcat, another pet\n09\tloner, in no fact\n",
        "relation2text.txt": "r\tchases\n",
        "notes.txt": "not, a, fact\n",
    }
    graph, report = read_graph([folder_of(tmp_path, files)])
    assert {name: ids(graph, triples) for name, triples in graph.splits.items()} == {
        "train": [("01", "r", "02")],
        "valid": [("02", "r", "03")],
        "test": [("03", "r", "04")],
        "valid_false": [("02", "r", "01")],
        "test_false": [("04", "r", "01")],
    }
    assert graph.entities.names.to_list() == ["dog", "cat", "03", "04", "loner"]
    assert (graph.entities.descriptions[0], graph.relations.name(0)) == ("a pet, often loyal", "chases")
    assert (graph.fact_count, report.repeated_facts) == (3, 1)
    assert report.passed_over == ["notes.txt"]


def test_an_entity_table_gives_names_aliases_types_and_attributes(tmp_path):
    table = "ID;Name;Aliases;Type;Born\na;Ada;Countess | AAL;Person;1815\na;Ada King;;Writer;\n;Nobody;;;\n"
    folder_of(tmp_path, {"f.csv": "a,r,b\n", "e.csv": table})
    graph, report = read_graph([tmp_path / "f.csv"], entities=tmp_path / "e.csv")
    assert graph.entities.table.row(0, named=True) == {
        "id": "a",
        "name": "Ada",
        "aliases": ["Countess", "AAL", "Ada King"],
        "description": "",
        "types": ["Person", "Writer"],
        "attributes": [{"key": "Born", "value": "1815"}],
    }
    assert list(map(str, report.problems)) == ["e.csv, line 4: no id"]


def test_spellings_that_look_the_same_are_one_entity_and_a_lone_one_stays_exact(tmp_path):
    graph = planted.graph_of(tmp_path, [("Zoë M", "r", "a\u00a0b"), ("Zoe\u0308\u00a0M", "r", "c")])
    assert ids(graph, graph.train) == [("Zoë M", "r", "a\u00a0b"), ("Zoë M", "r", "c")]


def test_a_first_row_that_may_be_a_header_is_kept_and_queried(tmp_path):
    graph, report = read_graph(
        [folder_of(tmp_path, {"f.csv": "Drug,Acts,Protein\na,r,b\n", "g.csv": "a,r,b\nc,r,d\n"})]
    )
    assert graph.fact_count == 3 and [doubt[:5] for doubt in report.doubts] == ["f.csv"]


def test_a_fact_in_two_splits_is_reported(tmp_path):
    _, report = read_graph([folder_of(tmp_path, {"train.csv": "a,r,b\n", "test.csv": "a,r,b\n"})])
    assert "two splits" in report.doubts[0]


def test_a_lone_file_holds_facts_whatever_its_name(tmp_path):
    for name in ("test.tsv", "relations.csv"):
        graph, _ = read_graph([folder_of(tmp_path, {name: "a\tr\tb\n"}) / name])
        assert ids(graph, graph.train) == [("a", "r", "b")]


def test_the_order_of_rows_changes_nothing(tmp_path):
    facts, entities = planted.tables()
    shuffled = random.Random(1).sample(facts, len(facts))
    assert planted.graph(tmp_path, shuffled, entities[::-1]).fingerprint == planted.graph(tmp_path).fingerprint
    assert planted.graph(tmp_path, facts[1:]).fingerprint != planted.graph(tmp_path).fingerprint


def test_the_split_loses_nothing_and_keeps_every_entity_in_training(tmp_path):
    graph = planted.graph(tmp_path)
    assert sorted(ids(graph, np.concatenate([graph.train, graph.valid, graph.test]))) == sorted(planted.tables()[0])
    assert min(len(graph.valid), len(graph.test)) > 80
    assert graph.train_facts.degrees.min() > 0


def test_a_test_fact_leaves_with_its_mirror_image_but_some_validation_facts_do_not(tmp_path):
    graph = planted.graph(tmp_path)
    married = graph.relations.number("married_to")
    test, valid = (split[split[:, 1] == married][:, ::-1] for split in (graph.test, graph.valid))
    assert len(test) and not graph.index(graph.train, graph.valid).contains(test).any()
    assert graph.train_facts.contains(valid).any()


def test_a_tiny_graph_is_not_split(tmp_path):
    graph = planted.graph_of(tmp_path, ["a r b", "c r d", "e r f"])
    assert (len(graph.train), len(graph.valid), len(graph.test)) == (3, 0, 0)


def test_nothing_to_import_is_an_error(tmp_path):
    with pytest.raises(LacunaError, match="no table of facts"):
        read_graph([tmp_path])
    with pytest.raises(LacunaError, match="no file or folder"):
        read_graph([tmp_path / "absent.csv"])
    with pytest.raises(LacunaError, match="No row is a usable fact"):
        read_graph([folder_of(tmp_path, {"f.tsv": "a\tr\tb\t-1\n"})])
