import numpy as np
import pytest
from scipy.special import expit

from engine.completion.features import OF_SCORES, OF_THE_GRAPH, Described
from train.shared.calibration_cases import Unlabelled
from train.shared.completeness import Limits, fit_probability

STORED, HELD_OUT, FALSE = 5000, 400, 20_000  # of each relation


def cases(rng, counts, mean):
    """Triples of each relation, whose only telling feature is their share."""
    relations = np.repeat(np.arange(len(counts)), counts)
    shares = expit(rng.normal(mean, 1.5, len(relations)))
    ends = {name: np.zeros((2, len(relations))) for name in (*OF_SCORES, *OF_THE_GRAPH)}
    ends |= {"share": np.tile(np.log(shares), (2, 1)), "lead": np.tile(-np.log1p(1e-3 - shares), (2, 1))}
    return Described(np.column_stack([relations] * 3), {}, ends, np.zeros(len(relations)))


def fitted(missing, true_mean, most=1):
    rng, count = np.random.default_rng(0), len(missing)
    lacking = np.round(STORED * np.array(missing)).astype(int)
    absent = Described.joined([cases(rng, lacking, true_mean), cases(rng, [FALSE] * count, -3)])
    held_out = cases(rng, [HELD_OUT] * count, true_mean)
    unlabelled, limits = Unlabelled(absent, np.ones(len(absent.triples))), Limits(np.full(count, most), 0)
    fit = fit_probability(held_out, unlabelled, np.full(count, STORED), 0, limits)
    probabilities = expit(fit.joint.logits(absent.joint(), absent.triples[:, 1]))
    return fit, probabilities, np.arange(len(probabilities)) < lacking.sum()


@pytest.mark.parametrize("missing", [[0.02, 0.02], [0.4, 0.4], [0.01, 0.3]])
def test_each_relations_missing_facts_are_counted_without_a_single_label(missing):
    fit, probabilities, is_true = fitted(missing, true_mean=3.5)
    assert fit.missing == pytest.approx(missing, rel=0.3)
    assert probabilities[probabilities > 0.3].mean() == pytest.approx(is_true[probabilities > 0.3].mean(), abs=0.07)


def test_beyond_the_limit_a_flat_top_is_taken_for_errors():
    fit, probabilities, _ = fitted([1.5, 1.5], true_mean=3.5, most=0.1)
    assert max(fit.missing) == pytest.approx(0.1) and np.quantile(probabilities, 0.99) < 0.3


def test_a_model_that_is_never_certain_does_not_take_its_errors_for_missing_facts():
    fit, probabilities, _ = fitted([0.1, 0.1], true_mean=-2)
    assert max(fit.missing) < 0.25 and np.quantile(probabilities, 0.999) < 0.5
