"""The first level of the feature cache: a training run's features in GPU memory."""

from collections.abc import Sequence
from typing import Any

import torch

from iest_plugin.modules.feature_cache import get_max_cache_bytes

# The cache's fraction of the GPU memory that is free when training starts.
_MEMORY_FRACTION = 0.25


class ResidentFeatures:
    """Stores nothing on a CPU, where the cache file is as fast. It never evicts an entry."""

    def __init__(self, device: torch.device) -> None:
        free_bytes = torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else 0
        self._remaining_bytes = min(_MEMORY_FRACTION * free_bytes, get_max_cache_bytes())
        self._features_by_key: dict[bytes, torch.Tensor] = {}

    def get(self, keys: Sequence[bytes]) -> torch.Tensor | None:
        """Return the texts' concatenated features, or None unless every key is stored."""
        if not all(key in self._features_by_key for key in keys):
            return None
        return torch.cat([self._features_by_key[key] for key in keys])

    def put(self, keys: Sequence[bytes], features: torch.Tensor, lengths: list[int]) -> None:
        byte_count = features.numel() * features.element_size()
        if byte_count <= self._remaining_bytes:
            self._remaining_bytes -= byte_count
            self._features_by_key.update(zip(keys, features.split(lengths), strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (torch.device("cpu"),)  # a copy of a model starts with an empty cache
