"""The stored facts that look most wrong.

Embeddings remember what they were trained on, so only rules are heard, and none of those uses the fact itself.
Trees learn to tell the graph's facts from damaged copies by that evidence. A suspect looks like a damaged copy.
"""

import lightgbm
import numpy as np
import polars as pl
from scipy import optimize
from scipy.special import expit, logit

from engine.arrays import Floats, Ints, sample
from engine.completion.negatives import corruptions
from engine.completion.scorer import Weights
from engine.completion.signals.support import RIVAL, SUPPORT, support
from engine.errors import LacunaError
from engine.graph.facts import both_ways, forward_triples
from engine.graph.graph import Graph
from engine.graph.profile import Profile
from engine.kernels import CORES
from engine.progress import announce

USUAL_WRONG = 0.02  # the share of wrong facts, where the graph shows neither fewer nor more
FEWEST_FACTS, MOST_FACTS = 100, 3_000_000
FEWEST_EXAMPLES, MOST_EXAMPLES = 5000, 60_000
KEPT, KEPT_OF_A_RELATION = 2000, 100
CLEAR_LEAD = 0.1  # of a rival's support, from which it is offered instead
TREES = {
    "objective": "binary", "learning_rate": 0.1, "num_leaves": 31, "min_data_in_leaf": 100, "lambda_l2": 10,
    "max_bin": 63, "deterministic": True, "force_col_wise": True, "num_threads": CORES, "verbose": -1,
}  # fmt: skip


def suspect_facts(graph: Graph, rules: Weights) -> pl.DataFrame:
    """Ids, names, the `probability` of being wrong, and the fact that the rules expect `instead`, if any."""
    if graph.fact_count > MOST_FACTS:
        raise LacunaError(f"Suspects are sought in graphs of up to {MOST_FACTS:,} facts. Import a part of this one.")
    stored = graph.facts.triples
    if len(stored) < FEWEST_FACTS:
        raise LacunaError(f"With fewer than {FEWEST_FACTS} facts, there is too little to tell what is unusual.")
    rng = np.random.default_rng(0)
    drawn = rng.integers(len(stored), size=int(np.clip(len(stored), FEWEST_EXAMPLES, MOST_EXAMPLES)))
    which, damaged = corruptions(graph, stored[drawn], seed=0)
    if not len(damaged):
        raise LacunaError("The graph holds every fact that would suit it, so none stands out.")
    cases = both_ways(np.concatenate([stored, damaged]), len(graph.relations))
    evidence, rivals = support(graph.facts, rules.tensors, cases)
    announce("Comparing the facts with damaged copies")
    rows = _features(graph.profile, cases, evidence, drawn[which], rng)
    examples = np.concatenate([sample(np.arange(len(stored)), MOST_EXAMPLES), np.arange(len(stored), len(rows))])
    is_damaged = examples >= len(stored)
    rising = [-1] * (RIVAL) + [1] + [0] * (rows.shape[1] // 2 - RIVAL - 1)  # support never makes a fact suspect
    trees = lightgbm.train(
        TREES | {"monotone_constraints": rising * 2}, lightgbm.Dataset(rows[examples], is_damaged), 150
    )
    log_ratios = np.asarray(trees.predict(rows, raw_score=True)) - logit(is_damaged.mean())
    of_stored, of_damaged = np.split(log_ratios, [len(stored)])

    can_displace = graph.profile.is_single_valued(cases[:, 1])  # otherwise a rival is merely one more answer
    leads = ((evidence[:, RIVAL] - evidence[:, SUPPORT]) * can_displace).reshape(2, -1)[:, : len(stored)]
    end = np.arange(len(stored)) + leads.argmax(axis=0) * len(rows)
    instead = graph.table(forward_triples(np.column_stack([cases[end, :2], rivals[end].clip(0)]), len(graph.relations)))
    table = graph.table(stored).with_columns(
        probability=_chances_of_being_wrong(of_stored, of_damaged),
        **{
            f"instead_{part}": pl.when(pl.lit(pl.Series(leads.max(axis=0) > CLEAR_LEAD))).then(instead[part])
            for part in ("head", "tail", "head_name", "tail_name")
        },
    )
    place = pl.int_range(pl.len())
    table = table.filter(of_stored > 0).sort("probability", descending=True, maintain_order=True)
    return table.filter((place < KEPT) | (place.over("relation") < KEPT_OF_A_RELATION))


def _chances_of_being_wrong(of_stored: Floats, of_damaged: Floats) -> Floats:
    """From the logs of how much more each looks like a damaged copy than like a stored fact.

    The stored facts that look as bad as half of the copies show at least how many are wrong. Those that look as bad
    as most copies show at most how many. The chances add up to a number between the two.
    """
    least, most = (((of_stored >= np.quantile(of_damaged, 1 - share)).sum() + 0.5) / share for share in (0.5, 0.85))
    wrong = min(most, max(least, USUAL_WRONG * len(of_stored)), len(of_stored) / 2)
    return expit(of_stored + optimize.brentq(lambda shift: expit(of_stored + shift).sum() - wrong, -100, 100))


def _features(profile: Profile, cases: Ints, evidence: Floats, originals: Ints, rng: np.random.Generator) -> Floats:
    """One row a triple, as seen from both ends, with everything counted as if the triple itself were not stored.

    Half of the damaged copies take their original's place, which then is their rival. The others come on top.
    """
    facts, count = profile.facts, len(cases) // 2
    stored = count - len(originals)
    copies = np.concatenate([np.arange(stored, count), np.arange(count + stored, 2 * count)])
    origins = np.concatenate([originals, originals + count])
    replaces = (cases[copies, 0] == cases[origins, 0]) & np.tile(rng.random(len(originals)) < 0.5, 2)
    is_counted = np.ones(len(cases), bool)
    is_counted[copies] = replaces
    evidence = evidence.copy()
    evidence[copies[replaces], RIVAL] = np.maximum(evidence[copies, RIVAL], evidence[origins, SUPPORT])[replaces]
    others, relations = facts.answer_counts(cases) - is_counted, cases[:, 1]
    usage = profile.usage.sum(axis=0)[relations]
    room = profile.more_answers(relations, np.maximum(others, 1))
    degrees = facts.degrees[cases[:, 0]] - is_counted
    each_end = np.column_stack([evidence, others, others / usage, room, degrees, usage, profile.users[relations]])
    return np.hstack(np.split(each_end.astype(np.float32), 2))
