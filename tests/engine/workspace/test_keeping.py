"""Importing again, adding, renaming and deleting; and models that move between workspaces."""

import io
import json
import shutil
import zipfile

import pytest
from safetensors.numpy import load, save

from engine.alignment.curation import attach
from engine.completion.questions import predict
from engine.discovery.verdicts import MISSING, TRUE, Verdict
from engine.errors import LacunaError
from engine.graph.readers.files import File
from engine.graph.readers.importing import graph_from
from engine.graph.readers.sources import guess_sources
from engine.graph.readers.triples import TripleRows
from engine.workspace import importing
from engine.workspace.decisions import DecisionLog, FactLog, partners_of
from engine.workspace.housekeeping import delete_checkpoint, delete_graph, rename_graph
from engine.workspace.importing import Import
from engine.workspace.transfer import embedding_table, packed, pick_up
from engine.workspace.workspace import Workspace
from tests import planted

FACTS, _ = planted.tables()
NEW = ("000", "lives_in", "arvon")


def prepared(workspace, rows, add=False, name="people"):
    text = "".join("\t".join(row) + "\n" for row in rows)
    sources = guess_sources([File.holding(text.encode(), "a.tsv")])
    return Import.of_one(workspace, name, *graph_from(sources, is_addition=add), add)


def splits_of(graph):
    return [
        set(graph.table(rows)["head", "relation", "tail"].rows()) for rows in (graph.train, graph.valid, graph.test)
    ]


@pytest.fixture
def copy(trained, tmp_path):
    shutil.copytree(trained.home, tmp_path / "copy")
    return Workspace(tmp_path / "copy")


@pytest.mark.parametrize("add", [False, True])
def test_a_new_version_keeps_splits_and_decisions_and_its_models_are_stale(copy, add):
    before = splits_of(copy.graph("people"))
    FactLog(copy, "people").decide([Verdict(TRUE, *NEW)], MISSING, "blend")
    more = [(f"a{n}", "speaks", "arvon-language") for n in range(5)]
    prepared(copy, more if add else FACTS + more, add).store(copy)
    graph = copy.graph("people")
    assert splits_of(graph) == [before[0] | {NEW, *more}, *before[1:]]
    assert copy.checkpoint("people").is_stale(graph)
    assert (graph.entities.name(graph.entities.number("ashby")) == "Ashby") == add


def test_a_new_fact_does_not_give_a_test_fact_away(workspace):
    one_way = [fact for fact in FACTS if fact[1] != "married_to" or fact[0] < fact[2]]
    prepared(workspace, one_way).store(workspace)
    prepared(workspace, FACTS, add=True).store(workspace)
    train, valid, test = splits_of(workspace.graph("people"))
    assert test and not {fact[::-1] for fact in test} & (train | valid)


def test_a_table_of_entities_alone_can_be_added(copy):
    prepared(copy, [("id", "name"), ("ashby", "Ashby-le-Wold")], add=True).store(copy)
    entities = copy.graph("people").entities
    assert entities.table.row(entities.number("ashby"))[1:5] == ("Ashby-le-Wold", ["Ashby"], "town", ["Town"])


def test_an_import_that_is_overtaken_or_fails_changes_nothing(workspace, monkeypatch):
    late = prepared(workspace, FACTS[:5])
    prepared(workspace, FACTS).store(workspace)
    with pytest.raises(LacunaError, match="has changed since"):
        late.store(workspace)
    monkeypatch.setattr(importing, "attach", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        Import.of_two(workspace, "two", [File.holding(b"a\tr\tb", f"rel_triples_{n}") for n in "12"]).store(workspace)
    assert workspace.graph_names() == ["people"] and len(workspace.versions("people")) == 1


@pytest.mark.parametrize("new_name", ["ants", "zoo"])
def test_all_goes_with_a_renamed_graph_and_nothing_with_its_old_name(copy, new_name):
    prepared(copy, FACTS[:5], name="other").store(copy)
    attach(log := DecisionLog(copy, "people", "other"), [("000", "ashby")], [("001", "ashton")], "")
    FactLog(copy, "people").decide([Verdict(TRUE, *NEW)], MISSING, "blend")
    prepared(copy, [("x", "speaks", "y")], add=True).store(copy)
    models = [checkpoint.name for checkpoint in copy.checkpoints("people")]
    assert log.standing().held
    with pytest.raises(LacunaError, match="already"):
        rename_graph(copy, "people", "other")
    rename_graph(copy, "people", new_name)
    moved = DecisionLog(copy, new_name, "other")
    assert (list(moved.standing().held), moved.test_pairs()) == ([("000", "ashby")], [("001", "ashton")])
    assert NEW in splits_of(copy.graph(new_name))[0] and [c.name for c in copy.checkpoints(new_name)] == models
    prepared(copy, FACTS).store(copy)
    assert not (log.standing().held or copy.checkpoints("people") or copy.graph("people").revision)


def test_deleting_spares_what_another_needs(copy):
    with pytest.raises(LacunaError, match="is built on this"):
        delete_checkpoint(copy, copy.checkpoint("people", "rules").folder)
    delete_checkpoint(copy, copy.checkpoint("people", "dkrl").folder)
    assert "dkrl" not in copy.newest_checkpoints("people")
    copy.save_graph("twin", copy.graph("people"))
    attach(DecisionLog(copy, "people", "twin"), [("000", "000")], [], "")
    delete_graph(copy, "people")
    assert copy.graph_names() == ["twin"] and copy.predictor("twin") and "people" not in partners_of(copy, "twin")
    delete_graph(copy, "twin")
    assert not list(copy.home.glob("checkpoints/*"))


def test_a_model_moves_with_its_parents_to_a_graph_of_another_name(trained, workspace):
    prepared(workspace, FACTS[:-3], name="mine").store(workspace)
    file = File.holding(packed(trained.checkpoint("people")), "model.zip")
    assert "blend" in pick_up(workspace, "mine", file) and pick_up(workspace, "mine", file) == []
    table = embedding_table(workspace.graph("mine"), workspace.predictor("mine").scorer.entity_vectors())
    assert table.columns[:3] == ["id", "name", "x0"] and table.height == len(workspace.graph("mine").entities)
    prepared(workspace, [("a", "r", "b")], name="foreign").store(workspace)
    with pytest.raises(LacunaError, match="model of another graph"):
        pick_up(workspace, "foreign", file)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("weights.safetensors", lambda data: data[:100], "model.zip: .* is damaged"),
        ("manifest.json", lambda data: json.dumps(json.loads(data) | {"version": 99}), "newer Lacuna"),
        ("manifest.json", lambda data: json.dumps(json.loads(data) | {"parents": {"a": "../x"}}), "damaged"),
        ("manifest.json", lambda data: json.dumps(json.loads(data) | {"created": 1}), "damaged"),
        ("weights.safetensors", lambda data: save({name: own[:5] for name, own in load(data).items()}), "wrong size"),
        ("manifest.json", lambda data: '{"format": "other"}', "not a Lacuna checkpoint"),
    ],
)
def test_a_bad_model_is_refused_and_leaves_nothing(trained, workspace, name, change, message):
    prepared(workspace, FACTS).store(workspace)
    good = zipfile.ZipFile(io.BytesIO(packed(trained.checkpoint("people", "complex"))))
    with zipfile.ZipFile(bad := io.BytesIO(), "w") as archive:
        for member in good.namelist():
            archive.writestr(member, change(good.read(member)) if member.endswith(name) else good.read(member))
    with pytest.raises(LacunaError, match=message):
        pick_up(workspace, "people", File.holding(bad.getvalue(), "model.zip"))
    assert not list(workspace.home.glob("checkpoints/*"))


def test_a_checkpoint_of_the_first_format_still_answers(copy):
    folder = copy.checkpoint("people").folder
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest = {key: value for key, value in manifest.items() if key not in ("revision", "warm_from")}
    fits = {name: {"weights": [0.5] * 8, "intercept": 0, "offsets": []} for name in ("answer", "triple", "relation")}
    (folder / "manifest.json").write_text(json.dumps(manifest | {"version": 1}))
    (folder / "calibration.json").write_text(json.dumps(fits | {"missed": 0, "facts": 9, "labelled_negatives": False}))
    assert copy.checkpoint("people").folder == folder
    model = copy.predictor("people", train_only=True)
    fact = model.graph.table(model.graph.test).filter(relation="speaks").row(0)
    best, second = predict(model, TripleRows.single(*fact[:2], "?"), top=2)[0]["tail", "probability"].rows()
    assert best[0] == fact[2] and best[1] > 10 * second[1]


def test_no_test_fact_is_given_away_by_one_of_several_inverses_or_by_an_accepted_fact(workspace):
    kin = [(f"p{n % 90}", ("father", "mother", "guardian")[n % 3], f"c{n % 101}") for n in range(600)]
    prepared(workspace, kin + [(child, "child", parent) for parent, _, child in kin]).store(workspace)
    head, _, tail = min(splits_of(workspace.graph("people"))[2])
    FactLog(workspace, "people").decide(
        [Verdict(TRUE, tail, "father", head), Verdict(TRUE, tail, "child", head)], MISSING, ""
    )
    train, _, test = splits_of(workspace.graph("people"))
    assert test and not {(t, h) for h, _, t in test} & {(h, t) for h, _, t in train}


def test_an_added_attribute_corrects_the_earlier_one(copy):
    for titles, values in ((("born", "died"), ("1816", "1852")), (("born",), ("1815",))):
        prepared(copy, [("id", "name", *titles), ("000", "Ada", *values)], add=True).store(copy)
    attributes = copy.graph("people").entities.table.row(0, named=True)["attributes"]
    assert sorted(pair["value"] for pair in attributes) == ["1815", "1852"]


def repacked(checkpoint, details):
    good = zipfile.ZipFile(io.BytesIO(packed(checkpoint)))
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for member in good.namelist():
            data = good.read(member)
            archive.writestr(member, json.dumps(details(json.loads(data))) if member.endswith("model.json") else data)
    return File.holding(content.getvalue(), "model.zip")


def test_an_upload_cannot_choose_what_the_server_reads(trained, workspace, tmp_path):
    prepared(workspace, FACTS).store(workspace)
    file = repacked(
        trained.checkpoint("people", "text"), lambda details: details | {"encoder": str(tmp_path), "architecture": {}}
    )
    with pytest.raises(LacunaError, match="an upload may not choose"):
        pick_up(workspace, "people", file)
    assert pick_up(workspace, "people", file, is_trusted=True) == ["text"]


@pytest.mark.parametrize("kind", ["lass", "kgt5"])
def test_an_upload_cannot_name_code_to_run(trained, workspace, kind):
    """Heeded, these settings would make transformers fetch a kernel, which fails without a network."""
    prepared(workspace, FACTS).store(workspace)
    names = ("attn_implementation", "_attn_implementation", "_attn_implementation_internal")
    code = dict.fromkeys(names, "nobody/no-kernel") | {"auto_map": {"AutoModel": "own.Model"}}
    file = repacked(trained.checkpoint("people", kind), lambda own: own | {"architecture": own["architecture"] | code})
    assert pick_up(workspace, "people", file) == [kind]


@pytest.mark.parametrize("member", ["../../out/manifest.json", "/out/manifest.json", "C:\\out\\manifest.json"])
def test_an_archive_member_cannot_leave_the_workspace(workspace, tmp_path, member):
    prepared(workspace, FACTS).store(workspace)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(member, "{}")
    with pytest.raises(LacunaError):
        pick_up(workspace, "people", File.holding(content.getvalue(), "model.zip"))
    assert not list(tmp_path.parent.glob("out")) and not list(tmp_path.rglob("out"))
