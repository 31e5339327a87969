"""The base class of every model, which predictors and ensembles rely on."""

from collections.abc import Mapping
from typing import Any

import torch
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model

from iest_plugin.common.errors import InputError
from iest_plugin.tasks import SingleLabelTask, Task
from iest_plugin.training.accumulators import TargetAccumulator


class EmotionModel(Model):
    """`forward` returns (batch, labels) scores under `task.score_key`, and each text's `vector`.

    It adds `loss` when it receives gold values, and `truncated` if the model can truncate a text.
    """

    default_predictor = "emotion"
    # The ISO 639-1 code of the only language that the model accepts. None accepts every text.
    language: str | None = None

    def __init__(
        self,
        vocab: Vocabulary,
        task_type: type[Task] = SingleLabelTask,
        weight_storage: str = "fp32",
        **kwargs: Any,
    ) -> None:
        """`weight_storage` is `fp32` or `int8`. Only the archive's writer reads it."""
        if weight_storage not in ("fp32", "int8"):
            raise InputError(f"weight_storage is {weight_storage!r}; expected fp32 or int8")
        super().__init__(vocab, **kwargs)
        names = vocab.get_index_to_token_vocabulary("labels")
        self.labels: list[str] = [names[index] for index in range(len(names))]
        if not self.labels:
            raise InputError("the training data has no labels")
        if task_type is SingleLabelTask and len(self.labels) < 2:
            raise InputError(
                f"expected at least 2 distinct labels; every row is {self.labels[0]!r}"
            )
        self.task = task_type(tuple(self.labels))
        self._scored_rows = TargetAccumulator(task_type.target_fields)

    def record_scores(self, scores: torch.Tensor, targets: Mapping[str, torch.Tensor]) -> None:
        self._scored_rows.add(scores, targets)

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        """Compute metrics only at the end of a pass: for each batch the time is quadratic."""
        return self._scored_rows.compute_metrics(self.task) if reset else {}

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        task = self.task.sort_labels()
        columns = [self.labels.index(label) for label in task.labels]
        results = task.decode(output_dict[task.score_key][:, columns].numpy(force=True))
        return {key: [result[key] for result in results] for key in results[0]}


def get_text_flags(tokens: TextFieldTensors, name: str) -> dict[str, torch.Tensor]:
    """Return `{name: (batch,) flags}` if an indexer sets that flag on each text, else `{}`."""
    flags = [tensors[name][:, 0] for tensors in tokens.values() if name in tensors]
    return {name: torch.stack(flags).any(0)} if flags else {}
