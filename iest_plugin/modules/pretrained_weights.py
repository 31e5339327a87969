"""Pretrained weights, which several models can share while they are frozen."""

import hashlib
import json
from typing import Any

import torch


class PretrainedWeights(torch.nn.Module):
    """`settings` has every value, apart from the weights, that determines the module's output."""

    def __init__(self, frozen: bool, settings: dict[str, Any]) -> None:
        super().__init__()
        self.frozen = frozen
        self._settings = settings
        self._fingerprint: str | None = None

    def compute_fingerprint(self) -> str:
        """Return a hash that two frozen modules share only if they compute the same function."""
        if self._fingerprint is None:
            digest = hashlib.sha256(json.dumps(self._settings, sort_keys=True).encode())
            for name, tensor in sorted(self.state_dict().items()):
                digest.update(f"{name}{tuple(tensor.shape)}".encode())
                digest.update(tensor.cpu().contiguous().numpy().data)
            self._fingerprint = digest.hexdigest()[:32]
        return self._fingerprint

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self._fingerprint = None
        super()._load_from_state_dict(*args, **kwargs)
