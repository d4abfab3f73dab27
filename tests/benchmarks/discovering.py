"""Discover through the command line, on graphs in which false facts have been planted."""

from functools import partial

import numpy as np

from engine.graph.readers.importing import read_graph
from tests.benchmarks.accuracy import LISTED, PARTS, discovered, lacuna

PLANTED_SHARE = 0.02


def planted_facts(graph):
    """All facts, with some replaced: one end becomes that of another fact of the relation. And those replacements."""
    rng, triples = np.random.default_rng(0), graph.facts.triples
    count, rows, false = round(PLANTED_SHARE * len(triples)), [], set()
    by_relation = [triples[triples[:, 1] == relation] for relation in range(len(graph.relations))]
    for row in rng.permutation(len(triples)):
        triple, end = triples[row].copy(), rng.choice([0, 2])
        triple[end] = rng.choice(by_relation[triple[1]][:, end])
        if triple[0] != triple[2] and not graph.facts.contains(triple[None])[0] and tuple(triple) not in false:
            rows.append(row)
            false.add(tuple(triple))
        if len(rows) == count:
            break
    false = np.array(sorted(false))
    return np.concatenate([np.delete(triples, rows, axis=0), false]), false


def suspects(folder, data, scratch):
    graph = read_graph([data / folder])[0]
    triples, false = (graph.table(rows).select(PARTS) for rows in planted_facts(graph))
    triples.write_csv(scratch / "facts.tsv", separator="\t")
    lacuna(scratch, "import", "g", scratch / "facts.tsv")
    _, mining_seconds, _ = lacuna(scratch, "train", "g", "--model", "rules")
    found, seconds = discovered(scratch, "--suspects")
    share = found.join(false, on=PARTS).height / LISTED
    said = found["probability"].cast(float).mean()
    return {"planted": share, "lift": share / PLANTED_SHARE, "said": said, "s": seconds, "rules_s": mining_seconds}


STUDIES = {f"suspects-{name}": partial(suspects, name) for name in ("fb15k-237", "wn18rr", "codex-s", "umls")}
