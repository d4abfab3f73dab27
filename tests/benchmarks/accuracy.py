"""Training and scoring through the command line, which is never shown the test file."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl

from engine.graph.readers.importing import read_graph
from engine.workspace.workspace import Workspace

PARTS = ["head", "relation", "tail"]
LISTED = 200  # findings
# A small process in between, since a child's peak memory starts at its parent's.
MEASURING = """
import resource, subprocess, sys, time
started = time.monotonic()
subprocess.run(sys.argv[1:], check=True)
print("", time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, sep="\\n")
"""


def lacuna(scratch, *arguments):
    """A command's output, seconds and peak memory in GB."""
    command = [sys.executable, "-c", MEASURING, Path(sys.executable).with_name("lacuna"), *map(str, arguments)]
    environment = os.environ | {"LACUNA_HOME": str(scratch / "home")}
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    output, seconds, memory = printed.rsplit("\n", 3)[:3]
    return output, float(seconds), int(memory) / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def blind(folder, scratch, model, preset, parts):
    files = [file for file in folder.iterdir() if not file.name.startswith("test")]
    _, import_seconds, _ = lacuna(scratch, "import", "g", *files)
    _, seconds, memory = lacuna(scratch, "train", "g", "--model", model, "--preset", preset)
    figures = {"import_s": import_seconds, "train_s": seconds, "train_gb": memory}
    graph = read_graph([folder])[0]
    measures = {"ranking": _ranking, "verdicts": _classification, "discovery": _discovery, "evaluate": _evaluate}
    for part, measure in measures.items():
        if part in parts and (part != "verdicts" or len(graph.test_false)):
            figures |= measure(graph, scratch)
    return figures


def discovered(scratch, *options):
    _, seconds, _ = lacuna(scratch, "discover", "g", *options, "--top", LISTED, "--out", scratch / "found.tsv")
    return _read(scratch / "found.tsv", [*PARTS, "probability"]), seconds


def _discovery(graph, scratch):
    found, seconds = discovered(scratch)
    share = found.join(graph.table(graph.test).select(PARTS), on=PARTS).height / LISTED
    return {"discovered_test_facts": share, "said": found["probability"].cast(float).mean(), "discover_s": seconds}


def _ranking(graph, scratch):
    test, true = (graph.table(triples).select(PARTS) for triples in (graph.test, _all_facts(graph)))
    queries = pl.concat(test.with_columns(pl.lit("?").alias(part)) for part in ("head", "tail")).unique()
    queries.write_csv(scratch / "queries.tsv", separator="\t")
    arguments = "--queries", scratch / "queries.tsv", "--top", 500, "--train-only", "--out", scratch / "answers.tsv"
    _, seconds, _ = lacuna(scratch, "predict", "g", *arguments)
    answers = _read(scratch / "answers.tsv", [*PARTS, "asked"])
    answers = answers.join(true.with_columns(true=True), on=PARTS, how="left", maintain_order="left")
    given = pl.when(pl.col("asked") == "tail").then("head").otherwise("tail")
    answers = answers.with_columns(given=given).with_columns(
        rank=pl.col("true").is_null().cum_sum().over("given", "relation", "asked") + 1
    )
    ranks = answers.join(test, on=PARTS)["rank"].to_numpy()  # an answer that is not listed is a miss
    return {
        "mrr": (1 / ranks).sum() / (2 * test.height),
        **{f"hits@{k}": (ranks <= k).sum() / (2 * test.height) for k in (1, 10)},
        "predict_ms_a_query": 1000 * seconds / queries.height,
    }


def _classification(graph, scratch):
    triples = np.concatenate([graph.test, graph.test_false])
    graph.table(triples).select(PARTS).write_csv(scratch / "triples.tsv", separator="\t")
    lacuna(scratch, "classify", "g", "--triples", scratch / "triples.tsv", "--train-only", "--out", scratch / "v.tsv")
    truth = np.where(np.arange(len(triples)) < len(graph.test), "true", "false")
    figures = {"accuracy": np.mean(_read(scratch / "v.tsv", ["verdict"]).to_series().to_numpy() == truth)}
    return figures | bare_accuracies(Workspace(scratch / "home").predictor("g", train_only=True), graph)


def bare_accuracies(predictor, graph):
    """As in the papers: the model's score against a threshold that is chosen on the validation triples.

    LASS has one threshold for all relations; TransE's line of work has one for each. `graph` has the test triples.
    """
    scored = []
    for true, false in ((graph.valid, graph.valid_false), (graph.test, graph.test_false)):
        triples = predictor.graph.numbered(graph.table(true)), predictor.graph.numbered(graph.table(false))
        labels = np.arange(sum(map(len, triples))) < len(triples[0])
        scored.append((predictor.scorer.score(np.concatenate(triples)), labels, np.concatenate(triples)[:, 1]))
    (valid, valid_labels, valid_relations), (test, labels, relations) = scored

    def threshold(rows):
        order = np.argsort(valid[rows])
        return valid[rows][order][np.argmax(np.cumsum(np.where(valid_labels[rows][order], -1, 1)))]

    by_relation = {relation: threshold(valid_relations == relation) for relation in np.unique(valid_relations)}
    overall, count = threshold(slice(None)), len(graph.test) + len(graph.test_false)  # an unscored triple is a miss
    own = np.array([by_relation.get(relation, overall) for relation in relations])
    return {
        "one_threshold_accuracy": ((test > overall) == labels).sum() / count,
        "relation_thresholds_accuracy": ((test > own) == labels).sum() / count,
    }


def _evaluate(graph, scratch):
    """`lacuna evaluate` on the same weights. Training ignores test facts, so only the fingerprints must change."""
    workspace = Workspace(scratch / "home")
    workspace.save_graph("g", graph)
    for path in workspace.home.glob("checkpoints/*/manifest.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"fingerprint": graph.fingerprint}))
    figures = json.loads(lacuna(scratch, "evaluate", "g")[0])
    return {"evaluate_mrr": figures["mrr"], **{name: figures[name] for name in ("listed_mrr", "mean_rank")}}


def _all_facts(graph):
    return np.unique(graph.triples, axis=0)


def _read(path, columns):
    return pl.read_csv(path, separator="\t", columns=columns, infer_schema=False)
