"""A run that is killed at any point of a checkpoint write recovers the right weights."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest
import torch
from allennlp.commands import train as train_command
from allennlp.training import TrainerCallback
from safetensors.torch import load_file, save_file

from iest_plugin.common.errors import InputError
from iest_plugin.compat.restore_logging_state import restore_logging_state
from tests.paths import CONFIGS, FIXTURES
from tests.tiny import NARROW, get_transformer_overrides


@TrainerCallback.register("script_epochs")
class ScriptEpochs(TrainerCallback):
    """Gives each epoch a fixed validation score, and stores its number in the weights."""

    def __init__(self, serialization_dir: str, scores: list[float]) -> None:
        super().__init__(serialization_dir)
        self._scores = scores

    def on_start(self, trainer, **kwargs):
        tracker = trainer._metric_tracker
        tracker.combined_score = lambda metrics: self._scores[tracker._epoch_number]

    def on_epoch(self, trainer, metrics, epoch, **kwargs):
        trainer.model.temperature.fill_(100 + epoch)


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "train.csv"
    lines = (FIXTURES / "iest" / "train.csv").read_text(encoding="utf-8").splitlines(True)
    path.write_text("".join(lines[:24]), encoding="utf-8")
    return {
        "train_data_path": str(path),
        "validation_data_path": str(path),
        "trainer.num_epochs": 3,
        "trainer.callbacks": [{"type": "script_epochs", "scores": [1, 2, 0]}],
    }


def run_training(directory, settings, config="smoke", recover=False):
    with restore_logging_state():
        path = CONFIGS / f"{config}.jsonnet"
        return train_command.train_model_from_file(path, directory, settings, recover)


def read_archived_weights(directory):
    with tarfile.open(directory / "model.tar.gz") as archive:
        return torch.load(archive.extractfile("weights.th"))


def assert_archives_epoch(directory, epoch):
    metrics = json.loads((directory / "metrics.json").read_text())
    assert metrics["best_epoch"] == epoch and "training_loss" in metrics
    assert read_archived_weights(directory)["temperature"] == 100 + epoch
    assert not list(directory.glob(".*.th"))


def train_with_snapshots(directory, settings, monkeypatch):
    """Return a copy of the run for each distinct state that a kill can leave its weights in."""
    snapshots = {}

    def take_snapshot():
        # Every temporary file counts as one state.
        names = {path.name.partition(".")[0] for path in directory.glob("*.th")}
        if (key := frozenset(names)) not in snapshots:
            snapshots[key] = shutil.copytree(directory, f"{directory}_{len(snapshots)}")

    def wrap_operation(operation):
        def call(*args, **kwargs):
            take_snapshot()
            operation(*args, **kwargs)
            take_snapshot()

        return call

    def save_in_two_steps(state, file, save=torch.save):
        file.write(b"PK\x03\x04 an incomplete file")
        file.flush()
        take_snapshot()
        file.seek(0)
        save(state, file)

    with monkeypatch.context() as patches:
        for name in ("replace", "link", "unlink"):
            patches.setattr(os, name, wrap_operation(getattr(os, name)))
        patches.setattr(torch, "save", save_in_two_steps)
        run_training(directory, settings)
    return list(map(Path, snapshots.values()))


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {
            "trainer.no_grad": ["embedder"],
            "trainer.moving_average": {"type": "exponential"},
            "trainer.checkpointer": {"keep_most_recent_by_count": 1, "save_every_num_batches": 1},
            "trainer.num_epochs": 2,
            "trainer.callbacks": [{"type": "script_epochs", "scores": [1, 0]}],
        },
    ],
)
def test_a_kill_at_each_step_recovers_the_best_epoch(overrides, settings, tmp_path, monkeypatch):
    settings, best_epoch = {**settings, **overrides}, 0 if overrides else 1
    snapshots = train_with_snapshots(tmp_path / "run", settings, monkeypatch)
    assert_archives_epoch(tmp_path / "run", best_epoch)
    assert len(snapshots) > 15
    for snapshot in snapshots:
        run_training(snapshot, settings, recover=True)
        assert_archives_epoch(snapshot, best_epoch)


def test_a_truncated_checkpoint_falls_back_to_the_previous_one(settings, tmp_path):
    settings = {**settings, "trainer.checkpointer": {"keep_most_recent_by_count": 2}}
    run_training(tmp_path, settings)
    os.truncate(tmp_path / "training_state_e3_b0.th", 1000)
    run_training(tmp_path, settings, recover=True)
    assert_archives_epoch(tmp_path, 1)


@pytest.mark.parametrize(
    "overrides, epoch",
    [
        ({"trainer.checkpointer": None}, 1),
        ({"trainer.checkpointer": {"save_completed_epochs": False}}, 1),
        ({"validation_data_path": None, "dataset_reader.holdout": 0}, 2),
        (
            {
                "trainer.patience": 1,
                "trainer.callbacks": [{"type": "script_epochs", "scores": [1, 0, 2]}],
            },
            0,
        ),
    ],
)
def test_recovering_a_finished_run_keeps_its_epoch(overrides, epoch, settings, tmp_path):
    settings = {**settings, **overrides}
    for recover in (False, True):
        model = run_training(tmp_path, settings, recover=recover)
        assert model.temperature == 100 + epoch
        assert_archives_epoch(tmp_path, epoch)


def test_removing_checkpoint_1_keeps_checkpoint_11(settings, tmp_path):
    positions = []

    @TrainerCallback.register("save_twice", exist_ok=True)
    class SaveTwice(TrainerCallback):
        def on_batch(self, trainer, *args, is_training, **kwargs):
            if is_training and trainer._batches_in_epoch_completed in (1, 11):
                trainer._checkpointer.save_checkpoint(trainer)
                positions.append(trainer._checkpointer.list_positions())

    overrides = {
        "data_loader.batch_size": 2,
        "trainer.num_epochs": 1,
        "trainer.callbacks": [{"type": "save_twice"}],
    }
    run_training(tmp_path, {**settings, **overrides})
    assert positions == [[(0, 1)], [(0, 11)]]


def test_checkpoints_omit_frozen_weights_and_detect_a_change(settings, tiny_transformer, tmp_path):
    encoder, run = shutil.copytree(tiny_transformer, tmp_path / "encoder"), tmp_path / "run"
    settings = {**settings, **NARROW, **get_transformer_overrides(encoder)}
    model = run_training(run, settings, "iiidyt_roberta")
    frozen = {name for name, tensor in model.named_parameters() if not tensor.requires_grad}
    assert len(frozen) > 10
    partial_paths = [*run.glob("model_state_*"), *run.glob("best_e*")]
    assert len(partial_paths) == 2
    for path in partial_paths:
        assert torch.load(path).keys() == model.state_dict().keys() - frozen
    torch.testing.assert_close(read_archived_weights(run), model.state_dict())

    weights = {name: 2 * value for name, value in load_file(encoder / "model.safetensors").items()}
    save_file(weights, encoder / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match="frozen pretrained weights differ"):
        run_training(run, settings, "iiidyt_roberta", recover=True)


def test_a_file_system_without_hard_links_gets_copies(settings, tmp_path, monkeypatch):
    def reject_link(*args):
        raise PermissionError

    monkeypatch.setattr(os, "link", reject_link)
    run_training(tmp_path, settings)
    assert_archives_epoch(tmp_path, 1)
