"""Communication between the workers of a distributed run."""

from itertools import chain

import torch.distributed as dist
from allennlp.common.util import is_distributed


def gather_from_workers[Item](items: list[Item]) -> list[Item]:
    """Return every worker's items, in order of rank. All workers must call this."""
    if not is_distributed():
        return items
    items_by_worker: list[list[Item]] = [[]] * dist.get_world_size()
    dist.all_gather_object(items_by_worker, items)
    return list(chain.from_iterable(items_by_worker))
