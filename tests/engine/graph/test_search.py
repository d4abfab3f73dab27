import numpy as np
import pytest

from engine import demo
from engine.errors import LacunaError
from engine.graph.catalog import Catalog
from engine.graph.search import Finder
from tests.benchmarks.graphs import names_for
from tests.planted import graph_of


@pytest.fixture(scope="module")
def world():
    return demo.read_world()


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("germ", "Germany"),
        ("Gremany", "Germany"),
        ("amstred", "Amsterdam"),
        ("sao paulo", "São Paulo"),
        ("Tiflis", "Tbilisi"),
        ("country:FR", "France"),
        ("zealand", "New Zealand"),
    ],
)
def test_search_finds_names_aliases_and_ids_despite_typos(world, typed, name):
    assert world.entities.name(world.entity_finder.search(typed)[0]) == name


@pytest.mark.parametrize("typed", ["", "  ", "qqqqzzzz", ".*(["])
def test_search_finds_nothing_for_nonsense(world, typed):
    assert world.entity_finder.search(typed) == []


def test_an_unambiguous_name_resolves_in_any_case(world):
    assert world.entities.id(world.entity_finder.resolve("FRANCE")) == "country:FR"
    assert world.relations.id(world.relation_finder.resolve("has capital")) == "capital"


def test_namesakes_are_told_apart_rather_than_guessed(world):
    with pytest.raises(LacunaError, match=r"2 meanings.*Pakistan.*India"):
        world.entity_finder.resolve("Hyderabad")


def test_a_typo_is_never_resolved_but_gets_a_suggestion(world):
    with pytest.raises(LacunaError, match="Did you mean “Portugal”"):
        world.entity_finder.resolve("Portugl")


def test_a_short_chinese_name_gets_a_suggestion(tmp_path):
    graph = graph_of(tmp_path, ["张伟 住在 北京"])
    with pytest.raises(LacunaError, match="Did you mean “张伟”"):
        graph.entity_finder.resolve("张维")


def test_relations_that_suit_an_entity_fit_best(world):
    fits = world.profile.fit_of_all(world.entity_finder.resolve("Osaka"))[: len(world.relations)]
    assert {world.relations.id(number) for number in fits.argsort()[-2:]} == {"located_in", "time_zone"}


def test_the_pull_of_all_gaps_at_once_is_that_of_each(world):
    queries, pulls = world.profile.gaps()
    assert len(queries) > 1000 and pulls == pytest.approx(world.profile.pull(queries), rel=1e-3)


def test_a_typo_is_forgiven_among_more_names_than_are_compared():
    names = names_for(60_000)
    finder = Finder(Catalog.of(names), "entity", np.zeros(len(names)))
    for number in range(0, len(names), 6000):
        name = names[number]
        assert number in finder.search(name[:2] + name[3] + name[2] + name[4:])
        assert finder.matches(name.upper()) == [number]
