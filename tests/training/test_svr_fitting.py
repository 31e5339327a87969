import json
from unittest import mock

import pytest
import torch

from iest_plugin.modules.svr.stage import SvrStage
from tests.paths import CONFIGS
from tests.tiny_iitp import get_tiny_iitp_overrides


@pytest.fixture(scope="module")
def build_command(tiny_vectors):
    def build_arguments(run, overrides=None):
        settings = {
            **get_tiny_iitp_overrides(tiny_vectors),
            "trainer.num_epochs": 2,
            **(overrides or {}),
        }
        return "train", CONFIGS / "iitp_free.jsonnet", "-s", run, "-o", json.dumps(settings)

    return build_arguments


def load_weights(run):
    return torch.load(run / "best.th")


def test_recovery_fits_the_same_svr_as_an_uninterrupted_run(allennlp, build_command, tmp_path):
    uninterrupted, interrupted = tmp_path / "uninterrupted", tmp_path / "interrupted"
    allennlp(*build_command(uninterrupted))
    with mock.patch.object(SvrStage, "fit", side_effect=MemoryError), pytest.raises(MemoryError):
        allennlp(*build_command(interrupted))
    assert load_weights(uninterrupted)["svr.fitted"] and not load_weights(interrupted)["svr.fitted"]
    for _ in range(2):  # the second time, best.th already holds an SVR
        allennlp(*build_command(interrupted), "--recover")
        torch.testing.assert_close(load_weights(interrupted), load_weights(uninterrupted))


def test_two_workers_fit_one_svr_on_every_row(allennlp, build_command, tmp_path):
    # With a learning rate of 0, the two runs differ only in how rows reach the SVR.
    settings = {"trainer.optimizer.lr": 0.0, "trainer.num_epochs": 1, "model.per_emotion": True}
    one, two = tmp_path / "one", tmp_path / "two"
    allennlp(*build_command(one, settings))
    allennlp(*build_command(two, {**settings, "distributed": {"cuda_devices": [-1, -1]}}))
    means = [f"svr.regressors.{index}.mean" for index in range(4)]
    for name in ["svr.selected", *means]:
        torch.testing.assert_close(load_weights(two)[name], load_weights(one)[name])
    first, second = (json.loads((run / "metrics.json").read_text()) for run in (one, two))
    assert second["validation_pearson"] == pytest.approx(first["validation_pearson"], abs=0.01)


@pytest.mark.parametrize(
    "overrides, message",
    [
        ({"model.svr.folds": 500}, "training rows, and its SVR accepts 500 to 10,000"),
        ({"model.svr.lexicons.folder": "no/such/folder"}, "lexicons not found in no/such/folder"),
        ({"dataset_reader.keep_text": False}, "needs dataset_reader.keep_text"),
    ],
)
def test_an_invalid_setting_is_rejected_before_any_epoch(
    run_failing_command, build_command, tmp_path, overrides, message
):
    assert message in run_failing_command(*build_command(tmp_path, overrides))
    assert not (tmp_path / "best.th").exists()
