"""BERT-PKE (Hu et al., 2022): KG-BERT's triple classifier on pruned descriptions."""

from collections.abc import Mapping, Sequence
from typing import Any

from engine.completion.cross_encoder import CrossEncoder
from engine.completion.models.kg_bert import Classifier
from engine.graph.catalog import Catalog
from engine.text.pruning import prune
from engine.text.words import readable_names


class BertPke(CrossEncoder):
    reader = Classifier

    @classmethod
    def entity_texts(cls, entities: Catalog, details: Mapping[str, Any]) -> Sequence[str]:
        return [
            f"{name}, {prune(name, description, **details['pruning'])}".removesuffix(", ")
            for name, description in zip(readable_names(entities), entities.descriptions, strict=True)
        ]

    def text_read(self, entity: int) -> str | None:
        return self.entity_texts(Catalog(self.graph.entities.table[entity]), self._details)[0]
