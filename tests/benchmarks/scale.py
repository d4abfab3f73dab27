"""Large generated graphs, and many visitors."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier
from unittest.mock import patch
from urllib.parse import urlencode

import numpy as np
import polars as pl
import psutil

from engine.arrays import sample
from engine.workspace.jobs import cancel, start_job
from engine.workspace.workspace import Workspace
from tests.benchmarks import graphs, speed
from tests.benchmarks.accuracy import lacuna
from tests.benchmarks.breadth import Visitor
from tests.browser.driving import chromium, serving

REOPENING = """
import sys
from engine.completion.questions import predict
from engine.graph.readers.triples import TripleRows
from engine.workspace.workspace import Workspace
assert predict(Workspace(sys.argv[1]).predictor("g"), TripleRows.single("Q1", "knows", "?"))[0].height
"""
VISITORS, QUERIES_EACH = 10, 12


def completing(count, data, scratch):
    """Reopening is a new process, from its start to its first answer."""
    _, import_s, import_gb = lacuna(scratch, "import", "g", graphs.write_generated(scratch / "files", count))
    _, train_s, train_gb = lacuna(scratch, "train", "g", "--preset", "quick", "--without", "text")
    started, workspace = time.monotonic(), Workspace(scratch / "home")
    subprocess.run([sys.executable, "-c", REOPENING, workspace.home], check=True)
    figures = {"import_s": import_s, "import_gb": import_gb, "train_s": train_s, "train_gb": train_gb}
    figures["reopen_s"] = time.monotonic() - started
    figures |= {
        f"{kind}_mrr": c.manifest.metrics["test"]["mrr"] for kind, c in workspace.newest_checkpoints("g").items()
    }
    return figures | speed.in_the_engine(scratch)


def aligning(count, data, scratch):
    """With a tenth of the pairs as seeds. The text encoder is withheld, as it is from large graphs anyway."""
    pairs = graphs.write_two_views(scratch / "files", count).sample(fraction=1, shuffle=True, seed=0)
    for side in ("left", "right"):
        lacuna(scratch, "import", side, scratch / "files" / side)
    pairs.head(count // 10).write_csv(scratch / "seeds.tsv", separator="\t")
    files = "--seeds", scratch / "seeds.tsv", "--top", 1, "--out", scratch / "out.tsv"
    with patch.dict(os.environ, LACUNA_ENCODER=str(scratch / "none")):
        _, seconds, memory = lacuna(scratch, "align", "left", "right", *files)
    found, test = pl.read_csv(scratch / "out.tsv", separator="\t"), pairs.slice(count // 10)
    return {"hits@1": found.join(test, on=["left", "right"]).height / test.height, "s": seconds, "gb": memory}


def crowd(scratch):
    """Ten browsers ask without a pause, on the server's own cores. Then one asks while a job trains."""
    workspace = Workspace(scratch / "home")
    graph, ready, finished = workspace.graph("g"), Barrier(VISITORS + 1), Barrier(VISITORS + 1)
    facts = graph.table(sample(graph.valid, (VISITORS + 1) * (QUERIES_EACH + 1))).select("head", "relation").to_dicts()
    links = ["/complete?" + urlencode(fact | {"graph": "g"}) for fact in facts]

    def ask(number, wait_for_others=lambda barrier: barrier.wait(600)):
        own = links[number :: VISITORS + 1]
        with chromium() as browser:
            visitor = Visitor(browser, address, own[0])
            wait_for_others(ready)
            times = [visitor.visit(link) for link in own[1:]]
            wait_for_others(finished)
        return times

    with (
        serving(workspace.home, log := scratch / "log", "--read-only") as address,
        ThreadPoolExecutor(VISITORS) as pool,
    ):
        server = psutil.Process().children()[-1]
        alone, figures = ask(VISITORS, lambda _: None), {}
        figures["server_gb_for_one"] = server.memory_info().rss / 1e9
        visits = pool.map(ask, range(VISITORS))
        ready.wait(600)
        started, before = time.monotonic(), sum(server.cpu_times()[:2])
        finished.wait(600)
        figures["server_cores_for_ten"] = (sum(server.cpu_times()[:2]) - before) / (time.monotonic() - started)
        figures["server_gb_for_ten"] = server.memory_info().rss / 1e9
        together = np.concatenate(list(visits))
        job = start_job(workspace, ["g"], "complex", "full", ["--seed", "1"])
        while not job.measures():
            time.sleep(0.5)
        beside_a_job = ask(0, lambda _: None)
        cancel(workspace, job)
    for label, times in (("alone", alone), ("ten_at_once", together), ("beside_a_job", beside_a_job)):
        figures |= speed.spread(label, times)
    return figures | {"errors": log.read_text().count("Traceback")}


STUDIES = {
    **{f"generated-{name}": partial(completing, count) for name, count in (("100k", 100_000), ("1m", 1_000_000))},
    **{f"align-{name}": partial(aligning, count) for name, count in (("20k", 20_000), ("200k", 200_000))},
}
