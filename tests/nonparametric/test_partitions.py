import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

import course_lib as cl
from course_lib.nonparametric.partitions import disagreement


def test_variation_of_information_matches_scikit_learns_mutual_information():
    a, b = np.random.default_rng(0).integers(4, size=(2, 50))
    expected = entropy(np.bincount(a)) + entropy(np.bincount(b)) - 2 * mutual_info_score(a, b)
    assert cl.variation_of_information(a, b) == pytest.approx(expected)


def test_the_consensus_ignores_switched_labels_and_strays_but_keeps_an_outlier():
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2], [30, 20, 1])
    draws = np.tile(truth, (40, 1))
    draws[np.arange(40), rng.integers(50, size=40)] = 3  # every draw has a stray
    draws[:28, 0] = 4  # and this point is alone more often than not
    draws = [rng.permutation(5)[labels] for labels in draws]
    assert np.array_equal(cl.consensus_partition(draws), truth)


def test_disagreement_sees_a_stuck_chain_and_a_drift_but_not_switched_labels():
    apart, merged = np.tile([0, 0, 1, 1], (10, 1)), np.zeros((10, 4), int)
    assert disagreement(np.array([apart, 1 - apart])) == 0
    assert disagreement(np.array([apart, merged])) > 0.5
    assert disagreement(np.vstack([apart, merged])[None]) > 0.5
