"""KGT5: teacher forcing on every fact, verbalised in both directions."""

from dataclasses import dataclass

import torch
from torch import Tensor

from engine.completion.models.kgt5 import Kgt5, Verbaliser, Writer
from engine.completion.networks import tensors_of
from engine.completion.scorer import Weights
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.text.tokens import plain_tokenizer
from engine.text.verbalising import learn_vocabulary, mention_tokens, mentions
from train.loop import Schedule, descend, train_with_early_stopping, validation_mrr
from train.task import Task, Trained, setting

DECODINGS = ("beam", "sampling")


@dataclass(frozen=True)
class Config(Schedule):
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


def fit(task: Task, config: Config) -> Trained:
    if config.decoding not in DECODINGS:
        raise LacunaError(f"There is no decoding “{config.decoding}”. Choose from {', '.join(DECODINGS)}.")
    names = mentions(task.graph.entities), mentions(task.graph.relations)
    definition = learn_vocabulary([*names[0], *names[1]], config.vocabulary)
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
    optimiser = torch.optim.AdamW(writer.parameters(), betas=(0.9, 0.98), weight_decay=config.weight_decay, fused=True)

    def step(batch: Tensor, done: float) -> Tensor:
        with task.device.mixed_precision():
            loss = -writer(*words.pairs(batch.cpu().numpy())).mean()
        return descend(optimiser, loss, config.learning_rate, done)

    def snapshot() -> Weights:
        decoding = {"decoding": config.decoding, "beams": config.beams, "samples": config.samples}
        tensors = tensors_of(writer) | {"entity_tokens": entities, "relation_tokens": relations}
        return Weights(tensors, {"architecture": architecture, "tokenizer": definition, **decoding})

    quality = validation_mrr(task, Kgt5)
    return Trained(train_with_early_stopping(task, config, task.graph.train_edges, step, snapshot, quality))
