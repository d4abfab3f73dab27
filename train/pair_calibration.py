"""`python -m train.pair_calibration DATA` fits the calibration that `propagate` comes with, and overwrites it.

DATA is the folder of data sets that docs/benchmarks.md describes. Run it after any change to the evidence.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from engine.alignment.aligners.propagate import Propagate
from engine.alignment.calibration import Stage, save_stages, scaled
from engine.alignment.credibility import BestPairs
from engine.alignment.known import pair_keys
from engine.arrays import Bools, Floats, Ints
from engine.terminal import say
from train.shared.alignment_tasks import Task, tasks

STAGES, MEMBERS, HIDDEN = 3, 5, 20
ROWS_A_TASK, STEPS, BATCH_SIZE, RATE, DECAY = 200, 3000, 512, 0.02, 3e-5
OVERCONFIDENCE_WEIGHT = 4


class Example(NamedTuple):
    """A task's best pairs, and a weighted sample of those that are no seeds."""

    pairs: BestPairs
    is_right: Bools
    rows: Ints
    weights: Floats

    @classmethod
    def of(cls, pairs: BestPairs, is_right: Bools, rng: np.random.Generator) -> "Example":
        """Likely pairs are drawn more often. A task weighs as the root of its size."""
        rows = np.flatnonzero(~pairs.is_seed)
        rates = np.minimum(ROWS_A_TASK * (pairs.chances[rows] + 0.1) / (pairs.chances[rows] + 0.1).sum(), 1)
        is_drawn = rng.random(len(rows)) < rates
        return cls(pairs, is_right, rows[is_drawn], 1 / rates[is_drawn] / np.sqrt(len(rows) + 20))

    def overconfidence(self, trust: Floats) -> float:
        """By how much the likely pairs' trust exceeds their precision."""
        is_likely = ~self.pairs.is_seed & (trust > 0.7)
        return max(float((trust - self.is_right)[is_likely].sum() / (is_likely.sum() + 3)), 0)


def solved(task: Task) -> tuple[BestPairs, Bools]:
    """The best pairs once the alignment has settled, and which of them are right."""
    pairs = Propagate(task.pairing).best_pairs(task.known)
    return pairs, np.isin(pair_keys(np.column_stack([pairs.lefts, pairs.rights])), pair_keys(task.pairs))


def fit_stages(outcomes: Sequence[tuple[BestPairs, Bools]]) -> list[Stage]:
    """Each stage gives more weight to the tasks on which the earlier ones were too sure."""
    rng, stages = np.random.default_rng(0), []
    examples = [Example.of(*outcome, rng) for outcome in outcomes]
    trusts, emphases = [example.pairs.anchors for example in examples], np.ones(len(examples))
    for _ in range(STAGES):
        inputs = [example.pairs.describe(trust) for example, trust in zip(examples, trusts, strict=True)]
        columns = [
            (
                own[e.rows],
                e.pairs.share[e.rows],
                e.is_right[e.rows],
                np.outer(e.weights, emphasis * rng.exponential(size=MEMBERS)),
            )
            for e, own, emphasis in zip(examples, inputs, emphases, strict=True)
        ]
        stages.append(_fit_stage(*map(np.concatenate, zip(*columns, strict=True))))
        trusts = [stages[-1].trust(example.pairs, own) for example, own in zip(examples, inputs, strict=True)]
        emphases += OVERCONFIDENCE_WEIGHT * np.array(list(map(Example.overconfidence, examples, trusts)))
    return stages


def _fit_stage(inputs: Floats, shares: Floats, is_right: Bools, weights: Floats) -> Stage:
    """Each member has its own column of `weights`, shape (n, members), which makes a Bayesian bootstrap of the tasks.

    The inputs are standardised for the optimiser, and that is then folded into the first layer.
    """
    bounds = np.quantile(inputs, [0.001, 0.999], axis=0).astype(np.float32)
    inputs = scaled(inputs, bounds)
    means, spreads = inputs.mean(axis=0), inputs.std(axis=0) + 0.05
    tensors = [torch.tensor(array, dtype=torch.float32) for array in ((inputs - means) / spreads, shares, is_right)]
    members = [_fit_member(*tensors, weights=own, seed=seed) for seed, own in enumerate(weights.T)]
    matrices, biases, outputs = map(np.stack, zip(*members, strict=True))
    return Stage(bounds, matrices / spreads[:, None], (biases - (means / spreads) @ matrices)[:, None], outputs)


def _fit_member(*tensors: torch.Tensor, weights: Floats, seed: int) -> list[Floats]:
    """By cross-entropy on the inputs, shares and labels in `tensors`, whose rows are drawn by weight."""
    torch.manual_seed(seed)
    inputs, shares, labels = tensors
    first, second = torch.nn.Linear(inputs.shape[1], 1 + HIDDEN), torch.nn.Linear(HIDDEN, 1, bias=False)
    optimiser = torch.optim.Adam([*first.parameters(), *second.parameters()], weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=STEPS)
    for rows in np.random.default_rng(seed).choice(len(weights), (STEPS, BATCH_SIZE), p=weights / weights.sum()):
        sums = first(inputs[rows])
        chances = (sums[:, 0] + second(sums[:, 1:].tanh())[:, 0]).sigmoid() * shares[rows]
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy(chances.clamp(1e-6, 1 - 1e-6), labels[rows]).backward()
        optimiser.step()
        schedule.step()
    return [parameter.detach().numpy() for parameter in (first.weight.T, first.bias, second.weight.T)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m train.pair_calibration", description=__doc__)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as cache:
        outcomes = [solved(task) for task in tasks(parser.parse_args().data, Path(cache))]
    save_stages(fit_stages(outcomes))
    say(f"Fitted on {len(outcomes):,} tasks.")


if __name__ == "__main__":
    main()
