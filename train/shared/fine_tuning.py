"""Fine-tuning a language model on whole triples: what the scripts of LASS, KG-BERT and BERT-PKE share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from engine.arrays import Bools, Ints, sample
from engine.completion.adapters import digest, with_adapters
from engine.completion.cross_encoder import SMALL_GRAPH, CrossEncoder, Reader
from engine.completion.networks import learned, tensors_of
from engine.completion.scorer import Weights
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.text.encoder import chosen_encoder, load_encoder, placed
from engine.text.tokens import plain_tokenizer, token_rows
from engine.text.words import full_texts, readable_names
from train.shared.loop import FactSchedule, Learner, Schedule, advance, memory_of, train_with_early_stopping
from train.shared.samplers import Sampler
from train.shared.task import Cost, Task, has_same_encoder, setting

DENSE = 15  # facts per entity, from which they say more than a description would
RELATION_TOKENS = 64
VALIDATION_FACTS, RIVALS = 300, 12
PAPER_SETTINGS: dict[str, Any] = {
    "encoder": "google-bert/bert-base-cased",
    "descriptions": "always",
    "max_tokens": 128,
    "dropout": 0.1,
    "negatives": 5,
    "epochs": 5,
    "most_steps": 10_000_000,
    "checks": 10,
    "facts_a_pass": 8,
}


@dataclass(frozen=True)
class FineTuning(FactSchedule):
    checks: int = 4
    encoder: str = ""  # a Hugging Face name or a folder; else LACUNA_ENCODER; else a small one for the language
    descriptions: str = "auto"  # never, always, or auto: unless the graph is dense
    max_tokens: int = 24  # of each entity
    adapter_rank: int = 0  # above 0, the encoder is frozen, and only adapters are trained and stored
    negatives: int = 1
    learning_rate: float = 3e-4
    dropout: float = setting(0.0, most=0.9)
    facts_a_pass: int = 64  # a larger batch adds up the gradients of several passes, to fit in memory


def parents(graph: Graph, config: FineTuning) -> tuple[str, ...]:
    """A large graph needs a shortlist."""
    return ("blend",) if len(graph.entities) > SMALL_GRAPH else ()


can_start_from = has_same_encoder


def tuning_cost(graph: Graph, config: FineTuning, triples_a_fact: float) -> Cost:
    """A named encoder is taken to be as large as BERT-base."""
    is_described = config.descriptions == "always" or (config.descriptions == "auto" and _is_sparse(graph))
    letters = (full_texts if is_described else readable_names)(graph.entities.some(5000)).str.len_chars().to_numpy()
    tokens = 8 + 2 * np.minimum(1 + letters / 4, config.max_tokens).mean()
    size = 8 if config.encoder else 1
    read = config.examples_seen(len(graph.train)) * triples_a_fact + 60_000  # testing reads, too
    return Cost(
        size * read * tokens / 9000,
        0.6 + size * min(config.batch_size, config.facts_a_pass) * triples_a_fact * tokens / 15_000,
    )


def _is_sparse(graph: Graph) -> bool:
    return len(graph.train) < DENSE * len(graph.entities)


def logistic_loss(logits: Tensor, is_true: Tensor, true_weight: float = 1) -> Tensor:
    """Summed over facts and their corruptions."""
    return torch.where(is_true, true_weight * softplus(-logits), softplus(logits)).sum()


class Tuner:
    """The graph as tokens, and the loop that fits a reader to it."""

    def __init__(self, task: Task, config: FineTuning, model: type[CrossEncoder], **details: Any) -> None:
        graph, self._task, self._config = task.graph, task, config
        self._encoder_name = chosen_encoder(config.encoder, graph.entities)
        tokenizer, encoder = load_encoder(self._encoder_name)
        if None in (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id):
            raise LacunaError(f"{self._encoder_name} has no tokens to part a triple with. Choose a BERT or a RoBERTa.")
        wanted = {"never": False, "always": True, "auto": _is_sparse(graph)}
        if config.descriptions not in wanted:
            raise LacunaError(f"--descriptions is one of {', '.join(wanted)}, not “{config.descriptions}”.")
        self.details: dict[str, Any] = details | {
            "encoder": self._encoder_name,
            "architecture": encoder.config.to_diff_dict(),
            "tokenizer": tokenizer.backend_tokenizer.to_str(),
            "special": {
                "begin": tokenizer.cls_token_id,
                "separator": tokenizer.sep_token_id,
                "padding": tokenizer.pad_token_id,
            },
            "descriptions": wanted[config.descriptions],
            "max_tokens": min(config.max_tokens, (encoder.config.max_position_embeddings - RELATION_TOKENS - 6) // 2),
        }
        if config.adapter_rank:
            self.details["adapters"] = {"rank": config.adapter_rank, "base": digest(encoder)}
        plain = plain_tokenizer(self.details["tokenizer"])
        self.entities = token_rows(plain, model.entity_texts(graph.entities, self.details), self.details["max_tokens"])
        self.relations = token_rows(plain, readable_names(graph.relations).to_list(), RELATION_TOKENS)

    def new_reader(self, kind: type[Reader], outputs: int = 1) -> Reader:
        encoder, rank = load_encoder(self._encoder_name)[1], self._config.adapter_rank
        encoder = placed(with_adapters(encoder, rank) if rank else encoder, self._task.device)
        reader = kind(encoder, self.details["special"], outputs)
        for module in reader.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = self._config.dropout
        return reader.to(self._task.device.where).train()

    def read(self, reader: Reader, triples: Ints) -> Tensor:
        heads, relations, tails = triples.T
        return reader(self.entities[heads], self.relations[relations], self.entities[tails])[:, 0]

    def fit_triples(
        self, kind: type[Reader], corrupt: Callable[[Ints], Sequence[tuple[Ints, Bools]]], true_weight: float = 1
    ) -> Weights:
        """Teach a reader to tell facts from what `corrupt` makes of them."""
        reader = self.new_reader(kind)

        def labelled(facts: Ints) -> Ints:
            triples = np.concatenate([facts, *(triples[is_false] for triples, is_false in corrupt(facts))])
            return np.column_stack([triples, np.arange(len(triples)) < len(facts)])

        def loss_of(examples: Ints) -> Tensor:
            logits = self.read(reader, examples[:, :3])
            return logistic_loss(logits, torch.from_numpy(examples[:, 3] > 0).to(logits.device), true_weight)

        return self.fit(reader, "triples.", self._config, loss_of, self._rival_mrr(reader), labelled)

    def fit(
        self,
        reader: Reader,
        prefix: str,
        schedule: Schedule,
        loss_of: Callable[[Ints], Tensor],
        quality: Callable[[], float],
        examples_from: Callable[[Ints], Ints] = lambda facts: facts,
    ) -> Weights:
        """`loss_of` is a sum over examples, so that passes and processes can each take some."""
        team = self._task.team
        if warm := self._task.warm:
            for name, parameter in learned(reader).items():
                is_by_relation = prefix == "relations." and not name.startswith("encoder.")
                warm.fill(parameter, prefix + name, warm.relations[: len(parameter)] if is_by_relation else None)
        optimiser = torch.optim.AdamW(learned(reader).values(), weight_decay=0.01, fused=True)
        team.add_gradients_for(optimiser)
        optimiser.register_step_pre_hook(lambda *_: _clip(reader))

        def step(batch: Tensor, done: float) -> Tensor:
            examples = examples_from(batch.cpu().numpy())
            own, total = examples[team.share(len(examples))], torch.zeros((), device=batch.device)
            passes = math.ceil(len(batch) / team.size / self._config.facts_a_pass)
            for part in np.array_split(own, min(passes, len(own))):
                with self._task.device.mixed_precision():
                    loss = loss_of(part) / len(batch)
                loss.backward()
                total += loss.detach()
            advance(optimiser, self._config.learning_rate, done)
            return total

        def snapshot() -> Weights:
            tokens = {"entity_tokens": self.entities, "relation_tokens": self.relations}
            return Weights(tensors_of(reader, prefix, np.float16) | tokens, self.details)

        def measure(_: Weights) -> float:
            reader.eval()
            with torch.no_grad(), self._task.device.mixed_precision():
                measured = quality()
            reader.train()
            return measured

        return train_with_early_stopping(
            self._task, schedule, self._task.graph.train, Learner(step, snapshot, memory_of(optimiser), team), measure
        )

    def _rival_mrr(self, reader: Reader) -> Callable[[], float]:
        """Ranking every entity would cost more than the training, so validation facts meet a few rivals each."""
        graph = self._task.graph
        facts = sample(graph.valid, VALIDATION_FACTS)
        rivals, is_false = Sampler(graph.facts, self._task.seed).corrupt(np.repeat(facts, RIVALS, axis=0))

        def mrr() -> float:
            own, others = (self.read(reader, triples).cpu().numpy() for triples in (facts, rivals))
            ahead = (others >= np.repeat(own, RIVALS)) & is_false
            return float(np.mean(1 / (1 + ahead.reshape(-1, RIVALS).sum(axis=1))))

        return mrr


def _clip(reader: Reader) -> None:
    torch.nn.utils.clip_grad_norm_(reader.parameters(), 1.0, foreach=True)
