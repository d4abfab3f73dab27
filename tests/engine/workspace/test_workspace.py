import json
import shutil

import pytest

from engine.completion.questions import classify, predict, with_evidence
from engine.errors import LacunaError
from engine.graph.readers.triples import TripleRows
from engine.workspace import graphs
from engine.workspace.workspace import Workspace
from tests import planted


@pytest.fixture
def copy(trained, tmp_path):
    return Workspace(shutil.copytree(trained.home, tmp_path / "copy"))


def test_a_graph_opens_as_it_was_saved(workspace, tmp_path):
    graph = planted.graph(tmp_path)
    workspace.save_graph("人物", graph)
    opened = workspace.graph("人物")
    assert opened.entities.table.equals(graph.entities.table) and opened.relations.table.equals(graph.relations.table)
    assert all((opened.splits[name] == triples).all() for name, triples in graph.splits.items())


@pytest.mark.parametrize("name", ["../out", "a/b", "", ".hidden", "x" * 61, "a\n"])
def test_a_name_cannot_leave_the_workspace(workspace, tmp_path, name):
    with pytest.raises(LacunaError, match="cannot name a graph"):
        workspace.save_graph(name, planted.graph_of(tmp_path, ["a r b"]))


def test_a_new_import_keeps_the_earlier_version_and_a_failed_one_changes_nothing(workspace, tmp_path, monkeypatch):
    workspace.save_graph("g", planted.graph_of(tmp_path, ["a r b"]))
    first = workspace.graph_folder("g")
    workspace.save_graph("g", planted.graph_of(tmp_path, ["a r b", "b r c"]))
    assert (graphs.open_graph(first).fact_count, workspace.graph("g").fact_count) == (1, 2)

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    before = sorted(workspace.home.rglob("*"))
    monkeypatch.setattr(graphs, "write_json", full_disk)
    with pytest.raises(OSError):
        workspace.save_graph("g", planted.graph_of(tmp_path, ["x r y"]))
    assert sorted(workspace.home.rglob("*")) == before


def test_a_read_only_workspace_refuses_writes(tmp_path):
    with pytest.raises(LacunaError, match="read-only"):
        Workspace(tmp_path / "home", read_only=True).save_graph("g", planted.graph_of(tmp_path, ["a r b"]))


def test_a_copied_checkpoint_is_found_under_the_graphs_other_name(trained, workspace):
    workspace.save_graph("renamed", trained.graph("people"))
    shutil.copytree(trained.home / "checkpoints", workspace.home / "checkpoints")
    assert workspace.checkpoint("renamed").manifest.kind == "blend"


def test_a_stale_model_still_answers_in_the_new_graphs_numbers(copy, tmp_path):
    facts, entities = planted.tables()
    gone = next(fact for fact in facts if fact[:2] == ("007", "citizen_of"))
    facts = [fact for fact in facts if fact != gone and "001" not in fact] + [("!new", "a_new_one", "ashby")]
    copy.save_graph("people", planted.graph(tmp_path, facts, [row for row in entities if row[0] != "001"]))
    assert copy.checkpoint("people").is_stale(copy.graph("people"))
    predictor = copy.predictor("people")
    answers, _ = predict(predictor, TripleRows.single("007", "citizen_of", "?"), top=1000)
    assert answers["tail"][0] == gone[2] and not {"001", "!new"} & set(answers["tail"])
    assert with_evidence(predictor, classify(predictor, TripleRows.single(*gone)))["evidence"][0]
    assert "Train it again" in predict(predictor, TripleRows.single("!new", "speaks", "?"))[1][0].reason
    assert classify(predictor, TripleRows.single("!new", "speaks", "arvon"))["verdict"][0] == "unknown"
    assert classify(predictor, TripleRows.single("!new", "a_new_one", "ashby"))["verdict"][0] == "true"


def test_a_truncated_checkpoint_gets_a_clear_message(copy):
    weights = copy.checkpoint("people", "complex").folder / "weights.safetensors"
    weights.write_bytes(weights.read_bytes()[:500])
    with pytest.raises(LacunaError, match=r"complex.* is damaged"):
        copy.predictor("people", "blend")


def test_a_newer_checkpoint_is_reported_and_the_others_still_serve(copy):
    manifest = copy.checkpoint("people", "blend").folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    assert "newer Lacuna" in next(iter(copy.unreadable_checkpoints().values()))
    assert copy.checkpoint("people").manifest.kind == "rules"
