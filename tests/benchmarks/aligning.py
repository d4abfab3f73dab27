"""Alignment through the command line, which is never shown the test pairs; and a simulated reviewer."""

import json
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import polars as pl

from engine import demo
from engine.alignment.aligner import Pairing
from engine.alignment.aligners.propagate import Propagate
from engine.alignment.decisions import numbered
from engine.alignment.evaluation import metrics
from engine.alignment.known import Known
from engine.alignment.registry import ALIGNERS
from engine.alignment.review import worth_asking
from engine.graph.readers.files import files_at
from engine.graph.readers.two_graphs import read_two_graphs
from engine.workspace.workspace import Workspace
from tests.benchmarks.accuracy import lacuna
from tests.browser.driving import chromium, serving

FIRST_SEEDS, LEVELS, RUNS = 50, (0.70, 0.80, 0.82), 5
STOPWATCH = """() => {
    const text = (selector) => document.querySelector(selector)?.textContent ?? "";
    const [pair, news] = [text(".lacuna-cards"), text(".lacuna-news")];
    window.lap = [];
    document.addEventListener("keydown", ({ timeStamp }) => {
        const watch = setInterval(() => {
            const hasEffect = text(".lacuna-news") !== news && /(confident|changed)\\.$/.test(text(".lacuna-news"));
            if (lap.length ? hasEffect : text(".lacuna-cards") !== pair) lap.push(performance.now() - timeStamp);
            if (lap.length > 1) clearInterval(watch);
        }, 5);
    }, { once: true, capture: true });
}"""


def scored(out, test, is_complete):
    """Where the test list is not complete, a match of two unlisted entities is not judged."""
    table = pl.read_csv(out, separator="\t", infer_schema=False).filter(known="false")
    ranks = table.join(test, on=["left", "right"])["rank"].cast(int).to_numpy()
    matched = table.filter(match="true")
    if not is_complete:
        matched = matched.filter(pl.any_horizontal(pl.col(side).is_in(test[side].implode()) for side in test.columns))
    judged = matched.join(test.with_columns(is_true=True), on=test.columns, how="left")["is_true"].is_not_null()
    return {
        **{f"hits@{k}": (ranks <= k).sum() / test.height for k in (1, 10)},
        "precision": judged.mean(),
        "mean_probability": matched["probability"].cast(float).mean(),
        "f1": 2 * judged.sum() / (len(judged) + test.height),
    }


def benchmark_folder(folder, options, data, scratch):
    lacuna(scratch, "import", "g", *(file for file in (data / folder).iterdir() if file.name != "ref_ent_ids"))
    _, seconds, memory = lacuna(scratch, "align", "g-1", "g-2", *options, "--out", scratch / "out.tsv")
    test = read_two_graphs(files_at([data / folder])).test
    return scored(scratch / "out.tsv", test, is_complete=False) | {"align_s": seconds, "align_gb": memory}


def without_matching(data, scratch):
    """Hits@1 on zh-en without names: as it is, ranked by score alone, and with no competition in any round."""
    both = read_two_graphs(files_at([data / "dbp15k-zh-en"]))
    seeds, test = (numbered(table.rows(), both.left, both.right) for table in (both.seeds, both.test))
    aligner = Propagate(Pairing(both.left, both.right, with_names=False))
    alignment = aligner.align(Known(seeds))
    best = np.where(alignment.is_open, alignment.scores, -np.inf)[test[:, 0]].argmax(axis=1)
    with patch("engine.alignment.contest.vacancies", lambda candidates, odds, count: np.ones(odds.shape)):
        never = aligner.align(Known(seeds))
    return {
        "hits@1": metrics(alignment, test)["hits@1"],
        "by_score": np.mean(alignment.candidates[test[:, 0], best] == test[:, 1]),
        "never_competing": metrics(never, test)["hits@1"],
    }


def anatomy(options, data, scratch):
    for name in ("mouse", "human"):
        lacuna(scratch, "import", name, data / "oaei-anatomy" / f"{name}.owl.gz")
    _, seconds, _ = lacuna(scratch, "align", "mouse", "human", *options, "--out", scratch / "out.tsv")
    test = pl.read_csv(
        data / "oaei-anatomy/reference.tsv", separator="\t", has_header=False, new_columns=["left", "right"]
    )
    return scored(scratch / "out.tsv", test, is_complete=True) | {"align_s": seconds}


def from_a_paper(kind, data, scratch):
    """The checkpoint's own figures. Training is given the seeds alone."""
    lacuna(scratch, "import", "g", data / "dbp15k-zh-en")
    _, seconds, _ = lacuna(scratch, "align", "g-1", "g-2", "--model", kind, "--out", scratch / "out.tsv")
    figures = json.loads(next(scratch.glob("home/checkpoints/*/manifest.json")).read_text())["metrics"]
    return {
        "hits@1": figures["test"]["hits@1"],
        "papers_hits@1": figures["among_test_entities"]["hits@1"],
        "s": seconds,
    }


def decisions_needed(aligner, start, pool, test, priorities):
    """For each level of Hits@1. The alignment is updated after every 20 decisions, or every tenth more."""
    alignment, needed, made = start, {}, 0
    while True:
        reached = metrics(alignment, test)["hits@1"]
        needed = {level: made for level in LEVELS if reached >= level} | needed
        if len(needed) == len(LEVELS) or not len(pool):
            return [needed.get(level, np.inf) for level in LEVELS]
        order, count = np.argsort(-priorities(alignment)[pool[:, 0]], kind="stable"), max(20, made // 10)
        known = replace(alignment.known, same=np.concatenate([alignment.known.same, pool[order[:count]]]))
        alignment, pool, made = aligner.align(known, alignment), pool[order[count:]], made + count


def reviewer(data, scratch):
    both = read_two_graphs(files_at([data / "dbp15k-zh-en"]))
    pairing = Pairing(both.left, both.right, with_names=False)
    seeds, test = (numbered(table.rows(), *pairing.graphs) for table in (both.seeds, both.test))
    aligner, needed, starts = Propagate(pairing), {"queue": [], "random": []}, []
    for rng in map(np.random.default_rng, range(RUNS)):
        first, pool = np.split(rng.permutation(seeds), [FIRST_SEEDS])
        start, lots = aligner.align(Known(first)), rng.random(pairing.counts[0])
        starts.append(metrics(start, test)["hits@1"])
        for name, priorities in (("queue", partial(worth_asking, pairing)), ("random", lambda _, lots=lots: lots)):
            needed[name].append(decisions_needed(aligner, start, pool, test, priorities))
    means = {name: np.mean(runs, axis=0) for name, runs in needed.items()}
    figures = {f"{name}_to_{level}": mean[at] for at, level in enumerate(LEVELS) for name, mean in means.items()}
    return {"start_hits@1": np.mean(starts), "worst_start": min(starts)} | figures


def key_presses(data, scratch):
    """In Chromium, on zh-en with names: from a key to the next pair, and to the line on what the decision changed."""
    lacuna(scratch, "import", "g", data / "dbp15k-zh-en")
    lacuna(scratch, "align", "g-1", "g-2", "--out", scratch / "out.tsv")  # so that the names are encoded
    workspace, times = Workspace(scratch / "home"), []
    workspace.save_graph(demo.NAME, demo.read_world())
    lacuna(scratch, "train", demo.NAME, "--preset", "quick")  # or else the server would, meanwhile
    with serving(workspace.home, scratch / "server.log") as address, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(f"{address}/curate?graph=g-1")
        page.get_by_text("Meaning of the names").wait_for(timeout=120_000)
        for key in "ynxyn" * 4:
            page.wait_for_timeout(2500)
            page.evaluate(STOPWATCH)
            page.keyboard.press(key)
            times.append(page.wait_for_function("window.lap.length > 1 && window.lap").json_value())
    figures = zip(("next_pair", "effect"), np.transpose(times), strict=True)
    return {f"{name}_ms_{level}": np.percentile(own, level) for name, own in figures for level in (50, 95)}


STUDIES = {
    **{
        f"{pair}{ending}": partial(benchmark_folder, f"dbp15k-{pair}", options)
        for pair in ("zh-en", "fr-en")
        for ending, options in (
            ("", []), ("-no-names", ["--no-names"]), ("-no-seeds", ["--no-seeds"]), ("-names", ["--model", "names"]),
        )
    },
    "zh-en-no-matching": without_matching,
    "d-w": partial(benchmark_folder, "openea-d-w", []),
    "anatomy": partial(anatomy, []),
    "anatomy-names": partial(anatomy, ["--model", "names"]),
    "reviewer": reviewer,
    "key-presses": key_presses,
    **{name: partial(from_a_paper, name) for name, kind in ALIGNERS.items() if kind.is_trained},
}  # fmt: skip
