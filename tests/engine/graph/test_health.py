from engine.graph.health import health_of
from tests import planted


def test_the_report_counts_and_tells_symmetric_from_inverse_relations(tmp_path):
    facts = ["a wed b", "b wed a", "a parent c", "a parent d", "c child a", "d child a", "x likes y", "x likes x"]
    health = health_of(planted.graph(tmp_path, [fact.split() for fact in facts], [("a", "Ann"), ("z", "ann")]))
    assert list(health.sizes.values()) == [7, 4, 8, 2, 6, 2]
    assert health.relations["name", "cardinality", "symmetric", "inverse_of"].rows() == [
        ("child", "many to one", False, "parent"),
        ("likes", "one to many", False, None),
        ("parent", "one to many", False, "child"),
        ("wed", "one to one", True, None),
    ]
    assert health.namesakes["id"].to_list() == ["a", "z"]
    found = "\n".join(health.findings)
    for words in ("too little to evaluate", "text alone: 1", "joins to it: 2", "id alone: 5", "to itself: 1"):
        assert words in found
