"""Epoch selection for runs whose validation data is too small to rank the epochs."""

import logging
import math
from typing import Any

from allennlp.training import GradientDescentTrainer, TrainerCallback

from iest_plugin.training.workers import gather_from_workers

logger = logging.getLogger(__name__)


@TrainerCallback.register("keep_last_epoch")
class KeepLastEpoch(TrainerCallback):
    """Archives the last epoch, not the best on validation. Registered as `keep_last_epoch`.

    A schedule that decays to a rate of zero is best at its end. On 1,000 validation rows the
    standard error of the accuracy exceeds a point, which is more than late epochs differ by.
    A trainer with early stopping (`patience`) still selects by the validation metric.

    # Parameters

    min_selection_rows : With at least this many validation rows, the validation metric selects
        the epoch. By default it never does.
    """

    def __init__(self, serialization_dir: str, min_selection_rows: int | None = None) -> None:
        super().__init__(serialization_dir)
        self._min_selection_rows = min_selection_rows or math.inf

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        super().on_start(trainer, *args, **kwargs)
        tracker, loader = trainer._metric_tracker, trainer._validation_data_loader
        if loader is None or tracker._patience is not None:
            return
        row_count = sum(gather_from_workers([sum(1 for _ in loader.iter_instances())]))
        if row_count < self._min_selection_rows:
            logger.info("The last epoch will be archived (%d validation rows).", row_count)
            tracker.combined_score = lambda metrics: tracker._epoch_number
