"""IPTransE (Zhu et al., 2017): PTransE for both graphs, joined by the seeds, and by pairs that it finds on the way."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import torch
from torch import Tensor
from torch.nn.functional import normalize, relu

from engine.alignment.known import pair_keys
from engine.arrays import Floats, Ints
from engine.errors import one_of
from engine.graph.graph import Graph
from train.shared.bootstrapping import edited, similar_pairs
from train.shared.joint import Aligning, AlignTask, Joint, Vectors, aligning_cost, energies
from train.shared.task import Cost, setting
from train.shared.transitions import Bridged

VARIANTS, BOOTSTRAPPING = ("shared", "translation", "linear"), ("soft", "hard", "none")
WIDEST_STEP = 20  # a step with more targets passes on next to nothing
PATHS_A_STEP = 1024


@dataclass(frozen=True)
class Config(Aligning):
    variant: str = "shared"  # or translation, or linear
    bootstrapping: str = "soft"  # or hard, or none
    epochs: float = 40
    rounds: int = 12
    negatives: int = 5
    margin: float = 1.5
    path_weight: float = 0.1
    threshold: float = setting(0.6, most=1)  # the cosine from which a pair counts as found
    sharpness: float = 10.0  # of a soft pair's reliability
    alignment_weight: float = 2.0


PRESETS = {
    "quick": Config(epochs=15, fewest_steps=200),
    "standard": Config(),
    "full": Config(epochs=400, most_steps=10**7),
}


def reliable_paths(edges: Ints) -> tuple[Ints, Floats]:
    """Two steps and the relation that joins the same two entities, with the path's summed share of the resource.

    A unit of resource leaves the head, and each step divides it among its targets (PTransE's PCRA).
    """
    direct = pl.DataFrame(edges, ["head", "relation", "tail"], orient="row")
    steps = direct.with_columns(flow=1 / pl.len().over("head", "relation")).filter(pl.col("flow") >= 1 / WIDEST_STEP)
    paths = (
        steps.lazy()
        .select("head", first="relation", middle="tail", flow="flow")
        .join(steps.lazy().select(middle="head", second="relation", tail="tail", onward="flow"), on="middle")
        .filter(pl.col("head") != pl.col("tail"))
        .join(direct.lazy(), on=["head", "tail"])
        .with_columns(flow=pl.col("flow") * pl.col("onward"))
        .with_columns(pl.col("flow") / pl.col("flow").sum().over("head", "relation", "tail"))
        .group_by("first", "second", "relation")
        .agg(pl.col("flow").sum())
        .sort("first", "second", "relation")
        .collect(engine="streaming")
    )
    return paths.drop("flow").to_numpy(), paths["flow"].to_numpy()


def path_loss(relations: Tensor, paths: Tensor, margin: float) -> Tensor:
    """The sum of a path's two steps should lie nearer to its relation than to another."""
    sums, others = relations[paths[:, 0]] + relations[paths[:, 1]], torch.randint_like(paths[:, 2], len(relations))
    true, false = ((sums - relations[wanted]).square().sum(1) for wanted in (paths[:, 2], others))
    return relu(margin + true - false).mean()


def cost(left: Graph, right: Graph, config: Config) -> Cost:
    return aligning_cost(left, right, config, 8)


def fit(task: AlignTask, config: Config) -> Vectors:
    joint, is_shared = Joint(task), one_of(VARIANTS, config.variant, "variant") == "shared"
    space, rng = Bridged(joint, config.width, config.variant), np.random.default_rng(task.seed)
    paths, shares = reliable_paths(joint.edges)
    known, seeds = task.known, joint.seeds
    partners, reliabilities = joint.partners(seeds[:0]), torch.zeros(joint.entity_count, device=seeds.device)
    if is_shared:
        space.share(seeds)

    def loss_of(edges: Tensor) -> Tensor:
        entities, relations = space.entities(), space.relations()
        true, false = energies(entities, relations, edges, joint.strangers(edges[:, 2], config.negatives))
        loss = relu(config.margin + true[:, None] - false).sum(1).mean()
        if len(paths):
            drawn = joint.tensor(paths[rng.choice(len(paths), PATHS_A_STEP, p=shares / shares.sum())])
            loss = loss + config.path_weight * path_loss(relations, drawn, config.margin)
        if not is_shared:
            loss = loss + config.alignment_weight * space.gaps(entities, seeds).mean()
        soft = edges[reliabilities[edges[:, 0]] > 0]  # a found partner should fit the entity's facts too
        copies = torch.column_stack([partners[soft[:, 0]], soft[:, 1:]])
        misfits = energies(entities if is_shared else normalize(space.aligned()), relations, copies, copies[:, :0])[0]
        return loss + (reliabilities[soft[:, 0]] * misfits).sum() / len(edges)

    def renew(vectors: Vectors) -> None:
        nonlocal known, seeds, partners
        pairs, cosines = similar_pairs(vectors, known, config.threshold)
        is_kept = np.isin(pair_keys(pairs), pair_keys(edited(pairs, vectors)))
        found = joint.numbered(pairs[is_kept])
        if config.bootstrapping == "hard":
            known, seeds = replace(known, same=np.concatenate([known.same, pairs[is_kept]])), torch.cat([seeds, found])
            space.share(found if is_shared else found[:0])
        else:
            partners, leads = joint.partners(found), torch.from_numpy(cosines[is_kept] - config.threshold)
            reliabilities.zero_()[found] = (config.sharpness * leads).sigmoid().to(reliabilities)[:, None]

    is_iterative = one_of(BOOTSTRAPPING, config.bootstrapping, "bootstrapping") != "none"
    return joint.fit(space, config, loss_of, renew if is_iterative else None)
