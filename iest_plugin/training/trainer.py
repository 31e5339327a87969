"""AllenNLP's trainer, with files from which a killed run recovers the right weights.

An epoch that is the best so far is saved as `best_e<epoch>.th` before its checkpoint is written,
and that file is kept while any checkpoint depends on it. `best.th` is written once, when training
stops. It is the only file that includes the frozen weights.
"""

from pathlib import Path
from typing import Any

from allennlp.training import GradientDescentTrainer, Trainer, TrainerCallback
from allennlp.training.trainer import TrainerCheckpoint

from iest_plugin.common.errors import InputError
from iest_plugin.compat.patching import patch_attribute
from iest_plugin.training.checkpointer import AtomicCheckpointer
from iest_plugin.training.state_files import FrozenWeights, link_state, load_state, save_state


def select_recoverable_trainer(settings: dict[str, Any]) -> None:
    """Change the config's `trainer` section in place, unless it names a custom checkpointer."""
    checkpointer = settings.get("checkpointer", {})
    if checkpointer is not None:
        if not isinstance(checkpointer, dict) or checkpointer.get("type", "default") != "default":
            return
        settings["checkpointer"] = {**checkpointer, "type": "atomic"}
    settings["type"] = "recoverable"


@Trainer.register("recoverable", constructor="from_partial_objects")
class RecoverableTrainer(GradientDescentTrainer):
    """Replaces `gradient_descent` in a run that uses one of the plugin's readers."""

    _checkpointer: AtomicCheckpointer | None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._directory = Path(self._serialization_dir)
        self._frozen_weights = FrozenWeights(self.model, self.optimizer)
        self._frozen_checksum = self._frozen_weights.compute_checksum() if self._checkpointer else 0
        self._best_epoch: int | None = None
        self._epoch_metrics: dict[str, Any] = {}
        # Last, because other callbacks, such as `calibrate`, change the epoch's weights.
        self._callbacks.append(_EpochRecorder(self._serialization_dir))

    def record_epoch(self, epoch: int, metrics: dict[str, Any]) -> None:
        if self._should_validate_this_epoch and self._metric_tracker.is_best_so_far():
            self._best_epoch = epoch
            if self._primary:
                self._save_best_weights()
                self._remove_unused_best_weights()
        self._epoch_metrics.update(metrics)

    def get_saved_weights_path(self) -> Path | None:
        """Return the file that already holds the model's current weights, if there is one."""
        is_best = self._best_epoch == self._epochs_completed - 1
        if is_best and not self._batches_in_epoch_completed and self._moving_average is None:
            return self._get_best_path()
        return None

    def get_checkpoint_state(self) -> TrainerCheckpoint | None:
        if checkpoint := super().get_checkpoint_state():
            self._frozen_weights.remove_from(checkpoint.model_state)
            checkpoint.trainer_state.update(
                best_epoch=self._best_epoch,
                epoch_metrics=self._epoch_metrics,
                model_identity=self._get_model_identity(),
            )
        return checkpoint

    def _maybe_restore_checkpoint(self) -> None:
        if self._checkpointer and (checkpoint := self._checkpointer.load_checkpoint()):
            self._restore_checkpoint(checkpoint)
        if self._primary:
            for temporary_path in self._directory.glob(".*.th"):  # left by a killed write
                temporary_path.unlink()
            self._remove_unused_best_weights()

    def _restore_checkpoint(self, checkpoint: TrainerCheckpoint) -> None:
        partial_state, state = checkpoint
        if state.get("model_identity") != self._get_model_identity():
            raise InputError(
                f"cannot recover {self._directory}: the labels or the frozen pretrained weights "
                "differ from those of its checkpoint; restore the files, or restart with -f"
            )
        complete = TrainerCheckpoint(self._frozen_weights.add_to(partial_state), state)
        with patch_attribute(self._checkpointer, "load_checkpoint", lambda: complete):
            super()._maybe_restore_checkpoint()
        self._best_epoch, self._epoch_metrics = state["best_epoch"], state["epoch_metrics"]
        if self._best_epoch is not None:
            self._metric_tracker.best_epoch = self._best_epoch
            self._best_model_filename = str(self._directory / "best.th")
        if self._metric_tracker.should_stop_early():  # it was killed after its last epoch
            self._num_epochs = self._start_after_epochs_completed

    def _try_train(self) -> tuple[dict[str, Any], int]:
        metrics, epoch = super()._try_train()
        # A run that recovers after its last epoch computes no metrics.
        return {**self._epoch_metrics, **metrics}, epoch

    def _save_model_state(self, path: str) -> None:
        """Do nothing: `record_epoch` has saved these weights."""

    def _load_model_state(self, path: str) -> None:
        self.model.load_state_dict(self._frozen_weights.add_to(load_state(self._get_best_path())))

    def _finalize_best_model_state(self) -> None:
        if self._best_epoch is None:
            return
        source, path = self._get_best_path(), self._directory / "best.th"
        if self._frozen_weights.names:
            save_state(self._frozen_weights.add_to(load_state(source)), path)
        else:
            link_state(source, path)
        self._best_model_filename = str(path)
        self._remove_unused_best_weights()

    def _get_model_identity(self) -> list[Any]:
        """Return what a checkpoint omits and must find unchanged."""
        return [self._frozen_checksum, self.model.vocab.get_token_to_index_vocabulary("labels")]

    def _get_best_path(self) -> Path:
        return self._directory / f"best_e{self._best_epoch}.th"

    def _save_best_weights(self) -> None:
        if self._moving_average is not None:
            self._moving_average.assign_average_value()
        try:
            save_state(
                self._frozen_weights.remove_from(self.model.state_dict()), self._get_best_path()
            )
        finally:
            if self._moving_average is not None:
                self._moving_average.restore()

    def _remove_unused_best_weights(self) -> None:
        paths = {
            int(path.stem[len("best_e") :]): path for path in self._directory.glob("best_e*.th")
        }
        used_epochs = {self._best_epoch}
        for epoch_count, _ in self._checkpointer.list_positions() if self._checkpointer else ():
            used_epochs.add(max((epoch for epoch in paths if epoch < epoch_count), default=None))
        for epoch in paths.keys() - used_epochs:
            paths[epoch].unlink()


class _EpochRecorder(TrainerCallback):
    def on_epoch(
        self, trainer: RecoverableTrainer, metrics: dict[str, Any], epoch: int, **kwargs: Any
    ) -> None:
        trainer.record_epoch(epoch, metrics)
