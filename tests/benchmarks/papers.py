"""The five paper models with `standard`. Figures are the checkpoint's own, from test facts that training never saw."""

import time
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from engine.arrays import sample
from engine.completion import report
from engine.completion.evaluation import rank_facts
from engine.completion.models.bert_pke import BertPke
from engine.completion.models.kg_bert import Classifier, KgBert
from engine.completion.newcomers import voted_types
from engine.completion.questions import predict
from engine.device import choose_device
from engine.graph.catalog import Catalog
from engine.graph.readers.importing import read_graph
from engine.graph.readers.triples import TripleRows
from engine.terminal import progress_shown
from engine.workspace.loading import load_predictor
from engine.workspace.workspace import Workspace
from tests.benchmarks.accuracy import bare_accuracies
from train.run import train
from train.shared.fine_tuning import Tuner
from train.shared.samplers import SAMPLERS
from train.shared.scripts import preset_of
from train.shared.task import Task

PAPER_MODELS = ("lass", "kg-bert", "bert-pke", "dkrl", "kgt5")


def trained(graph, scratch, kind, **settings):
    """The model, bound to the training facts, and its test figures."""
    workspace = Workspace(scratch / "home")
    workspace.save_graph("g", graph)
    with progress_shown():
        manifest = train(workspace, "g", kind, config=replace(preset_of(kind, "standard"), **settings)).manifest
    figures = {name: manifest.metrics["test"][name] for name in ("mrr", "hits@1", "hits@10", "mean_rank")}
    return workspace.predictor("g", kind, train_only=True), figures | {"train_s": manifest.seconds}


def umls(kind, data, scratch, **settings):
    predictor, figures = trained(read_graph([data / "umls"])[0], scratch, kind, **settings)
    return figures | report.relation_metrics(predictor)


def wn11(kind, data, scratch, **settings):
    """Accuracy of Lacuna's verdicts, and of the model's bare score."""
    graph, workspace = read_graph([data / "wn11"])[0], Workspace(scratch / "home")
    workspace.save_graph("g", graph.without_test())
    with progress_shown():
        checkpoint = train(workspace, "g", kind, config=replace(preset_of(kind, "standard"), **settings))
    return classified(checkpoint, graph)


def classified(checkpoint, graph):
    predictor = load_predictor(checkpoint, graph, train_only=True)
    test = np.concatenate([graph.test, graph.test_false])
    truth = np.where(np.arange(len(test)) < len(graph.test), "true", "false")
    accuracy = np.mean(np.array(predictor.verdicts(test, predictor.judge(test))[0]) == truth)
    return {"accuracy": accuracy, **bare_accuracies(predictor, graph), "train_s": checkpoint.manifest.seconds}


def pruning_speed(data, scratch):
    """Triples a second, forwards and backwards, on UMLS's long descriptions."""
    graph = read_graph([data / "umls"])[0]
    task, config = Task(graph, choose_device(), 0, scratch), preset_of("bert-pke", "standard")
    tuners = {
        "pruned": Tuner(task, config, BertPke, pruning={"around": config.around, "phrases": config.phrases}),
        "unpruned": Tuner(
            task, replace(preset_of("kg-bert", "standard"), descriptions="always", max_tokens=128), KgBert
        ),
    }
    figures = {}
    for name, tuner in tuners.items():
        reader, seconds = tuner.new_reader(Classifier), []
        for seed in range(4):
            started = time.perf_counter()
            with task.device.mixed_precision():
                tuner.read(reader, sample(graph.train, 128, seed)).sum().backward()
            seconds.append(time.perf_counter() - started)
        figures[f"{name}_triples_a_second"] = 128 / np.mean(seconds[1:])
    return figures


def dkrl(data, scratch):
    """Typing: a tenth of the entities have their types hidden, and voted on by their neighbours among the rest."""
    graph = read_graph([data / "fb15k-237"], entities=data / "fb15k-237-types.tsv.gz")[0]
    predictor, figures = trained(graph, scratch, "dkrl")
    table, vectors = graph.entities.table, predictor.scorer.entity_vectors()
    typed = np.flatnonzero((table["types"].list.len().to_numpy() > 0) & (graph.facts.degrees > 0))
    hidden = sample(typed, len(typed) // 10)
    is_hidden = pl.int_range(pl.len()).is_in(hidden.tolist())
    voters = Catalog(table.with_columns(types=pl.when(is_hidden).then(pl.col("types").list.head(0)).otherwise("types")))
    precisions = []
    for entity in hidden.tolist():
        own = set(table["types"][entity])
        hits = np.array([name in own for name in voted_types(voters, vectors @ vectors[entity])])
        precisions.append((np.cumsum(hits) / np.arange(1, len(hits) + 1))[hits > 0].sum() / len(own))
    return figures | {"typing_map": np.mean(precisions)}


def dkrl_unseen(data, scratch):
    """A tenth of the entities lose all their facts. The test facts are those that mention one."""
    graph = read_graph([data / "fb15k-237"])[0]
    unseen = sample(np.arange(len(graph.entities)), len(graph.entities) // 10)
    train_, valid, test = (np.isin(s[:, [0, 2]], unseen).any(axis=1) for s in (graph.train, graph.valid, graph.test))
    reduced, figures = replace(graph, train=graph.train[~train_], valid=graph.valid[~valid]), {}
    for kind in ("frequency", "dkrl"):
        scorer = trained(reduced, scratch, kind)[0].scorer
        figures[f"{kind}_hits@10"] = rank_facts(scorer, graph.test[test], graph.facts).metrics()["hits@10"]
    return figures


def latency(data, scratch):
    """On WN18RR. A model's size decides the time of an answer, so each is trained for one step only."""
    graph, workspace = read_graph([data / "wn18rr"])[0], Workspace(scratch / "home")
    questions = graph.table(sample(graph.test, 11))["head", "relation"].rows()
    workspace.save_graph("g", replace(graph, valid=sample(graph.valid, 20), test=graph.test[:0]))
    figures = {}
    for kind in PAPER_MODELS:
        with progress_shown():
            train(workspace, "g", kind, "quick", config=replace(preset_of(kind, "standard"), most_steps=1))
        predictor, seconds = workspace.predictor("g", kind), []
        for head, relation in questions:
            started = time.perf_counter()
            predict(predictor, TripleRows.single(head, relation, "?"))
            seconds.append(time.perf_counter() - started)
        figures[f"{kind}_slowest_s"] = max(seconds[1:])
    return figures


STUDIES = {
    **{f"{kind}-umls": partial(umls, kind) for kind in ("lass", "kg-bert", "kgt5")},
    **{f"bert-pke-{sampler}": partial(umls, "bert-pke", sampler=sampler) for sampler in SAMPLERS},
    **{f"{kind}-wn11": partial(wn11, kind) for kind in ("lass", "kg-bert", "complex")},
    **{
        f"{kind}-wn11-{percent}": partial(wn11, kind, fraction=percent / 100)
        for kind in ("lass", "complex")
        for percent in (5, 20)
    },
    "pruning-speed": pruning_speed,
    "dkrl": dkrl,
    "dkrl-unseen": dkrl_unseen,
    "latency": latency,
}
