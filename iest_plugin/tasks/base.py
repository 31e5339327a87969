"""The interface of a task."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from iest_plugin.common.errors import InputError
from iest_plugin.formats.examples import Example

if TYPE_CHECKING:
    from torch import Tensor

PROBS = "probs"
INTENSITY = "intensity"

type Result = dict[str, Any]
type Targets = Mapping[str, np.ndarray]
type TensorTargets = Mapping[str, Tensor]


class Column(NamedTuple):
    """An output column of `allennlp label`, such as `confidence` or `p_joy`."""

    role: str
    type: type
    label: str | None = None

    @property
    def name(self) -> str:
        return self.role if self.label is None else f"{self.role}_{self.label}"


class Calibration(NamedTuple):
    """Scores are `activate(logits * scale + offset)`. Every array has shape (labels,)."""

    scale: np.ndarray
    offset: np.ndarray
    thresholds: np.ndarray | None = None


@dataclass(frozen=True)
class Task(ABC):
    """The targets, activation, loss, decoding, output columns and metrics of one kind of model.

    Logits and scores have shape (rows, labels), with columns in the order of `labels`.
    """

    labels: tuple[str, ...]

    name: ClassVar[str]
    # The key of the scores, in a model's output and in a result.
    score_key: ClassVar[str]
    # The instance fields that hold the gold values.
    target_fields: ClassVar[tuple[str, ...]]
    # The key in `compute_metrics` that ranks models, and its name in messages.
    main_metric: ClassVar[str]
    main_metric_title: ClassVar[str]
    # The task's name in a transformers config.
    problem_type: ClassVar[str]
    # The settings with which the `table` reader reads this task's gold values.
    table_settings: ClassVar[dict[str, bool]] = {}
    # Whether results have a `label` to which `min_confidence` applies.
    has_confidence: ClassVar[bool] = True

    @abstractmethod
    def activate(self, logits: np.ndarray) -> np.ndarray:
        """Convert calibrated logits to scores."""

    @abstractmethod
    def activate_tensor(self, logits: "Tensor") -> "Tensor":
        """`activate` on the tensor's device."""

    @abstractmethod
    def invert_activation(self, scores: "Tensor") -> "Tensor":
        """Return logits that give `scores`."""

    @abstractmethod
    def compute_loss(self, logits: "Tensor", targets: TensorTargets) -> "Tensor": ...

    @abstractmethod
    def encode_targets(self, examples: Sequence[Example]) -> dict[str, np.ndarray]:
        """Return the gold values of `examples`, under the names in `target_fields`."""

    @abstractmethod
    def compute_metrics(self, scores: np.ndarray, targets: Targets) -> dict[str, float]: ...

    @abstractmethod
    def fit_calibration(self, logits: np.ndarray, targets: Targets) -> Calibration:
        """Fit the calibration of uncalibrated validation `logits`."""

    @abstractmethod
    def decode(self, scores: np.ndarray, min_confidence: float = 0.0) -> list[Result]:
        """Return each row's result, as `predict` gives it."""

    @abstractmethod
    def get_empty_result(self) -> Result:
        """Return the result of a text that was not scored."""

    @abstractmethod
    def build_columns(self, scores: np.ndarray, min_confidence: float = 0.0) -> dict[Column, Any]:
        """Return each output column's values, as a list or an array with one item for each row."""

    @abstractmethod
    def describe_votes(self, result: Result, member_scores: np.ndarray) -> Result:
        """Return an ensemble's extra result keys. `member_scores` has shape (members, labels)."""

    def describe_decoding(self) -> str:
        """Return Markdown that tells a user of an exported checkpoint how to read its scores."""
        return f"There is one score for each of: {', '.join(self.labels)}."

    def compute_uncalibrated_loss(
        self, logits: "Tensor", targets: TensorTargets, scale: "Tensor", offset: "Tensor"
    ) -> "Tensor":
        """Return the training loss of a model whose scores use this `scale` and `offset`."""
        return self.compute_loss(logits, targets)

    def check_target_fields(self, targets: Mapping[str, Any]) -> None:
        if not targets.keys() >= set(self.target_fields):
            raise InputError(
                f"the model's task is {self.name}, which needs the fields "
                f"{', '.join(self.target_fields)}; the reader gives {', '.join(targets)}"
            )

    def get_columns(self) -> list[Column]:
        return list(self.build_columns(np.zeros((0, len(self.labels)), np.float32)))

    def get_label_indices(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.labels)}

    def sort_labels(self) -> Self:
        """Return this task with its labels in alphabetical order."""
        return replace(self, labels=tuple(sorted(self.labels)))

    def merge(self, members: Sequence[Self]) -> Self:
        """Return the task of an ensemble of `members`, of which this task is the first."""
        return self.sort_labels()

    def _name_scores(self, scores: np.ndarray) -> list[dict[str, float]]:
        return [dict(zip(self.labels, row, strict=True)) for row in scores.tolist()]

    def _build_score_columns(self, role: str, scores: np.ndarray) -> dict[Column, Any]:
        return {Column(role, float, label): scores[:, i] for i, label in enumerate(self.labels)}
