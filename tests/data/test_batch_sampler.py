from collections import Counter

import pytest
from allennlp.data import Instance
from hypothesis import given, settings
from hypothesis import strategies as st

from iest_plugin.data.batch_sampler import TweetBatchSampler
from iest_plugin.data.words_field import WordsField


def make_instances(lengths):
    return [Instance({"tokens": WordsField(["a"] * length)}) for length in lengths]


@settings(max_examples=100)
@given(st.lists(st.integers(1, 60), max_size=50), st.integers(1, 8), st.booleans(), st.booleans())
def test_every_batch_fits_the_token_budget(lengths, batch_size, group_by_length, shuffle):
    sampler = TweetBatchSampler(batch_size, group_by_length, shuffle, max_tokens=50)
    instances = make_instances(lengths)
    batches = sampler.get_batch_indices(instances)
    indices = [index for batch in batches for index in batch]
    assert (sorted(indices) if shuffle else indices) == list(range(len(lengths)))
    assert len(batches) == sampler.get_num_batches(instances)
    for batch in batches:
        padded_size = len(batch) * max(lengths[index] for index in batch)
        assert len(batch) == 1 or (padded_size <= 50 and len(batch) <= batch_size)


def test_by_default_a_long_text_is_a_batch_by_itself():
    batches = TweetBatchSampler(64, False).get_batch_indices(make_instances([20] * 128 + [20_000]))
    assert sorted(map(len, batches)) == [1, 64, 64] and [128] in batches


@pytest.mark.parametrize("row_count, pass_count", [(10, 5), (400, 3), (999, 1), (5000, 1)])
def test_an_epoch_on_a_small_file_makes_several_passes(row_count, pass_count):
    sampler, instances = TweetBatchSampler(10, min_batches=100), make_instances([1] * row_count)
    batches = sampler.get_batch_indices(instances)
    counts = Counter(index for batch in batches for index in batch)
    assert counts == dict.fromkeys(range(row_count), pass_count)
    assert len(batches) == sampler.get_num_batches(instances)
