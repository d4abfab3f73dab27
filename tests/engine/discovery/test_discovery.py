import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.alignment.decisions import SAME, Decision
from engine.completion.questions import classify, predict
from engine.discovery.exporting import as_rdf, facts_with_provenance
from engine.discovery.verdicts import FALSE, MISSING, SUSPECT, TRUE, Verdict
from engine.errors import LacunaError
from engine.graph.readers.importing import read_graph
from engine.graph.readers.triples import PARTS, TripleRows
from engine.workspace.decisions import DecisionLog, FactLog
from engine.workspace.findings import undecided_findings
from engine.workspace.log import MIGRATIONS
from engine.workspace.workspace import Workspace
from tests import planted
from train.run import train

FACTS, _ = planted.tables()
REVERSE = ("010", "married_to", "011")
HIDDEN = [REVERSE, *(fact for fact in FACTS if fact[:2] in {("020", "speaks"), ("030", "citizen_of")})]
REPLACED = [fact for fact in FACTS if fact[:2] in {("040", "speaks"), ("050", "speaks"), ("060", "citizen_of")}]
WRONG = [(h, r, t.replace(t.split("-")[0], "dunia" if "dunia" not in t else "arvon")) for h, r, t in REPLACED]


@pytest.fixture(scope="module")
def flawed(tmp_path_factory, isolated):
    workspace = Workspace(tmp_path_factory.mktemp("flawed"))
    facts = [fact for fact in FACTS if fact not in HIDDEN + REPLACED] + WRONG
    workspace.save_graph("g", planted.graph(tmp_path_factory.mktemp("facts"), facts))
    train(workspace, "g", "blend", "quick")
    return workspace


@pytest.fixture
def log(flawed):
    yield (log := FactLog(flawed, "g"))
    for step in log.standing().live_steps:
        log.undo(step.number)


def found(workspace, **options):
    return undecided_findings(workspace, "g", **options).select(PARTS).rows()


def test_the_hidden_facts_come_first_and_no_stored_one_comes_at_all(flawed):
    assert set(HIDDEN) <= set(found(flawed)[:8])
    assert not set(found(flawed)) & (set(FACTS + WRONG) - set(HIDDEN + REPLACED))
    marriages = found(flawed, relation="married_to")
    assert marriages[0] == REVERSE and {fact[1] for fact in marriages} == {"married_to"}


def test_a_search_is_made_once(flawed, monkeypatch):
    first = found(flawed)
    monkeypatch.setattr("engine.workspace.findings.missing_facts", None)
    assert found(flawed) == first


def test_the_wrong_facts_are_the_first_suspects_with_what_is_expected_instead(flawed):
    suspects = undecided_findings(flawed, "g", suspects=True).head(8)
    instead = {
        (h, r, t): (h2, r, t2) for h, r, t, h2, t2 in suspects.select(*PARTS, "instead_head", "instead_tail").rows()
    }
    assert [instead.get(fact) for fact in WRONG] == REPLACED


def test_verdicts_change_what_is_known_without_making_the_model_stale(flawed, log):
    step = log.decide([Verdict(TRUE, *REVERSE, 0.9)], MISSING, "blend")
    log.decide([Verdict(FALSE, *HIDDEN[1], 0.8)], MISSING, "blend")
    log.decide([Verdict(FALSE, *WRONG[0], 0.7)], SUSPECT, "rules")
    graph, model = flawed.graph("g"), flawed.predictor("g")
    assert not flawed.checkpoint("g").is_stale(graph)
    assert REVERSE in graph.table(graph.train).select(PARTS).rows()
    for fact, verdict in ((REVERSE, "true"), (HIDDEN[1], "false"), (WRONG[0], "false")):
        assert classify(model, TripleRows.single(*fact))["verdict", "known"].row(0) == (verdict, True)
    assert HIDDEN[1][2] not in predict(model, TripleRows.single(*HIDDEN[1][:2], "?"), top=500)[0]["tail"]
    assert not {REVERSE, HIDDEN[1], WRONG[0]} & {*found(flawed), *found(flawed, suspects=True)}
    with pytest.raises(LacunaError, match="has decided that this is true"):
        log.decide([Verdict(FALSE, *REVERSE)], MISSING, "blend")
    log.undo(step)
    assert REVERSE in found(flawed)


def test_exports_carry_provenance_and_read_back(flawed, log, tmp_path):
    log.decide([Verdict(TRUE, *REVERSE, 0.9)], MISSING, "blend", who='Ann "A" <x>')
    log.decide([Verdict(FALSE, *WRONG[0])], SUSPECT, "rules")
    stored, graph = flawed.stored_graph("g"), flawed.graph("g")
    table = facts_with_provenance(stored, log.standing())
    assert table.height == stored.fact_count and WRONG[0] not in table.select(PARTS).rows()
    accepted = table.filter(provenance="accepted").select(*PARTS, "who", "model", "probability")
    assert accepted.rows() == [(*REVERSE, 'Ann "A" <x>', "blend", 0.9)]
    (tmp_path / "g.nt").write_bytes(as_rdf(stored, log.standing(), "g"))
    assert "prov#wasAttributedTo" in (tmp_path / "g.nt").read_text()
    again = read_graph([tmp_path / "g.nt"])[0]
    names = [f"{part}_name" for part in PARTS]
    assert set(again.table(again.triples)[names].rows()) == set(graph.table(graph.triples)[names].rows())
    assert sorted(again.entities.table["name", "description", "types"].rows()) == sorted(
        graph.entities.table["name", "description", "types"].rows()
    )


@given(st.lists(st.tuples(st.sampled_from([TRUE, FALSE, "undo"]), st.sampled_from(["a", "007", "'; --"])), max_size=10))
def test_the_log_holds_the_first_verdict_that_has_not_been_undone(tmp_path_factory, actions):
    workspace = Workspace(tmp_path_factory.mktemp("log"))
    log, expected = FactLog(workspace, "g"), {}
    for action, head in actions:
        if action == "undo":
            log.undo(expected.pop(head, (0, 0))[1])
        elif expected.get(head, [action])[0] != action:
            with pytest.raises(LacunaError):
                log.decide([Verdict(action, head, "r", "t")], MISSING, "m")
        else:
            expected.setdefault(head, (action, log.decide([Verdict(action, head, "r", "t")], MISSING, "m")))
    held = FactLog(workspace, "g").standing().held
    assert {ids[0]: (verdict.truth, step.number) for ids, (verdict, step) in held.items()} == expected


def test_a_log_of_the_first_format_is_read_unchanged_and_then_written_to(workspace):
    path = workspace.writable("decisions") / "log.sqlite"
    with closing(sqlite3.connect(path)) as database, database:
        for addition in MIGRATIONS[0]:
            database.execute(f"CREATE {addition.format('main')}")
        database.execute("PRAGMA user_version = 1")
        database.execute("""INSERT INTO steps VALUES (1, '["a", "b"]', '2027', 'ann', 'review', '', NULL)""")
        database.execute("INSERT INTO decisions VALUES (1, 'same', 'x', 'y', NULL)")
    before = path.read_bytes()
    assert not FactLog(workspace, "a").standing().held and path.read_bytes() == before
    assert FactLog(workspace, "a").decide([Verdict(TRUE, "x", "r", "x")], MISSING, "m") == 2
    assert DecisionLog(workspace, "a", "b").standing().decisions == [Decision(SAME, "x", "y")]


def test_a_tiny_graph_has_no_suspects_to_offer(workspace, tmp_path):
    workspace.save_graph("g", planted.graph_of(tmp_path, ["a r b", "c r d", "e r f"]))
    train(workspace, "g", "blend", "quick")
    assert np.all(undecided_findings(workspace, "g")["probability"].to_numpy() < 0.5)
    with pytest.raises(LacunaError, match="too little"):
        found(workspace, suspects=True)
