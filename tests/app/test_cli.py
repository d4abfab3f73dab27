import csv
import json
import re
import socket
import subprocess
import sys

import pytest

from app.cli import main
from tests import planted
from train import __main__ as train_command


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a command line in `tmp_path`, and gives its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line, home=tmp_path / "home", command=main):
        monkeypatch.setenv("LACUNA_HOME", str(home))
        monkeypatch.setattr(sys, "argv", ["lacuna", *line.split()])
        try:
            code = command()
        except SystemExit as stop:
            code = stop.code
        return code or 0, *capsys.readouterr()

    return run


def records(path):
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def test_from_a_file_to_answers_and_verdicts(run, tmp_path):
    planted.graph(tmp_path)
    assert "332 entities, 5 relations, 1,220 facts" in run("import g facts.tsv --entities entities.tsv")[1]
    assert "Test MRR" in run("train g --model rules --preset quick")[1]
    assert "rules" in run("list")[1]

    (tmp_path / "q.csv").write_text("Head;Relation;Tail\nSmith 7;speaks;?\n?;lies_in;arvon\nnobody;speaks;?\n")
    code, _, errors = run("predict g --queries q.csv --top 3 --out a.tsv")
    answers = records(tmp_path / "a.tsv")
    assert code == 0 and "line 4: No entity is called “nobody”" in errors
    assert list(answers[0])[:6] == ["head", "relation", "tail", "asked", "rank", "probability"]
    assert [(row["asked"], row["rank"]) for row in answers] == [(a, r) for a in ("tail", "head") for r in "123"]
    assert answers[0]["head"] == "007"

    (tmp_path / "t.tsv").write_text("ashby\tlies_in\tarvon\nashby\tlies_in\tfarsk\nx\tlies_in\tfarsk\n")
    assert run("classify g --triples t.tsv --out v.tsv")[0] == 0
    assert [row["verdict"] for row in records(tmp_path / "v.tsv")] == ["true", "false", "unknown"]


def test_evaluate_agrees_with_scoring_the_output_of_predict(run, trained, tmp_path):
    graph = trained.graph("people")
    true = {row[:3] for triples in graph.splits.values() for row in graph.table(triples).rows()}
    cases = [(row[:3], end) for row in graph.table(graph.test).rows() for end in (0, 2)]
    planted.write_rows(tmp_path / "q.tsv", [(*fact[:end], "?", *fact[end + 1 :]) for fact, end in cases])
    run("predict people --queries q.tsv --top 500 --train-only --out a.tsv", trained.home)
    listed = [((row["head"], row["relation"], row["tail"]), row["asked"]) for row in records(tmp_path / "a.tsv")]
    reciprocal_ranks = []
    for fact, end in cases:
        asked, given = ("tail", slice(0, 2)) if end else ("head", slice(1, 3))
        rivals = [t for t, part in listed if part == asked and t[given] == fact[given] and (t == fact or t not in true)]
        reciprocal_ranks.append(1 / (rivals.index(fact) + 1))
    figures = json.loads(run("evaluate people", trained.home)[1])
    assert figures["listed_mrr"] == pytest.approx(sum(reciprocal_ranks) / len(cases), abs=0.005)
    assert figures["listed_mrr"] >= figures["mrr"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train absent", "no graph called “absent”"),
        ("train people --model magic", "Choose from blend"),
        ("train people --preset huge", "Choose from quick"),
        ("train people --device cuda:9", "no device"),
        ("import g absent.csv", "no file or folder"),
        ("predict people", "--queries FILE"),
        ("predict people --queries absent.tsv", "Cannot read absent.tsv"),
        ("predict people Ashbyy lies_in ?", "Did you mean “Ashby”"),
        ("predict people ashby lies_in ? --out absent/a.tsv", "folder that exists"),
        ("predict people ashby lies_in ? --top 0", "--top"),
        ("evaluate", "Missing argument"),
        ("serve --host 0.0.0.0", "needs sign-in"),
        ("--host 0.0.0.0 serve", "needs sign-in"),
    ],
)
def test_a_mistake_exits_with_2_and_one_line(run, trained, line, cause):
    code, output, errors = run(line, trained.home)
    assert (code, output, errors.count("\n")) == (2, "", 1) and cause in errors


def test_a_port_in_use_is_a_mistake(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, errors = run(f"--port {taken.getsockname()[1]}")
    assert code == 2 and "in use" in errors


def test_evaluate_refuses_a_graph_without_test_facts_and_a_stale_model(run, tmp_path):
    (tmp_path / "f.csv").write_text("a,r,b\nc,r,d\ne,r,f\n")
    assert "too little to evaluate" in run("import g f.csv")[1]
    run("train g --model frequency")
    assert "too little to evaluate" in run("evaluate g")[2]
    (tmp_path / "f.csv").write_text("a,r,b\n")
    run("import g f.csv")
    assert "has changed" in run("evaluate g")[2]


def test_python_m_train_takes_every_setting_as_a_flag(run, workspace, tmp_path):
    workspace.save_graph("g", planted.graph(tmp_path))
    assert run("complex g --preset quick --dimensions 8 --seed 3", command=train_command.main)[0] == 0
    checkpoint = workspace.checkpoint("g")
    assert (checkpoint.weights().tensors["entities"].shape[1], checkpoint.manifest.seed) == (16, 3)
    for mistake in ("--dimensions many", "--batch-size 0", "--learning-rate -1", "--colour red"):
        code, _, errors = run(f"complex g {mistake}", command=train_command.main)
        assert (code, errors.count("\n")) == (2, 1) and mistake.split()[0] in errors


def test_help_loads_no_heavy_library():
    code = "import sys, app.cli; print({'numpy', 'polars', 'torch', 'streamlit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_questions_are_asked_and_taught(run, tmp_path):
    planted.graph_of(tmp_path, ["ann knows bob", "bob owns rex", "cy knows di", "di owns tom"])
    run("import g facts.tsv")
    assert "\t1\trex\trex\tfalse\t" in run("ask g what does bob own")[1]
    (tmp_path / "e.csv").write_text("question,answer\nwhich dog may [ann] walk,rex\n")
    assert "1 wording from 1 example" in run("teach g e.csv")[1]
    (tmp_path / "q.txt").write_text("which dog may cy walk\nwhich dog may Zed walk\n")
    code, _, errors = run("ask g --questions q.txt --out a.tsv")
    assert (code, [row["answer"] for row in records(tmp_path / "a.tsv")]) == (0, ["tom"]) and "line 2" in errors
    assert run("ask g")[0] == run("teach g q.txt")[0] == run("ask g what does bob own --model kgt5")[0] == 2


def test_two_graphs_are_aligned_given_seeds_and_merged(run, tmp_path):
    *_, pairs = planted.two_graphs(tmp_path)
    run("import a 0")
    run("import b 1")
    planted.write_rows(tmp_path / "seeds.tsv", [*pairs[:40], ("L0", "nobody")])
    code, _, errors = run("align a b --seeds seeds.tsv --no-names --top 2 --out o.tsv")
    rows = records(tmp_path / "o.tsv")
    assert code == 0 and "line 41" in errors and list(rows[0])[:5] == ["left", "right", "rank", "probability", "match"]
    assert len({(row["left"], row["right"]) for row in rows if row["match"] == "true"} ^ set(pairs)) < 10
    assert run("align a b --no-names")[0] == run("align a a")[0] == run("align a b --model magic")[0] == 2

    assert "Added 40 decisions" in run("seeds a b seeds.tsv")[1]
    (tmp_path / "some.txt").write_text("left\nL100\n")
    run("align a b --candidates some.txt --out m.rdf")
    assert (tmp_path / "m.rdf").read_text().count("<Cell>") == 41
    (tmp_path / "checked.csv").write_text("left,right,wrong\nL100,R86,no\nL0,R93,yes\n")
    assert run("seeds a b checked.csv")[0] == 2
    assert "(1 same, 1 different)" in run("seeds a b checked.csv --column wrong=different")[1]
    assert "beside 41 seeds" in run("propagate b a", command=train_command.main)[1]
    assert "Trained mtranse" in run("mtranse a b --most-steps 2", command=train_command.main)[1]
    assert "41 decided. Merged" in run("merge a b --decided-only")[2]
    assert "Merged 4 pairs of relations" in run("merge a b --entities e.csv --out f.csv")[2]
    assert re.search("(29[6-9]|300) entities, 4 relations", run("import both f.csv --entities e.csv")[1])


def test_a_graph_is_previewed_searched_exported_renamed_and_deleted(run, tmp_path):
    facts = [fact for fact in planted.tables()[0] if fact != ("010", "married_to", "011")]
    planted.write_rows(tmp_path / "f.tsv", [("what", "who", "n", "does"), *((t, h, "1", r) for h, r, t in facts)])
    assert "head from “who”" in run("import g f.tsv --columns who,does,what --preview")[1]
    assert "g:" not in run("list")[1]
    run("import g f.tsv --columns who,does,what")
    assert "married_to\t299\t299\t299\tone to one\ttrue" in run("health g")[1]
    run("train g --model complex --preset quick")
    run("train g --model rules --preset quick")
    assert run("discover g --relation married_to --top 1")[1].splitlines()[1].startswith("010\tmarried_to\t011\t")
    assert run("discover g --suspects")[1].startswith("head\trelation\ttail\t")
    assert len(run("export g")[1].splitlines()) == 1 + len(facts)
    assert run("export g --embeddings --model complex")[1].startswith("id\tname\tx0\t")
    assert run("export g --out m.zip")[0] == run("rename g h")[0] == 0
    code, _, errors = run("delete h")
    assert code == 2 and "1 version, 2 models" in errors
    run("delete h --yes")
    run("import again f.tsv --columns 2,4,1")
    assert run("adopt again m.zip")[1] == "Added rules.\n"
