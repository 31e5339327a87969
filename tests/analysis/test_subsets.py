from itertools import combinations

import numpy as np
import pytest

from iest_plugin.analysis.subsets import find_best_subsets


@pytest.mark.parametrize("member_count, evaluation_count", [(9, 511), (13, 13 * 14 // 2)])
def test_the_search_is_exhaustive_up_to_a_limit_and_then_greedy(member_count, evaluation_count):
    member_scores = np.random.default_rng(0).random((member_count, 5, 2))

    def score_subset(members):
        return -float(np.abs(member_scores[list(members)].mean(0) - 0.5).sum())

    found = find_best_subsets(member_count, score_subset)
    assert sum(len(subset.candidate_scores) for subset in found) == evaluation_count
    size = 4 if member_count == 9 else 1
    assert found[size - 1].members == max(combinations(range(member_count), size), key=score_subset)
