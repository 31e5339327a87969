"""Standardises a regressor's targets, so that their range does not affect training."""

from typing import Any

import numpy as np
from allennlp.training import GradientDescentTrainer, TrainerCallback

from iest_plugin.common.errors import InputError
from iest_plugin.training.accumulators import TensorAccumulator


@TrainerCallback.register("standardize_scores")
class StandardizeScores(TrainerCallback):
    """Sets an unbounded regressor's output to the mean and deviation of the training scores.

    Registered as `standardize_scores`.
    """

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        rows = TensorAccumulator()
        for instance in trainer.data_loader.iter_instances():
            rows.add(instance["score"].tensor[None])
        scores = rows.collect()[0].astype(np.float64)
        if scores.min() == scores.max():
            raise InputError(f"every training score is {scores[0]:g}; expected 2 distinct values")
        trainer.model.set_score_distribution(scores.mean(), scores.std())
