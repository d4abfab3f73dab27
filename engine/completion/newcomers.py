"""An entity that the graph does not have, known by a name and a description."""

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.completion.ranking import BEST_TIER
from engine.completion.scorer import Scorer
from engine.graph.catalog import Catalog
from engine.text.words import word_cosines

VOTERS = 15


def newcomer(name: str, description: str) -> Catalog:
    row = pl.DataFrame({"id": ["new"], "name": [name.strip()], "description": [description.strip()]})
    return Catalog.of(row["id"], row)


def answers_for(
    scorer: Scorer, entity: Catalog, relation: int, top: int, of_type: str | None = None
) -> dict[int, float]:
    """The best answers with their shares of the model's belief. These are not calibrated."""
    ranking = scorer.rank_for_newcomer(entity, relation)
    total = ranking.log_totals()[0]
    if of_type:
        ranking.keep_only(scorer.graph.entities.has_type(of_type))
    best = ranking.top(top)
    listed = best.tiers == BEST_TIER
    return dict(zip(best.entities[listed].tolist(), np.exp(best.scores[listed] - total).tolist(), strict=True))


def types_for(scorer: Scorer, entity: Catalog) -> dict[str, float]:
    """By the entities most like it: to the model if it has vectors, or else in their words."""
    entities, vector, vectors = scorer.graph.entities, scorer.newcomer_vector(entity), scorer.entity_vectors()
    if vector is None or vectors is None:
        return voted_types(entities, word_cosines(entities, entity)) if entities.type_names else {}
    return voted_types(entities, vectors @ vector)


def voted_types(entities: Catalog, cosines: Floats) -> dict[str, float]:
    """Each type's share of the votes of the nearest typed entities, the highest first."""
    cosines = np.where(entities.table["types"].list.len().to_numpy() > 0, np.maximum(cosines, 0), 0)
    nearest = np.argpartition(-cosines, min(VOTERS, len(cosines)) - 1)[:VOTERS]
    weights = cosines[nearest] ** 2 / max((cosines[nearest] ** 2).sum(), 1e-12)
    votes = entities.table[nearest].select("types").with_columns(share=weights).filter(pl.col("share") > 0)
    shares = votes.explode("types").group_by("types").sum().sort("share", "types", descending=[True, False])
    return dict(shares.rows())
