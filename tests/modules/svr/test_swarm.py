import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin.common.errors import InputError
from iest_plugin.modules.svr.swarm import BinarySwarm

TARGET = np.arange(24) % 3 == 0


def count_matching_bits(mask):
    return float((mask == TARGET).sum())


def test_finds_one_subset_among_sixteen_million():
    best = BinarySwarm(particles=20, steps=60).search(count_matching_bits, len(TARGET), "test")
    np.testing.assert_array_equal(best, TARGET)


def test_the_seed_determines_the_result():
    first, again, other = (
        BinarySwarm(steps=2, seed=seed).search(count_matching_bits, len(TARGET), "test")
        for seed in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).any()


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(-5, 5), min_size=1, max_size=8), st.integers(1, 4), st.integers(0, 4))
def test_search_returns_the_best_candidate_and_evaluates_each_once(weights, particles, steps):
    fitness_by_mask = {}

    def compute_fitness(mask):
        assert tuple(mask) not in fitness_by_mask
        return fitness_by_mask.setdefault(tuple(mask), float(mask @ weights))

    best = BinarySwarm(particles, steps).search(compute_fitness, len(weights), "test")
    assert fitness_by_mask[tuple(best)] == max(fitness_by_mask.values()) >= sum(weights)


@pytest.mark.parametrize("setting", [{"particles": 0}, {"steps": -1}, {"max_velocity": 0}])
def test_rejects_invalid_settings(setting):
    with pytest.raises(InputError, match="expected at least 1 particle"):
        BinarySwarm(**setting)
