"""The instance fields that hold gold values. Their names are each task's `target_fields`."""

import torch
from allennlp.data import Field, Vocabulary
from allennlp.data.fields import LabelField, TensorField

from iest_plugin.formats.examples import Example, get_label_index, get_target_vector


def make_target_fields(example: Example) -> dict[str, Field]:
    if example.targets is not None:
        return {"targets": TargetVectorField(example)}
    if example.score is not None:
        score = TensorField(torch.tensor(example.score, dtype=torch.float32))
        return {"emotion": GoldLabelField(example), "score": score}
    return {} if example.label is None else {"label": GoldLabelField(example)}


class GoldLabelField(LabelField):
    """A label whose error names its file and line when the vocabulary lacks it."""

    def __init__(self, example: Example) -> None:
        super().__init__(example.label)
        self._example = example

    def index(self, vocab: Vocabulary) -> None:
        label_indices = vocab.get_token_to_index_vocabulary("labels")
        self._label_id = get_label_index(self._example, label_indices)


class TargetVectorField(Field):
    """Multi-label targets. Shape: (labels,), with NaN for a missing target."""

    def __init__(self, example: Example) -> None:
        self._example = example
        self._vector: list[float] = []

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        # Equal counts keep the vocabulary in the reader's order, whatever the label frequencies.
        for label in self._example.targets or ():
            counter["labels"][label] = 1

    def index(self, vocab: Vocabulary) -> None:
        label_indices = vocab.get_token_to_index_vocabulary("labels")
        self._vector = get_target_vector(self._example, label_indices)

    def get_padding_lengths(self) -> dict[str, int]:
        return {}

    def as_tensor(self, padding_lengths: dict[str, int]) -> torch.Tensor:
        return torch.tensor(self._vector, dtype=torch.float32)

    def human_readable_repr(self) -> dict[str, float]:
        return dict(self._example.targets or {})

    def __len__(self) -> int:
        return len(self._example.targets or ())
