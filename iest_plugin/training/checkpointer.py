"""A checkpointer that can be killed at any point of a write."""

import time
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from allennlp.training import Checkpointer
from allennlp.training.trainer import TrainerCheckpoint

from iest_plugin.training.state_files import link_state, save_state

if TYPE_CHECKING:
    from iest_plugin.training.trainer import RecoverableTrainer

# The completed epochs, and the completed batches of the next epoch.
type Position = tuple[int, int]


@Checkpointer.register("atomic")
class AtomicCheckpointer(Checkpointer):
    """AllenNLP's checkpointer and file names, with atomic writes. `RecoverableTrainer` uses it.

    A checkpoint exists once both of its files are complete. Only then is an older one deleted.
    """

    def __init__(self, save_every_num_seconds: float | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        # AllenNLP rejects this in a distributed run, but without shards only one worker writes.
        self._save_every_num_seconds = save_every_num_seconds

    def maybe_save_checkpoint(self, *args: Any, **kwargs: Any) -> bool:
        """Return False, so that AllenNLP does not link `best.th` to the partial weights."""
        super().maybe_save_checkpoint(*args, **kwargs)
        return False

    def save_checkpoint(self, trainer: "RecoverableTrainer") -> None:
        checkpoint: TrainerCheckpoint | None = trainer.get_checkpoint_state()
        if checkpoint is None:  # not the primary worker
            return
        state = checkpoint.trainer_state
        position = (state["epochs_completed"], state["batches_in_epoch_completed"])
        model_path, training_path = self._get_paths(position)
        model_path.unlink(missing_ok=True)  # an incomplete checkpoint of an earlier attempt
        save_state(state, training_path)
        if saved_path := trainer.get_saved_weights_path():
            link_state(saved_path, model_path)
        else:
            save_state(checkpoint.model_state, model_path)
        self._last_save_time = time.time()
        self._last_save_num_epochs_completed = position[0]
        self._last_save_num_batches_in_epoch_completed = position[1]
        self._remove_expired_checkpoints()

    def list_positions(self) -> list[Position]:
        """Return the positions of the complete checkpoints, oldest first."""
        return sorted(self._find_all_checkpoints())

    def _find_all_checkpoints(self) -> set[Position]:
        directory = Path(self._serialization_dir)
        positions = map(self._parse_model_state_path, directory.glob("model_state_*.th"))
        # A state file is a ZIP archive, whose index is written last.
        return {
            position
            for position in positions
            if position and all(map(zipfile.is_zipfile, self._get_paths(position)))
        }

    def _get_paths(self, position: Position) -> tuple[Path, Path]:
        return Path(self._model_state_path(*position)), Path(self._training_state_path(*position))

    def _remove_expired_checkpoints(self) -> None:
        max_count, max_age = self._keep_most_recent_by_count, self._keep_most_recent_by_age
        retained_paths: set[Path] = set()
        for rank, position in enumerate(reversed(self.list_positions())):
            paths = self._get_paths(position)
            if (
                (max_count is None and max_age is None)
                or rank < (max_count or 0)
                or (max_age is not None and time.time() - paths[1].stat().st_mtime <= max_age)
            ):
                retained_paths.update(paths)
        for pattern in ("model_state_e*.th", "training_state_e*.th"):
            for path in set(Path(self._serialization_dir).glob(pattern)) - retained_paths:
                path.unlink()
