from engine.graph.neighbourhood import neighbourhood
from engine.graph.routes import paths_between
from tests.planted import graph_of


def names(graph, entities):
    return {graph.entities.id(entity) for entity in entities}


def test_a_hub_stays_small_shows_its_rare_relation_and_counts_the_rest(tmp_path):
    graph = graph_of(tmp_path, [f"n{number} likes hub" for number in range(10_000)] + ["hub owns yacht"])
    hub = graph.entities.number("hub")
    around = neighbourhood(graph, hub)
    assert len(around.drawn) <= 25 and "yacht" in names(graph, around.drawn)
    assert sum(group.count for group in around.hidden) + len(around.triples) == 10_001
    assert len(neighbourhood(graph, hub, expanded=[hub]).drawn) > len(around.drawn)


def test_depth_relations_and_expansion(tmp_path):
    graph = graph_of(tmp_path, ["a r b", "a s b", "c r b", "c r d", "a s e"])
    a, b, r = 0, 1, 0
    assert names(graph, neighbourhood(graph, a).drawn) == set("abe")
    assert len(neighbourhood(graph, a).triples) == 3
    assert names(graph, neighbourhood(graph, a, depth=3, relations=[r]).drawn) == set("abcd")
    assert names(graph, neighbourhood(graph, a, expanded=[b]).drawn) == set("abce")


def test_paths_come_shortest_first_and_keep_the_facts_directions(tmp_path):
    graph = graph_of(tmp_path, ["a r b", "c r b", "a s d", "d s e", "e s c", "x r y"])
    a, b, c, d, e, x, _ = range(7)
    assert paths_between(graph, a, c) == [[(a, 0, b), (c, 0, b)], [(a, 1, d), (d, 1, e), (e, 1, c)]]
    assert len(paths_between(graph, a, c, relations=[1])) == 1
    assert paths_between(graph, a, x) == paths_between(graph, a, a) == []


def test_a_path_is_found_among_more_ways_than_are_kept(tmp_path):
    wide = [
        f"{one} r {other}"
        for n in range(45)
        for one, other in (("s", f"x{n}"), (f"x{n}", "m"), ("n", f"y{n}"), (f"y{n}", "e"))
    ]
    narrow = ["m r b", "b r e", "s r a", "a r n", "a r leaf", "b r twig", *(f"m r z{n}" for n in range(10))]
    graph = graph_of(tmp_path, wide + narrow)
    assert {len(path) for path in paths_between(graph, *map(graph.entities.number, "se"))} == {4}
