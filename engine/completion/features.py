"""What a probability is computed from: the model's scores and the graph's shape, seen from both ends of a triple."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from engine.arrays import Bools, Floats, Ints, int_rows
from engine.completion.scorer import Scorer
from engine.graph.facts import both_ways, forward_triples, reversed_triples
from engine.graph.profile import Profile

Features = dict[str, Floats]  # each of shape (n,)

OF_SCORES, OF_THE_GRAPH = ("score", "share", "lead"), ("room", "pull", "known", "fit")
# Those of a scorer's `details` that say how well a triple is supported by itself, whatever its rivals.
CONFIDENCES = ("rules.best_path", "rules.answers_of_peers", "rules.peers_of_answers")
SCORES = ("complex.score", "complex.share", "relation_share")
NO_ROOM = 1e-5


class Described(NamedTuple):
    """n triples. Each array has shape (2, n): as the answer to the head's query, and to the tail's."""

    triples: Ints
    details: Features  # the scorer's own
    ends: Features
    mirror: Floats  # shape (n,): how strongly a stored mirror image calls for the triple

    @classmethod
    def joined(cls, parts: Sequence["Described"]) -> "Described":
        triples, details, ends, mirrors = zip(*parts, strict=True)
        return cls(np.concatenate(triples), side_by_side(details), side_by_side(ends), np.concatenate(mirrors))

    def where(self, rows: Bools) -> "Described":
        details, ends = ({name: own[name][:, rows] for name in own} for own in (self.details, self.ends))
        return Described(self.triples[rows], details, ends, self.mirror[rows])

    def joint(self) -> Features:
        """The lesser and the greater of each feature, since it is arbitrary which end is called the head."""
        lesser = {f"min.{name}": values.min(axis=0) for name, values in self.ends.items()}
        greater = {f"max.{name}": values.max(axis=0) for name, values in self.ends.items()}
        return lesser | greater | {"mirror": self.mirror}

    def one_end(self, end: int) -> Features:
        """What is known without asking the model from the other end."""
        own = {name: self.ends[name][end] for name in (*OF_SCORES, *OF_THE_GRAPH)}
        return own | {f"other.{name}": self.ends[name][1 - end] for name in OF_THE_GRAPH} | {"mirror": self.mirror}


def side_by_side(parts: Sequence[Features]) -> Features:
    """The features of several lists of cases as those of one."""
    return {name: np.hstack([part[name] for part in parts]) for name in parts[0]}


def described(scorer: Scorer, profile: Profile, triples: Ints) -> Described:
    """Asks the model about triples (n, 3) from both ends."""
    triples = int_rows(triples, 3)
    return _described(profile, triples, scorer.details(both_ways(triples, scorer.facts.relation_count)))


def described_from(scorer: Scorer, profile: Profile, cases: Ints, details: Features) -> Described:
    """For answers (n, 3) whose `details` are at hand, so that the model is asked from the other end only."""
    count = scorer.facts.relation_count
    others, is_forward = scorer.details(reversed_triples(cases, count)), cases[:, 1] < count
    by_end = {name: np.where(is_forward, [own, others[name]], [others[name], own]) for name, own in details.items()}
    return _described(profile, forward_triples(cases, count), {name: own.ravel() for name, own in by_end.items()})


def _described(profile: Profile, triples: Ints, details: Features) -> Described:
    """`details` are those of the triples, followed by those of their reverses."""
    cases = both_ways(triples, profile.facts.relation_count)
    ends = _of_scores(details["score"], details["total"]) | _of_the_graph(profile, cases)
    ends |= {name: logit(0.01 + 0.98 * details[name].clip(0, 1)) for name in CONFIDENCES if name in details}
    ends |= {name: details[name] for name in SCORES if name in details}
    return Described(triples, _by_end(details), _by_end(ends), _mirror(profile, triples))


def one_end_features(profile: Profile, cases: Ints, scores: Floats, totals: Floats) -> Features:
    """`Described.one_end` for answers (n, 3) whose scores, and their queries' log totals, are at hand."""
    count = profile.facts.relation_count
    other = {f"other.{name}": values for name, values in _of_the_graph(profile, reversed_triples(cases, count)).items()}
    mirror = _mirror(profile, forward_triples(cases, count))
    return _of_scores(scores, totals) | _of_the_graph(profile, cases) | other | {"mirror": mirror}


def _of_scores(scores: Floats, totals: Floats) -> Features:
    """The score, the log of its share among the query's new answers, and its lead over all the others together."""
    scores = np.maximum(scores, -1e4)
    shares = np.minimum(scores - totals, 0)
    return {"score": scores, "share": shares, "lead": -np.log1p(1e-3 - np.exp(shares))}


def _of_the_graph(profile: Profile, cases: Ints) -> Features:
    """The logs of what the profile says of each case's query. A loop has no room in a relation that has none."""
    keys = cases[:, 0].astype(np.int64) << 32 | cases[:, 1]
    _, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
    queries = cases[firsts, :2]
    is_odd_loop = (cases[:, 0] == cases[:, 2]) & ~profile.allows_loops[cases[:, 1]]
    return {
        "room": np.log(np.where(is_odd_loop, NO_ROOM, profile.room(queries)[rows])),
        "pull": np.log(profile.pull(queries).clip(1e-3, 3))[rows],
        "known": np.log1p(profile.facts.answer_counts(queries))[rows],
        "fit": np.log(profile.fit(queries))[rows],
    }


def _mirror(profile: Profile, triples: Ints) -> Floats:
    return -np.log1p(-profile.mirrors.shares(triples))


def _by_end(features: Mapping[str, Floats]) -> Features:
    return {name: values.reshape(2, -1) for name, values in features.items()}


def labelled_features(cases: Described) -> Floats:
    """For the verdicts that are fitted to labelled triples, shape (n, 8): score, share, fit and room of each end."""
    scores, totals = cases.details["score"], cases.details["total"]
    each_end = np.stack([scores, scores - np.logaddexp(scores, totals), cases.ends["fit"], cases.ends["room"]], axis=-1)
    return np.hstack(list(each_end))


def detailed_features(cases: Described, names: list[str]) -> Floats:
    """`labelled_features`, followed by these details of the scorer from both ends."""
    return np.column_stack([labelled_features(cases), *(end for name in names for end in cases.details[name])])
