"""Reads and writes a run's weights, without the frozen ones and never partially."""

import os
import shutil
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from iest_plugin.common.atomic import write_atomically

type State = dict[str, Any]


class FrozenWeights:
    """The parameters that training cannot change. The model's constructor reproduces them."""

    def __init__(self, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
        self._model = model
        # With gradual unfreezing, an optimized parameter does not require a gradient at first.
        optimized = {id(tensor) for group in optimizer.param_groups for tensor in group["params"]}
        self.names = {
            name
            for name, tensor in model.state_dict(keep_vars=True).items()
            if isinstance(tensor, torch.nn.Parameter)
            and not tensor.requires_grad
            and id(tensor) not in optimized
        }

    def remove_from(self, state: State) -> State:
        for name in self.names:
            del state[name]  # in place, to keep the state's `_metadata`
        return state

    def add_to(self, partial_state: Mapping[str, Any]) -> State:
        state = self._model.state_dict()
        state.update(partial_state)
        return state

    def compute_checksum(self) -> int:
        checksum, state = 0, self._model.state_dict()
        for name in sorted(self.names):
            content = state[name].cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
            checksum = zlib.crc32(content.data, checksum)
        return checksum


def save_state(state: Mapping[str, Any], path: Path) -> None:
    """Write `state` atomically, and flush it to disk so that an older file can be deleted."""
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        torch.save(state, file)
        file.flush()
        os.fsync(file.fileno())


def load_state(path: Path) -> State:
    return torch.load(path, map_location="cpu", weights_only=True)


def link_state(source: Path, path: Path) -> None:
    """Replace `path` by a hard link to `source`, or by a copy on a file system without links."""
    with write_atomically(path) as temporary_path:
        temporary_path.unlink(missing_ok=True)
        try:
            os.link(source, temporary_path)
        except OSError:
            shutil.copyfile(source, temporary_path)
