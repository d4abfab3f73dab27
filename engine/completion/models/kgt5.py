"""KGT5 (Saxena et al., 2022): a T5, trained from scratch, that writes out the answer to a verbalised query."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from engine.arrays import Floats, Ints, slices
from engine.completion.decoding import Trie, beam_search, decode, sampling
from engine.completion.networks import load_tensors, plain_settings
from engine.completion.ranking import BEST_TIER, UNKNOWN_TO_MODEL, QueryBatch, Ranking
from engine.completion.scorer import Scorer, Weights
from engine.device import choose_device
from engine.graph.catalog import Catalog
from engine.graph.facts import Facts
from engine.graph.graph import Graph
from engine.text.tokens import PADDING, joined, plain_tokenizer
from engine.text.verbalising import END, START, mention_tokens, mentions, query_tokens, question_tokens

PREFIXES_A_PASS = 1024
MOST_EXTRA_BEAMS = 200  # for the known answers, which would crowd out the new ones
NEIGHBOUR_BONUS = 5.0  # added to the log-probability of an answer near the question's entity


class Writer(torch.nn.Module):
    def __init__(self, architecture: Mapping[str, Any]) -> None:
        from transformers import T5Config, T5ForConditionalGeneration

        super().__init__()
        fixed = {"decoder_start_token_id": START, "use_cache": False, "attn_implementation": "eager"}
        self.t5 = T5ForConditionalGeneration(T5Config(**{**plain_settings(architecture), **fixed}))

    def tensor(self, tokens: Ints) -> Tensor:
        return torch.from_numpy(tokens).long().to(self.t5.device)

    def read(self, queries: Ints) -> tuple[Tensor, Tensor]:
        tokens = self.tensor(queries)
        mask = (tokens != PADDING).long()
        return self.t5.encoder(input_ids=tokens.clamp(min=0), attention_mask=mask).last_hidden_state, mask

    def next_tokens(self, memory: Tensor, mask: Tensor, written: Tensor, last_only: bool = False) -> Tensor:
        """Log-probabilities of the token after the start, and after each one written."""
        inputs = torch.nn.functional.pad(written.clamp(min=0), (1, 0), value=START)
        hidden = self.t5.decoder(input_ids=inputs, encoder_hidden_states=memory, encoder_attention_mask=mask)[0]
        hidden = hidden[:, -1] if last_only else hidden
        return self.t5.lm_head(hidden * hidden.shape[-1] ** -0.5).float().log_softmax(-1)

    def forward(self, queries: Ints, answers: Ints) -> Tensor:
        """Each answer's log-probability, by teacher forcing."""
        targets = self.tensor(answers[:, : (answers != PADDING).sum(axis=1).max()])
        steps = self.next_tokens(*self.read(queries), targets[:, :-1]).gather(2, targets.clamp(min=0)[..., None])
        return (steps[..., 0] * (targets != PADDING)).sum(1)


class Verbaliser:
    def __init__(self, entities: Ints, relations: Ints) -> None:
        self.entities, self._relations = entities, relations
        self.answers = joined(entities, END)[0]

    def queries(self, entity_tokens: Ints, relations: Ints) -> Ints:
        backwards, forwards = np.divmod(relations, len(self._relations))
        return query_tokens(entity_tokens, self._relations[forwards], backwards)

    def pairs(self, triples: Ints) -> tuple[Ints, Ints]:
        return self.queries(self.entities[triples[:, 0]], triples[:, 1]), self.answers[triples[:, 2]]


class Kgt5(Scorer):
    """Decoded names are the best tier, by log-probability. All other entities tie below them."""

    is_slow = reads_text = True

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        self._details, self._complex = weights.details, parents.get("complex")
        self._words = Verbaliser(weights.tensors["entity_tokens"], weights.tensors["relation_tokens"])
        self.needs_rivals = self._complex is not None
        self._trie = Trie.of(self._words.answers)
        self._tokenizer = plain_tokenizer(weights.details["tokenizer"])
        self.reads_questions = any(name.startswith("questions.") for name in weights.tensors)
        self._writer = self._load(weights, "")
        self._answerer = self._load(weights, "questions.") if self.reads_questions else self._writer
        self.coverage = "The model writes names, and ranks only those that it has written."
        if self._complex:
            self.coverage += " Where the question has known answers, ComplEx answers instead."

    def rank(self, queries: Ints) -> Ranking:
        known = self.facts.answer_counts(queries)
        ranking = Ranking.of(np.zeros((len(queries), self.facts.entity_count)))
        own = (known == 0) | (self._complex is None)
        if own.any():
            inputs = self._words.queries(self._words.entities[queries[own, 0]], queries[own, 1])
            written = self._written(self._writer, inputs, known[own])
            ranking.scores[own], ranking.tiers[own] = written.scores, written.tiers
        if self._complex and not own.all():
            ranking.scores[~own] = self._complex.rank(queries[~own]).scores
        return ranking

    def rank_for_newcomer(self, newcomer: Catalog, relation: int) -> Ranking:
        inputs = self._words.queries(mention_tokens(self._tokenizer, mentions(newcomer)), np.array([relation]))
        return self._written(self._writer, inputs, np.zeros(1, int))

    def rank_for_question(self, question: str, nearby: Ints) -> Ranking:
        ranking = self._written(self._answerer, question_tokens(self._tokenizer, [question]), np.zeros(1, int))
        ranking.scores[0, nearby] += NEIGHBOUR_BONUS
        return ranking

    def score(self, triples: Ints) -> Floats:
        scores = np.empty(len(triples), np.float32)
        with torch.inference_mode():
            for part in slices(len(triples), 256):
                scores[part] = self._writer(*self._words.pairs(triples[part])).cpu().numpy()
        if self._complex:
            return np.where(self.facts.answer_counts(triples) > 0, self._complex.score(triples), scores)
        return scores

    def _details_of(self, batch: QueryBatch) -> dict[str, Floats]:
        """A log-probability is a share already, so nothing needs decoding, unless ComplEx's scores are mixed in."""
        scores = self.score(np.column_stack([batch.queries[batch.rows], batch.candidates]))
        totals = super()._details_of(batch)["total"] if self.needs_rivals else np.zeros_like(scores)
        return {"score": scores, "total": totals}

    def _load(self, weights: Weights, prefix: str) -> Writer:
        writer = Writer(weights.details["architecture"])
        load_tensors(writer, weights.tensors, prefix)
        return writer.to(choose_device().where)

    def _written(self, writer: Writer, inputs: Ints, known: Ints) -> Ranking:
        if self._details["decoding"] == "sampling":
            choose = sampling(len(inputs), self._details["samples"])
        else:
            choose = beam_search(self._details["beams"] + np.minimum(known, MOST_EXTRA_BEAMS))
        with torch.inference_mode():
            memory, mask = writer.read(inputs)

            def step_chances(queries: Ints, written: Ints, prefixes: Ints, tokens: Ints) -> Floats:
                tensor, steps = writer.tensor, []
                for part in slices(len(queries), PREFIXES_A_PASS):
                    rows, own = tensor(queries[part]), slice(*np.searchsorted(prefixes, [part.start, part.stop]))
                    chances = writer.next_tokens(memory[rows], mask[rows], tensor(written[part]), last_only=True)
                    steps.append(chances[tensor(prefixes[own] - part.start), tensor(tokens[own])])
                return torch.cat(steps).cpu().numpy()

            queries, entities, scores = decode(self._trie, len(inputs), step_chances, choose)
        shape = len(inputs), self.facts.entity_count
        ranking = Ranking(np.zeros(shape, np.float32), np.full(shape, UNKNOWN_TO_MODEL, np.uint8))
        ranking.scores[queries, entities], ranking.tiers[queries, entities] = scores, BEST_TIER
        return ranking
