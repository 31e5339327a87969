"""Calibration on the validation data, so that a probability of 0.8 is right in 80% of rows."""

from typing import Any

import torch
from allennlp.training import GradientDescentTrainer, TrainerCallback

from iest_plugin.training.accumulators import TargetAccumulator


@TrainerCallback.register("calibrate")
class Calibrate(TrainerCallback):
    """Fits a classifier's calibration on each validation pass. Registered as `calibrate`.

    A single-label model gets a temperature. A multi-label model gets a scale, an offset and a
    threshold for each label. The fit precedes the checkpoint, so every epoch is saved with its own.
    The `calibrated_validation_*` metrics are those of the archived epoch after its fit.
    """

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        super().on_start(trainer, *args, **kwargs)
        self._rows = TargetAccumulator(trainer.model.task.target_fields)

    def on_batch(
        self,
        trainer: GradientDescentTrainer,
        batch_inputs: list[dict[str, Any]],
        batch_outputs: list[dict[str, torch.Tensor]],
        *args: Any,
        is_training: bool,
        **kwargs: Any,
    ) -> None:
        if not is_training:
            self._rows.add(batch_outputs[0]["logits"], batch_inputs[0])

    def on_epoch(
        self, trainer: GradientDescentTrainer, metrics: dict[str, Any], epoch: int, **kwargs: Any
    ) -> None:
        if not (rows := self._rows.collect()):
            return
        (logits, targets), model = rows, trainer.model
        calibration = model.task.fit_calibration(logits, targets)
        model.set_calibration(calibration)
        if metrics.get("best_epoch") == epoch:
            scores = model.task.activate(logits * calibration.scale + calibration.offset)
            fitted = model.task.compute_metrics(scores, targets)
            for name in (model.task.main_metric, "calibration_error"):
                metrics[f"calibrated_validation_{name}"] = fitted[name]
