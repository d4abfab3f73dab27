from collections import Counter

from engine import demo
from engine.graph.readers.formats import read_table
from engine.graph.readers.triples import triple_rows


def test_the_world_is_typed_described_and_lacks_some_true_facts():
    world = demo.read_world()
    types = Counter(world.entities.main_types)
    assert set(types) == {"City", "Country", "Continent", "Currency", "Language", "Time zone"}
    assert types["City"] == 1500
    assert "capital" in world.entities.descriptions[world.entity_finder.resolve("Paris")]
    left_out = set(triple_rows(read_table(demo.FOLDER / "left-out.tsv")).usable["head", "relation", "tail"].rows())
    stored = {row[:3] for triples in world.splits.values() for row in world.table(triples).rows()}
    assert len(left_out) > 100 and not left_out & stored
