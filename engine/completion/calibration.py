"""The fitted weights that turn features into probabilities. `train.shared.calibrate` fits them on held-out facts."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from engine.arrays import Floats, Ints
from engine.completion.features import Described, Features, detailed_features, labelled_features

USUAL_MISSING = 0.1  # missing facts for each stored one, where a graph does not show how many


@dataclass(frozen=True)
class Logistic:
    weights: dict[str, float]  # by feature
    intercept: float
    offsets: list[float] = field(default_factory=list)  # one for each relation, or none
    curvature: float = 0  # above 0, strong evidence reaches certainty sooner

    def logits(self, features: Features, relations: Ints) -> Floats:
        linear = self.intercept + _of_relations(self.offsets, relations)
        for name, weight in self.weights.items():
            linear = linear + weight * features[name]
        return linear + self.curvature * np.logaddexp(0, linear)


@dataclass(frozen=True)
class Fit:
    """The log-odds that a triple which is not stored is true, for one set of stored facts."""

    joint: Logistic  # over `Described.joint`
    one_end: Logistic  # over `Described.one_end`
    shifts: list[float] = field(default_factory=list)  # added to both for each relation, if held-out facts are absent
    missing: list[float] = field(default_factory=list)  # each relation's missing facts for each stored one
    facts: int = 0  # how many held-out facts it rests on

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Fit":
        fits: dict[str, Any] = {name: Logistic(**content[name]) for name in ("joint", "one_end")}
        return cls(**content | fits)

    def without_leads(self) -> "Fit":
        """For a model whose certainty has never been checked. Then only a mirror image makes a triple likely."""
        joint, one_end = (
            replace(own, weights={name: weight for name, weight in own.weights.items() if not name.endswith("lead")})
            for own in (self.joint, self.one_end)
        )
        return replace(self, joint=joint, one_end=one_end)

    def shift(self, relations: Ints) -> Floats:
        return _of_relations(self.shifts, relations)


def _of_relations(values: list[float], relations: Ints) -> Floats:
    return np.asarray(values)[relations] if values else np.zeros(len(relations))


# Where fitting starts, and what a graph without held-out facts keeps: a cautious reading of the shares.
PRIOR = Fit(
    Logistic(
        {
            "min.share": 0.5, "min.lead": 0.5, "min.room": 0.3, "min.pull": 0.65,
            "max.lead": 0.3, "max.room": 0.4, "max.pull": 0.65, "mirror": 0.8,
        },
        1.5 + math.log(USUAL_MISSING),
    ),
    Logistic(
        {"share": 0.9, "lead": 0.4, "room": 0.3, "pull": 0.7, "other.room": 0.3, "other.pull": 0.4, "mirror": 1.0},
        2 + math.log(USUAL_MISSING),
    ),
)  # fmt: skip


@dataclass(frozen=True)
class LabelledFit:
    """Tells facts from triples like those that the data labels false, if the two are equally common."""

    weights: list[float]  # of `labelled_features`
    intercept: float
    offsets: list[float]  # each relation's own threshold
    trees: str = ""  # LightGBM's text of a correction, over `detailed_features`
    details: list[str] = field(default_factory=list)  # the names of those that the trees read

    def logits(self, cases: Described, relations: Ints) -> Floats:
        logits = labelled_features(cases) @ np.asarray(self.weights) + self.intercept
        if self.trees and len(relations):
            logits += self._booster.predict(detailed_features(cases, self.details), raw_score=True)
        return logits + _of_relations(self.offsets, relations)

    def __call__(self, cases: Described, relations: Ints) -> Floats:
        return expit(self.logits(cases, relations))

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.trees)


@dataclass(frozen=True)
class Calibration:
    """Relations are in the model's own numbers."""

    served: Fit = PRIOR  # with all facts as evidence
    train_only: Fit = PRIOR  # with the training facts alone; no test fact went into it
    labelled: LabelledFit | None = None  # if the data has false triples
    # How well `train_only` holds, by bin: the mean probability, the share that is true, and the answers checked.
    reliability: list[list[float]] = field(default_factory=list)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Calibration":
        if "served" not in content:
            return _from_format_3(content)
        labelled = content["labelled"] and LabelledFit(**content["labelled"])
        served, train_only = Fit.from_json(content["served"]), Fit.from_json(content["train_only"])
        return cls(served, train_only, labelled, content["reliability"])


def _from_format_3(content: dict[str, Any]) -> Calibration:
    """Checkpoints up to format 3 keep their verdicts on labelled triples. Their other fits had another meaning."""
    if not content["labelled_negatives"]:
        return Calibration()
    trees = {"trees": content.get("triple_trees", ""), "details": content.get("triple_details", [])}
    return Calibration(labelled=LabelledFit(**content["triple"], **trees))
