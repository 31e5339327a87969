"""The pretrained part of an embedder. While it is frozen, it runs once for each text."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch

from iest_plugin.modules.feature_cache import FeatureStore, is_feature_cache_enabled
from iest_plugin.modules.precision import autocast, get_compute_dtype, is_int8_enabled
from iest_plugin.modules.pretrained_weights import PretrainedWeights
from iest_plugin.modules.resident_features import ResidentFeatures

_Call = tuple["PretrainedNetwork", list[torch.Tensor], torch.Tensor]
_earlier_calls: ContextVar[list[_Call] | None] = ContextVar("earlier_calls", default=None)


@contextmanager
def share_features() -> Iterator[None]:
    """Within the block, a frozen network computes its output once for equal inputs."""
    token = _earlier_calls.set([])
    try:
        yield
    finally:
        _earlier_calls.reset(token)


class PretrainedNetwork(PretrainedWeights):
    """Subclasses implement `compute`."""

    def __init__(self, frozen: bool, settings: dict[str, Any]) -> None:
        super().__init__(frozen, settings)
        self._stores: dict[tuple[str, torch.device], tuple[ResidentFeatures, FeatureStore]] = {}

    def compute(
        self, ids: torch.Tensor, mask: torch.Tensor, output_mask: torch.Tensor
    ) -> torch.Tensor:
        """Shapes: (batch, positions, ...), (batch, positions) twice -> (output positions, dim)."""
        raise NotImplementedError

    def forward(
        self, ids: torch.Tensor, mask: torch.Tensor, output_mask: torch.Tensor
    ) -> torch.Tensor:
        if not self.frozen:
            with autocast(ids.device):
                return self.compute(ids, mask, output_mask).float()
        inputs = [ids, mask, output_mask]
        calls = _earlier_calls.get()
        for network, earlier_inputs, features in calls or []:
            if network is self and all(map(torch.equal, inputs, earlier_inputs)):
                return features
        if self.training or is_feature_cache_enabled():
            features = self._get_cached_features(ids, mask)
            features = (features if output_mask is mask else features[output_mask[mask]]).float()
        else:
            features = self._compute_frozen(ids, mask, output_mask).float()
        if calls is not None:
            calls.append((self, inputs, features))
        return features

    def train(self, mode: bool = True) -> "PretrainedNetwork":
        super().train(mode and not self.frozen)  # dropout would make frozen features random
        self.training = mode
        return self

    def _compute_frozen(
        self, ids: torch.Tensor, mask: torch.Tensor, output_mask: torch.Tensor
    ) -> torch.Tensor:
        # Rounded to the cache's dtype, so that a hit and a miss return equal values.
        with torch.no_grad(), autocast(ids.device):
            return self.compute(ids, mask, output_mask).to(get_compute_dtype(ids.device))

    def _get_cached_features(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        dtype = get_compute_dtype(ids.device)
        name = f"{self.compute_fingerprint()}-{str(dtype).removeprefix('torch.')}"
        name += "-int8" if is_int8_enabled(ids.device) else ""
        if (name, ids.device) not in self._stores:
            self._stores[name, ids.device] = ResidentFeatures(ids.device), FeatureStore(name)
        resident, store = self._stores[name, ids.device]
        lengths = mask.sum(1).tolist()
        texts = zip(ids.cpu().numpy(), lengths, strict=True)
        keys = [hashlib.sha256(row[:length].tobytes()).digest() for row, length in texts]
        if (features := resident.get(keys)) is not None:
            return features
        rows = {
            index: torch.frombuffer(value, dtype=dtype).view(lengths[index], -1)
            for index, value in enumerate(store.get(keys))
            if value is not None
        }
        missing = [index for index in range(len(keys)) if index not in rows]
        if missing:
            computed = self._compute_frozen(ids[missing], mask[missing], mask[missing]).cpu()
            rows.update(zip(missing, computed.split([lengths[i] for i in missing]), strict=True))
            store.put({keys[i]: rows[i].view(torch.uint8).numpy().tobytes() for i in missing})
        features = torch.cat([rows[index] for index in range(len(keys))]).to(ids.device)
        if self.training:
            resident.put(keys, features, lengths)
        return features
