import json
import shutil
from pathlib import Path

import pytest

from engine.completion.questions import classify
from engine.completion.registry import KINDS
from engine.discovery.verdicts import MISSING, TRUE, Verdict
from engine.graph.readers.triples import TripleRows
from engine.workspace.decisions import FactLog
from engine.workspace.workspace import Workspace
from tests.stored.make import contents

SECOND_HOME = TripleRows.single("007", "lives_in", "firham")
STORED = sorted(Path(__file__).parent.glob("*.zip"))


@pytest.mark.parametrize("archive", STORED, ids=lambda path: path.stem)
def test_a_stored_workspace_opens_whole_and_takes_new_decisions(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    workspace, stored = Workspace(tmp_path), json.loads((tmp_path / "contents.json").read_text())
    found = contents(workspace)
    assert found["exact"] == stored["exact"] and len(stored["figures"]) > len(KINDS) / 2
    for kind, figures in stored["figures"].items():
        tolerance = 0.25 if kind in ("lass", "kg-bert", "bert-pke") else 0.06  # bfloat16, where the processor has it
        assert found["figures"][kind] == pytest.approx(figures[:2], abs=tolerance), kind  # a third was a percentage
    for kind in workspace.newest_checkpoints("people"):
        assert classify(workspace.predictor("people", kind), SECOND_HOME)["probability"][0] < 0.05, kind
    before = workspace.graph("people").fact_count
    FactLog(workspace, "people").decide([Verdict(TRUE, "002", "lives_in", "arvon")], MISSING, "blend")
    assert workspace.graph("people").fact_count == before + 1
