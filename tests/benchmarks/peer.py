"""`complex` beside PyKEEN's ComplEx: the seconds of training until each reaches a validation MRR. Needs `.[bench]`."""

import time
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import torch

from engine.arrays import sample
from engine.completion.evaluation import rank_facts
from engine.completion.ranking import Ranking
from engine.completion.scorer import Scorer, Weights
from engine.device import choose_device
from engine.graph.readers.importing import read_graph
from train import complex as ours
from train.shared.loop import VALIDATION_FACTS
from train.shared.task import Task

SOFTMAX = {"loss": "crossentropy", "loop": "lcwa"}
SAMPLED = {"loss": "nssa", "loop": "slcwa"}
# The seconds that each setting is given, and the settings.
TRIALS = {
    "codex-s": (
        25,
        [
            SOFTMAX | {"dimensions": 128, "rate": 0.3, "batch": 512},
            SOFTMAX | {"dimensions": 64, "rate": 0.5, "batch": 256},
        ],
    ),
    "wn18rr": (
        110,
        [
            SOFTMAX | {"dimensions": 64, "rate": 0.5, "batch": 512},
            SAMPLED | {"dimensions": 64, "rate": 0.5, "batch": 2048},
        ],
    ),
}


class Theirs(Scorer):
    """A PyKEEN model under Lacuna's rank function."""

    def __init__(self, model, graph):
        super().__init__(Weights(), graph, graph.train_facts, {})
        self._model = model

    def rank(self, queries):
        count, queries = self.facts.relation_count, torch.from_numpy(queries).long()
        scores, forwards = torch.empty(len(queries), self.facts.entity_count), queries[:, 1] < count
        with torch.inference_mode():
            if forwards.any():
                scores[forwards] = self._model.predict_t(queries[forwards])
            if not forwards.all():
                scores[~forwards] = self._model.predict_h((queries[~forwards] - torch.tensor([0, count])).flip(1))
        return Ranking.of(scores.numpy())


def our_curve(graph):
    """The `quick` preset, run for longer and with a check after every few steps. The checks' time is left out."""
    curve, spent, measure = [], [time.monotonic()], ours.validation_mrr

    def timed(*arguments):
        def quality(weights):
            paused = time.monotonic()
            curve.append((paused - spent[0], measure(*arguments)(weights)))
            spent[0] += time.monotonic() - paused
            return curve[-1][1]

        return quality

    config = replace(ours.PRESETS["quick"], epochs=4, fewest_steps=1200, checks=60, patience=60)
    with patch.object(ours, "validation_mrr", timed):
        ours.fit(Task(graph, choose_device("cpu"), 0, None), config)
    return curve


def their_curve(graph, seconds, loss, loop, dimensions, rate, batch):
    from pykeen.models import ComplEx
    from pykeen.training import training_loop_resolver
    from pykeen.triples import CoreTriplesFactory

    counts = len(graph.entities), len(graph.relations)
    factory = CoreTriplesFactory.create(torch.from_numpy(graph.train).long(), *counts, create_inverse_triples=True)
    start = {f"{table}_initializer": partial(torch.nn.init.normal_, std=0.01) for table in ("entity", "relation")}
    model = ComplEx(
        triples_factory=factory, embedding_dim=dimensions, loss=loss, regularizer=None, random_seed=0, **start
    )
    negatives = {"negative_sampler_kwargs": {"num_negs_per_pos": 16}} if loop == "slcwa" else {}
    trainer = training_loop_resolver.make(
        loop, model=model, triples_factory=factory, optimizer=torch.optim.Adagrad(model.parameters(), rate),
        automatic_memory_optimization=False, **negatives,
    )  # fmt: skip
    curve, spent = [], 0
    while spent < seconds:
        started = time.monotonic()
        trainer.train(
            factory, num_epochs=len(curve) + 1, batch_size=batch, continue_training=bool(curve), use_tqdm=False
        )
        spent += time.monotonic() - started
        curve.append((spent, rank_facts(Theirs(model, graph), sample(graph.valid, VALIDATION_FACTS), graph.facts).mrr))
    return curve, model


def evaluators_differ_by(model, graph):
    from pykeen.evaluation import RankBasedEvaluator

    facts = sample(graph.valid, 300)
    known = [torch.from_numpy(rows).long() for rows in (graph.train, graph.valid)]
    result = RankBasedEvaluator().evaluate(
        model, torch.from_numpy(facts).long(), additional_filter_triples=known, batch_size=64, use_tqdm=False
    )
    return abs(result.get_metric("both.realistic.mrr") - rank_facts(Theirs(model, graph), facts, graph.facts).mrr)


def side_by_side(folder, data, scratch):
    graph = read_graph([data / folder])[0].without_test()
    seconds, settings = TRIALS[folder]
    own, runs = our_curve(graph), [their_curve(graph, seconds, **setting) for setting in settings]
    theirs = [point for curve, _ in runs for point in curve]
    print("lacuna", np.round(own, 3).tolist(), *(f"\npykeen {np.round(curve, 3).tolist()}" for curve, _ in runs))

    def first(curve, level):
        return min((at for at, mrr in curve if mrr >= level), default=np.inf)

    ratios = [first(theirs, mrr) / first(own, mrr) for _, mrr in theirs if mrr >= own[0][1]]
    best = max(mrr for _, mrr in theirs)
    figures = {
        "least_speedup": min(ratios, default=np.nan),
        "their_best": best,
        "their_s": first(theirs, best),
        "our_s": first(own, best),
    }
    return figures | {"evaluators_differ_by": evaluators_differ_by(runs[0][1], graph)}


STUDIES = {f"pykeen-{name}": partial(side_by_side, name) for name in TRIALS}
