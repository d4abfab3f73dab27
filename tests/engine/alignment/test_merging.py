from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.alignment.aligner import Pairing
from engine.alignment.aligners.propagate import Propagate
from engine.alignment.curation import attach
from engine.alignment.decisions import ALONE, BULK, DIFFERENT, REVIEW, SAME, Decision, Standing, Step, known_from
from engine.alignment.known import Known
from engine.alignment.mappings.writing import as_same_as, mapping_table
from engine.alignment.merging import Merger, pairs_to_join
from engine.alignment.relations import REVERSED, RelationDecision
from engine.alignment.tables import relation_table
from engine.graph.catalog import Catalog
from engine.graph.readers.importing import read_graph
from engine.graph.writers import as_tsv
from engine.workspace.decisions import DecisionLog, RelationLog
from engine.workspace.housekeeping import rename_graph
from engine.workspace.log import MIGRATIONS
from tests import planted

PEOPLE = [f"p{number}" for number in range(20)]


def joined_by(pairing, *decisions, alignment=None, origin=REVIEW, **options):
    standing = Standing([Step(1, "", "", origin, "", None, list(decisions))])
    return pairs_to_join(pairing, standing, known_from(standing, *pairing.graphs), alignment, **options)


def by_id(folder, *facts):
    """Two graphs, and what is joined if equal ids are decided to be the same."""
    pairing = Pairing(*(planted.graph_of(folder, own) for own in facts))
    return pairing, joined_by(pairing, *(Decision(SAME, id_, id_) for id_ in pairing.left.entities.ids))


def lives(relation, people=PEOPLE, moved=0):
    """Each person has a town. The first `moved` have the next one."""
    return [(person, relation, f"town{(int(person[1:]) + (n < moved)) % 5}") for n, person in enumerate(people)]


def backwards(facts):
    return [fact[::-1] for fact in facts]


def merged_relations(pairing, joined, *decisions):
    table = relation_table(pairing, joined.pairs, decisions)
    return sorted(table.filter("is_merged")["left", "right", "is_reversed"].rows())


def test_relations_are_aligned_with_their_direction_and_merging_loses_nothing(twins):
    pairing, pairs = twins
    joined = pairs_to_join(pairing, Standing(), Known(pairs), None)
    assert merged_relations(pairing, joined) == [(f"r0{r}", f"r1{r}", r == 3) for r in range(4)]
    merger = Merger(pairing, joined, ("a", "b"))
    facts, added = merger.facts(), merger.added_facts()
    counts = dict(facts["source"].value_counts().rows())
    assert (counts["a"] + counts["a|b"], counts["b"] + counts["a|b"]) == tuple(g.fact_count for g in pairing.graphs)
    assert added.height == counts["b"] < counts["a|b"] / 3 and added["brings"][0] == "a new fact"
    entities = merger.entities()
    assert entities.height == 300 and set(facts["head"]) <= set(entities["id"])
    assert entities.filter(id="L10")["aliases"].item() == entities.filter(id="L10")["name"].item()[1:]


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        (lives("birthplace") + lives("died_in", moved=9), [("born_in", "birthplace", False)]),
        (lives("died_in", moved=4), []),  # often the same place
        (lives("mayor_of", PEOPLE[:11]), []),  # narrower
        (backwards(lives("birthplace_of")), [("born_in", "birthplace_of", True)]),
        (lives("Born In", PEOPLE[:1]) + lives("home"), [("born_in", "Born In", False)]),
        (backwards(lives("born_in")), [("born_in", "born_in", True)]),
    ],
)
def test_only_relations_that_are_near_certainly_the_same_merge(tmp_path, right, expected):
    everyone = [(person, "is", "person") for person in PEOPLE]
    pairing, joined = by_id(tmp_path, lives("born_in") + everyone, right + everyone)
    assert merged_relations(pairing, joined) == [*expected, ("is", "is", False)]


def test_a_few_shared_facts_or_a_shared_code_merge_no_relations(tmp_path):
    assert merged_relations(*by_id(tmp_path, lives("P1", PEOPLE[:4]), lives("P1", PEOPLE[:4]))) == []


def test_the_latest_decision_on_relations_overrules_the_evidence(tmp_path):
    pairing, joined = by_id(tmp_path, lives("born_in"), lives("born_in") + lives("from", moved=9) + ["town0 has x"])
    refused, confirmed = RelationDecision(DIFFERENT, "born_in", "born_in"), RelationDecision(SAME, "born_in", "from")
    assert merged_relations(pairing, joined, refused, RelationDecision(SAME, "gone", "from")) == []
    assert merged_relations(pairing, joined, confirmed, refused) == [("born_in", "from", False)]
    assert len(merged_relations(pairing, joined, confirmed)) == 2
    facts = Merger(pairing, joined, ("a", "b"), [refused, RelationDecision(REVERSED, "born_in", "has")]).facts()
    assert set(facts["relation"]) == {"born_in", "b:born_in", "from"}
    assert ("x", "born_in", "town0") in facts["head", "relation", "tail"].rows()


def test_decisions_on_relations_enter_an_earlier_log_and_follow_a_renamed_graph(workspace, twins):
    for name, graph in zip("ab", twins[0].graphs, strict=True):
        workspace.save_graph(name, graph)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("engine.workspace.log.MIGRATIONS", MIGRATIONS[:2])
        attach(DecisionLog(workspace, "a", "b"), [("x", "1")], [], "folder")
    log = RelationLog(workspace, "a", "b")
    assert log.standing().decisions == []
    log.decide(RelationDecision(SAME, "r00", "r11"))
    log.undo(log.decide(RelationDecision(DIFFERENT, "r00", "r11")))
    rename_graph(workspace, "a", "c")
    assert RelationLog(workspace, "b", "c").standing().decisions == [RelationDecision(SAME, "r11", "r00")]
    assert DecisionLog(workspace, "c", "b").standing().decisions == [Decision(SAME, "x", "1")]


def test_only_confident_proposals_are_joined_and_the_errors_are_counted(twins):
    pairing, pairs = twins
    alignment = Propagate(pairing).align(Known())
    chances = np.zeros_like(alignment.probabilities)
    chances[pairs[:40, 0], 0] = [0.6] * 10 + [0.92] * 30
    alignment = replace(alignment, probabilities=chances)
    joined = joined_by(pairing, alignment=alignment)
    assert sorted(joined.pairs.tolist()) == sorted(pairs[10:40].tolist())
    assert "expect about 2 errors. 10 less likely pairs stay apart" in Merger(pairing, joined, ("a", "b")).summary
    assert as_same_as(mapping_table(pairing, Standing(), Known(), alignment), ("a", "b")).count(b"sameAs") == 30
    assert joined_by(pairing, alignment=alignment, least=0.5).errors == pytest.approx(6.4, abs=0.01)
    ids = pairing.left.entities.id(pairs[20, 0]), pairing.right.entities.id(pairs[20, 1])
    assert len(joined_by(pairing, Decision(DIFFERENT, *ids), alignment=alignment).pairs) == 29
    assert joined_by(pairing, Decision(SAME, *ids, 0.7), origin=BULK).errors == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("decisions", "count"),
    [
        ([], 3),
        ([Decision(DIFFERENT, "urn:x:a", "urn:x:a")], 4),
        ([Decision(ALONE, "", "urn:x:a")], 4),
        ([Decision(SAME, "urn:x:a", "urn:x:c")], 3),
    ],
)
def test_the_same_iri_is_one_entity_unless_a_person_says_otherwise(tmp_path, decisions, count):
    pairing = Pairing(*(planted.graph_of(tmp_path, [f"urn:x:a r urn:x:{tail}"]) for tail in "bc"))
    ids = Merger(pairing, joined_by(pairing, *decisions), ("a", "b")).entities()["id"]
    assert len(ids) == count and ("b:urn:x:a" in ids) == bool(decisions)


def test_unpaired_entities_with_the_same_id_stay_apart(twins):
    pairing = replace(twins[0], right=twins[0].left)
    assert "b:L0" in Merger(pairing, joined_by(pairing), ("a", "b")).entities()["id"]


def test_a_partners_id_becomes_an_alias_and_a_contested_entity_is_not_merged(tmp_path):
    pairing = Pairing(*(planted.graph_of(tmp_path, facts) for facts in (["Acme r Bolt"], ["ACME s Cog", "ACME s Dyn"])))
    decisions = (Decision(SAME, *pair) for pair in (("Acme", "ACME"), ("Bolt", "Cog"), ("Bolt", "Dyn")))
    merger = Merger(pairing, joined_by(pairing, *decisions), ("a", "b"))
    assert merger.entities()["name", "aliases"].rows() == [("Acme", "ACME"), ("Bolt", ""), ("Cog", ""), ("Dyn", "")]
    assert merger.warning.startswith("2 pairs")


@settings(max_examples=6)
@given(st.lists(st.lists(st.text("ab|,é1", min_size=1, max_size=3), max_size=3, unique=True), min_size=2, max_size=2))
def test_the_merged_tables_import_with_relation_names_both_descriptions_and_every_value(tmp_path_factory, years):
    folder = tmp_path_factory.mktemp("merged")

    def graph(relation, note, values):
        bare = planted.graph_of(folder, [("x", relation, "y")])
        attributes = [{"key": "year", "value": value} for value in values]
        entities = pl.DataFrame({"id": ["x"], "description": [note]} | ({"attributes": [attributes]} if values else {}))
        relations = pl.DataFrame({"id": [relation], "name": [f"{note} link"]})
        return replace(
            bare, entities=Catalog.of(bare.entities.ids, entities), relations=Catalog.of(bare.relations.ids, relations)
        )

    pairing = Pairing(graph("P1", "old", years[0]), graph("P2", "new", years[1]))
    merger = Merger(pairing, joined_by(pairing, Decision(SAME, "x", "x")), ("a", "b"))
    (folder / "facts.tsv").write_bytes(as_tsv(merger.facts()))
    (folder / "entities.tsv").write_bytes(as_tsv(merger.entities()))
    both = read_graph([folder])[0]
    entity = both.entities.table.filter(id="x").row(0, named=True)
    assert both.relations.names.to_list() == merger.relations()["name"].to_list() == ["old link", "new link"]
    assert entity["description"] == "old | new"
    assert [item["value"] for item in entity["attributes"]] == list(dict.fromkeys(years[0] + years[1]))


def test_a_fact_that_a_reviewer_has_rejected_does_not_come_back_from_the_other_graph(tmp_path):
    pairing, joined = by_id(tmp_path, lives("born_in"), [*lives("born_in"), ("p0", "born_in", "town3")])
    added = Merger(pairing, joined, ("a", "b")).added_facts()
    reviewed = pairing.left.revised(pairing.left.train[:0], pairing.left.numbered(added))
    assert added.height == 1 and Merger(Pairing(reviewed, pairing.right), joined, ("a", "b")).added_facts().is_empty()
