"""Searches for the best subset of an ensemble's members."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

# 4,095 subsets. With more members the search is greedy forward selection.
MAX_EXHAUSTIVE_MEMBERS = 12


class Subset(NamedTuple):
    members: tuple[int, ...]
    score: float
    # The score of every evaluated subset of this size.
    candidate_scores: list[float]


def find_best_subsets(
    member_count: int, score_subset: Callable[[tuple[int, ...]], float]
) -> list[Subset]:
    """Return the best subset of each size. `score_subset` takes member indices."""
    best: list[Subset] = []
    for size in range(1, member_count + 1):
        if member_count <= MAX_EXHAUSTIVE_MEMBERS or not best:
            candidates = list(combinations(range(member_count), size))
        else:
            selected = best[-1].members
            remaining = (index for index in range(member_count) if index not in selected)
            candidates = [tuple(sorted([*selected, index])) for index in remaining]
        scores = list(map(score_subset, candidates))
        best.append(Subset(candidates[int(np.argmax(scores))], max(scores), scores))
    return best
