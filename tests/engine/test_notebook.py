import pandas
import polars as pl
import pytest

from engine.errors import LacunaError
from engine.notebook import import_graph, open_graph
from tests import planted

FACTS = [("007", "knows", "NA"), ("NA", "knows", "8"), ("8", "likes", "007")]
COLUMNS = ["subject", "predicate", "object"]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return open_graph("world", tmp_path_factory.mktemp("notebook"))


@pytest.mark.parametrize(
    "table",
    [
        FACTS,
        set(FACTS),
        [dict(zip(COLUMNS, fact, strict=True)) for fact in FACTS],
        pl.DataFrame(FACTS, COLUMNS, orient="row").select(COLUMNS[::-1]),
        pandas.DataFrame(FACTS, columns=COLUMNS),
        pandas.DataFrame(FACTS),
        pandas.DataFrame(FACTS, columns=["a", "rel", "b"]),
    ],
    ids=["tuples", "set", "records", "polars", "pandas", "untitled", "own titles"],
)
def test_a_table_in_memory_gives_the_same_graph_as_a_file(table, tmp_path):
    from_file = planted.graph_of(tmp_path, FACTS)
    assert import_graph("g", table, home=tmp_path / "home").graph.fingerprint == from_file.fingerprint


def test_a_graph_is_imported_trained_and_asked(tmp_path):
    planted.graph(tmp_path)
    people = import_graph("people", tmp_path / "facts.tsv", tmp_path / "entities.tsv", tmp_path / "home")
    with pytest.raises(LacunaError, match="no trained model"):
        people.model()
    assert people.train("rules", "quick").predict("ashby", None, "arvon", known=True)["relation"][0] == "lies_in"
    with pytest.raises(LacunaError, match="no preset “slow”"):
        people.train("rules", "slow")
    with pytest.warns(UserWarning, match="replaces the earlier people"):
        import_graph("people", FACTS, home=tmp_path / "home")


def test_one_query_fails_with_its_cause_and_a_bad_row_among_many_only_warns(world):
    model = world.model()
    with pytest.raises(LacunaError, match="Did you mean “Germany”"):
        model.predict("Gremany", "is on continent", "?")
    with pytest.raises(LacunaError, match="no rows"):
        model.predict([])
    with pytest.warns(UserWarning, match="line 2: No entity is called “Narnia”.*\n.*line 3: The row has no relation"):
        answers = model.predict([("Germany", "is on continent", None), ("Narnia", "borders", "?"), ("Peru",)], top=1)
    assert answers["head_name", "tail_name"].rows() == [("Germany", "Europe")]
    verdicts = model.classify([("Germany", "is on continent", name) for name in ("Europe", "Africa")], evidence=True)
    assert verdicts["verdict"].to_list() == ["true", "false"] and "borders" in verdicts["evidence"][0]
