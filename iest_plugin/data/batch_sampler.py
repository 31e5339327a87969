"""The batch sampler of every shipped config."""

import math
import random
from collections.abc import Iterable, Sequence

import numpy as np
import torch.distributed as dist
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_distributed
from allennlp.data import Instance
from allennlp.data.samplers import BatchSampler
from allennlp.nn.util import dist_reduce

from iest_plugin.data.batches import get_token_count

# The default `max_tokens` is this many for each row of `batch_size`. No tweet is as long.
_TOKENS_PER_ROW = 256


@BatchSampler.register("tweet_batches")
class TweetBatchSampler(BatchSampler):
    """New batches in a new order each epoch. Registered as `tweet_batches`.

    Every worker gets the same number of batches, because AllenNLP drops the surplus of a worker
    that has more, in validation too.

    # Parameters

    batch_size : The maximum number of rows in a batch.
    group_by_length : Batch rows of similar length, which saves recurrent steps.
    shuffle : False keeps the rows in file order, for one pass of a single process.
    max_tokens : The maximum size of a padded batch: its rows times its longest row. A row that
        exceeds it is a batch by itself. The default is 256 times `batch_size`.
    min_batches, max_passes : An epoch passes over the rows repeatedly until it has `min_batches`
        batches, but at most `max_passes` times. This gives a small file enough optimizer steps.
    """

    def __init__(
        self,
        batch_size: int,
        group_by_length: bool = True,
        shuffle: bool = True,
        max_tokens: int | None = None,
        min_batches: int = 1,
        max_passes: int = 5,
    ) -> None:
        self._batch_size = batch_size
        self._group_by_length = group_by_length
        self._shuffle = shuffle
        self._max_tokens = _TOKENS_PER_ROW * batch_size if max_tokens is None else max_tokens
        self._min_batches = min_batches
        self._max_passes = max_passes
        if min(batch_size, self._max_tokens, min_batches, max_passes) < 1:
            raise ConfigurationError(
                "batch_size, max_tokens, min_batches and max_passes must be 1 or more; got "
                f"{batch_size}, {self._max_tokens}, {min_batches} and {max_passes}"
            )
        self._distributed_counts: dict[int, int] = {}

    def get_batch_indices(self, instances: Sequence[Instance]) -> Iterable[list[int]]:
        lengths = list(map(get_token_count, instances))
        if not self._shuffle:
            return self._fill_batches(range(len(lengths)), lengths)
        short_indices, long_batches = self._separate_long_rows(lengths)
        batch_count = self._count_pass_batches(lengths)
        batches = []
        for _ in range(self._count_passes(batch_count)):
            order = random.sample(short_indices, len(short_indices))
            if self._group_by_length:
                order.sort(key=lambda index: lengths[index] * random.uniform(0.9, 1.1))
            parts = np.array_split(order, batch_count - len(long_batches) or 1)
            pass_batches = [part.tolist() for part in parts if len(part)] + long_batches
            random.shuffle(pass_batches)
            batches += pass_batches
        return batches

    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        lengths = list(map(get_token_count, instances))
        if not self._shuffle:
            return len(self._fill_batches(range(len(lengths)), lengths))
        batch_count = self._count_pass_batches(lengths)
        return batch_count * self._count_passes(batch_count)

    def get_batch_size(self) -> int | None:
        return self._batch_size

    def _separate_long_rows(self, lengths: list[int]) -> tuple[list[int], list[list[int]]]:
        """Return the rows that fit `max_tokens` in any full batch, and batches of the others."""
        limit = self._max_tokens / self._batch_size
        long_indices = [index for index, length in enumerate(lengths) if length > limit]
        long_batches = self._fill_batches(sorted(long_indices, key=lengths.__getitem__), lengths)
        return [index for index, length in enumerate(lengths) if length <= limit], long_batches

    def _fill_batches(self, order: Iterable[int], lengths: list[int]) -> list[list[int]]:
        """Cut `order` into batches that respect `batch_size` and `max_tokens`."""
        batches: list[list[int]] = []
        max_length = 0
        for index in order:
            max_length = max(max_length, lengths[index])
            capacity = min(self._batch_size, self._max_tokens // max(max_length, 1))
            if not batches or len(batches[-1]) >= capacity:
                batches.append([])
                max_length = lengths[index]
            batches[-1].append(index)
        return batches

    def _count_pass_batches(self, lengths: list[int]) -> int:
        short_indices, long_batches = self._separate_long_rows(lengths)
        count = math.ceil(len(short_indices) / self._batch_size) + len(long_batches)
        if not is_distributed():
            return count
        if len(lengths) not in self._distributed_counts:  # all workers must reduce exactly once
            self._distributed_counts[len(lengths)] = dist_reduce(count, dist.ReduceOp.MAX)
        return max(count, self._distributed_counts[len(lengths)])

    def _count_passes(self, batch_count: int) -> int:
        return min(math.ceil(self._min_batches / max(batch_count, 1)), self._max_passes)
