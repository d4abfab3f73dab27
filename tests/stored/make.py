"""`python -m tests.stored.make FILE.zip` stores a small workspace in every format, with what it answers.

Run it for a release that changes a format, and keep the earlier files: every later release must open them all.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from engine.alignment.curation import attach
from engine.alignment.decisions import known_from
from engine.answering.lessons import learn
from engine.completion.questions import predict
from engine.discovery.verdicts import FALSE, MISSING, TRUE, Verdict
from engine.graph.readers.questions import read_questions
from engine.graph.readers.triples import TripleRows
from engine.workspace.aligners import aligner_checkpoints, open_pairing
from engine.workspace.decisions import DecisionLog, FactLog
from engine.workspace.jobs import all_jobs, start_job
from engine.workspace.lessons import add_lessons, stored_lessons
from engine.workspace.workspace import Workspace
from tests import planted
from tests.encoder import make_roberta
from train.aligning import train_aligner
from train.run import train
from train.shared.scripts import preset_of

BRIEF = {"fewest_steps": 40, "most_steps": 40}
SMALL = {
    **dict.fromkeys(("lass", "kg-bert", "bert-pke"), BRIEF),
    "dkrl": BRIEF | {"dimensions": 8},
    "kgt5": BRIEF | {"width": 16, "layers": 1, "vocabulary": 200, "question_effort": 0},
}
PAIR = "people", "towns"


def contents(workspace):
    """All that a user would miss: what must be the same, and figures that may differ in their last digits."""
    graph, log, pairing = workspace.graph("people"), DecisionLog(workspace, *PAIR), open_pairing(workspace, *PAIR)
    exact = {
        "versions": len(workspace.versions("people")),
        "graph": [graph.summary, graph.fingerprint, graph.revision, graph.entities.table.row(0)],
        "verdicts": FactLog(workspace, "people").standing().table(only_standing=False).rows(),
        "pairs": [log.standing().steps, log.test_pairs()],
        "lessons": stored_lessons(workspace, "people").rows(),
        "jobs": [(job.kind, job.state) for job in all_jobs(workspace)],
    }
    figures = {}
    for kind in workspace.newest_checkpoints("people"):
        model = workspace.predictor("people", kind)
        figures[kind] = predict(model, TripleRows.single("oakby", "citizen_of", "?"), top=2)[0]["score"].to_list()
    for checkpoint in aligner_checkpoints(workspace, *PAIR):
        alignment = checkpoint.load(pairing).align(known_from(log.standing(), *pairing.graphs))
        figures[checkpoint.manifest.kind] = [float(alignment.probabilities.sum())]
    return json.loads(json.dumps({"exact": exact, "figures": figures}))


def fill(workspace):
    facts, _ = planted.tables()
    for name, own in (("towns", facts[:100]), ("people", facts[:-4]), ("people", facts)):
        workspace.save_graph(name, planted.graph(Path(), own))
    log = FactLog(workspace, "people")
    log.decide([Verdict(TRUE, "000", "lives_in", "arvon", 0.5)], MISSING, "blend", "Ada")
    log.undo(log.decide([Verdict(FALSE, "001", "speaks", "ashby")], MISSING, "blend", "Ada"), "Bo")
    attach(DecisionLog(workspace, *PAIR), [(town, town) for town in planted.TOWNS], [("000", "000")], "seeds.tsv")
    lessons = planted.write_rows(Path("q.txt"), [("question", "answers"), ("Who wed [000]?", "001")])
    add_lessons(workspace, "people", learn(workspace.graph("people"), [read_questions(lessons, with_answers=True)])[0])
    start_job(workspace, ["people"], "blend", "quick")
    while all_jobs(workspace)[0].is_active:
        time.sleep(0.2)
    for kind, settings in SMALL.items():
        train(workspace, "people", kind, "quick", config=replace(preset_of(kind, "quick"), **settings))
    pairing, config = open_pairing(workspace, *PAIR), replace(preset_of("mtranse", "quick"), width=8, **BRIEF)
    known = known_from(DecisionLog(workspace, *PAIR).standing(), *pairing.graphs)
    train_aligner(workspace, PAIR, pairing, known, "mtranse", config=config)


if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(LACUNA_ENCODER=str(make_roberta(Path("encoder"))), LOGNAME="Ada")
        fill(made := Workspace("home"))
        for leftover in (*made.home.glob("jobs/*/log"), *made.home.rglob("*.lock"), *made.home.glob("cache/*")):
            leftover.unlink()  # they name this machine's folders, or can be made again
        (made.home / "contents.json").write_text(json.dumps(contents(made), indent=1))
        shutil.make_archive(target.with_suffix(""), "zip", made.home)
