"""Whether the percentages and verdicts hold, on graphs whose missing facts are all known."""

from functools import partial

import numpy as np
import polars as pl

from engine import demo
from engine.arrays import int_rows, sample
from engine.completion.evaluation import probability_metrics
from engine.graph.readers.importing import read_graph
from engine.workspace.workspace import Workspace
from tests.benchmarks.accuracy import PARTS, lacuna

FROM, TOP, NEAR_MISSES = 0.3, 50, 1500


def run(scratch, command, name, option, table, *options):
    table.write_csv(scratch / "in.tsv", separator="\t")
    lacuna(scratch, command, name, option, scratch / "in.tsv", *options, "--out", scratch / "out.tsv")
    output = pl.read_csv(scratch / "out.tsv", separator="\t", infer_schema=False)
    return output.with_columns(pl.col("probability").cast(float))


def every_query(scratch, name, stored, hidden, *options):
    """Asks each relation of each entity that has a fact, from both ends, and checks the new answers from 30%."""
    pairs = stored.select(entity=pl.concat_list("head", "tail")).explode("entity").unique()
    pairs = pairs.join(stored.select("relation").unique(), how="cross").sort("entity", "relation")
    queries = pl.concat(
        pairs.with_columns(**{given: "entity", asked: pl.lit("?")}).select(PARTS)
        for given, asked in (("head", "tail"), ("tail", "head"))
    )
    answers = run(scratch, "predict", name, "--queries", queries, "--top", TOP, *options)
    likely = answers.filter(pl.col("probability") >= FROM)
    likely = likely.join(hidden.with_columns(true=True), on=PARTS, how="left")
    is_true = likely["true"].is_not_null().to_numpy()
    checked = pl.concat([likely.select(answers.columns), answers.sample(2000, seed=0)])
    judged = run(scratch, "classify", name, "--triples", checked.select(PARTS), *options)
    return {
        "answers": likely.height,
        "said": likely["probability"].mean(),
        "right": is_true.mean(),
        "calibration_error": probability_metrics(likely["probability"].to_numpy(), is_true)["calibration_error"],
        "hidden_found": hidden.join(likely, on=PARTS, how="semi").height / hidden.height,
        "widest_gap_to_classify": (judged["probability"] - checked["probability"]).abs().max(),
    }


def near_misses(graph, true):
    """False triples of three kinds: borders with a neighbour's neighbour, rival capitals, and misplaced cities."""
    facts = {name: true.filter(relation=name).drop("relation") for name in ("borders", "located_in")}
    borders, cities = facts["borders"], facts["located_in"]
    ends = {
        "borders": borders.join(borders, left_on="tail", right_on="head").select("head", tail="tail_right"),
        "capital": cities.select(head="tail", tail="head"),
        "located_in": cities.join(borders, left_on="tail", right_on="head").select("head", tail="tail_right"),
    }
    for relation, pairs in ends.items():
        triples = pairs.filter(pl.col("head") != pl.col("tail")).with_columns(relation=pl.lit(relation))
        false = triples.unique().join(true, on=PARTS, how="anti").sort(PARTS)
        yield relation, graph.table(sample(graph.numbered(false), NEAR_MISSES)).select(PARTS)


def world(model, data, scratch):
    """The demo's own model, on the facts that the demo leaves out."""
    demo.install(workspace := Workspace(scratch / "home"))
    graph, options = workspace.graph(demo.NAME), ("--model", model)
    stored = graph.table(graph.triples).select(PARTS)
    hidden = pl.read_csv(demo.FOLDER / "left-out.tsv", separator="\t")

    def shares(triples):
        verdicts = run(scratch, "classify", demo.NAME, "--triples", triples, *options)["verdict"]
        return {verdict: (verdicts == verdict).mean() for verdict in ("true", "false")}

    figures = {f"left_out_called_{verdict}": share for verdict, share in shares(hidden).items()}
    for relation, false in near_misses(graph, pl.concat([stored, hidden])):
        figures |= {f"false_{relation}_called_{verdict}": share for verdict, share in shares(false).items()}
    return figures | every_query(scratch, demo.NAME, stored, hidden, *options)


def umls_with_hidden(percent, data, scratch):
    """All three splits together, less a random share. The rest is imported as one table, and trained by default."""
    graph = read_graph([data / "umls"])[0]
    facts = np.random.default_rng(100 + percent).permutation(np.unique(graph.triples, axis=0))
    hidden, stored = (graph.table(int_rows(p, 3)).select(PARTS) for p in np.split(facts, [len(facts) * percent // 100]))
    stored.write_csv(scratch / "facts.tsv", separator="\t")
    lacuna(scratch, "import", "g", scratch / "facts.tsv", "--entities", data / "umls" / "entity2text.txt")
    seconds = lacuna(scratch, "train", "g")[1]
    return every_query(scratch, "g", stored, hidden) | {"train_s": seconds}


STUDIES = {
    "percentages-world": partial(world, "blend"),
    **{f"percentages-umls-{percent}": partial(umls_with_hidden, percent) for percent in (2, 10, 30)},
}
