"""DKRL: TransE's margin loss over four energies, one for each pairing of structure and description vectors."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from engine.completion.models.dkrl import ENCODERS, Dkrl, describe, keywords
from engine.completion.networks import tensors_of
from engine.completion.scorer import Weights
from engine.errors import one_of
from engine.graph.graph import Graph
from engine.text.encoder import chosen_encoder, load_encoder
from engine.text.tokens import PADDING, plain_tokenizer, token_rows
from engine.text.words import full_texts
from train.shared.loop import FactSchedule, Learner, descend, memory_of, train_with_early_stopping, validation_mrr
from train.shared.samplers import RELATION, sampler_called
from train.shared.task import Cost, Task, Trained
from train.shared.transe import energy, margin_loss

STRUCTURE_SHARES = (1.0, 0.8, 0.6, 0.4, 0.2)


@dataclass(frozen=True)
class Config(FactSchedule):
    epochs: float = 80
    fewest_steps: int = 600
    most_steps: int = 2000
    batch_size: int = 16_384
    reader: str = "cnn"  # or cbow
    encoder: str = ""  # whose token vectors, reduced, are the first word vectors
    max_tokens: int = 32
    dimensions: int = 100
    margin: float = 2.0
    learning_rate: float = 0.02
    sampler: str = "unif"
    relation_share: float = 0.2  # of the corruptions


PRESETS = {
    "quick": Config(epochs=20, fewest_steps=200, most_steps=400, dimensions=48, checks=2),
    "standard": Config(),
    "full": Config(epochs=1000, most_steps=1_000_000, max_tokens=340, margin=1.0, learning_rate=0.001, checks=20),
}


def loss_of(
    structure: Tensor, described: Tensor, relations: Tensor, pairs: Tensor, is_false: Tensor, margin: float
) -> Tensor:
    """`pairs` holds the facts and, below them, their corruptions."""
    heads, tails = ([table.index_select(0, pairs[:, end]) for table in (structure, described)] for end in (0, 2))
    along = relations.index_select(0, pairs[:, 1])
    energies = (energy(head, along, tail).chunk(2) for head, tail in product(heads, tails))
    return torch.stack([margin_loss(true, corrupted, is_false, margin) for true, corrupted in energies]).sum()


def cost(graph: Graph, config: Config) -> Cost:
    steps, batch = config.steps_for(len(graph.train)), config.batch_size_for(len(graph.train))
    tokens = min(len(graph.entities), 3 * batch) * config.max_tokens * config.dimensions / 100
    return Cost(15 + steps * (0.01 + tokens / 2e6), 0.4 + tokens / 4e5)


def fit(task: Task, config: Config) -> Trained:
    one_of(ENCODERS, config.reader, "reader")
    graph, device, facts = task.graph, task.device.where, task.graph.train
    tokenizer, pretrained = load_encoder(chosen_encoder(config.encoder, graph.entities))
    definition, words = tokenizer.backend_tokenizer.to_str(), pretrained.get_input_embeddings().weight.detach()
    tokens = token_rows(plain_tokenizer(definition), full_texts(graph.entities).to_list(), config.max_tokens)
    ordered = np.sort(tokens, axis=1)
    users = np.bincount(ordered[np.diff(ordered, axis=1, prepend=PADDING) > 0], minlength=len(words))
    rarity = np.log((1 + len(tokens)) / (1 + users)).astype(np.float32)
    texts = torch.from_numpy(keywords(tokens, rarity) if config.reader == "cbow" else tokens).long().to(device)

    width = min(config.dimensions, *words.shape)
    encoder = ENCODERS[config.reader](len(words), width)
    encoder.words.weight.data = _reduced(words, width)
    encoder.to(device)
    structure, relations = (
        (torch.randn(len(catalog), width) * scale / width**0.5).to(device).requires_grad_()
        for catalog, scale in ((graph.entities, 1), (graph.relations, 0.3))
    )
    optimiser = torch.optim.Adam([structure, relations, *encoder.parameters()], fused=True)
    sampler = sampler_called(config.sampler, task)

    def step(batch: Tensor, done: float) -> Tensor:
        true, cut = batch.cpu().numpy(), int(config.relation_share * len(batch))
        swaps = sampler.corrupt(true[:cut], RELATION), sampler.corrupt(true[cut:])
        corrupted, is_false = (torch.from_numpy(np.concatenate(parts)).to(device) for parts in zip(*swaps, strict=True))
        pairs = torch.cat([batch, corrupted])
        used, pairs[:, [0, 2]] = pairs[:, [0, 2]].unique(return_inverse=True)
        with task.device.mixed_precision():
            described = describe(encoder, texts[used])
        loss = loss_of(normalize(structure.index_select(0, used)), described, relations, pairs, is_false, config.margin)
        return descend(optimiser, loss, config.learning_rate, done)

    def snapshot() -> Weights:
        with torch.no_grad():
            learned = {
                "structure": normalize(structure),
                "descriptions": describe(encoder, texts),
                "relations": relations,
            }
        tensors = {name: values.detach().cpu().numpy().copy() for name, values in learned.items()}
        tensors |= tensors_of(encoder, dtype=np.float16) | {
            "rarity": rarity,
            "has_facts": graph.train_facts.degrees > 0,
        }
        details = {"reader": config.reader, "tokenizer": definition, "max_tokens": config.max_tokens}
        return Weights(tensors, details | {"structure_share": 0.6})

    quality = validation_mrr(task, Dkrl)
    weights = train_with_early_stopping(task, config, facts, Learner(step, snapshot, memory_of(optimiser)), quality)
    mixes = [replace(weights, details={**weights.details, "structure_share": share}) for share in STRUCTURE_SHARES]
    return Trained(max(mixes, key=quality) if len(graph.valid) else weights)


def _reduced(vectors: Tensor, width: int) -> Tensor:
    """Along their principal axes, at about unit length."""
    centred = vectors - vectors.mean(0)
    reduced = centred @ torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -width:]
    return reduced / reduced.norm(dim=1).mean()
