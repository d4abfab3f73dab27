"""The text model: entities are encoded once, and two small networks learn by contrast within each batch."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from engine.completion.models.text import SCALE, Text, Tower, Towers, view_tables
from engine.completion.networks import tensors_of
from engine.completion.scorer import Weights
from engine.graph.graph import Graph
from engine.text.encoder import LARGE, chosen_encoder, encode_once
from engine.text.words import full_texts, has_text
from train.shared.loop import FactSchedule, Learner, descend, memory_of, train_with_early_stopping, validation_mrr
from train.shared.task import Cost, NotApplicable, Task, Trained, has_same_encoder

NEEDS_TEXT = True
NEIGHBOURS = 16  # of an entity, in one step
POPULARITY_CORRECTION = 0.5  # in-batch negatives come by degree; this much of that bias is undone


@dataclass(frozen=True)
class Config(FactSchedule):
    epochs: float = 11
    fewest_steps: int = 400
    most_steps: int = 2400
    batch_size: int = 1024
    checks: int = 4
    encoder: str = ""  # see `chosen_encoder`
    max_tokens: int = 48
    hidden: int = 512
    views: int = 6  # of an entity's neighbours
    learning_rate: float = 0.01
    weight_decay: float = 0.3


PRESETS = {
    "quick": Config(
        epochs=1.2, fewest_steps=150, most_steps=500, batch_size=512, checks=1, max_tokens=20, hidden=192, views=3
    ),
    "standard": Config(),
    "full": Config(epochs=18, most_steps=3200, encoder=LARGE, hidden=768),
}


def cost(graph: Graph, config: Config) -> Cost:
    letters = full_texts(graph.entities.some(5000)).str.len_chars().to_numpy()
    tokens = len(graph.entities) * np.minimum(2 + letters / 4, config.max_tokens).mean()
    size, width = (7, 2) if config.encoder else (1, 1)  # any other is taken to be as large as BERT-base
    learning = config.examples_seen(2 * len(graph.train)) * width * config.hidden * (2 + config.views) / 6e7
    return Cost(4 + size * tokens / 30_000 + learning, 0.3 + width * (0.2 + len(graph.entities) / 80_000))


can_start_from = has_same_encoder


def fit(task: Task, config: Config) -> Trained:
    graph, device = task.graph, task.device.where
    if not has_text(graph.entities):
        raise NotApplicable("The entities have no names or descriptions to read. Import them with --entities.")
    encoder = chosen_encoder(config.encoder, graph.entities)
    stored = encode_once(full_texts(task.graph.entities).to_list(), encoder, config.max_tokens, task.cache)
    texts = torch.from_numpy(stored).float().to(device)
    facts = graph.train_facts
    offsets, along, targets = (torch.from_numpy(part).long().to(device) for part in facts[:3])
    tables = [
        torch.from_numpy(table).to(device) for table in view_tables(stored.astype(np.float32), facts, config.views)
    ]
    degrees = torch.from_numpy(facts.degrees).to(device)
    towers = Towers(texts.shape[1], config.hidden, config.views, len(graph.relations)).to(device)
    if task.warm:
        for name, parameter in towers.named_parameters():
            is_by_relation = name in ("query.gain", "query.shift", "query.mix")
            if not name.endswith("heed"):  # that is soon learned again
                task.warm.fill(parameter, name, task.warm.relations if is_by_relation else None)
    optimiser = _optimiser(towers, config.weight_decay)

    def read(tower: Tower, entities: Tensor, own: Tensor, other_ends: Tensor, roles: Tensor) -> Tensor:
        """With some of the neighbours, but never by the edge being learned: `own`, to `other_ends`."""
        places, counts = torch.arange(NEIGHBOURS, device=device), degrees[entities, None]
        drawn = ((places + torch.rand(len(entities), 1, device=device)) * counts / NEIGHBOURS).long()
        edges = offsets[entities, None] + torch.where(counts > NEIGHBOURS, drawn, places).minimum(counts - 1)
        is_read = (places < counts) & ~((targets[edges] == other_ends[:, None]) & (along[edges] == own[:, None]))
        owners, edges = is_read.nonzero()[:, 0], edges[is_read]
        around = tower.around(tables, roles, owners, along[edges], targets[edges])
        with task.device.mixed_precision():
            return tower(texts[entities], around, roles)

    def step(batch: Tensor, done: float) -> Tensor:
        heads, relations, tails = batch.T
        backwards, no_role = (relations + facts.relation_count) % (2 * facts.relation_count), torch.zeros_like(tails)
        queries = read(towers.query, heads, relations, tails, relations)
        candidates = read(towers.candidate, tails, backwards, heads, no_role)
        themselves = read(towers.candidate, heads, relations, tails, no_role)
        with task.device.mixed_precision():
            loss = _contrast(batch, queries, candidates, themselves, POPULARITY_CORRECTION * degrees.log())
        return descend(optimiser, loss, config.learning_rate, done)

    def snapshot() -> Weights:
        learned = tensors_of(towers)
        return Weights(
            {"texts": stored, **learned},
            {"hidden": config.hidden, "views": config.views, "encoder": encoder, "max_tokens": config.max_tokens},
        )

    quality = validation_mrr(task, Text)
    return Trained(
        train_with_early_stopping(
            task, config, task.graph.train_edges, Learner(step, snapshot, memory_of(optimiser)), quality
        )
    )


def _optimiser(towers: Towers, weight_decay: float) -> torch.optim.Optimizer:
    """Only the matrices decay."""
    matrices = [value for name, value in towers.named_parameters() if name.endswith("weight")]
    others = [value for name, value in towers.named_parameters() if not name.endswith("weight")]
    groups = [{"params": matrices, "weight_decay": weight_decay}, {"params": others, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, fused=True)


def _contrast(batch: Tensor, queries: Tensor, candidates: Tensor, themselves: Tensor, popularity: Tensor) -> Tensor:
    """Each query picks its own tail among the batch's tails and its own head, which reads most like it."""
    heads, relations, tails = batch.T
    also_right = (tails[:, None] == tails) | ((heads[:, None] == heads) & (relations[:, None] == relations))
    of_tails = (SCALE * queries @ candidates.T).float() - popularity[tails]
    of_head = SCALE * (queries * themselves).sum(1) - popularity[heads]
    logits = torch.cat([of_tails.masked_fill(also_right.fill_diagonal_(False), -torch.inf), of_head[:, None]], 1)
    return cross_entropy(logits, torch.arange(len(batch), device=batch.device))
