"""The two learning rate schedules of the IIIDYT paper."""

import math
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.training import GradientDescentTrainer, TrainerCallback
from allennlp.training.learning_rate_schedulers import LearningRateScheduler


@LearningRateScheduler.register("iest_slanted_triangular")
class SlantedTriangular(LearningRateScheduler):
    """Howard and Ruder's schedule. Registered as `iest_slanted_triangular`.

    # Parameters

    cut_frac : The fraction of the steps in which the rate rises to the optimizer's.
    ratio : The peak rate divided by the first and last rates.
    num_steps_per_epoch : The trainer sets it, unless the data loader is lazy.
    """

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        num_epochs: int,
        num_steps_per_epoch: int | None = None,
        cut_frac: float = 0.1,
        ratio: float = 32,
    ) -> None:
        if num_steps_per_epoch is None:
            raise ConfigurationError("with a lazy data loader, set num_steps_per_epoch")
        if not 0 < cut_frac < 1 or ratio < 1:
            raise ConfigurationError(
                f"expected 0 < cut_frac < 1 and ratio >= 1; got {cut_frac} and {ratio}"
            )
        super().__init__(optimizer)
        self._warmup_steps = max(math.floor(num_epochs * num_steps_per_epoch * cut_frac), 1)
        self._decay_steps = self._warmup_steps * (1 / cut_frac - 1)
        self._ratio = ratio
        self._step = 0
        self.step_batch(1)

    def get_values(self) -> list[float]:
        if self._step < self._warmup_steps:
            peak_fraction = self._step / self._warmup_steps
        else:  # the published formula can fall below zero in the last steps of a short run
            peak_fraction = max(1 - (self._step - self._warmup_steps) / self._decay_steps, 0)
        return [
            peak * (1 + peak_fraction * (self._ratio - 1)) / self._ratio
            for peak in self.base_values
        ]

    def step_batch(self, batch_num_total: int | None = None) -> None:
        self._step = self._step + 1 if batch_num_total is None else batch_num_total - 1
        for group, rate in zip(self.optimizer.param_groups, self.get_values(), strict=True):
            group["lr"] = rate


@LearningRateScheduler.register("infersent")
class InferSentSchedule(LearningRateScheduler):
    """Divides the rate by `shrink` after each epoch that scored below the one before it.

    Registered as `infersent`. The callback `minimum_rate` ends the run at a minimum rate.
    """

    def __init__(self, optimizer: torch.optim.Optimizer, shrink: float = 5) -> None:
        super().__init__(optimizer)
        self._shrink = shrink
        self._decay_count = 0
        self._previous_metric = -math.inf

    def get_values(self) -> list[float]:
        return [rate / self._shrink**self._decay_count for rate in self.base_values]

    def step(self, metric: float | None = None) -> None:
        if metric is None:
            raise ConfigurationError("the infersent schedule needs validation data")
        self._decay_count += metric < self._previous_metric
        self._previous_metric = metric
        super().step(metric)


@TrainerCallback.register("minimum_rate")
class MinimumRate(TrainerCallback):
    """Stops training once every learning rate is under `rate`. Registered as `minimum_rate`."""

    def __init__(self, serialization_dir: str, rate: float = 1e-5) -> None:
        super().__init__(serialization_dir)
        self._rate = rate

    def on_epoch(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        if all(group["lr"] < self._rate for group in trainer.optimizer.param_groups):
            trainer._metric_tracker._patience = 0  # triggers the trainer's early stopping
