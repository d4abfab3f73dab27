"""What LASS, KG-BERT and BERT-PKE share: a language model that reads a whole triple in one pass."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from engine.arrays import Floats, Ints, slices
from engine.completion.adapters import base_encoder, merge_adapters, with_adapters
from engine.completion.networks import load_tensors, plain_settings
from engine.completion.ranking import BEST_TIER, LOWER_TIER, Ranking
from engine.completion.scorer import Scorer, Weights
from engine.device import choose_device
from engine.graph.catalog import Catalog
from engine.graph.facts import Facts, forward_triples
from engine.graph.graph import Graph
from engine.progress import track
from engine.text.encoder import placed
from engine.text.tokens import PADDING, joined, plain_tokenizer, token_rows
from engine.text.words import full_texts, readable_names

SMALL_GRAPH = 400  # entities; up to here every one is scored
SHORTLIST = 64
TOKENS_A_PASS = 2048


class Reader(nn.Module):
    """An encoder over `[B] part [S] part [S] …`. Subclasses turn its output into logits."""

    def __init__(self, encoder: Any, special: Mapping[str, int], outputs: int) -> None:
        super().__init__()
        self.encoder, self._special = encoder, special

    @abstractmethod
    def logits(self, hidden: Tensor, parts: Tensor) -> Tensor:
        """`parts` gives each token's part, counted from 0, and is negative for special tokens and padding."""

    def forward(self, *parts: Ints) -> Tensor:
        """Sequences of like length are read together, so that little is spent on padding."""
        begin, separator = self._special["begin"], self._special["separator"]
        tokens, owners = joined(begin, *(piece for part in parts for piece in (part, separator)))
        lengths = (tokens != PADDING).sum(axis=1)
        order, device = np.argsort(lengths, kind="stable"), self.encoder.device
        budget = TOKENS_A_PASS if device.type == "cpu" else 32 * TOKENS_A_PASS
        passes = np.array_split(order, min(len(order), math.ceil(lengths.sum() / budget)))
        logits = [
            self._read(*(torch.from_numpy(array[rows, : lengths[rows].max()]).to(device) for array in (tokens, owners)))
            for rows in passes
        ]
        return torch.cat(logits)[torch.from_numpy(np.argsort(order)).to(device)]

    def _read(self, tokens: Tensor, owners: Tensor) -> Tensor:
        """Pieces alternate after `[B]`: an odd `owner` is a part, and the next one is its separator."""
        is_token, parts = tokens != PADDING, (owners - 1) // 2
        inputs = {"input_ids": tokens.where(is_token, self._special["padding"]), "attention_mask": is_token.long()}
        if getattr(self.encoder.config, "type_vocab_size", 1) > 1:  # BERT's second segment
            inputs["token_type_ids"] = (parts == 1).long()
        hidden = self.encoder(**inputs).last_hidden_state.float()
        with torch.autocast(hidden.device.type, enabled=False):
            return self.logits(hidden, parts.where(is_token & (owners % 2 == 1), -1))


class CrossEncoder(Scorer):
    """Scores are logits of the triple's being true, the same from either end."""

    is_slow, needs_rivals = True, False
    reader: type[Reader]

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        self._device, self._details = choose_device(), weights.details
        self._entities, self._relations = weights.tensors["entity_tokens"], weights.tensors["relation_tokens"]
        self._tokenizer = plain_tokenizer(weights.details["tokenizer"])
        self._reader = self._load(self.reader, weights, "triples.", outputs=1)
        self._shortlister = parents.get("blend")
        self.reads_text = self._shortlister is None or self._shortlister.reads_text
        self.coverage = (
            f"The graph is large, so the language model reranks the blend's best {SHORTLIST} candidates. "
            "Any others follow in the blend's order."
            if self._shortlister
            else "The graph is small, so the language model reads every entity."
        )

    @classmethod
    def entity_texts(cls, entities: Catalog, details: Mapping[str, Any]) -> Sequence[str]:
        return (full_texts(entities) if details["descriptions"] else readable_names(entities)).to_list()

    def rank(self, queries: Ints) -> Ranking:
        ranking = self._shortlister.rank(queries).leave_out(self.facts, queries) if self._shortlister else None
        return self._reranked(ranking, self._entities[queries[:, 0]], queries[:, 1])

    def rank_for_newcomer(self, newcomer: Catalog, relation: int) -> Ranking:
        ranking = self._shortlister.rank_for_newcomer(newcomer, relation) if self._shortlister else None
        tokens = token_rows(self._tokenizer, self.entity_texts(newcomer, self._details), self._details["max_tokens"])
        return self._reranked(ranking, tokens, np.array([relation]))

    def details(self, triples: Ints) -> dict[str, Floats]:
        facts, rows = np.unique(forward_triples(triples, self.facts.relation_count), axis=0, return_inverse=True)
        scores = np.empty(len(facts), np.float32)
        for part in track(list(slices(len(facts), 2048)), "Scoring"):
            heads, relations, tails = facts[part].T
            scores[part] = self._run(
                self._reader, self._entities[heads], self._relations[relations], self._entities[tails]
            )[:, 0]
        return {"score": scores[rows], "total": np.zeros(len(triples), np.float32)}

    def scouts(self) -> list[Scorer]:
        return self._shortlister.scouts() if self._shortlister else [self]

    def _reranked(self, ranking: Ranking | None, own_tokens: Ints, relations: Ints) -> Ranking:
        candidates: Ints
        if ranking is None:
            ranking = Ranking.of(np.zeros((len(relations), self.facts.entity_count)))
            rows, candidates = np.nonzero(ranking.tiers == BEST_TIER)
        else:
            top = ranking.top(SHORTLIST).entities
            rows, candidates = np.nonzero(top >= 0)[0], top[top >= 0]
            ranking = _one_lower_tier(ranking)
        count = self.facts.relation_count
        for backwards in (False, True):
            wanted = (relations[rows] >= count) == backwards
            cells = rows[wanted], candidates[wanted]
            ends = (own_tokens[cells[0]], self._entities[cells[1]])[:: -1 if backwards else 1]
            if wanted.any():
                logits = self._run(self._reader, ends[0], self._relations[relations[cells[0]] % count], ends[1])
                ranking.scores[cells], ranking.tiers[cells] = logits[:, 0], BEST_TIER
        return ranking

    def _run(self, reader: Reader, *parts: Ints) -> Floats:
        with torch.inference_mode(), self._device.mixed_precision():
            return reader(*parts).cpu().numpy()

    def _load(self, reader: type[Reader], weights: Weights, prefix: str, outputs: int) -> Reader:
        from transformers import AutoConfig, AutoModel

        if adapters := self._details.get("adapters"):
            encoder = with_adapters(base_encoder(self._details["encoder"], adapters["base"]), adapters["rank"])
        else:
            config = AutoConfig.for_model(**plain_settings(self._details["architecture"]))
            encoder = AutoModel.from_config(config, trust_remote_code=False, attn_implementation="eager")
        loaded = reader(placed(encoder, self._device), self._details["special"], outputs)
        load_tensors(loaded, weights.tensors, prefix)
        merge_adapters(loaded)
        return loaded.to(self._device.where)


def _one_lower_tier(ranking: Ranking) -> Ranking:
    """The same order as scores of one tier: minus the log of each place. Beyond the first thousand, all tie."""
    top = ranking.top(1000).entities
    rows, places = np.nonzero(top >= 0)
    scores = np.full(ranking.scores.shape, -2 * np.log(len(ranking.scores[0]) + 1000), np.float32)
    scores[rows, top[rows, places]] = -np.log1p(places)
    return Ranking(scores, np.full(scores.shape, LOWER_TIER, np.uint8))
