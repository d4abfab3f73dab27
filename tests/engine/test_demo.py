from collections import Counter
from dataclasses import asdict, replace

import numpy as np
import pytest

from engine import demo
from engine.alignment.decisions import known_from
from engine.alignment.registry import ALIGNERS
from engine.completion.evaluation import rank_facts
from engine.completion.registry import KINDS
from engine.graph.readers.formats import read_table
from engine.graph.readers.importing import ImportReport
from engine.graph.readers.triples import triple_rows
from engine.text.encoder import EncoderUnavailable
from engine.workspace.aligners import aligner_checkpoints, open_pairing
from engine.workspace.checkpoints import Checkpoint
from engine.workspace.decisions import DecisionLog
from engine.workspace.housekeeping import rename_graph
from engine.workspace.importing import Import
from engine.workspace.workspace import BUNDLED_CHECKPOINTS
from tests import planted
from train.__main__ import parse
from train.demo import LISTING, RECIPES, rebuild
from train.run import train
from train.shared.scripts import preset_of


def test_the_world_is_typed_described_and_lacks_some_true_facts():
    world = demo.read_world()
    types = Counter(world.entities.main_types)
    assert set(types) == {"City", "Country", "Continent", "Currency", "Language", "Time zone"}
    assert types["City"] == 1500
    assert "capital" in world.entities.descriptions[world.entity_finder.resolve("Paris")]
    left_out = set(triple_rows(read_table(demo.FOLDER / "left-out.tsv")).usable["head", "relation", "tail"].rows())
    stored = {row[:3] for triples in world.splits.values() for row in world.table(triples).rows()}
    assert len(left_out) > 100 and not left_out & stored


@pytest.fixture
def installed(workspace):
    demo.install(workspace)
    return workspace


def test_every_model_comes_trained_on_the_demo_as_its_recipe_says_and_all_fit_in_30_mb(installed):
    models = installed.newest_checkpoints(demo.NAME)
    assert list(models) == list(KINDS) and not any(c.is_stale(installed.graph(demo.NAME)) for c in models.values())
    aligners = {c.manifest.kind: c for c in aligner_checkpoints(installed, demo.NAME, demo.PARTNER)}
    assert set(aligners) == {name for name, kind in ALIGNERS.items() if kind.is_trained}
    pairing = open_pairing(installed, demo.NAME, demo.PARTNER)
    known = known_from(DecisionLog(installed, demo.NAME, demo.PARTNER).standing(), *pairing.graphs)
    assert all(aligner.is_current(pairing, known) for aligner in aligners.values())
    trained = models | aligners
    for options, config in (parse(recipe.split()) for recipe in RECIPES):
        assert trained[options.kind].manifest.settings == asdict(config)
    assert {c.folder.name for c in trained.values()} == set((BUNDLED_CHECKPOINTS / LISTING).read_text().split())
    assert sum(file.stat().st_size for c in trained.values() for file in c.folder.iterdir()) <= 30e6


@pytest.mark.parametrize("kind", KINDS)
def test_without_a_network_only_the_adapted_encoders_wait(installed, kind):
    if KINDS[kind].tunes_encoder:
        with pytest.raises(EncoderUnavailable, match=r"waits for the pretrained encoder.*could not be downloaded"):
            installed.predictor(demo.NAME, kind)
    else:
        model = installed.predictor(demo.NAME, kind, train_only=True)
        facts, stored = model.graph.test[:20], installed.checkpoint(demo.NAME, kind).test_ranks()
        ranks = rank_facts(model.scorer, facts, model.graph.facts).ranks[:20]
        assert np.mean(1 / ranks) == pytest.approx(np.mean(1 / stored.ranks[:20]), abs=0.05)


def test_the_demos_models_follow_its_content_and_not_its_name(installed, tmp_path):
    rename_graph(installed, demo.NAME, "earth")
    installed.save_graph(demo.NAME, own := planted.graph(tmp_path))
    assert installed.checkpoints(demo.NAME) == aligner_checkpoints(installed, demo.NAME) == []
    assert installed.checkpoint("earth").manifest.kind == "blend" and aligner_checkpoints(installed, "earth")
    grown = Import.of_one(installed, "earth", planted.graph_of(tmp_path, ["a r b"]), ImportReport(), add=True)
    grown.store(installed)
    assert installed.checkpoint("earth").is_stale(installed.graph("earth"))
    installed.save_graph("earth", own)
    assert installed.checkpoints("earth") == []


def test_a_blend_that_hears_a_bundled_model_takes_a_copy_and_comes_first(installed):
    config = replace(preset_of("blend", "quick"), also="dkrl", without="text,complex,traits")
    blend = train(installed, demo.NAME, "blend", "quick", config=config)
    assert installed.checkpoint(demo.NAME) == blend and blend.parents()["dkrl"].folder.parent == blend.folder.parent
    assert [c.manifest.kind for c in installed.checkpoints(demo.NAME)].count("dkrl") == 1


def test_a_rebuild_replaces_the_models_that_it_made_and_no_other(tmp_path):
    for name in ("world-rules-earlier", "world-lass-own"):
        (tmp_path / name).mkdir()
    (tmp_path / LISTING).write_text("world-rules-earlier\n")
    rebuild(tmp_path, [f"frequency {demo.NAME}"])
    (new,) = (tmp_path / LISTING).read_text().split()
    assert {path.name for path in tmp_path.iterdir()} == {new, "world-lass-own", LISTING}
    assert Checkpoint.open(tmp_path / new).manifest.kind == "frequency"
