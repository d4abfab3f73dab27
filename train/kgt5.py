"""KGT5: teacher forcing on every fact, verbalised in both directions; then on the graph's example questions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from engine.arrays import Ints, sample
from engine.completion.models.kgt5 import Kgt5, Verbaliser, Writer
from engine.completion.networks import load_tensors, tensors_of
from engine.completion.scorer import Weights
from engine.errors import one_of
from engine.graph.graph import Graph
from engine.text.tokens import joined, plain_tokenizer
from engine.text.verbalising import learn_vocabulary, mention_tokens, mentions, question_tokens, without_brackets
from train.shared.loop import FactSchedule, Learner, descend, memory_of, train_with_early_stopping, validation_mrr
from train.shared.task import Cost, Task, Trained, setting

SHARES_WORK = True
DECODINGS = ("beam", "sampling")
MOST_HELD_BACK = 500  # example questions, for early stopping


@dataclass(frozen=True)
class Config(FactSchedule):
    epochs: float = 50
    fewest_steps: int = 800
    most_steps: int = 8000
    batch_size: int = 256
    checks: int = 5
    vocabulary: int = 4000
    layers: int = 2
    width: int = 128
    heads: int = 4
    dropout: float = setting(0.0, most=0.9)
    learning_rate: float = 0.005
    weight_decay: float = 0.5
    decoding: str = "beam"  # or sampling, as in the paper
    beams: int = 64
    samples: int = 500
    question_effort: float = 0.5  # the steps on example questions, as a share of the others; 0 for none
    with_complex: int = 0  # 1: ComplEx answers the queries that have known answers


PRESETS = {
    "quick": Config(epochs=10, fewest_steps=400, most_steps=1000, width=64, checks=2, beams=32),
    "standard": Config(),
    "full": Config(
        epochs=200, most_steps=10_000_000, batch_size=320, checks=20, vocabulary=30_000, layers=6, width=512, heads=8,
        dropout=0.1, learning_rate=0.001, weight_decay=0.01,
        decoding="sampling",
    ),
}  # fmt: skip


def parents(graph: Graph, config: Config) -> tuple[str, ...]:
    return ("complex",) if config.with_complex else ()


def cost(graph: Graph, config: Config) -> Cost:
    size = config.layers * (config.width / 128) ** 2 / 2
    names = 1 + len(graph.entities) ** 0.5 / 100  # more entities need longer names
    return Cost(30 * names + config.examples_seen(2 * len(graph.train)) * names * size / 5000, 0.5 + size / 12)


def fit(task: Task, config: Config) -> Trained:
    one_of(DECODINGS, config.decoding, "decoding")
    names = mentions(task.graph.entities), mentions(task.graph.relations)
    questions = [without_brackets(question) for question, _ in task.examples]
    definition = learn_vocabulary([*names[0], *names[1], *questions], config.vocabulary)
    tokenizer = plain_tokenizer(definition)
    entities, relations = (mention_tokens(tokenizer, texts) for texts in names)
    architecture = {
        "vocab_size": tokenizer.get_vocab_size(),
        "num_layers": config.layers,
        "d_model": config.width,
        "d_ff": 4 * config.width,
        "num_heads": config.heads,
        "d_kv": max(1, config.width // config.heads),
        "dropout_rate": config.dropout,
    }
    words, writer = Verbaliser(entities, relations), Writer(architecture).to(task.device.where).train()

    def snapshot() -> Weights:
        decoding = {"decoding": config.decoding, "beams": config.beams, "samples": config.samples}
        tensors = tensors_of(writer, dtype=np.float16) | {"entity_tokens": entities, "relation_tokens": relations}
        return Weights(tensors, {"architecture": architecture, "tokenizer": definition, **decoding})

    learner = _learner(task, config, writer, lambda edges, own: -writer(*words.pairs(edges[own])).sum(), snapshot)
    quality = validation_mrr(task, Kgt5)
    weights = train_with_early_stopping(task, config, task.graph.train_edges, learner, quality)
    if questions and config.question_effort:
        load_tensors(writer, weights.tensors)
        tuned = _fit_questions(task, config, writer.train().requires_grad_(), words, tokenizer)
        weights = replace(weights, tensors={**weights.tensors, **tuned.tensors})
    return Trained(weights)


def _fit_questions(task: Task, config: Config, writer: Writer, words: Verbaliser, tokenizer: Tokenizer) -> Weights:
    """Half of each batch is questions, each with one of its answers, and half is link prediction."""
    graph, rng = task.graph, np.random.default_rng(task.seed)
    numbers = {id_: number for number, id_ in enumerate(graph.entities.ids)}
    answers = [[numbers[id_] for id_ in ids if id_ in numbers] for _, ids in task.examples]
    questions = question_tokens(tokenizer, [question for question, _ in task.examples])
    usable = np.flatnonzero(list(map(len, answers)))
    if not len(usable):
        return Weights()
    held_back = sample(usable, min(len(usable) // 200 * 10, MOST_HELD_BACK), task.seed)

    def log_chances(examples: Ints, draws: np.random.Generator, own: slice) -> Tensor:
        drawn = [answers[example][draws.integers(len(answers[example]))] for example in examples]
        return writer(joined(questions[examples[own]])[0], words.answers[drawn[own]])

    def loss_of(examples: Ints, own: slice) -> Tensor:
        edges = graph.train_edges[rng.integers(len(graph.train_edges), size=len(examples))]
        return -torch.cat([log_chances(examples, rng, own), writer(*words.pairs(edges[own]))]).sum() / 2

    def quality(_: Weights) -> float:
        writer.eval()
        with torch.no_grad():
            measured = float(log_chances(held_back, np.random.default_rng(0), slice(None)).mean())
        writer.train()
        return measured

    taught = np.setdiff1d(usable, held_back)
    fewest, most = (max(1, round(config.question_effort * steps)) for steps in (config.fewest_steps, config.most_steps))
    schedule = replace(config, fewest_steps=fewest, most_steps=most, batch_size=max(1, config.batch_size // 2))
    return train_with_early_stopping(
        task,
        schedule,
        np.tile(taught, -(-task.team.size // len(taught))),  # at least one for each process
        _learner(task, config, writer, loss_of, lambda: Weights(tensors_of(writer, "questions.", np.float16))),
        quality if len(held_back) else None,
    )


def _learner(
    task: Task,
    config: Config,
    writer: Writer,
    loss_of: Callable[[Ints, slice], Tensor],
    snapshot: Callable[[], Weights],
) -> Learner:
    """`loss_of` sums over this process's share of a batch."""
    optimiser = torch.optim.AdamW(writer.parameters(), betas=(0.9, 0.98), weight_decay=config.weight_decay, fused=True)
    task.team.add_gradients_for(optimiser)

    def step(batch: Tensor, done: float) -> Tensor:
        with task.device.mixed_precision():
            loss = loss_of(batch.cpu().numpy(), task.team.share(len(batch))) / len(batch)
        return descend(optimiser, loss, config.learning_rate, done)

    return Learner(step, snapshot, memory_of(optimiser), task.team)
