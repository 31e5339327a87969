"""Per-row tensors and the metrics over them, gathered across batches and workers."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from iest_plugin.tasks import Task
from iest_plugin.training.workers import gather_from_workers


class TensorAccumulator:
    """Columns of per-row values. They stay on their device until `collect` is called."""

    def __init__(self) -> None:
        self._batches: list[Sequence[torch.Tensor]] = []

    def add(self, *columns: torch.Tensor) -> None:
        self._batches.append([column.detach() for column in columns])

    def collect(self) -> list[np.ndarray]:
        """Return and clear every worker's rows; [] if there are none. All workers must call it."""
        columns = [torch.cat(parts).cpu().numpy() for parts in zip(*self._batches, strict=True)]
        self._batches = []
        by_worker = gather_from_workers([columns])
        return [np.concatenate(parts) for parts in zip(*filter(None, by_worker), strict=True)]


class TargetAccumulator:
    """A model's logits or scores, with the gold values of the same rows."""

    def __init__(self, target_fields: Sequence[str]) -> None:
        self._target_fields = target_fields
        self._rows = TensorAccumulator()

    def add(self, outputs: torch.Tensor, targets: Mapping[str, torch.Tensor]) -> None:
        self._rows.add(outputs, *(targets[name] for name in self._target_fields))

    def collect(self) -> tuple[np.ndarray, dict[str, np.ndarray]] | None:
        if not (columns := self._rows.collect()):
            return None
        return columns[0], dict(zip(self._target_fields, columns[1:], strict=True))

    def compute_metrics(self, task: Task) -> dict[str, float]:
        rows = self.collect()
        return task.compute_metrics(*rows) if rows else {}
