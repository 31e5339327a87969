"""The arrays that an engine returns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Outputs(NamedTuple):
    scores: np.ndarray  # (texts, labels)
    vectors: np.ndarray | None  # (texts, dim), if requested
    truncated: np.ndarray | None  # (texts,), if the model can truncate a text
    by_member: np.ndarray | None  # (texts, members, labels), for an ensemble

    def select(self, indices: np.ndarray) -> "Outputs":
        return Outputs._make(None if array is None else array[indices] for array in self)


def make_empty_outputs(label_count: int) -> Outputs:
    return Outputs(np.zeros((0, label_count), np.float32), None, None, None)


def concatenate_outputs(parts: Sequence[Outputs]) -> Outputs:
    fields = zip(*parts, strict=True)
    return Outputs._make(None if arrays[0] is None else np.concatenate(arrays) for arrays in fields)
