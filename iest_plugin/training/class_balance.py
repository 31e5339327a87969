"""Corrects a single-label classifier's training loss for class imbalance."""

from collections import Counter
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.training import GradientDescentTrainer, TrainerCallback

from iest_plugin.training.workers import gather_from_workers


@TrainerCallback.register("balance_classes")
class BalanceClasses(TrainerCallback):
    """Logit adjustment (Menon et al., 2021). Registered as `balance_classes`.

    The loss adds `strength * log(class frequency)` to each logit and prediction does not, so the
    model must learn a larger margin for a rare class. Equal class counts leave the loss unchanged.

    # Parameters

    strength : 0 is the plain loss. 1 gives the predictions of a uniform class prior.
    """

    def __init__(self, serialization_dir: str, strength: float = 1.0) -> None:
        super().__init__(serialization_dir)
        if strength < 0:
            raise ConfigurationError(f"balance_classes: strength is {strength}; expected 0 or more")
        self._strength = strength

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        super().on_start(trainer, *args, **kwargs)
        instances = trainer.data_loader.iter_instances()
        labels = [instance["label"].label for instance in instances if "label" in instance]
        if counts := Counter(gather_from_workers(labels)):
            trainer.model.task = trainer.model.task.adjust_for_imbalance(counts, self._strength)
